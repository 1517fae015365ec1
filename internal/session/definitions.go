package session

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/types"
	_ "github.com/dolthub/go-mysql-server/sql/variables" // fills sql.SystemVariables before this package starts

	"github.com/firndb/firn/internal/types"
)

// Version is what VERSION() tells.
const Version = "8.4.0-firn"

// variableValues holds system variables, boxed as go-mysql-server's functions expect them.
type variableValues map[string]any

// ownDefaults has Firn's own variables, and those whose default in go-mysql-server is not ours. It also has every
// variable that changes what Firn does, so that a host which redefines one for go-mysql-server changes nothing here.
var ownDefaults = variableValues{
	"firn_cte":            "auto",
	"firn_disabled_rules": "",
	"firn_mysql_only":     int8(0),
	"firn_random_seed":    int64(0),

	"auto_increment_increment":        int64(1),
	"auto_increment_offset":           int64(1),
	"autocommit":                      int8(1),
	"block_encryption_mode":           "aes-128-ecb",
	"collation_connection":            "utf8mb4_0900_ai_ci",
	"collation_database":              "utf8mb4_0900_ai_ci",
	"collation_server":                "utf8mb4_0900_ai_ci",
	"cte_max_recursion_depth":         int64(1000),
	"default_week_format":             int64(0),
	"div_precision_increment":         int64(4),
	"explicit_defaults_for_timestamp": int8(1),
	"lc_time_names":                   "en_US",
	"sql_require_primary_key":         int8(0),
	"foreign_key_checks":              int8(1),
	"group_concat_max_len":            uint64(1024),
	"innodb_lock_wait_timeout":        int64(50),
	"local_infile":                    int8(1),
	"lock_wait_timeout":               int64(31536000),
	"lower_case_table_names":          int64(2),
	"max_allowed_packet":              int64(64 << 20),
	"max_execution_time":              int64(0),
	"max_sp_recursion_depth":          int64(0),
	"net_read_timeout":                int64(30),
	"net_write_timeout":               int64(60),
	"sql_mode": "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO," +
		"NO_ENGINE_SUBSTITUTION",
	"sql_safe_updates":      int8(0),
	"sql_select_limit":      uint64(math.MaxUint64),
	"time_zone":             "+00:00",
	"timestamp":             float64(0),
	"transaction_isolation": "REPEATABLE-READ",
	"transaction_read_only": int8(0),
	"version":               Version,
	"version_comment":       "Firn",
}

// inertVariables has those that scripts and pools use, that go-mysql-server lacks, and that mean nothing here.
var inertVariables = variableValues{
	"innodb_default_row_format":       "dynamic",
	"innodb_file_per_table":           int64(1),
	"innodb_flush_log_at_trx_commit":  int64(1),
	"innodb_read_only":                int64(0),
	"innodb_strict_mode":              int64(1),
	"log_bin_trust_function_creators": int64(0),
	"optimizer_switch":                "",
	"terminology_use_previous":        "NONE",
	"innodb_stats_auto_recalc":        int64(1),
	"sync_binlog":                     int64(1),
}

var variableSynonyms = map[string]string{
	"tx_isolation": "transaction_isolation",
	"tx_read_only": "transaction_read_only",
}

// definitions is a copy of go-mysql-server's list of system variables, with their scopes and types, and defaults has
// every variable's default. Its own list belongs to the whole process: any engine's SET GLOBAL changes it, and a host
// may add to it or replace it. So it is read once, as the program starts, and never for its current values.
var definitions, defaults = copyDefinitions()

func copyDefinitions() (map[string]*sql.MysqlSystemVariable, variableValues) {
	all, values := map[string]*sql.MysqlSystemVariable{}, variableValues{}
	for name := range sql.SystemVariables.GetAllGlobalVariables() {
		v, _, _ := sql.SystemVariables.GetGlobal(name)
		definition, ok := v.(*sql.MysqlSystemVariable)
		if !ok || strings.Contains(name, ".") { // MySQL has such a variable only once its component is installed
			continue
		}
		all[name] = new(*definition)
		values[name] = definition.Default
	}
	maps.Copy(values, inertVariables)
	maps.Copy(values, ownDefaults)
	return all, values
}

// boxed returns a variable's value, or else its default. It reports false for an unknown name.
func (values variableValues) boxed(name string) (any, bool) {
	if v, ok := values[name]; ok {
		return v, true
	}
	v, ok := defaults[name]
	return v, ok
}

func (values variableValues) value(name string) types.Typed {
	boxed, _ := values.boxed(name)
	v, t, _ := types.Infer(boxed)
	return v.As(t)
}

// updated changes values in place, unless it is nil.
func (values variableValues) updated(changes variableValues) variableValues {
	if values == nil {
		return maps.Clone(changes)
	}
	maps.Copy(values, changes)
	return values
}

// VariableNames returns the names of the system variables, sorted.
func VariableNames() []string { return slices.Sorted(maps.Keys(defaults)) }

// IsSwitch reports whether SHOW VARIABLES shows a variable as ON or OFF.
func IsSwitch(name string) bool {
	definition := definitions[name]
	if definition == nil {
		return false
	}
	_, ok := definition.Type.(gms.SystemBoolType)
	return ok
}

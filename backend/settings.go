package backend

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// planSettings is all that a compiled statement may depend on, besides the catalog and its arguments' types.
type planSettings struct {
	database      string
	mode          sqlMode
	cte           string
	disabledRules string
	collation     *types.Collation
	zone          *time.Location
	temporaries   *temporaries
	selectLimit   uint64
}

type planKey struct {
	catalog *store.Catalog
	planSettings
}

// settings holds the system variables that statements consult, in the form in which they use them.
type settings struct {
	planSettings
	autocommit, foreignKeyChecks bool
	txOptions                    store.TxOptions
	lockWait                     time.Duration // of DDL
	timeout                      time.Duration
	timestamp                    time.Time // the fixed time, if any
	autoStep, autoOffset         uint64
	maxRecursion, maxConcat      int
}

var defaultSettings = sync.OnceValue(func() settings {
	var s session
	s.refresh()
	return s.settings
})

var isolationLevels = map[string]store.Isolation{
	"READ-UNCOMMITTED": store.ReadCommitted, "READ-COMMITTED": store.ReadCommitted,
	"REPEATABLE-READ": store.RepeatableRead, "SERIALIZABLE": store.Serializable,
}

// refresh derives the settings from the variables, which were checked when they were set.
func (s *session) refresh() {
	get := func(name string) types.Typed { return s.variables.value(name) }
	number := func(name string) int64 { return types.Cast(get(name).Value, get(name).Type, types.BigInt).Int() }
	n := &s.settings
	n.mode, _ = parseSQLMode(get("sql_mode").Text())
	n.cte, n.disabledRules = get("firn_cte").Text(), get("firn_disabled_rules").Text()
	n.collation, _ = schema.Collation(dialect.Charset{Collation: get("collation_connection").Text()}, types.Default)
	n.autocommit, n.foreignKeyChecks = number("autocommit") != 0, number("foreign_key_checks") != 0
	n.txOptions = store.TxOptions{
		Isolation: isolationLevels[get("transaction_isolation").Text()],
		ReadOnly:  number("transaction_read_only") != 0,
		LockWait:  time.Duration(number("innodb_lock_wait_timeout")) * time.Second,
	}
	n.selectLimit = get("sql_select_limit").Value.Uint()
	n.lockWait = time.Duration(number("lock_wait_timeout")) * time.Second
	n.timeout = time.Duration(number("max_execution_time")) * time.Millisecond
	n.zone, _ = types.ParseZone(get("time_zone").Text())
	n.autoStep, n.autoOffset = uint64(number("auto_increment_increment")), uint64(number("auto_increment_offset"))
	n.maxRecursion, n.maxConcat = int(number("cte_max_recursion_depth")),
		int(min(uint64(number("group_concat_max_len")), expr.MaxValueBytes))
	n.timestamp = time.Time{}
	if get("timestamp").Value.Float() > 0 {
		n.timestamp = time.UnixMicro(int64(get("timestamp").Value.Float()*1e6 + 0.5))
	}
}

func (p *planSettings) optimizer() plan.Settings {
	var o plan.Settings
	switch p.cte {
	case "materialize":
		o.CTE = plan.CTEMaterialize
	case "inline":
		o.CTE = plan.CTEInline
	}
	if p.disabledRules != "" {
		o.Disabled = strings.Split(p.disabledRules, ",")
	}
	return o
}

type sqlMode struct {
	text string
	dialect.Mode
	strict, fullGroupBy, noZeroDate, zeroIsValue bool
	zeroDivisor                                  bool // division by zero is a warning, or if strict an error
}

var sqlModeNames = strings.Fields(`REAL_AS_FLOAT PIPES_AS_CONCAT ANSI_QUOTES IGNORE_SPACE ONLY_FULL_GROUP_BY
	NO_UNSIGNED_SUBTRACTION NO_DIR_IN_CREATE ANSI NO_AUTO_VALUE_ON_ZERO NO_BACKSLASH_ESCAPES STRICT_TRANS_TABLES
	STRICT_ALL_TABLES NO_ZERO_IN_DATE NO_ZERO_DATE ALLOW_INVALID_DATES ERROR_FOR_DIVISION_BY_ZERO TRADITIONAL
	HIGH_NOT_PRECEDENCE NO_ENGINE_SUBSTITUTION PAD_CHAR_TO_FULL_LENGTH TIME_TRUNCATE_FRACTIONAL`)

var sqlModeGroups = map[string]string{
	"ANSI": "REAL_AS_FLOAT PIPES_AS_CONCAT ANSI_QUOTES IGNORE_SPACE ONLY_FULL_GROUP_BY",
	"TRADITIONAL": "STRICT_TRANS_TABLES STRICT_ALL_TABLES NO_ZERO_IN_DATE NO_ZERO_DATE ERROR_FOR_DIVISION_BY_ZERO " +
		"NO_ENGINE_SUBSTITUTION",
}

func splitNames(list string) []string {
	return strings.FieldsFunc(list, func(c rune) bool { return c == ',' || c == ' ' })
}

func parseSQLMode(text string) (sqlMode, error) {
	var on []string
	for _, name := range splitNames(strings.ToUpper(text)) {
		if !slices.Contains(sqlModeNames, name) {
			return sqlMode{}, wrongValue("sql_mode", name, "")
		}
		on = append(append(on, name), strings.Fields(sqlModeGroups[name])...)
	}
	has := func(name string) bool { return slices.Contains(on, name) }
	return sqlMode{
		text: strings.Join(slices.DeleteFunc(slices.Clone(sqlModeNames), func(name string) bool {
			return !has(name)
		}), ","),
		Mode:        dialect.ModeOf(on),
		strict:      has("STRICT_TRANS_TABLES") || has("STRICT_ALL_TABLES"),
		fullGroupBy: has("ONLY_FULL_GROUP_BY"),
		noZeroDate:  has("NO_ZERO_DATE"),
		zeroDivisor: has("ERROR_FOR_DIVISION_BY_ZERO"),
		zeroIsValue: has("NO_AUTO_VALUE_ON_ZERO"),
	}, nil
}

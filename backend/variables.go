package backend

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	_ "github.com/dolthub/go-mysql-server/sql/variables" // defines MySQL's variables

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/rules"
)

// variableValues holds the system variables that have been set, boxed as go-mysql-server's functions expect them.
// Its own table of variables is shared by the whole process, so it gives only definitions and is never written.
type variableValues map[string]any

const version = "8.4.0-firn"

// variableDefaults has Firn's own variables, and those whose default in go-mysql-server is not ours.
var variableDefaults = variableValues{
	"firn_cte":                 "auto",
	"firn_disabled_rules":      "",
	"firn_random_seed":         int64(0),
	"sql_mode":                 "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION",
	"collation_connection":     "utf8mb4_0900_ai_ci",
	"collation_database":       "utf8mb4_0900_ai_ci",
	"collation_server":         "utf8mb4_0900_ai_ci",
	"innodb_lock_wait_timeout": int64(50),
	"lower_case_table_names":   int64(2),
	"max_allowed_packet":       int64(64 << 20),
	"sql_select_limit":         uint64(math.MaxUint64),
	"time_zone":                "+00:00",
	"timestamp":                float64(0),
	"version":                  version,
	"version_comment":          "Firn",
}

// inertVariables has those that scripts and pools use, that go-mysql-server lacks, and that mean nothing here.
var inertVariables = variableValues{
	"innodb_file_per_table": int64(1), "innodb_flush_log_at_trx_commit": int64(1), "innodb_read_only": int64(0),
	"innodb_strict_mode":              int64(1),
	"log_bin_trust_function_creators": int64(0), "optimizer_switch": "", "sync_binlog": int64(1),
}

var variableSynonyms = map[string]string{
	"tx_isolation": "transaction_isolation", "tx_read_only": "transaction_read_only",
}

func (values variableValues) boxed(name string) (any, bool) {
	if v, ok := values[name]; ok {
		return v, true
	}
	if v, ok := variableDefaults[name]; ok {
		return v, true
	}
	if v, ok := inertVariables[name]; ok {
		return v, true
	}
	_, v, ok := sql.SystemVariables.GetGlobal(name)
	return v, ok && !ofComponent(name)
}

func (values variableValues) value(name string) types.Typed {
	boxed, _ := values.boxed(name)
	v, t, _ := types.Infer(boxed)
	return v.As(t)
}

func variableNames() []string {
	all := sql.SystemVariables.GetAllGlobalVariables()
	maps.Copy(all, variableDefaults)
	maps.Copy(all, inertVariables)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), ofComponent)
}

// ofComponent reports whether a variable belongs to something that MySQL has only once it is installed.
func ofComponent(name string) bool { return strings.Contains(name, ".") }

func definitionOf(name string) *sql.MysqlSystemVariable {
	v, _, _ := sql.SystemVariables.GetGlobal(name)
	definition, _ := v.(*sql.MysqlSystemVariable)
	return definition
}

func unknownVariable(name string) error {
	return sqlerr.ErrUnknownSystemVariable.New("Unknown system variable '%s'", name)
}

func wrongValue(name, value, hint string) error {
	return sqlerr.ErrWrongValueForVar.New("Variable '%s' can't be set to the value of '%s'%s", name, value, hint)
}

// variable returns a user or system variable.
func (s *session) variable(v dialect.Variable) (types.Typed, error) {
	if v.Scope == dialect.User {
		return s.user[v.Name], nil
	}
	name := cmp.Or(variableSynonyms[v.Name], v.Name)
	switch name {
	case "warning_count":
		return intValue(int64(s.warningCount())), nil
	case "last_insert_id", "identity":
		return intValue(s.stock.info.LastInsertId.Load()), nil
	case "secure_file_priv":
		return textValue(s.options.FileDir), nil
	case "collation_database", "character_set_database":
		id := databaseCollation(s.engine.store.Catalog().Database(s.settings.database)).ID
		if name == "collation_database" {
			return textValue(id.Name()), nil
		}
		return textValue(id.CharacterSet().Name()), nil
	}
	values := s.variables
	definition := definitionOf(name)
	if v.Scope == dialect.Session && !ofComponent(name) && definition != nil && definition.IsGlobalOnly() {
		return types.Typed{}, sqlerr.ErrWrongVariableScope.New("Variable '%s' is a GLOBAL variable", name)
	}
	if v.Scope == dialect.Global || definition != nil && definition.IsGlobalOnly() {
		values = s.engine.copyGlobals()
	}
	if _, ok := values.boxed(name); !ok {
		return types.Typed{}, unknownVariable(name)
	}
	return values.value(name), nil
}

// setVariable sets a user or system variable. A nil value is DEFAULT.
func (s *session) setVariable(v dialect.Variable, value *types.Typed) error {
	if v.Scope == dialect.User {
		if s.user == nil {
			s.user = map[string]types.Typed{}
		}
		s.user[v.Name] = forUserVariable(*value)
		return nil
	}
	name := cmp.Or(variableSynonyms[v.Name], v.Name)
	changes, err := s.checkVariable(name, v.Scope == dialect.Global, value)
	switch {
	case err != nil:
		return err
	case v.Scope == dialect.Global:
		s.engine.mu.Lock()
		defer s.engine.mu.Unlock()
		maps.Copy(ensure(&s.engine.globals), changes)
		return nil
	case v.Scope == dialect.System && strings.HasPrefix(name, "transaction_"):
		return s.setNextTransaction(name, changes.value(name))
	case name == "autocommit" && !s.settings.autocommit && changes.value(name).Value == types.IntValue(1):
		if err := s.commitImplicitly(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(ensure(&s.variables), changes)
	s.refresh()
	if s.tx != nil {
		s.tx.SetLockWait(s.settings.txOptions.LockWait)
	}
	if name == "last_insert_id" || name == "identity" {
		s.stock.info.LastInsertId.Store(changes.value(name).Value.Int())
	} else if name == "firn_random_seed" {
		s.random = expr.NewRandom(uint64(changes.value(name).Value.Int()))
	}
	return nil
}

func ensure(values *variableValues) variableValues {
	if *values == nil {
		*values = variableValues{}
	}
	return *values
}

// forUserVariable converts v to one of the few types that a user variable can have.
func forUserVariable(v types.Typed) types.Typed {
	to := v.Type.Shown()
	switch t := v.Type; {
	case t.Kind == types.Int || t.Kind == types.Year:
		to = types.BigInt
	case t.IsInteger():
		to = types.BigUint
	case t.Class() == types.Float:
		to = types.Double
	case t.Kind == types.Geometry || t.Kind == types.Vector:
	case t.Kind != types.Null && t.Kind != types.Decimal:
		to = types.TextOf(cmp.Or(t.Collation, types.Default))
	}
	return types.Cast(v.Value, v.Type, to).As(to)
}

// checkVariable returns what an assignment changes: the variable itself, and any that follow it.
func (s *session) checkVariable(name string, global bool, value *types.Typed) (variableValues, error) {
	definition := definitionOf(name)
	standard, known := variableValues(nil).boxed(name)
	switch {
	case !known:
		return nil, unknownVariable(name)
	case definition == nil:
	case definition.IsReadOnly():
		return nil, sqlerr.ErrWrongVariableScope.New("Variable '%s' is a read only variable", name)
	case !global && definition.IsGlobalOnly():
		return nil, sqlerr.ErrGlobalVariable.New("Variable '%s' is a GLOBAL variable and should be set with SET GLOBAL",
			name)
	case global && definition.Scope.IsSessionOnly():
		return nil, sqlerr.ErrLocalVariable.New("Variable '%s' is a SESSION variable and can't be used with SET GLOBAL",
			name)
	}
	if value == nil && global {
		return variableValues{name: standard}, nil
	}
	if value == nil {
		value = new(s.engine.copyGlobals().value(name))
	}
	text := value.Text()
	switch name {
	case "firn_cte":
		text = strings.ToLower(text)
		if !slices.Contains([]string{"auto", "materialize", "inline"}, text) {
			return nil, wrongValue(name, text, ": use 'auto', 'materialize' or 'inline'")
		}
		return variableValues{name: text}, nil
	case "firn_disabled_rules":
		names := splitNames(strings.ToLower(text))
		valid := slices.Compact(slices.Sorted(slices.Values(append(rules.Names(), "all", "pruning"))))
		for _, rule := range names {
			if !slices.Contains(valid, rule) {
				return nil, wrongValue(name, rule, ": the rules are "+strings.Join(valid, ", "))
			}
		}
		return variableValues{name: strings.Join(names, ",")}, nil
	case "firn_random_seed", "innodb_lock_wait_timeout":
		if !value.Type.IsInteger() || value.Value.IsNull() {
			return nil, sqlerr.ErrWrongTypeForVar.New("Incorrect argument type to variable '%s'", name)
		}
		if name == "firn_random_seed" {
			return variableValues{name: int64(value.Value.Uint())}, nil
		}
		return variableValues{name: min(max(value.Value.Int(), 1), 1<<30)}, nil
	case "sql_select_limit":
		if !value.Type.IsInteger() || value.Value.IsNull() {
			return nil, sqlerr.ErrWrongTypeForVar.New("Incorrect argument type to variable '%s'", name)
		}
		limit, _ := types.Convert(value.Value, value.Type, types.BigUint)
		return variableValues{name: limit.Uint()}, nil
	case "sql_safe_updates", "sql_auto_is_null", "default_week_format", "div_precision_increment", "lc_time_names",
		"insert_id":
		if text != variableValues(nil).value(name).Text() && !strings.EqualFold(text, "off") {
			return nil, unsupported("changing %s", name)
		}
	case "timestamp":
		return variableValues{name: types.Cast(value.Value, value.Type, types.Double).Float()}, nil
	case "sql_mode":
		mode, err := parseSQLMode(text)
		return variableValues{name: mode.text}, err
	case "time_zone":
		_, err := types.ParseZone(text)
		return variableValues{name: text}, err
	case "character_set_connection", "character_set_server":
		return characterSet(strings.TrimPrefix(name, "character_set_"), dialect.Charset{Name: text})
	case "character_set_client", "character_set_results", "character_set_database", "character_set_filesystem":
		if !value.Value.IsNull() {
			c, err := schema.Collation(dialect.Charset{Name: text}, types.Default)
			if err != nil {
				return nil, err
			}
			return variableValues{name: c.ID.CharacterSet().Name()}, nil
		}
	case "collation_connection", "collation_server", "collation_database":
		return characterSet(strings.TrimPrefix(name, "collation_"), dialect.Charset{Collation: text})
	}
	boxed, err := types.ToGo(value.Type, value.Value)
	if _, isInert := inertVariables[name]; isInert {
		return variableValues{name: boxed}, err
	}
	if definition == nil {
		return nil, sqlerr.ErrWrongVariableScope.New("Variable '%s' is a read only variable", name)
	}
	if err == nil && (boxed != nil || name != "character_set_results") {
		boxed, _, err = definition.Type.Convert(s.base, boxed)
	}
	if err != nil {
		return nil, wrongValue(name, text, "")
	}
	return variableValues{name: boxed}, nil
}

func characterSet(of string, charset dialect.Charset) (variableValues, error) {
	c, err := schema.Collation(charset, types.Default)
	if err != nil {
		return nil, err
	}
	return variableValues{"character_set_" + of: c.ID.CharacterSet().Name(), "collation_" + of: c.ID.Name()}, nil
}

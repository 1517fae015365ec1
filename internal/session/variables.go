package session

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/charset"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/rules"
)

// Variable returns a user or system variable.
func (s *Session) Variable(v dialect.Variable) (types.Typed, error) {
	if v.Scope == dialect.User {
		return s.UserVariable(v.Name), nil
	}
	name := cmp.Or(variableSynonyms[v.Name], v.Name)
	if value, ok := s.computedVariable(name); ok {
		return value, nil
	}
	if _, known := defaults[name]; !known {
		return types.Typed{}, sqlerr.UnknownVariable(name)
	}
	onlyGlobal := definitions[name] != nil && definitions[name].IsGlobalOnly()
	switch {
	case onlyGlobal && v.Scope == dialect.Session:
		return types.Typed{}, sqlerr.ErrWrongVariableScope.New("Variable '%s' is a GLOBAL variable", name)
	case onlyGlobal || v.Scope == dialect.Global:
		return s.Instance.copyGlobals().value(name), nil
	}
	return s.system.value(name), nil
}

// SystemVariable returns the session's value of a variable that exists.
func (s *Session) SystemVariable(name string) types.Typed { return s.system.value(name) }

func (s *Session) computedVariable(name string) (types.Typed, bool) {
	current := func() sql.CollationID {
		return catalog.DatabaseCollation(s.Instance.Store.Catalog().Database(s.Settings.Database)).ID
	}
	switch name {
	case "warning_count":
		return Int(s.latestCount().all), true
	case "error_count":
		return Int(s.latestCount().errors), true
	case "last_insert_id", "identity":
		return Int(s.Info.LastInsertId.Load()), true
	case "lower_case_table_names":
		return Int(0), s.Settings.MySQLOnly
	case "secure_file_priv":
		return Text(s.Options.FileDir), true
	case "collation_database":
		return Text(current().Name()), true
	case "character_set_database":
		return Text(current().CharacterSet().Name()), true
	}
	return types.Typed{}, false
}

// UserVariable returns @name, which is NULL unless it was set. The name is in lower case.
func (s *Session) UserVariable(name string) types.Typed {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.user[name]
}

// SetUserVariable sets @name. The name is in lower case.
func (s *Session) SetUserVariable(name string, v types.Typed) {
	to := UserVariableType(v.Type)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.user == nil {
		s.user = map[string]types.Typed{}
	}
	s.user[name] = types.Cast(v.Value, v.Type, to).As(to)
}

// UserVariableType returns which of the few types that a user variable can have holds a value of type t.
func UserVariableType(t types.Type) types.Type {
	switch {
	case t.Kind == types.Int || t.Kind == types.Year:
		return types.BigInt
	case t.IsInteger():
		return types.BigUint
	case t.Class() == types.Float:
		return types.Double
	case t.Kind == types.Null, t.Kind == types.Decimal, t.Kind == types.Geometry, t.Kind == types.Vector:
		return t.Shown()
	}
	return types.TextOf(cmp.Or(t.Collation, types.Default))
}

// SetVariable sets a user or system variable. A nil value is DEFAULT.
func (s *Session) SetVariable(v dialect.Variable, value *types.Typed) error {
	if v.Scope == dialect.User {
		s.SetUserVariable(v.Name, *value)
		return nil
	}
	name := cmp.Or(variableSynonyms[v.Name], v.Name)
	changes, err := s.checkAssignment(name, v.Scope == dialect.Global, value)
	if err != nil {
		return err
	}
	value = new(changes.value(name))
	switch {
	case v.Scope == dialect.Global:
		s.Instance.setGlobals(changes)
		return nil
	case v.Scope == dialect.System && (name == "transaction_isolation" || name == "transaction_read_only"):
		return s.setNextTransaction(name, *value)
	case name == "autocommit" && !s.Settings.Autocommit && value.Value == types.IntValue(1):
		if err := s.CommitImplicitly(); err != nil {
			return err
		}
	case name == "last_insert_id", name == "identity":
		s.Info.LastInsertId.Store(value.Value.Int())
	case name == "firn_random_seed":
		s.Random = expr.NewRandom(uint64(value.Value.Int()))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.system = s.system.updated(changes)
	s.Settings.derive(s.system)
	if s.tx != nil {
		s.tx.SetLockWait(s.Settings.TxOptions.LockWait)
	}
	return nil
}

func readOnlyVariable(name string) error {
	return sqlerr.ErrWrongVariableScope.New("Variable '%s' is a read only variable", name)
}

// checkAssignment returns what an assignment changes: the variable itself, and any that follow it.
func (s *Session) checkAssignment(name string, global bool, value *types.Typed) (variableValues, error) {
	standard, known := defaults[name]
	switch definition := definitions[name]; {
	case !known:
		return nil, sqlerr.UnknownVariable(name)
	case definition == nil:
	case definition.IsReadOnly():
		return nil, readOnlyVariable(name)
	case !global && definition.IsGlobalOnly():
		return nil, sqlerr.ErrGlobalVariable.New(
			"Variable '%s' is a GLOBAL variable and should be set with SET GLOBAL", name)
	case global && definition.Scope.IsSessionOnly():
		return nil, sqlerr.ErrLocalVariable.New(
			"Variable '%s' is a SESSION variable and can't be used with SET GLOBAL", name)
	}
	switch {
	case value != nil:
		return s.checkValue(name, *value)
	case global:
		return variableValues{name: standard}, nil
	}
	return s.checkValue(name, s.Instance.copyGlobals().value(name))
}

func (s *Session) checkValue(name string, value types.Typed) (variableValues, error) {
	text := value.Text()
	switch name {
	case "firn_cte":
		text = strings.ToLower(text)
		if _, ok := cteModes[text]; !ok {
			return nil, sqlerr.WrongValueForVariable(name, text, ": use 'auto', 'materialize' or 'inline'")
		}
		return variableValues{name: text}, nil
	case "firn_disabled_rules":
		return checkRuleNames(name, text)
	case "firn_random_seed":
		return variableValues{name: int64(value.Value.Uint())}, checkInteger(name, value)
	case "innodb_lock_wait_timeout":
		seconds, err := s.clamp(name, value, integerRange{1, 1 << 30})
		return variableValues{name: seconds.Int()}, err
	case "sql_select_limit":
		rows, err := s.clamp(name, value, integerRange{0, math.MaxUint64})
		return variableValues{name: rows.Uint()}, err
	case "lc_time_names":
		locale := charset.LocaleOf(text)
		if locale == nil {
			return nil, sqlerr.ErrUnknownLocale.New("Unknown locale: '%s'", text)
		}
		return variableValues{name: locale.Name}, nil
	case "firn_mysql_only":
		on, err := s.checkValue("autocommit", value) // as any switch
		if err != nil {
			return nil, sqlerr.WrongValueForVariable(name, text, "")
		}
		return variableValues{name: on["autocommit"]}, nil
	case "sql_auto_is_null", "insert_id":
		if text != defaults.value(name).Text() && !strings.EqualFold(text, "off") {
			return nil, sqlerr.Unsupported("changing %s", name)
		}
	case "timestamp":
		return variableValues{name: types.Cast(value.Value, value.Type, types.Double).Float()}, nil
	case "sql_mode":
		mode, err := catalog.ParseSQLMode(text)
		return variableValues{name: mode.Text}, err
	case "time_zone":
		_, err := types.ParseZone(text)
		return variableValues{name: text}, err
	case "character_set_connection", "character_set_server":
		return characterSet(strings.TrimPrefix(name, "character_set_"), dialect.Charset{Name: text})
	case "collation_connection", "collation_server", "collation_database":
		return characterSet(strings.TrimPrefix(name, "collation_"), dialect.Charset{Collation: text})
	case "character_set_client", "character_set_results", "character_set_database", "character_set_filesystem":
		if !value.Value.IsNull() {
			c, err := schema.Collation(dialect.Charset{Name: text}, types.Default)
			if err != nil {
				return nil, err
			}
			if name == "character_set_client" && !c.Charset.IsUTF8() && c.ID.CharacterSet().MaxLength() > 1 {
				return nil, sqlerr.Unsupported("statements in the character set %s", c.Charset.Name)
			}
			return variableValues{name: c.ID.CharacterSet().Name()}, nil
		}
		if name == "character_set_results" {
			return variableValues{name: nil}, nil
		}
	}
	if bounds, ok := rangeOf(name); ok && (value.Type.IsInteger() || s.Settings.MySQLOnly) {
		n, err := s.clamp(name, value, bounds)
		if err != nil {
			return nil, err
		}
		value = n.As(types.BigUint)
	}
	return checkByDefinition(name, value)
}

func checkRuleNames(variable, list string) (variableValues, error) {
	names := catalog.SplitNames(strings.ToLower(list))
	valid := slices.Sorted(slices.Values(append(rules.Names(), "all", "pruning")))
	for _, rule := range names {
		if !slices.Contains(valid, rule) {
			return nil, sqlerr.WrongValueForVariable(variable, rule, ": the rules are "+strings.Join(valid, ", "))
		}
	}
	return variableValues{variable: strings.Join(names, ",")}, nil
}

// checkByDefinition converts a value to the type that go-mysql-server gives the variable.
func checkByDefinition(name string, value types.Typed) (variableValues, error) {
	boxed, err := types.ToGo(value.Type, value.Value)
	if _, isInert := inertVariables[name]; isInert {
		return variableValues{name: boxed}, err
	}
	definition := definitions[name]
	if definition == nil {
		return nil, readOnlyVariable(name)
	}
	if err == nil {
		boxed, _, err = definition.Type.Convert(context.Background(), boxed)
	}
	if err != nil {
		return nil, sqlerr.WrongValueForVariable(name, value.Text(), "")
	}
	return variableValues{name: boxed}, nil
}

func characterSet(of string, named dialect.Charset) (variableValues, error) {
	c, err := schema.Collation(named, types.Default)
	if err != nil {
		return nil, err
	}
	return variableValues{"character_set_" + of: c.ID.CharacterSet().Name(), "collation_" + of: c.ID.Name()}, nil
}

// ResultsCollation returns the default collation of character_set_results, which must name a character set.
func (s *Session) ResultsCollation() sql.CollationID {
	c, _ := types.DefaultCollationOf(s.system.value("character_set_results").Text())
	return c.ID
}

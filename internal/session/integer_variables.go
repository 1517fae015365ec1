package session

import (
	"math"
	"reflect"
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// integerRange holds the least and the greatest value of a system variable.
type integerRange struct{ least, greatest uint64 }

const secondsInYear = 365 * 24 * 60 * 60

// correctedRanges has MySQL's ranges for the variables that Firn heeds, where go-mysql-server's are wider.
var correctedRanges = map[string]integerRange{
	"max_execution_time":     {0, math.MaxUint32},
	"max_sp_recursion_depth": {0, 255},
	"net_read_timeout":       {1, secondsInYear},
	"net_write_timeout":      {1, secondsInYear},
}

// rangeOf returns the range of a variable that takes only integers from 0 up.
func rangeOf(name string) (_ integerRange, ok bool) {
	if r, ok := correctedRanges[name]; ok {
		return r, true
	}
	definition := definitions[name]
	if definition == nil {
		return integerRange{}, false
	}
	t := reflect.ValueOf(definition.Type) // go-mysql-server has no method that tells the range
	if t.Kind() != reflect.Struct {
		return integerRange{}, false
	}
	lower, upper := t.FieldByName("lowerbound"), t.FieldByName("upperbound")
	switch {
	case lower.CanUint():
		return integerRange{lower.Uint(), upper.Uint()}, true
	case lower.CanInt() && lower.Int() >= 0 && !t.FieldByName("negativeOne").Bool():
		return integerRange{uint64(lower.Int()), uint64(upper.Int())}, true
	}
	return integerRange{}, false
}

func checkInteger(name string, value types.Typed) error {
	if !value.Type.IsInteger() || value.Value.IsNull() {
		return sqlerr.ErrWrongTypeForVar.New("Incorrect argument type to variable '%s'", name)
	}
	return nil
}

// clamp returns the nearest value that a variable can have, with a warning. STRICT_ALL_TABLES makes that an error.
func (s *Session) clamp(name string, value types.Typed, r integerRange) (types.Value, error) {
	if err := checkInteger(name, value); err != nil {
		return types.Value{}, err
	}
	asked, fault := types.Convert(value.Value, value.Type, types.BigUint)
	n := min(max(asked.Uint(), r.least), r.greatest)
	if fault == types.OK && n == asked.Uint() {
		return asked, nil
	}
	if strings.Contains(s.Settings.Mode.Text, "STRICT_ALL_TABLES") {
		return types.Value{}, sqlerr.WrongValueForVariable(name, value.Text(), "")
	}
	s.Warn(LevelWarning, sqlerr.ErrTruncatedWrongValue.New("Truncated incorrect %s value: '%s'", name, value.Text()))
	return types.UintValue(n), nil
}

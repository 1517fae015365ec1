package function

import (
	"fmt"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// JSONOutcome is what JSON_VALUE does where it has no value: it fails, or gives Default, which may be nil.
type JSONOutcome struct {
	Fails   bool
	Default *expr.Expr
}

// JSONValueType is the type of JSON_VALUE without RETURNING.
var JSONValueType = types.VarcharOf(512, jsonText.Collation)

// NewJSONValue returns JSON_VALUE(doc, path RETURNING t onEmpty ON EMPTY onError ON ERROR).
func NewJSONValue(doc, path *expr.Expr, t types.Type, onEmpty, onError JSONOutcome) (*expr.Expr, error) {
	const name, emptyDefault, errorDefault = "json_value", 2, 3
	args := []*expr.Expr{doc, expr.AsString(path), expr.Null, expr.Null}
	for i, outcome := range [...]JSONOutcome{onEmpty, onError} {
		if outcome.Default == nil {
			continue
		}
		given := expr.Fold(outcome.Default, nil)
		v, fault := types.Convert(given.Value, given.Type, t)
		if given.Op != expr.Const || fault != types.OK {
			return nil, sqlerr.ErrOutOfRange.New("DEFAULT value is out of range in '%s'", name)
		}
		args[emptyDefault+i] = expr.NewConst(v, t)
	}
	prepare := func([]*expr.Expr) expr.RowFunc {
		c := jsonCall{paths: make([]parsedPath, 2)}
		return func(_ *expr.Env, v []types.Value) (types.Value, error) {
			if v[0].IsNull() || v[1].IsNull() {
				return types.Value{}, nil
			}
			c.values, c.err = v, nil
			path := c.path(1)
			if c.err != nil {
				return types.Value{}, c.err
			}
			result, err := jsonValueAt(v[0], doc.Type, path, t)
			isEmpty := sqlerr.ErrMissingJSONValue.Is(err)
			switch {
			case err == nil, isEmpty && onEmpty.Fails, !isEmpty && onError.Fails:
				return result, err
			case isEmpty:
				return v[emptyDefault], nil
			case sqlerr.ErrInvalidTypeForJSON.Is(err) || sqlerr.ErrInvalidJSONCharset.Is(err):
				return result, err
			}
			return v[errorDefault], nil
		}
	}
	fn := &expr.Function{
		Name: fmt.Sprint(name, onEmpty.Fails, onError.Fails), Fails: true, SeesNulls: true, Prepare: prepare,
	}
	if !onEmpty.Fails && !onError.Fails {
		fn.Name = name
	}
	e := expr.NewCall(fn, t, args...)
	e.Origin = expr.Literal
	return e, nil
}

var (
	errNoJSONValue       = sqlerr.ErrMissingJSONValue.New("No value was found by 'json_value' on the specified path.")
	errSeveralJSONValues = sqlerr.ErrMultipleJSONValues.New(
		"More than one value was found by 'json_value' on the specified path.")
	errJSONValueRange = sqlerr.ErrOutOfRange.New("The value is out of range in 'json_value'")
)

func jsonValueAt(doc types.Value, from types.Type, path jsondoc.Path, to types.Type) (_ types.Value, err error) {
	if from.Kind != types.JSON {
		if doc, err = readDocument("json_value", 0, from, doc); err != nil {
			return types.Value{}, err
		}
	}
	found := path.Find(doc.Str())
	switch {
	case len(found) == 0:
		return types.Value{}, errNoJSONValue
	case len(found) > 1:
		return types.Value{}, errSeveralJSONValues
	case found[0] == "null":
		return types.Value{}, nil
	case to.Kind == types.JSON:
		return types.StringValue(found[0]), nil
	case to.IsTemporal() && !convertsTo(types.FromJSON(found[0]), to):
		return types.Value{}, errJSONValueRange
	}
	v, from := types.StringValue(found[0]), jsonType
	if to.IsString() {
		v, from = types.StringValue(jsondoc.Unquote(found[0])), types.LongText
	}
	result, fault := types.CastWithFault(v, from, to)
	exact := types.Type{Kind: to.Kind, Scale: 6}
	if fault == types.OK && to.IsTemporal() && to.Kind != types.Date {
		result = types.IntValue(types.CutMicros(types.Cast(v, from, exact).Int(), to))
	}
	if to.Class() == types.Float && found[0] == `""` {
		fault = types.OK
	}
	if to.IsInteger() && fault == types.OK && result != types.IntValue(0) { // the cast wraps
		_, fault = types.Convert(v, from, to)
	}
	if to.Kind == types.Year && fault == types.OK && result != types.Cast(v, from, types.BigInt) { // two digits
		fault = types.OutOfRange
	}
	if fault != types.OK {
		return types.Value{}, errJSONValueRange
	}
	return result, nil
}

// convertsTo reports whether JSON_VALUE reads a scalar as a date or a time. A DATETIME must have a time, unless it is a
// DATE.
func convertsTo(v types.Typed, to types.Type) bool {
	if !v.Type.IsString() {
		return v.Type.Kind == to.Kind || v.Type.HasDate() && to.HasDate()
	}
	_, hasClock, _ := types.ParseDatetime(v.Value.Str())
	return to.Kind == types.Date || hasClock || to.Kind == types.Time && strings.Contains(v.Value.Str(), ":")
}

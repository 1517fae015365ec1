package function

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

var jsonText = types.TextOf(types.CollationOf(sql.Collation_utf8mb4_bin))

// ParseJSON returns CAST(e AS JSON), which reads a string as a document.
func ParseJSON(e *expr.Expr) *expr.Expr {
	if !e.Type.IsString() || e.Type.Collation == types.Binary {
		return expr.ToJSON(e)
	}
	return asDocument("cast_as_json", 0, e)
}

// JSONTableDocument returns the first argument of JSON_TABLE as a document, and the path of its rows. Where it can, it
// moves the first legs of that path to the document, so that a scan reads only what lies there.
func JSONTableDocument(e *expr.Expr, path string) (document *expr.Expr, rest string) {
	if !e.IsJSON() {
		fn := &expr.Function{Name: "json_table_document", Fails: true}
		fn.Row = func(_ *expr.Env, a []types.Value) (types.Value, error) {
			return readDocument("json_table", 0, jsonText, a[0])
		}
		return expr.NewCall(fn, jsonType, expr.AsString(e)), path
	}
	parsed, _ := jsondoc.ParsePath(path) // the table will report the fault
	members, legs := parsed.CutMembers()
	if len(members) == 0 {
		return e, path
	}
	return NewJSONExtract(e, members), legs.String()
}

// asDocument reads argument i of a function as a document.
func asDocument(function string, i int, e *expr.Expr) *expr.Expr {
	from := e.Type
	if from.Kind == types.JSON {
		return e
	}
	fn := &expr.Function{Name: "cast_as_json", Fails: true}
	fn.Row = func(_ *expr.Env, a []types.Value) (types.Value, error) {
		return readDocument(function, i, from, a[0])
	}
	return expr.NewCall(fn, jsonType, e)
}

func readDocument(function string, i int, from types.Type, text types.Value) (types.Value, error) {
	if from.Collation == types.Binary {
		return text, sqlerr.ErrInvalidJSONCharset.New(
			"Cannot create a JSON value from a string with CHARACTER SET 'binary'.")
	}
	if !from.IsString() {
		return text, sqlerr.ErrInvalidTypeForJSON.New(
			"Invalid data type for JSON data in argument %d to function %s; a JSON string or JSON type is required.",
			i+1, function)
	}
	v, fault := types.ParseText(text.Str(), jsonType)
	if fault != types.OK {
		return v, sqlerr.ErrInvalidJSONTextInParam.New(
			"Invalid JSON text in argument %d to function %s: %.200s", i+1, function, expr.Quote(from, text))
	}
	return v, nil
}

// jsonCall is the arguments of a JSON function for one row. Its first error sticks.
type jsonCall struct {
	name   string
	args   []*expr.Expr
	params []Param

	env     *expr.Env
	values  []types.Value
	sources []types.Value // the texts from which the documents among values were read
	paths   []parsedPath  // the last that each argument held
	err     error
}

type parsedPath struct {
	text string
	path jsondoc.Path
}

func (c *jsonCall) text(i int) string { return cmp.Or(c.values[i].Str(), "null") }

func (c *jsonCall) fail(number sqlerr.Code, message string) {
	if c.err == nil {
		c.err = number.New("%s", message)
	}
}

func (c *jsonCall) path(i int) jsondoc.Path {
	if p := &c.paths[i]; p.path == nil || p.text != c.values[i].Str() {
		path, err := jsondoc.ParsePath(c.values[i].Str())
		*p = parsedPath{c.values[i].Str(), path}
		c.err = cmp.Or(c.err, err)
	}
	return c.paths[i].path
}

// singlePath is path for an argument that must name one value.
func (c *jsonCall) singlePath(i int) jsondoc.Path {
	if !c.path(i).IsWild() {
		return c.path(i)
	}
	c.fail(sqlerr.ErrInvalidJSONPathWildcard,
		"In this situation, path expressions may not contain the * and ** tokens or an array range.")
	return nil
}

// within returns the first document, or the part of it at argument i if there is such an argument.
func (c *jsonCall) within(i int) (string, bool) {
	if i >= len(c.values) {
		return c.text(0), true
	}
	return c.singlePath(i).First(c.text(0))
}

// wantsAll reads 'one' or 'all'.
func (c *jsonCall) wantsAll(i int) bool {
	word := strings.ToLower(c.values[i].Str())
	if word != "one" && word != "all" {
		c.fail(sqlerr.ErrJSONBadOneOrAllArg, "The oneOrAll argument may take these values: 'one' or 'all'.")
	}
	return word == "all"
}

// jsonFunction builds a function of documents, paths and values. A NULL for a Doc or a String gives NULL.
func jsonFunction(t types.Type, f func(*jsonCall) types.Value) builder {
	return func(c *call) (*expr.Expr, error) {
		params := make([]Param, len(c.args))
		for i := range params {
			params[i] = c.signature.Param(i)
		}
		prepare := func([]*expr.Expr) expr.RowFunc {
			n := len(c.args)
			state := &jsonCall{
				name: c.name, args: c.args, params: params,
				values: make([]types.Value, n), sources: make([]types.Value, n), paths: make([]parsedPath, n),
			}
			return func(env *expr.Env, values []types.Value) (types.Value, error) {
				ok, err := state.load(env, values)
				if !ok {
					return types.Value{}, err
				}
				v := f(state)
				if t == jsonType && isTooDeep(v.Str()) {
					state.fail(sqlerr.ErrJSONDocumentTooDeep, "The JSON document exceeds the maximum depth of 100.")
				}
				return v, cmp.Or(state.err, expr.CheckSize(c.name, float64(len(v.Str()))))
			}
		}
		e := expr.NewCall(&expr.Function{Name: c.name, Fails: true, SeesNulls: true, Prepare: prepare}, t, c.args...)
		e.Origin = expr.Literal
		if t == types.Bool {
			e = expr.AsBoolean(e)
		}
		return e, nil
	}
}

// load takes a row's arguments. It reports false if one of them makes the result NULL, or is no document.
func (c *jsonCall) load(env *expr.Env, values []types.Value) (bool, error) {
	c.env, c.err = env, nil
	for i, v := range values {
		param, t := c.params[i], c.args[i].Type
		switch {
		case v.IsNull() && (param == Doc || param == String):
			return false, nil
		case param != Doc || t.Kind == types.JSON:
			c.values[i] = v
		case v != c.sources[i]:
			document, err := readDocument(c.name, i, t, v)
			if err != nil {
				return false, err
			}
			c.values[i] = document
			c.sources[i] = types.StringValue(strings.Clone(v.Str()))
		}
	}
	return true, nil
}

func isTooDeep(doc string) bool {
	return len(doc) > 2*jsondoc.MaxDepth && jsondoc.Depth(doc) > jsondoc.MaxDepth
}

// NewMemberOf returns value MEMBER OF (array). It is an operator, so no function has its name.
func NewMemberOf(value, array *expr.Expr) (*expr.Expr, error) {
	memberOf := jsonFunction(types.Bool, func(c *jsonCall) types.Value {
		if c.values[0].IsNull() {
			return types.Value{}
		}
		isValue := func(element string) bool { return jsondoc.Equal(element, c.text(0)) }
		return types.BoolValue(slices.ContainsFunc(jsondoc.Elements(c.text(1)), isValue))
	})
	c := &call{name: "member of", signature: takes(JSONValue, Doc), given: []*expr.Expr{value, array}}
	return c.build(memberOf)
}

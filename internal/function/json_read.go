package function

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// This file has the JSON functions that look into a document.

func jsonExtract(c *call) (*expr.Expr, error) {
	path, isConstant := singleConstantPath(c.args[1])
	if !isConstant || len(c.args) > 2 || c.args[0].Type.Kind != types.JSON {
		return extractAnyPaths(c)
	}
	return NewJSONExtract(c.args[0], path), nil
}

// singleConstantPath returns the path that e is, if it is valid and not wild.
func singleConstantPath(e *expr.Expr) (jsondoc.Path, bool) {
	if e.Op != expr.Const {
		return nil, false
	}
	path, err := jsondoc.ParsePath(e.Value.Str())
	return path, err == nil && !path.IsWild()
}

// NewJSONExtract returns JSON_EXTRACT(doc, path), for a doc of the type JSON.
func NewJSONExtract(doc *expr.Expr, path jsondoc.Path) *expr.Expr {
	text := expr.NewConst(types.StringValue(path.String()), jsonText)
	if path.IsWild() {
		c := &call{name: "json_extract", signature: takes(Doc, String), args: []*expr.Expr{doc, text}}
		e, _ := extractAnyPaths(c) // building it cannot fail
		return e
	}
	fn := &expr.Function{Name: "json_extract", Row: expr.Infallible(func(v []types.Value) types.Value {
		return stringIf(path.First(v[0].Str()))
	})}
	e := expr.NewCall(fn, jsonType, doc, text)
	e.Origin = expr.Literal
	return e
}

var extractAnyPaths = jsonFunction(jsonType, func(c *jsonCall) types.Value {
	if len(c.values) == 2 && !c.path(1).IsWild() {
		return stringIf(c.path(1).First(c.text(0)))
	}
	var all []string
	for i := 1; i < len(c.values); i++ {
		all = c.path(i).AppendFound(all, c.text(0))
	}
	return stringIf(jsondoc.Array(all), all != nil)
})

// atPath lets a function whose argument i may be a path take the value there instead, so that a scan reads only that.
func atPath(i int, build builder) builder {
	return func(c *call) (*expr.Expr, error) {
		if len(c.args) <= i || c.args[0].Type.Kind != types.JSON || slices.ContainsFunc(c.args[1:i], mayBeNoDocument) {
			return build(c)
		}
		path, ok := singleConstantPath(c.args[i])
		if _, cells := path.CutMembers(); ok && len(cells) == 0 {
			c.args = slices.Concat([]*expr.Expr{NewJSONExtract(c.args[0], path)}, c.args[1:i])
		}
		return build(c)
	}
}

func mayBeNoDocument(e *expr.Expr) bool {
	return e.Type.Kind != types.JSON && expr.Fold(asDocument("", 0, e), nil).Op != expr.Const
}

var jsonContains = atPath(2, jsonFunction(types.Bool, func(c *jsonCall) types.Value {
	if doc, ok := c.within(2); ok {
		return types.BoolValue(jsondoc.Contains(doc, c.text(1)))
	}
	return types.Value{}
}))

var jsonContainsPath = jsonFunction(types.Bool, func(c *jsonCall) types.Value {
	all := c.wantsAll(1)
	for i := 2; i < len(c.values); i++ {
		if there := len(c.path(i).Find(c.text(0))) > 0; there != all {
			return types.BoolValue(there)
		}
	}
	return types.BoolValue(all)
})

var jsonOverlaps = jsonFunction(types.Bool, func(c *jsonCall) types.Value {
	return types.BoolValue(jsondoc.Overlaps(c.text(0), c.text(1)))
})

var jsonKeys = atPath(1, jsonFunction(jsonType, func(c *jsonCall) types.Value {
	doc, ok := c.within(1)
	if !ok || !jsondoc.IsObject(doc) || len(c.values) > 1 && c.path(1).Wraps(c.text(0)) {
		return types.Value{}
	}
	var keys []string
	for key := range jsondoc.Children(doc) {
		keys = append(keys, jsondoc.Quote(key))
	}
	return types.StringValue(jsondoc.Array(keys))
}))

var jsonLength = atPath(1, jsonFunction(types.BigInt, func(c *jsonCall) types.Value {
	if len(c.values) > 1 && c.path(1).IsWild() {
		if found := c.path(1).Find(c.text(0)); found != nil {
			return types.IntValue(int64(len(found)))
		}
		return types.Value{}
	}
	doc, ok := c.within(1)
	if !ok {
		return types.Value{}
	}
	return types.IntValue(int64(jsondoc.Length(doc)))
}))

var jsonDepth = jsonFunction(types.BigInt, func(c *jsonCall) types.Value {
	return types.IntValue(int64(jsondoc.Depth(c.text(0))))
})

var jsonPretty = jsonFunction(jsonText, func(c *jsonCall) types.Value {
	return types.StringValue(jsondoc.Pretty(types.PrintJSON(c.text(0)), ""))
})

var jsonTypeName = jsonFunction(jsonText, func(c *jsonCall) types.Value {
	return types.StringValue(jsondoc.Type(c.text(0)))
})

func jsonValid(c *call) (*expr.Expr, error) {
	from := c.args[0].Type
	mayBeJSON := from.Kind == types.JSON || from.IsString() && from.Collation != types.Binary
	return expr.AsBoolean(scalar(c.name, types.Bool, func(v []types.Value) types.Value {
		_, fault := types.ParseText(v[0].Str(), jsonType)
		return types.BoolValue(mayBeJSON && fault == types.OK)
	}, c.args...)), nil
}

func jsonUnquote(c *call) (*expr.Expr, error) {
	from := c.args[0].Type
	isValid := from.Kind == types.JSON
	if err := checkIsText(c); err != nil && !isValid {
		return nil, err
	}
	row := func(_ *expr.Env, v []types.Value) (types.Value, error) {
		text := types.ToText(from, v[0])
		if len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"' {
			return types.StringValue(text), nil
		}
		if !isValid {
			if _, fault := types.ParseText(text, jsonType); fault != types.OK {
				return v[0], sqlerr.ErrInvalidJSONTextInParam.New(
					"Invalid JSON text in argument 1 to function json_unquote: %.200s", text)
			}
		}
		return types.StringValue(jsondoc.Unquote(text)), nil
	}
	e := expr.NewCall(&expr.Function{Name: c.name, Fails: !isValid, Row: row}, jsonText, c.args...)
	e.Origin = expr.Literal
	return e, nil
}

var jsonSearch = jsonFunction(jsonType, searchJSON)

// searchJSON is JSON_SEARCH(document, 'one' or 'all', pattern, escape, paths…).
func searchJSON(c *jsonCall) types.Value {
	all := c.wantsAll(1)
	escape := `\`
	collation := jsonText.Collation
	if len(c.values) > 3 && !c.values[3].IsNull() {
		escape = c.values[3].Str()
	}
	if c.args[2].Origin == expr.Explicit {
		collation = c.args[2].Type.Collation
	}
	if utf8.RuneCountInString(escape) > 1 {
		c.fail(sqlerr.ErrWrongArguments, "Incorrect arguments to ESCAPE")
		return types.Value{}
	}
	var within []jsondoc.Path
	for i := 4; i < len(c.values); i++ {
		if c.values[i].IsNull() {
			return types.Value{}
		}
		within = append(within, c.path(i))
	}
	like := expr.CompileLike(c.values[2].Str(), escape, collation)
	like.Meter = expr.Meter{Env: c.env}
	var found []string
	bytes := 0
	for path, text := range jsondoc.Strings(c.text(0), within) {
		if like.Match(text) {
			found = append(found, jsondoc.Quote(path))
			bytes += len(path)
		}
		c.err = cmp.Or(c.err, like.Err)
		if c.err != nil || bytes > expr.MaxValueBytes || !all && found != nil {
			break
		}
	}
	if len(found) == 0 {
		return types.Value{}
	}
	if len(found) == 1 {
		return types.StringValue(found[0])
	}
	return types.StringValue(jsondoc.Array(found))
}

// checkIsText refuses a number or a date as the argument of JSON_QUOTE or JSON_UNQUOTE.
func checkIsText(c *call) error {
	if t := c.given[0].Type; t.Collation == nil && t.Kind != types.Null && c.given[0].Op != expr.Param {
		return sqlerr.ErrIncorrectType.New("Incorrect type for argument 1 in function %s.", c.name)
	}
	return nil
}

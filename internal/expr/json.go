package expr

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

var jsonText = types.TextOf(types.CollationOf(sql.Collation_utf8mb4_bin))

// ToJSON returns e as a JSON value. A string becomes a JSON string, and a condition true or false.
func ToJSON(e *Expr) *Expr {
	from, name := e.Type, "to_json"
	if from.Kind == types.JSON {
		return e
	}
	truth := e.IsTruth()
	if truth {
		name = "to_json_boolean"
	}
	return NewCall(&Function{Name: name, Row: total(func(a []types.Value) types.Value {
		if truth {
			return types.StringValue(map[bool]string{false: "false", true: "true"}[holds(a[0])])
		}
		return types.StringValue(types.JSONOf(from, a[0]))
	})}, jsonType, e)
}

// ParseJSON returns CAST(e AS JSON), which reads a string as a document.
func ParseJSON(e *Expr) *Expr {
	if !e.Type.IsString() || e.Type.Collation == types.Binary {
		return ToJSON(e)
	}
	return asDocument("cast_as_json", 0, e)
}

// asDocument reads argument i of a function as a document.
func asDocument(function string, i int, e *Expr) *Expr {
	from := e.Type
	if from.Kind == types.JSON {
		return e
	}
	return NewCall(&Function{Name: "cast_as_json", Fails: true,
		Row: func(_ *Env, a []types.Value) (types.Value, error) {
			return readDocument(function, i, from, a[0])
		}}, jsonType, e)
}

func readDocument(function string, i int, from types.Type, text types.Value) (types.Value, error) {
	if from.Collation == types.Binary {
		return text,
			sqlerr.ErrInvalidJSONCharset.New("Cannot create a JSON value from a string with CHARACTER SET 'binary'.")
	}
	if !from.IsString() {
		return text,
			sqlerr.ErrInvalidTypeForJSON.New("Invalid data type for JSON data in argument %d to function %s; a JSON "+
				"string or JSON type is required.", i+1, function)
	}
	v, fault := types.ParseText(text.Str(), jsonType)
	if fault != types.OK {
		return v, sqlerr.ErrInvalidJSONTextInParam.New("Invalid JSON text in argument %d to function %s: %.200s", i+1,
			function, Quote(from, text))
	}
	return v, nil
}

// jsonCall is the arguments of a JSON function for one row. Its first error sticks.
type jsonCall struct {
	env    *Env
	args   []*Expr
	values []types.Value
	paths  []parsedPath // the last that each argument held
	err    error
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
		p.text, p.path, c.err = c.values[i].Str(), path, cmp.Or(c.err, err)
	}
	return c.paths[i].path
}

// place is path for an argument that must name one value.
func (c *jsonCall) place(i int) jsondoc.Path {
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
	if found := c.place(i).Find(c.text(0)); len(found) > 0 {
		return found[0], true
	}
	return "", false
}

// wantsAll reads 'one' or 'all'.
func (c *jsonCall) wantsAll(i int) bool {
	word := strings.ToLower(c.values[i].Str())
	if word != "one" && word != "all" {
		c.fail(sqlerr.ErrJSONBadOneOrAllArg, "The oneOrAll argument may take these values: 'one' or 'all'.")
	}
	return word == "all"
}

// defineJSON defines a function whose arguments are given by letters: d for a document, s for a string, and v for a
// value to put in a document. The letters of repeated may follow those of first any number of times, and those of
// optional once. NULL gives NULL, unless the argument's letter is v or a capital.
func defineJSON(name, first, optional, repeated string, t types.Type, f func(*jsonCall) types.Value) {
	define(0, math.MaxInt, jsonBuilder(name, first, optional, repeated, t, f), name)
}

func jsonBuilder(
	name, first, optional, repeated string, t types.Type, f func(*jsonCall) types.Value,
) func(given []*Expr) (*Expr, error) {
	return func(given []*Expr) (*Expr, error) {
		kinds := first
		for len(kinds) < len(given) && repeated != "" || kinds == first && len(kinds) < len(given) && optional != "" {
			kinds += optional + repeated
		}
		if len(kinds) != len(given) {
			return nil, sqlerr.ErrWrongArgumentCount.New(
				"Incorrect parameter count in the call to native function '%s'", name)
		}
		args := make([]*Expr, len(given))
		for i, e := range given {
			switch kinds[i] {
			case 'd', 'D':
				args[i] = e
				if i == 0 || kinds[i] == 'D' { // a later one is read only if none before it is NULL
					args[i] = asDocument(name, i, e)
				}
			case 'v':
				args[i] = ToJSON(e)
			default:
				args[i] = AsString(e)
			}
		}
		e := NewCall(&Function{Name: name, Fails: true, SeesNulls: true, Prepare: func([]*Expr) RowFunc {
			c := &jsonCall{args: args, paths: make([]parsedPath, len(args)), values: make([]types.Value, len(args))}
			texts := make([]types.Value, len(args)) // from which the later documents in c were read
			return func(env *Env, values []types.Value) (types.Value, error) {
				for i, v := range values {
					switch {
					case v.IsNull() && (kinds[i] == 'd' || kinds[i] == 's'):
						return types.Value{}, nil
					case kinds[i] != 'd' || args[i].Type.Kind == types.JSON:
						c.values[i] = v
					case v != texts[i]:
						document, err := readDocument(name, i, args[i].Type, v)
						if err != nil {
							return v, err
						}
						c.values[i], texts[i] = document, types.StringValue(strings.Clone(v.Str()))
					}
				}
				c.env, c.err = env, nil
				v := f(c)
				if t == jsonType && len(v.Str()) > 2*jsondoc.MaxDepth && jsondoc.Depth(v.Str()) > jsondoc.MaxDepth {
					c.fail(sqlerr.ErrJSONDocumentTooDeep, "The JSON document exceeds the maximum depth of 100.")
				}
				return v, cmp.Or(c.err, CheckSize(name, float64(len(v.Str()))))
			}
		}}, t, args...)
		e.Origin = Literal
		if t == types.Bool {
			e = AsBoolean(e)
		}
		return e, nil
	}
}

// NewMemberOf returns value MEMBER OF (array). It is an operator, so no function has its name.
func NewMemberOf(value, array *Expr) (*Expr, error) {
	build := jsonBuilder("member of", "vd", "", "", types.Bool, func(c *jsonCall) types.Value {
		if c.values[0].IsNull() {
			return types.Value{}
		}
		isValue := func(element string) bool { return jsondoc.Equal(element, c.text(0)) }
		return types.BoolValue(slices.ContainsFunc(jsondoc.Elements(c.text(1)), isValue))
	})
	return build([]*Expr{value, array})
}

func found(v string, ok bool) types.Value {
	if !ok {
		return types.Value{}
	}
	return types.StringValue(v)
}

func init() {
	defineJSONReaders()
	defineJSONWriters()
	defineJSON("json_quote", "s", "", "", jsonText, func(c *jsonCall) types.Value {
		return found(jsondoc.Quote(c.values[0].Str()), true)
	})
	define(1, 1, func(a []*Expr) (*Expr, error) {
		from := a[0].Type
		e := NewCall(&Function{Name: "json_unquote", Fails: from.Kind != types.JSON,
			Row: func(_ *Env, v []types.Value) (types.Value, error) {
				text := types.ToText(from, v[0])
				if len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"' {
					return types.StringValue(text), nil
				}
				if from.Kind != types.JSON {
					if _, fault := types.ParseText(text, jsonType); fault != types.OK {
						return v[0],
							sqlerr.ErrInvalidJSONTextInParam.New(
								"Invalid JSON text in argument 1 to function json_unquote: %.200s", text)
					}
				}
				return types.StringValue(jsondoc.Unquote(text)), nil
			}}, jsonText, a[0])
		e.Origin = Literal
		return e, nil
	}, "json_unquote")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		from := a[0].Type
		return AsBoolean(NewCall(&Function{Name: "json_valid",
			Row: total(func(v []types.Value) types.Value {
				_, fault := types.ParseText(v[0].Str(), jsonType)
				return types.BoolValue(fault == types.OK &&
					(from.Kind == types.JSON || from.IsString() && from.Collation != types.Binary))
			})}, types.Bool, a[0])), nil
	}, "json_valid")
}

// convertedKinds has what JSON_TYPE calls a value that was just converted, where its text would not tell.
var convertedKinds = map[types.Kind]string{
	types.Uint: "UNSIGNED INTEGER", types.Year: "UNSIGNED INTEGER", types.Decimal: "DECIMAL",
	types.Date: "DATE", types.Datetime: "DATETIME", types.Timestamp: "DATETIME", types.Time: "TIME",
}

func defineJSONReaders() {
	defineJSON("json_extract", "ds", "", "s", jsonType, func(c *jsonCall) types.Value {
		var all []string
		for i := 1; i < len(c.values); i++ {
			all = append(all, c.path(i).Find(c.text(0))...)
		}
		if len(all) == 1 && len(c.values) == 2 && !c.path(1).IsWild() {
			return types.StringValue(all[0])
		}
		return found(jsondoc.Array(all), all != nil)
	})
	defineJSON("json_contains", "dd", "s", "", types.Bool, func(c *jsonCall) types.Value {
		if doc, ok := c.within(2); ok {
			return types.BoolValue(jsondoc.Contains(doc, c.text(1)))
		}
		return types.Value{}
	})
	defineJSON("json_contains_path", "dss", "", "s", types.Bool, func(c *jsonCall) types.Value {
		all := c.wantsAll(1)
		for i := 2; i < len(c.values); i++ {
			if there := len(c.path(i).Find(c.text(0))) > 0; there != all {
				return types.BoolValue(there)
			}
		}
		return types.BoolValue(all)
	})
	defineJSON("json_overlaps", "dd", "", "", types.Bool, func(c *jsonCall) types.Value {
		return types.BoolValue(jsondoc.Overlaps(c.text(0), c.text(1)))
	})
	defineJSON("json_keys", "d", "s", "", jsonType, func(c *jsonCall) types.Value {
		doc, ok := c.within(1)
		if !ok || !jsondoc.IsObject(doc) {
			return types.Value{}
		}
		var keys []string
		for key := range jsondoc.Children(doc) {
			keys = append(keys, jsondoc.Quote(key))
		}
		return types.StringValue(jsondoc.Array(keys))
	})
	defineJSON("json_length", "d", "s", "", types.BigInt, func(c *jsonCall) types.Value {
		doc, ok := c.within(1)
		if !ok {
			return types.Value{}
		}
		if !jsondoc.IsObject(doc) {
			return types.IntValue(int64(len(jsondoc.Elements(doc))))
		}
		n := int64(0)
		for range jsondoc.Children(doc) {
			n++
		}
		return types.IntValue(n)
	})
	defineJSON("json_depth", "d", "", "", types.BigInt, func(c *jsonCall) types.Value {
		return types.IntValue(int64(jsondoc.Depth(c.text(0))))
	})
	defineJSON("json_pretty", "d", "", "", jsonText, func(c *jsonCall) types.Value {
		return types.StringValue(jsondoc.Pretty(c.text(0), ""))
	})
	defineJSON("json_type", "d", "", "", jsonText, func(c *jsonCall) types.Value {
		return types.StringValue(jsondoc.Type(c.text(0)))
	})
	byText := builders["json_type"]
	define(1, 1, func(a []*Expr) (*Expr, error) {
		if a[0].Op != Call || a[0].Fn.Name != "to_json" {
			return byText(a)
		}
		name, known := convertedKinds[a[0].Args[0].Type.Kind]
		if !known {
			return byText(a)
		}
		return NewCall(&Function{Name: "json_type",
			Row: total(func([]types.Value) types.Value { return types.StringValue(name) })}, jsonText,
			a[0].Args[0]), nil
	}, "json_type")
	defineJSON("json_search", "dss", "", "S", jsonType, searchJSON)
	defineJSON("json_value", "ds", "", "", jsonText, func(c *jsonCall) types.Value {
		if all := c.path(1).Find(c.text(0)); len(all) == 1 && all[0] != "null" {
			return types.StringValue(jsondoc.Unquote(all[0]))
		}
		return types.Value{}
	})
}

// searchJSON is JSON_SEARCH(document, 'one' or 'all', pattern, escape, paths…).
func searchJSON(c *jsonCall) types.Value {
	all := c.wantsAll(1)
	escape := `\`
	collation := jsonText.Collation
	if len(c.values) > 3 && !c.values[3].IsNull() {
		escape = c.values[3].Str()
	}
	if c.args[2].Origin == Explicit {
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
	like := compileLike(c.values[2].Str(), escape, collation)
	like.meter = meter{env: c.env}
	var found []string
	bytes := 0
	for path, text := range jsondoc.Strings(c.text(0), within) {
		if like.match(text) {
			found = append(found, jsondoc.Quote(path))
			bytes = bytes + len(path)
		}
		c.err = cmp.Or(c.err, like.err)
		if c.err != nil || bytes > MaxValueBytes || !all && found != nil {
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

func defineJSONWriters() {
	defineJSON("json_array", "", "", "v", jsonType, func(c *jsonCall) types.Value {
		elements := make([]string, len(c.values))
		for i := range elements {
			elements[i] = c.text(i)
		}
		return types.StringValue(jsondoc.Array(elements))
	})
	defineJSON("json_object", "", "", "Sv", jsonType, func(c *jsonCall) types.Value {
		members := make([]jsondoc.Member, len(c.values)/2)
		for i := range members {
			members[i] = jsondoc.Member{Key: c.values[2*i].Str(), Value: c.text(2*i + 1)}
			if c.values[2*i].IsNull() {
				c.fail(sqlerr.ErrJSONDocumentNullKey, "JSON documents may not contain NULL member names.")
			}
		}
		return types.StringValue(jsondoc.Object(members))
	})
	for name, edit := range map[string]jsondoc.Edit{
		"json_set": jsondoc.Set, "json_insert": jsondoc.Insert, "json_replace": jsondoc.Replace,
		"json_array_append": jsondoc.ArrayAppend, "json_array_insert": jsondoc.ArrayInsert,
	} {
		defineJSON(name, "dsv", "", "sv", jsonType, func(c *jsonCall) types.Value {
			doc := c.text(0)
			for i := 1; i < len(c.values); i += 2 {
				doc = c.place(i).Apply(doc, edit, c.text(i+1))
				if edit == jsondoc.ArrayInsert && !c.place(i).EndsInCell() {
					c.fail(sqlerr.ErrInvalidJSONPathArrayCell, "A path expression is not a path to a cell in an array.")
				}
			}
			return types.StringValue(doc)
		})
	}
	defineJSON("json_remove", "ds", "", "s", jsonType, func(c *jsonCall) types.Value {
		doc := c.text(0)
		for i := 1; i < len(c.values); i++ {
			doc = c.place(i).Apply(doc, jsondoc.Remove, "")
			if len(c.place(i)) == 0 {
				c.fail(sqlerr.ErrJSONVacuousPath, "The path expression '$' is not allowed in this context.")
			}
		}
		return types.StringValue(doc)
	})
	for _, name := range []string{"json_merge", "json_merge_preserve"} {
		defineJSON(name, "dd", "", "d", jsonType, func(c *jsonCall) types.Value {
			doc := c.text(0)
			for i := 1; i < len(c.values); i++ {
				doc = jsondoc.MergePreserve(doc, c.text(i))
			}
			return types.StringValue(doc)
		})
	}
	defineJSON("json_merge_patch", "DD", "", "D", jsonType, func(c *jsonCall) types.Value {
		doc := c.values[0]
		for _, patch := range c.values[1:] { // what is no object replaces even an unknown document
			if patch.IsNull() || !jsondoc.IsObject(patch.Str()) {
				doc = patch
			} else if !doc.IsNull() {
				doc = types.StringValue(jsondoc.MergePatch(doc.Str(), patch.Str()))
			}
		}
		return doc
	})
}

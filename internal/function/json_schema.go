package function

import (
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// compileSchema reads a schema of draft 4, which is MySQL's. It may refer only to parts of itself.
func compileSchema(text string) (*jsonschema.Schema, error) {
	const name = "firn:///schema"
	if !jsondoc.IsObject(text) {
		return nil, sqlerr.ErrInvalidJSONType.New(
			"Invalid JSON type in argument 1 to function json_schema_valid; an object is required.")
	}
	tree, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	delete(tree.(map[string]any), "$schema")
	dropFormats(tree)
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // no files, and no network
	var compiled *jsonschema.Schema
	if err = compiler.AddResource(name, tree); err == nil {
		compiled, err = compiler.Compile(name)
	}
	if err != nil {
		return nil, sqlerr.Unsupported("a JSON schema that is not of draft 4, or refers to another: %v", err)
	}
	return compiled, nil
}

// dropFormats removes the keyword format, which MySQL does not heed. A property of that name has an object instead.
func dropFormats(tree any) {
	switch t := tree.(type) {
	case []any:
		for _, item := range t {
			dropFormats(item)
		}
	case map[string]any:
		if _, isKeyword := t["format"].(string); isKeyword {
			delete(t, "format")
		}
		for key, item := range t {
			if key != "enum" {
				dropFormats(item)
			}
		}
	}
}

func jsonSchemaValid(c *call) (*expr.Expr, error) {
	prepare := func([]*expr.Expr) expr.RowFunc {
		var source string
		var compiled *jsonschema.Schema
		return func(_ *expr.Env, v []types.Value) (_ types.Value, err error) {
			if compiled == nil || source != v[0].Str() {
				source = strings.Clone(v[0].Str())
				if compiled, err = compileSchema(source); err != nil {
					return types.Value{}, err
				}
			}
			doc, err := jsonschema.UnmarshalJSON(strings.NewReader(v[1].Str()))
			return types.BoolValue(err == nil && compiled.Validate(doc) == nil), err
		}
	}
	return expr.AsBoolean(expr.NewCall(&expr.Function{Name: c.name, Fails: true, Prepare: prepare}, types.Bool,
		c.args...)), nil
}

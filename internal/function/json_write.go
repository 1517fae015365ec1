package function

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// This file has the JSON functions that make or change a document.

func jsonQuote(c *call) (*expr.Expr, error) {
	if err := checkIsText(c); err != nil {
		return nil, err
	}
	return jsonFunction(jsonText, func(c *jsonCall) types.Value {
		return types.StringValue(jsondoc.Quote(c.values[0].Str()))
	})(c)
}

var jsonArray = jsonFunction(jsonType, func(c *jsonCall) types.Value {
	elements := make([]string, len(c.values))
	for i := range elements {
		elements[i] = c.text(i)
	}
	return types.StringValue(jsondoc.Array(elements))
})

var jsonObject = jsonFunction(jsonType, func(c *jsonCall) types.Value {
	members := make([]jsondoc.Member, len(c.values)/2)
	for i := range members {
		members[i] = jsondoc.Member{Key: c.values[2*i].Str(), Value: c.text(2*i + 1)}
		if c.values[2*i].IsNull() {
			c.fail(sqlerr.ErrJSONDocumentNullKey, "JSON documents may not contain NULL member names.")
		}
	}
	return types.StringValue(jsondoc.Object(members))
})

var jsonRemove = jsonFunction(jsonType, func(c *jsonCall) types.Value {
	doc := c.text(0)
	for i := 1; i < len(c.values); i++ {
		doc = c.singlePath(i).Apply(doc, jsondoc.Remove, "")
		if len(c.singlePath(i)) == 0 {
			c.fail(sqlerr.ErrJSONVacuousPath, "The path expression '$' is not allowed in this context.")
		}
	}
	return types.StringValue(doc)
})

var jsonMergePatch = jsonFunction(jsonType, func(c *jsonCall) types.Value {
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

var jsonMergePreserve = jsonFunction(jsonType, func(c *jsonCall) types.Value {
	doc := c.text(0)
	for i := 1; i < len(c.values); i++ {
		doc = jsondoc.MergePreserve(doc, c.text(i))
	}
	return types.StringValue(doc)
})

// jsonEdit builds JSON_SET or the like, which take a document and then paths and values by turns.
func jsonEdit(edit jsondoc.Edit) builder {
	return jsonFunction(jsonType, func(c *jsonCall) types.Value {
		doc := c.text(0)
		for i := 1; i < len(c.values); i += 2 {
			doc = c.singlePath(i).Apply(doc, edit, c.text(i+1))
			if edit == jsondoc.ArrayInsert && !c.singlePath(i).EndsInCell() {
				c.fail(sqlerr.ErrInvalidJSONPathArrayCell, "A path expression is not a path to a cell in an array.")
			}
		}
		return types.StringValue(doc)
	})
}

// Package extract reads what an expression takes out of a JSON column as a column of its own: with a zone for each
// partition, and from the hidden columns of its path where a partition has them.
package extract

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/types"
)

func isCall(e *expr.Expr, name string) bool { return e.Op == expr.Call && e.Fn.Name == name }

// Source returns the JSON column from which e extracts a value, or nil if it does anything else. Such an expression
// is NULL where its path is missing. It may end in casts, which can warn, only if withCasts is set.
func Source(e *expr.Expr, withCasts bool) *expr.Expr {
	switch {
	case e.IsLenientCast() && withCasts, isCall(e, "json_unquote") && e.Args[0].Type.Kind == types.JSON:
		return Source(e.Args[0], withCasts)
	case !takesPath(e):
		return nil
	case e.Args[0].Op == expr.Column:
		return e.Args[0]
	}
	return Source(e.Args[0], false)
}

// takesPath reports whether e is JSON_EXTRACT with one path, or JSON_VALUE with NULL ON EMPTY, and knows its path
// before it meets a row.
func takesPath(e *expr.Expr) bool {
	isValue := isCall(e, "json_value") && e.Args[2].Value.IsNull()
	if !isValue && (!isCall(e, "json_extract") || len(e.Args) != 2) || e.Args[0].Type.Kind != types.JSON {
		return false
	}
	if path := e.Args[1]; path.Op != expr.Const {
		return path.Invariant() && !path.HasOp(expr.Outer) && !path.HasOp(expr.Subquery)
	}
	members, _ := pathOf(e).CutMembers()
	return len(members) > 0 || e.Args[0].Op != expr.Column
}

// pathOf returns the path of a call, or nil if that is not a valid constant.
func pathOf(call *expr.Expr) jsondoc.Path {
	path, _ := jsondoc.ParsePath(call.Args[1].Value.Str()) // the call itself will report the fault
	return path
}

// cutMembers returns the name of the members that e goes through, and e as if its column had the values there.
func cutMembers(e *expr.Expr) (name string, rest *expr.Expr) {
	if e.Op == expr.Column || len(e.Args) == 0 {
		return "", e
	}
	name, doc := cutMembers(e.Args[0])
	e = withFirst(e, doc)
	if doc.Op != expr.Column || !takesPath(e) {
		return name, e
	}
	members, legs := pathOf(e).CutMembers()
	name += members.Name()
	switch {
	case len(members) == 0:
		return name, e
	case isCall(e, "json_value"):
		path := expr.NewConst(types.StringValue(legs.String()), e.Args[1].Type)
		return name, e.WithArgs(slices.Concat([]*expr.Expr{doc, path}, e.Args[2:])...)
	case len(legs) == 0:
		return name, doc
	}
	return name, function.NewJSONExtract(doc, legs)
}

func withFirst(e, first *expr.Expr) *expr.Expr {
	return e.WithArgs(slices.Concat([]*expr.Expr{first}, e.Args[1:])...)
}

// documentOf turns a hidden column's values into documents. Those of numbers keep their order.
var documentOf = func() (all [jsondoc.Other]*expr.Function) {
	for kind := range jsondoc.Other {
		all[kind] = &expr.Function{Name: "document", Row: expr.Infallible(func(v []types.Value) types.Value {
			return types.StringValue(expr.UnsafeString(kind.Append(nil, v[0])))
		})}
		if kind != jsondoc.Text {
			all[kind].Trend = rising
		}
	}
	return all
}()

func rising([]*expr.Expr, int) int { return 1 }

func isDocument(e *expr.Expr) bool { return isCall(e, "document") }

// specialize returns e, a function of the value at a path, in terms of a hidden column of some kind. It goes by way of
// text only where it must, so that a number mostly stays itself, or a function that has a Trend.
func specialize(e, column *expr.Expr, kind jsondoc.Kind) *expr.Expr {
	switch {
	case e.Op == expr.Column && kind == jsondoc.Other:
		return column
	case e.Op == expr.Column:
		return expr.NewCall(documentOf[kind], e.Type, column)
	case len(e.Args) == 0:
		return e
	}
	arg := specialize(e.Args[0], column, kind)
	isNumber := kind == jsondoc.Integer || kind == jsondoc.Double
	isUnquoted := isCall(arg, "json_unquote") && isDocument(arg.Args[0])
	switch {
	case isCall(e, "json_unquote") && isDocument(arg) && kind == jsondoc.Text:
		return column
	case isNumber && e.Op == expr.Cast && (isDocument(arg) || isUnquoted) && castsAlike(column.Type, e.Type):
		return castOf(e, column)
	case isNumber && isDocument(arg) && isPlainValue(e) && e.Type == column.Type:
		return column
	case isNumber && isDocument(arg) && isPlainValue(e) && castsAlike(column.Type, e.Type):
		ordered := *e.Fn // it gives NULL only for what is out of range
		ordered.Trend = rising
		e = withFirst(e, arg)
		e.Fn = &ordered
		return e
	}
	return withFirst(e, arg)
}

// isPlainValue reports whether e is JSON_VALUE of a whole document, with NULL ON ERROR.
func isPlainValue(e *expr.Expr) bool {
	return isCall(e, "json_value") && e.Args[1].Value.Str() == "$" && e.Args[3].Value.IsNull()
}

// castsAlike reports whether a number becomes the same value of a type as its text and its document do.
func castsAlike(number, to types.Type) bool {
	switch to.Kind {
	case types.Float64, types.Decimal:
		return true
	case types.Int:
		return number.IsInteger()
	}
	return to.Kind == types.Uint && number.Kind == types.Uint
}

func castOf(cast, column *expr.Expr) *expr.Expr {
	if cast.Type == column.Type {
		return column
	}
	return cast.WithArgs(column)
}

// candidates returns values of a hidden column, among them all for which e is in d; or nil if it cannot tell. It
// serves lookups of text by a document or JSON_VALUE, and of an integer by its text.
func candidates(e *expr.Expr, kind jsondoc.Kind, d *types.Domain) *types.Domain {
	if len(e.Args) == 0 {
		return nil
	}
	isText := isDocument(e.Args[0]) && (isCall(e, "json_unquote") || isPlainValue(e)) &&
		e.Type.Collation == jsondoc.Text.Type().Collation
	if isText && kind == jsondoc.Text {
		return d
	}
	isQuoted := isDocument(e) && kind == jsondoc.Text
	if !isQuoted && (!isText || kind != jsondoc.Integer) {
		return nil
	}
	var points []types.Range
	for _, r := range d.Ranges {
		if !r.IsPoint() {
			return nil
		}
		if v, ok := stored(r.Lo.Str(), kind); ok {
			points = append(points, types.Point(v))
		}
	}
	return types.NewDomain(kind.Type(), false, points...)
}

// stored returns the string that a document is, or the integer that a text equals.
func stored(s string, kind jsondoc.Kind) (types.Value, bool) {
	if kind == jsondoc.Text {
		return types.StringValue(jsondoc.Unquote(s)), s[0] == '"'
	}
	for s != "" && s[len(s)-1] == ' ' {
		s = s[:len(s)-1]
	}
	n, ok := types.JSONInteger(s)
	return types.IntValue(n), ok
}

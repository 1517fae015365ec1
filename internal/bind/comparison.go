package bind

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

var comparisons = map[string]expr.Cmp{
	"=": expr.Equal, "<=>": expr.Same, "!=": expr.NotEqual, "<>": expr.NotEqual,
	"<": expr.Less, "<=": expr.LessOrEqual, ">": expr.Greater, ">=": expr.GreaterOrEqual,
}

// row binds an operand that may have several columns.
func (b *binder) row(e ast.Expr, s *scope) (row []*expr.Expr) {
	switch e := dialect.Unparen(e).(type) {
	case ast.ValTuple:
		for _, item := range e {
			row = append(row, b.row(item, s)...)
		}
		return row
	case *ast.Subquery:
		sub, f := b.subquery(e, s)
		if sub.IsVolatile && len(f.args) == 0 && s.clause == fieldList {
			// It supplies a value, so it is run for each row, as any is that takes an argument.
			anyRow := b.q.NewColumn("row", types.BigInt)
			anyRow.Op = expr.Outer
			f.params, f.args = append(f.params, anyRow), append(f.args, expr.NewInt(0))
		}
		sub.Params = f.params
		for i, result := range sub.Results {
			row = append(row, &expr.Expr{
				Op: expr.Subquery, ID: expr.ID(i), Type: result.Type, Origin: result.Origin, Query: sub, Args: f.args,
			})
		}
		return row
	}
	return []*expr.Expr{b.scalar(e, s)}
}

// checkDate has a string checked that was written out to be compared with a date.
func (b *binder) checkDate(date *expr.Expr, written ast.Expr, text *expr.Expr) {
	if b.CheckDate != nil && date.Type.HasDate() && text.Type.IsString() && isLiteralOrParam(written) {
		check(0, b.CheckDate(text, date.Type))
	}
}

// checkDates is checkDate both ways.
func (b *binder) checkDates(left *expr.Expr, leftWritten ast.Expr, right *expr.Expr, rightWritten ast.Expr) {
	b.checkDate(left, rightWritten, right)
	b.checkDate(right, leftWritten, left)
}

// checkShapes refuses rows whose parts are nested differently. compareRows counts their columns.
func checkShapes(left, right ast.Expr) {
	l, leftIsRow := dialect.Unparen(left).(ast.ValTuple)
	r, rightIsRow := dialect.Unparen(right).(ast.ValTuple)
	if !leftIsRow || !rightIsRow {
		return
	}
	if len(l) != len(r) {
		failOperand(len(l))
	}
	width := func(e ast.Expr) int { // 0 if it is not plain to see
		switch e := dialect.Unparen(e).(type) {
		case ast.ValTuple:
			return len(e)
		case *ast.Subquery:
			return 0
		}
		return 1
	}
	for i := range l {
		a, b := width(l[i]), width(r[i])
		if a != b && a*b != 0 {
			failOperand(a)
		}
		checkShapes(l[i], r[i])
	}
}

func compareRows(cmp expr.Cmp, left, right []*expr.Expr) *expr.Expr {
	if len(left) != len(right) {
		failOperand(len(left))
	}
	return check(expr.NewRowCompare(cmp, left, right))
}

func (b *binder) comparison(e *ast.ComparisonExpr, s *scope) *expr.Expr {
	op, negated := strings.CutPrefix(strings.ToLower(e.Operator), "not ")
	switch op {
	case "like":
		var escape *expr.Expr
		if e.Escape != nil {
			escape = b.scalar(e.Escape, s)
		} else if b.NoLikeEscape {
			escape = b.stringLiteral("")
		}
		return negatedIf(negated, check(expr.NewLike(b.scalar(e.Left, s), b.scalar(e.Right, s), escape)))
	case "regexp":
		return negatedIf(negated, b.builtin("regexp_like", b.scalar(e.Left, s), b.scalar(e.Right, s)))
	case "in":
		list, _ := e.Right.(ast.ValTuple)
		for _, item := range list {
			checkShapes(e.Left, item)
		}
		return negatedIf(negated, b.in(b.row(e.Left, s), e.Right, s))
	}
	cmp, ok := comparisons[op]
	if !ok {
		unsupported("the operator " + op)
	}
	checkShapes(e.Left, e.Right)
	left := b.row(e.Left, s)
	right := b.row(e.Right, s)
	if len(left) == 1 && len(right) == 1 {
		b.checkDates(left[0], e.Left, right[0], e.Right)
	}
	for i := range min(len(left), len(right)) {
		left[i], right[i] = b.compared(left[i], right[i]), b.compared(right[i], left[i])
	}
	test := compareRows(cmp, left, right)
	for _, side := range []ast.Expr{e.Left, e.Right} {
		// A subquery of several columns and no rows is not a row of NULLs.
		if sub, ok := dialect.Unparen(side).(*ast.Subquery); ok && cmp == expr.Same && len(left) > 1 {
			test = expr.NewAnd(test, b.exists(sub, s))
		}
	}
	return test
}

// quantified binds a comparison with ANY or ALL. It holds for all rows unless its opposite holds for any.
func (b *binder) quantified(e *dialect.QuantifiedExpr, s *scope) *expr.Expr {
	cmp, left := comparisons[e.Operator], b.row(e.Left, s)
	if e.All {
		return expr.NewNot(b.anySubquery(cmp.Negate(), left, e.Subquery, s))
	}
	return b.anySubquery(cmp, left, e.Subquery, s)
}

func (b *binder) in(left []*expr.Expr, right ast.Expr, s *scope) *expr.Expr {
	list, _ := right.(ast.ValTuple)
	if len(list) == 1 {
		right = dialect.Unparen(list[0])
	}
	if sub, ok := right.(*ast.Subquery); ok {
		return b.anySubquery(expr.Equal, left, sub, s)
	}
	if len(left) == 1 && b.isArgument(left[0]) && left[0].Type.IsString() && len(list) > 1 {
		left[0] = b.textInList(left[0], list, s)
	}
	if len(left) == 1 {
		// Each item is taken in as it is bound, so that a long list keeps looking at the context.
		return check(expr.NewIn(left[0], func(yield func(*expr.Expr) bool) {
			for _, item := range list {
				if !yield(b.compared(b.scalar(item, s), left[0])) {
					return
				}
			}
		}))
	}
	options := make([]*expr.Expr, len(list))
	for i, item := range list {
		options[i] = compareRows(expr.Equal, left, b.row(item, s))
	}
	return expr.NewOr(options...)
}

// textInList returns a string argument as it is sought in a list, whose first item gives it its type.
func (b *binder) textInList(e *expr.Expr, list ast.ValTuple, s *scope) *expr.Expr {
	isLiteral := func(kinds ...ast.ValType) func(ast.Expr) bool {
		return func(item ast.Expr) bool {
			literal, ok := item.(*ast.SQLVal)
			return ok && slices.Contains(kinds, literal.Type)
		}
	}
	isNumber, isText := isLiteral(ast.IntVal, ast.FloatVal), isLiteral(ast.StrVal)
	if isNumber(list[0]) && slices.ContainsFunc(list, isText) {
		unsupported("a string argument in a list of both numbers and strings")
	}
	if !isLiteralOrParam(list[0]) && b.scalar(list[0], s).IsJSON() {
		return function.ParseJSON(e)
	}
	return e
}

// subquery binds a query within an expression. Its correlation may still take more parameters.
func (b *binder) subquery(e *ast.Subquery, s *scope) (*plan.Subquery, *correlation) {
	f := &correlation{parent: b.correlation}
	b.correlation = f
	before := len(b.operands)
	r := b.query(e.Select, s)
	b.correlation = f.parent
	if b.MySQLOnly {
		b.operands = append(b.operands[:before], r.columns()...)
	}
	return &plan.Subquery{Tree: plan.Tree{Root: r.node, Results: r.columns()}, IsVolatile: plan.Volatile(r.node)}, f
}

func subqueryTest(sub *plan.Subquery, f *correlation, test *expr.Expr) *expr.Expr {
	sub.Params, sub.Test, sub.Results = f.params, test, expr.AppendColumns(nil, test)
	return expr.AsBoolean(&expr.Expr{Op: expr.Subquery, Query: sub, Args: f.args})
}

func (b *binder) exists(e *ast.Subquery, s *scope) *expr.Expr {
	sub, f := b.subquery(e, s)
	return subqueryTest(sub, f, expr.True)
}

// anySubquery binds left cmp ANY (subquery), of which IN is one.
func (b *binder) anySubquery(cmp expr.Cmp, left []*expr.Expr, e *ast.Subquery, s *scope) *expr.Expr {
	sub, f := b.subquery(e, s)
	isOneColumn := len(left) == 1 && len(sub.Results) == 1
	isInequality := cmp != expr.Equal && cmp != expr.Same
	isCorrelated := len(f.args) > 0
	if isOneColumn && isInequality && !isCorrelated && !left[0].Volatile() &&
		left[0].Type.Decimals+sub.Results[0].Type.Decimals == 0 {
		return b.anyByExtremes(compareRows(cmp, left, sub.Results), sub)
	}
	inner := make([]*expr.Expr, len(left))
	for i, value := range left {
		inner[i] = b.outerReference(value, b.correlation, f)
	}
	return subqueryTest(sub, f, compareRows(cmp, inner, sub.Results))
}

// anyByExtremes decides an inequality with any row of an uncorrelated subquery from the least and greatest of them.
func (b *binder) anyByExtremes(test *expr.Expr, sub *plan.Subquery) *expr.Expr {
	value, item := test.Args[0], test.Args[1]
	agg := &plan.Aggregate{Input: sub.Root}
	sub.Root, sub.Results = agg, nil
	of := func(f plan.Func, t types.Type, args ...*expr.Expr) *expr.Expr {
		sub.Results = append(sub.Results, agg.AddCall(b.q, plan.Call{Func: f, Args: args}, t))
		return &expr.Expr{Op: expr.Subquery, ID: expr.ID(len(sub.Results) - 1), Type: t, Query: sub}
	}
	rows := of(plan.Count, types.BigInt)
	known := of(plan.Count, types.BigInt, item)
	var options []*expr.Expr
	if test.Cmp&expr.Less != 0 {
		options = append(options, expr.Compared(test.Cmp&^expr.Greater, value, of(plan.Max, item.Type, item)))
	}
	if test.Cmp&expr.Greater != 0 {
		options = append(options, expr.Compared(test.Cmp&^expr.Less, value, of(plan.Min, item.Type, item)))
	}
	options = append(options, expr.NewAnd(expr.Compared(expr.Greater, rows, known), expr.Null))
	return expr.NewAnd(expr.Compared(expr.Greater, rows, expr.NewInt(0)), expr.NewOr(options...))
}

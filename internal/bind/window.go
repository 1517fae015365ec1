package bind

import (
	"cmp"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// resolveWindow returns a window's definition with what it takes from the named window that it refers to.
func resolveWindow(def ast.WindowDef, named ast.Window) ast.WindowDef {
	for hops := 0; !def.NameRef.IsEmpty(); hops++ {
		i := slices.IndexFunc(named, func(w *ast.WindowDef) bool { return w.Name.Equal(def.NameRef) })
		if i < 0 {
			fail(sqlerr.ErrNoSuchWindow, "Window name '%s' is not defined.", def.NameRef.String())
		}
		if hops > len(named) {
			fail(sqlerr.ErrWindowCycle, "There is a circularity in the window dependency graph.")
		}
		base := *named[i]
		extendsBase := hops > 0 || def.Frame != nil || len(def.OrderBy) > 0
		if base.Frame != nil && extendsBase {
			fail(sqlerr.ErrWindowNoInheritFrame,
				"Window '%s' has a frame definition, so cannot be referenced by another window.", base.Name.String())
		}
		if len(def.PartitionBy) > 0 {
			fail(sqlerr.ErrWindowNoChildPartitioning, "A window which depends on another cannot define partitioning.")
		}
		if len(def.OrderBy) > 0 && len(base.OrderBy) > 0 {
			fail(sqlerr.ErrWindowNoRedefineOrderBy,
				"A window cannot inherit '%s' since both contain an ORDER BY clause.", base.Name.String())
		}
		base.Frame = cmp.Or(def.Frame, base.Frame)
		if len(def.OrderBy) > 0 {
			base.OrderBy = def.OrderBy
		}
		def = base
	}
	return def
}

func (s *scope) takesWindowFunctions() bool {
	followsWindows := s.clause == fieldList || s.clause == qualifyClause || s.clause == orderClause
	return s.block != nil && s.argumentOf == inClause && followsWindows
}

func (b *binder) window(f function.Entry, e *ast.FuncExpr, s *scope) *expr.Expr {
	if !s.takesWindowFunctions() {
		fail(sqlerr.ErrWindowFunctionMisplaced, "You cannot use the window function '%s' in this context.", f.Name)
	}
	if e.Distinct {
		fail(sqlerr.ErrNotSupported, "This version of Firn doesn't yet support '<window function>(DISTINCT ..)'")
	}
	inner := *s
	inner.argumentOf = inWindow
	call := b.callOf(f, e, &inner)
	b.checkCount(f.Func, e.Exprs, call.Args)
	t := b.typeCall(&call)

	def := resolveWindow(ast.WindowDef(*e.Over), s.block.namedWindows)
	if s.clause != qualifyClause { // there, the select list's names stay in sight
		inner.clause = windowClause
	}
	w := &plan.Window{Partition: b.scalars(def.PartitionBy, &inner)}
	var written plan.Order
	for _, item := range def.OrderBy {
		if position, ok := item.Expr.(*ast.SQLVal); ok && position.Type == ast.IntVal && position.Val[0] != '-' {
			fail(sqlerr.ErrWindowIllegalOrderBy,
				"Window: ORDER BY or PARTITION BY uses legacy position indication which is not supported, "+
					"use expression.")
		}
		b.addOrderKey(&w.Order, b.scalar(item.Expr, &inner), item, s)
		last := len(w.Order.Keys) - 1
		written.Add(w.Order.Keys[last], w.Order.Descending[last])
	}
	call.Frame = b.windowFrame(def.Frame, written)
	isFramed := len(def.OrderBy) > 0 || def.Frame != nil
	if isFramed && f.Func >= plan.ApproxCountDistinct && f.Func <= plan.PercentileDisc {
		unsupported(strings.ToUpper(f.Name) + " over a window with ORDER BY or a frame")
	}
	reads := expr.SetOf(slices.Concat(valuesAt(w.Exprs()), valuesAt(call.Exprs()))...)
	for _, other := range s.block.windows {
		if slices.ContainsFunc(valuesAt(other.Makes()), reads.Has) {
			fail(sqlerr.ErrWindowFunctionMisplaced, "You cannot use the alias of a window function in this context.")
		}
	}
	sortsAlike := func(other *plan.Window) bool {
		return slices.EqualFunc(other.Partition, w.Partition, (*expr.Expr).Equal) && other.Order.Same(w.Order)
	}
	if i := slices.IndexFunc(s.block.windows, sortsAlike); i >= 0 {
		w = s.block.windows[i]
	} else {
		s.block.windows = append(s.block.windows, w)
	}
	if i := slices.IndexFunc(w.Calls, call.Same); i >= 0 {
		return w.Calls[i].Col
	}
	call.Col = b.q.NewColumn(call.String(), t)
	w.Calls = append(w.Calls, call)
	return call.Col
}

// checkCount refuses a number of rows or tiles that is not plain digits, a parameter or a variable.
func (b *binder) checkCount(f plan.Func, written ast.SelectExprs, args []*expr.Expr) {
	at, takes := map[plan.Func]int{plan.Lag: 1, plan.Lead: 1, plan.Ntile: 0}[f]
	if !takes || at >= len(args) {
		return
	}
	switch e := argument(written[at]).(type) {
	case *ast.SQLVal:
		if e.Type == ast.ValArg || e.Type == ast.IntVal && e.Val[0] != '-' {
			return
		}
	case *dialect.VariableExpr:
		return
	case *ast.ColName:
		if args[at].Op != expr.Param {
			fail(sqlerr.ErrSPUndeclaredVar, "Undeclared variable: %s", e.Name.String())
		}
		return
	}
	failSyntax(ast.String(written[at]))
}

func (b *binder) windowFrame(f *ast.Frame, order plan.Order) plan.Frame {
	if f == nil {
		return plan.Frame{Range: true, Start: plan.FrameBound{Side: -1}}
	}
	frame := plan.Frame{Range: f.Unit == ast.RangeUnit}
	frame.Start = b.frameBound(f.Extent.Start, frame.Range, order)
	if f.Extent.End != nil {
		frame.End = b.frameBound(f.Extent.End, frame.Range, order)
	}
	switch {
	case frame.Start.Unbounded() && frame.Start.Side > 0:
		fail(sqlerr.ErrWindowFrameStartIllegal, "Window frame start cannot be UNBOUNDED FOLLOWING.")
	case frame.End.Unbounded() && frame.End.Side < 0:
		fail(sqlerr.ErrWindowFrameEndIllegal, "Window frame end cannot be UNBOUNDED PRECEDING.")
	case frame.Start.Side > frame.End.Side:
		fail(sqlerr.ErrWindowFrameIllegal, "Window frame start or end is negative, NULL or of non-integral type")
	}
	return frame
}

func (b *binder) frameBound(bound *ast.FrameBound, byValue bool, order plan.Order) plan.FrameBound {
	side := 0
	switch bound.Type {
	case ast.UnboundedPreceding, ast.ExprPreceding:
		side = -1
	case ast.UnboundedFollowing, ast.ExprFollowing:
		side = 1
	}
	if bound.Expr == nil {
		return plan.FrameBound{Side: side}
	}
	s, offset := b.newScope(nil, nil, windowClause), bound.Expr
	interval, isInterval := offset.(*ast.IntervalExpr)
	if !byValue && isInterval {
		fail(sqlerr.ErrWindowRowsIntervalUse, "Window: INTERVAL can only be used with RANGE frames.")
	}
	if !byValue {
		rows := b.scalar(offset, s)
		if !rows.Type.IsInteger() {
			fail(sqlerr.ErrWindowFrameIllegal, "Window frame start or end is negative, NULL or of non-integral type")
		}
		return plan.FrameBound{Side: side, Offset: rows}
	}
	switch {
	case len(order.Keys) != 1 || !order.Keys[0].Type.IsTemporal() && !order.Keys[0].Type.IsNumber():
		fail(sqlerr.ErrWindowRangeFrameOrderType,
			"Window with RANGE N PRECEDING/FOLLOWING frame requires exactly one ORDER BY expression, of numeric or "+
				"temporal type")
	case order.Keys[0].Type.IsTemporal() && !isInterval:
		fail(sqlerr.ErrWindowRangeFrameTemporalType,
			"Window with RANGE frame has ORDER BY expression of datetime type. Only INTERVAL bound value allowed.")
	case order.Keys[0].Type.IsNumber() && isInterval:
		fail(sqlerr.ErrWindowRangeFrameNumericType,
			"Window with RANGE frame has ORDER BY expression of numeric type, INTERVAL bound value not allowed.")
	}
	key, dir, op := order.Keys[0], forward, "+"
	if (side < 0) != order.Descending[0] {
		dir, op = backward, "-"
	}
	if isInterval {
		return plan.FrameBound{Side: side, Offset: b.dateAdd(key, dir, interval, s)}
	}
	if key.Type.IsInteger() { // so that nothing overflows
		key = expr.NewCast(key, types.DecimalOf(21, 0))
	}
	return plan.FrameBound{Side: side, Offset: expr.NewArithmetic(op, key, b.scalar(offset, s))}
}

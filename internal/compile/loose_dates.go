package compile

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// A loose date, such as 1985-00-00, is held as a day before all real ones, but sorts within its year. So a program that
// reads a table which has ever had one orders all dates by a key, and pays for that in pruning and indexes.

// readsDatesOf notes that the program reads a table.
func (b *binder) readsDatesOf(t *store.Table) {
	if t.HasLooseDates() {
		b.hasLooseDates = true
	} else if slices.ContainsFunc(t.Columns(), func(c plan.Column) bool { return mayBeLoose(c.Type) }) {
		b.program.withoutLooseDates = append(b.program.withoutLooseDates, t)
	}
}

func mayBeLoose(t types.Type) bool {
	return (t.Kind == types.Date || t.Kind == types.Datetime) && t.Zone == 0
}

// dateKey returns a number that orders as a date does, or any other expression as it is.
func dateKey(e *expr.Expr) *expr.Expr {
	if !mayBeLoose(e.Type) {
		return e
	}
	fn := expr.IntFunction("date_order", func(micros int64) int64 {
		days, clock := types.SplitDatetime(micros)
		year, month, day := types.Civil(days)
		return int64(year<<9|month<<5|day)*types.Day + clock
	})
	return expr.NewCall(fn, types.BigInt, expr.As(e, types.Datetime6))
}

// looseOrder rewrites what depends on the order of dates. It keeps the error for what it cannot.
type looseOrder struct{ err error }

func (o *looseOrder) refuse(what string) {
	o.err = sqlerr.Unsupported("%s of dates, in a table that has had one such as 1985-00-00", what)
}

func (o *looseOrder) expression(e *expr.Expr) *expr.Expr {
	e = e.MapArgs(o.expression)
	switch {
	case e.IsInequality():
		return e.MapArgs(dateKey)
	case e.Op == expr.Call && (e.Fn.Name == "greatest" || e.Fn.Name == "least") && mayBeLoose(e.Type):
		o.refuse("GREATEST or LEAST")
	}
	return e
}

func (o *looseOrder) query(q *plan.Query) {
	trees, subqueries := q.Trees()
	for _, sub := range subqueries {
		if sub.Test != nil {
			sub.Test = o.expression(sub.Test)
		}
	}
	for _, t := range trees {
		plan.MapExprs(t.Root, o.expression)
		plan.Walk(&t.Root, func(ref *plan.Node) {
			switch n := (*ref).(type) {
			case *plan.Sort:
				byDateKeys(n.Keys)
			case *plan.Aggregate:
				o.calls(n.Calls)
			case *plan.Window:
				o.window(n)
			}
		})
	}
}

func byDateKeys(keys []*expr.Expr) {
	for i, key := range keys {
		keys[i] = dateKey(key)
	}
}

func (o *looseOrder) calls(calls []plan.Call) {
	for i := range calls {
		c := &calls[i]
		byDateKeys(c.Order.Keys)
		switch {
		case c.Func == plan.MaxBy || c.Func == plan.MinBy:
			byDateKeys(c.Args[1:])
		case c.Func == plan.Max && mayBeLoose(c.Args[0].Type):
			c.Func, c.Args, c.Distinct = plan.MaxBy, []*expr.Expr{c.Args[0], dateKey(c.Args[0])}, false
		case c.Func == plan.Min && mayBeLoose(c.Args[0].Type):
			c.Func, c.Args, c.Distinct = plan.MinBy, []*expr.Expr{c.Args[0], dateKey(c.Args[0])}, false
		}
	}
}

func (o *looseOrder) window(n *plan.Window) {
	for _, c := range n.Calls {
		hasOffset := c.Frame.Start.Offset != nil || c.Frame.End.Offset != nil
		if c.Frame.Range && hasOffset && mayBeLoose(n.Order.Keys[0].Type) {
			o.refuse("a RANGE frame")
		}
	}
	byDateKeys(n.Order.Keys)
	o.calls(n.Calls)
}

// orderLooseDates rewrites the program that has been bound, if it needs that.
func (b *binder) orderLooseDates() error {
	if b.in != nil && b.in.Row != nil {
		if t, ok := b.in.Row.Table.(*store.Table); ok && t != nil {
			b.readsDatesOf(t)
		}
	}
	var o looseOrder
	switch p := b.program; {
	case !b.hasLooseDates:
	case p.query != nil:
		o.query(p.query)
	case p.scalar != nil:
		p.scalar = o.expression(p.scalar)
	}
	return o.err
}

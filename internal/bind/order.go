package bind

import (
	"strconv"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// ordinal binds an item of GROUP BY or ORDER BY that is a number, and returns nil for any other.
func (b *binder) ordinal(e ast.Expr, s *scope) *expr.Expr {
	v, ok := e.(*ast.SQLVal)
	if !ok || v.Type != ast.IntVal || v.Val[0] == '-' {
		return nil
	}
	n, err := strconv.Atoi(string(v.Val))
	if err != nil || n < 1 || n > len(s.block.items) {
		fail(sqlerr.ErrUnknownColumn, "Unknown column '%s' in '%s'", v.Val, s.clause)
	}
	return b.itemValue(s.block, n-1)
}

func (b *binder) orderBy(list ast.OrderBy, s *scope) (order plan.Order) {
	for _, item := range list {
		e := dialect.Unparen(item.Expr)
		key := b.ordinal(e, s)
		if c, ok := e.(*ast.ColName); ok && c.Qualifier.IsEmpty() {
			key = b.lookupAlias(s, c.Name.String())
		}
		if key == nil {
			key = b.scalar(e, s)
		}
		if key.Op != expr.Const && key.Op != expr.Param {
			b.addOrderKey(&order, key, item, s)
		}
	}
	return order
}

// sort orders n. The results that are sort keys come back as the keys' columns.
func (b *binder) sort(n plan.Node, order plan.Order, results []*expr.Expr) (plan.Node, []*expr.Expr) {
	if len(order.Keys) == 0 {
		return n, results
	}
	n, keys := b.q.Compute(n, order.Keys)
	for i, result := range results {
		if k := expr.Index(order.Keys, result); k >= 0 {
			results[i] = keys[k]
		}
	}
	return &plan.Sort{Input: n, Order: plan.Order{Keys: keys, Descending: order.Descending}}, results
}

func (b *binder) limit(l *ast.Limit) (count, offset *expr.Expr) {
	if l == nil {
		return nil, nil
	}
	s := b.newScope(nil, nil, fieldList)
	if l.Offset != nil {
		offset = b.limitCount(l.Offset, s)
	}
	if l.Rowcount == nil {
		return expr.NewConst(types.UintValue(1<<64-1), types.BigUint), offset
	}
	return b.limitCount(l.Rowcount, s), offset
}

func (b *binder) applyLimit(n plan.Node, l *ast.Limit) plan.Node {
	if count, offset := b.limit(l); count != nil {
		return &plan.Limit{Input: n, Count: count, Offset: offset}
	}
	return n
}

package dialect

import (
	"context"
	"reflect"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// balanceFrom is the length of chain from which the binder's quadratic time begins to show.
const balanceFrom = 16

// repair makes vitess's tree the one that Query promises, in one walk: it lifts the markers, names the items of select
// lists as they were written, and balances long chains.
func (a *attempt) repair(ctx context.Context, longestChain int) {
	balance := longestChain >= balanceFrom
	done := map[sqlparser.SQLNode]bool{} // the inner nodes of balanced chains
	visit := func(node sqlparser.SQLNode) (replacement sqlparser.SQLNode, descend bool) {
		if ctx.Err() != nil {
			return nil, false
		}
		switch n := node.(type) {
		case *sqlparser.AliasedExpr:
			a.nameItem(n)
		case *sqlparser.ParenTableExpr:
			joinAll(n)
		case *sqlparser.SubstrExpr:
			return substringCall(n), true
		case *sqlparser.AndExpr, *sqlparser.OrExpr:
			if balance && !done[n] {
				return balanceLogic(n.(sqlparser.Expr), done), true
			}
		case *sqlparser.SetOp:
			if balance && !done[n] {
				balanceUnion(n, done)
			}
		}
		if len(a.markers) == 0 {
			return nil, true
		}
		return a.markers.lift(node), true
	}
	visit(a.tree) // a query is changed in place
	r := rewriter{visit: visit, misfit: a.markers.putBack}
	r.below(reflect.ValueOf(a.tree))
}

// nameItem gives an item of a select list its text as it was written, unless it is a column.
func (a *attempt) nameItem(item *sqlparser.AliasedExpr) {
	_, isName := item.Expr.(*sqlparser.ColName)
	isColumn := isName && a.markers.value(item.Expr) == nil
	if item.EndParsePos > item.StartParsePos && !isColumn {
		item.InputExpression = a.written(item.StartParsePos, item.EndParsePos)
	}
}

// joinAll makes (a, b) into (a JOIN b).
func joinAll(n *sqlparser.ParenTableExpr) {
	for len(n.Exprs) > 1 {
		n.Exprs[1] = &sqlparser.JoinTableExpr{LeftExpr: n.Exprs[0], Join: sqlparser.JoinStr, RightExpr: n.Exprs[1]}
		n.Exprs = n.Exprs[1:]
	}
}

// newCall returns a call with those of args that are not nil.
func newCall(name string, args ...sqlparser.Expr) sqlparser.Expr {
	call := &sqlparser.FuncExpr{Name: sqlparser.NewColIdent(name)}
	for _, arg := range args {
		if arg != nil {
			call.Exprs = append(call.Exprs, &sqlparser.AliasedExpr{Expr: arg})
		}
	}
	return call
}

// substringCall makes SUBSTRING(s FROM a FOR b) a plain call, whose first argument can be any expression.
func substringCall(n *sqlparser.SubstrExpr) sqlparser.Expr {
	if n.Name != nil {
		return newCall("substring", n.Name, n.From, n.To)
	}
	return newCall("substring", n.StrVal, n.From, n.To)
}

// balanced joins terms, given last first, as a tree of the least depth that keeps their order.
func balanced[T any](terms []T, join func(left, right T) T) T {
	if len(terms) == 1 {
		return terms[0]
	}
	half := len(terms) / 2
	return join(balanced(terms[half:], join), balanced(terms[:half], join))
}

func balanceLogic(e sqlparser.Expr, done map[sqlparser.SQLNode]bool) sqlparser.Expr {
	_, isAnd := e.(*sqlparser.AndExpr)
	var terms []sqlparser.Expr
	for {
		if and, ok := e.(*sqlparser.AndExpr); ok && isAnd {
			terms, e = append(terms, and.Right), and.Left
		} else if or, ok := e.(*sqlparser.OrExpr); ok && !isAnd {
			terms, e = append(terms, or.Right), or.Left
		} else {
			break
		}
	}
	return balanced(append(terms, e), func(left, right sqlparser.Expr) (joined sqlparser.Expr) {
		joined = &sqlparser.OrExpr{Left: left, Right: right}
		if isAnd {
			joined = &sqlparser.AndExpr{Left: left, Right: right}
		}
		done[joined] = true
		return joined
	})
}

func hasOwnClause(u *sqlparser.SetOp) bool {
	return u.With != nil || u.Limit != nil || u.OrderBy != nil
}

// balanceUnion regroups, in place, the arms that root joins with one kind of UNION. A short chain is left alone,
// as the binder tells the parts of a recursive CTE by its shape.
func balanceUnion(root *sqlparser.SetOp, done map[sqlparser.SQLNode]bool) {
	if !strings.HasPrefix(root.Type, sqlparser.UnionStr) {
		return
	}
	arms, left := []sqlparser.SelectStatement{root.Right}, root.Left
	for {
		u, ok := left.(*sqlparser.SetOp)
		if !ok || u.Type != root.Type || hasOwnClause(u) {
			break
		}
		arms, left = append(arms, u.Right), u.Left
	}
	if len(arms) < balanceFrom {
		return
	}
	top := balanced(append(arms, left), func(left, right sqlparser.SelectStatement) sqlparser.SelectStatement {
		u := &sqlparser.SetOp{Type: root.Type, Left: left, Right: right}
		done[u] = true
		return u
	}).(*sqlparser.SetOp)
	root.Left, root.Right = top.Left, top.Right
}

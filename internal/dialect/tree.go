package dialect

import (
	"context"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// rewrite calls f on each node below root, parents first. What f returns takes the node's place, and must fit
// there, or nil to leave it; the walk goes on below it if f says so.
func rewrite(root sqlparser.SQLNode, f func(sqlparser.SQLNode) (_ sqlparser.SQLNode, descend bool)) {
	rewriteBelow(reflect.ValueOf(root), f)
}

// Walk calls f on each node below root, and goes below those for which it returns true.
// The parser's own Walk misses some children.
func Walk(root sqlparser.SQLNode, f func(sqlparser.SQLNode) bool) {
	rewrite(root, func(node sqlparser.SQLNode) (sqlparser.SQLNode, bool) { return nil, f(node) })
}

func rewriteSlot(slot reflect.Value, f func(sqlparser.SQLNode) (sqlparser.SQLNode, bool)) {
	if k := slot.Kind(); k == reflect.Interface || k == reflect.Pointer {
		if slot.IsNil() {
			return
		}
		if node, ok := slot.Interface().(sqlparser.SQLNode); ok {
			replaced, descend := f(node)
			if v := reflect.ValueOf(replaced); replaced != nil && slot.CanSet() && v.Type().AssignableTo(slot.Type()) {
				slot.Set(v)
			}
			if !descend {
				return
			}
		}
	}
	rewriteBelow(slot, f)
}

func rewriteBelow(v reflect.Value, f func(sqlparser.SQLNode) (sqlparser.SQLNode, bool)) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		rewriteBelow(v.Elem(), f)
	case reflect.Struct:
		for _, i := range childFields(v.Type()) {
			rewriteSlot(v.Field(i), f)
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() != reflect.Uint8 {
			for i := range v.Len() {
				rewriteSlot(v.Index(i), f)
			}
		}
	}
}

var childFieldsByType sync.Map

// childFields returns the fields of a node's struct that may lead to other nodes.
func childFields(t reflect.Type) []int {
	if fields, ok := childFieldsByType.Load(t); ok {
		return fields.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		field := t.Field(i)
		switch field.Type.Kind() {
		case reflect.Interface, reflect.Pointer, reflect.Struct, reflect.Slice:
			if field.IsExported() && field.Name != "Auth" && field.Type != reflect.TypeFor[sqlparser.Injectable]() {
				fields = append(fields, i)
			}
		}
	}
	childFieldsByType.Store(t, fields)
	return fields
}

// balanceFrom is the length of chain from which the binder's quadratic time begins to show.
const balanceFrom = 16

// mend repairs a new tree. written returns the source of a span of the text that was parsed.
func mend(
	ctx context.Context, tree sqlparser.Statement, tokens []token, longestChain int, written func(from, to int) string,
) {
	balance := longestChain >= balanceFrom
	done := map[sqlparser.SQLNode]bool{} // the inner nodes of balanced chains
	if union, ok := tree.(*sqlparser.SetOp); ok && balance {
		balanceUnion(union, done)
	}
	rewrite(tree, func(node sqlparser.SQLNode) (sqlparser.SQLNode, bool) {
		if ctx.Err() != nil {
			return nil, false
		}
		switch n := node.(type) {
		case *sqlparser.AliasedExpr:
			column, isColumn := n.Expr.(*sqlparser.ColName)
			if n.EndParsePos > n.StartParsePos && (!isColumn || strings.HasPrefix(column.Name.String(), "@")) {
				n.InputExpression = written(n.StartParsePos, n.EndParsePos)
			}
		case *sqlparser.ParenTableExpr:
			for len(n.Exprs) > 1 {
				n.Exprs[1] = &sqlparser.JoinTableExpr{
					LeftExpr: n.Exprs[0], Join: sqlparser.JoinStr, RightExpr: n.Exprs[1],
				}
				n.Exprs = n.Exprs[1:]
			}
		case *sqlparser.ComparisonExpr:
			if f, ok := n.Right.(*sqlparser.FuncExpr); ok && f.Name.EqualString("firn_members") {
				args := append(sqlparser.SelectExprs{&sqlparser.AliasedExpr{Expr: n.Left}}, f.Exprs...)
				return &sqlparser.FuncExpr{Name: sqlparser.NewColIdent("firn_member_of"), Exprs: args}, true
			}
			soundsLike(n)
		case *sqlparser.IntervalExpr:
			if offset := frameOffset(n, tokens); offset != nil {
				return offset, false
			}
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
		return node, true
	})
}

// frameOffset returns the bound that an interval stands for, or nil if it is a real one.
func frameOffset(n *sqlparser.IntervalExpr, tokens []token) *sqlparser.SQLVal {
	v, ok := n.Expr.(*sqlparser.SQLVal)
	if !ok || v.Type != sqlparser.ValArg {
		return nil
	}
	i, err := strconv.Atoi(strings.TrimPrefix(string(v.Val), offsetMark))
	if err != nil {
		return nil
	}
	if tokens[i].kind == tParam {
		return sqlparser.NewValArg([]byte(":v" + strconv.Itoa(int(tokens[i].param)+1)))
	}
	return sqlparser.NewFloatVal([]byte(tokens[i].text))
}

// soundsLike finishes a SOUNDS LIKE b, which is respelled as a = firn_sounds() | b.
func soundsLike(n *sqlparser.ComparisonExpr) {
	call := func(name string, e sqlparser.Expr) sqlparser.Expr {
		return &sqlparser.FuncExpr{
			Name: sqlparser.NewColIdent(name), Exprs: sqlparser.SelectExprs{&sqlparser.AliasedExpr{Expr: e}},
		}
	}
	for place := &n.Right; ; {
		or, ok := (*place).(*sqlparser.BinaryExpr)
		if !ok {
			return
		}
		if f, ok := or.Left.(*sqlparser.FuncExpr); ok && f.Name.EqualString("firn_sounds") {
			*place = or.Right
			n.Left, n.Right = call("soundex", n.Left), call("soundex", n.Right)
			return
		}
		place = &or.Left
	}
}

// substringCall makes SUBSTRING(s FROM a FOR b) a plain call, whose first argument can be any expression.
func substringCall(n *sqlparser.SubstrExpr) sqlparser.Expr {
	args := []sqlparser.Expr{n.StrVal, n.From, n.To}
	if n.Name != nil {
		args[0] = n.Name
	}
	call := &sqlparser.FuncExpr{Name: sqlparser.NewColIdent("substring")}
	for _, arg := range args {
		if arg != nil {
			call.Exprs = append(call.Exprs, &sqlparser.AliasedExpr{Expr: arg})
		}
	}
	return call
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

// balanceUnion regroups, in place, the arms that root joins with one kind of UNION. A short chain is left alone,
// as the binder tells the parts of a recursive CTE by its shape.
func balanceUnion(root *sqlparser.SetOp, done map[sqlparser.SQLNode]bool) {
	if !strings.HasPrefix(root.Type, sqlparser.UnionStr) {
		return
	}
	arms, left := []sqlparser.SelectStatement{root.Right}, root.Left
	for {
		u, ok := left.(*sqlparser.SetOp)
		if !ok || u.Type != root.Type || u.With != nil || u.Limit != nil || u.OrderBy != nil {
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

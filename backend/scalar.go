package backend

import (
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// scalar is an expression that is compiled when it is run. Constants and lone parameters never are.
type scalar struct {
	constant *types.Typed
	hex      bool // the constant is a number if it meets one
	param    int  // from 1; 0 if it is none

	source    *dialect.Expr
	parsed    atomic.Pointer[parsedScalar]
	scope     *scope
	condition bool
	programs
}

type parsedScalar struct {
	tree  sqlparser.Expr
	query *query // if it has a subquery
}

func newScalar(e *dialect.Expr, in *scope) *scalar {
	literal, ok := e.Literal()
	if ok && literal.Kind == dialect.Param {
		return &scalar{param: int(literal.Index) + 1}
	}
	if ok {
		if v, err := literalValue(literal); err == nil {
			return &scalar{constant: &v, hex: literal.Kind == dialect.Hex}
		}
	}
	return &scalar{source: e, scope: in}
}

// newCondition returns a scalar whose value is NULL, 0 for false, or another integer.
func newCondition(e *dialect.Expr, in *scope) *scalar {
	return &scalar{source: e, scope: in, condition: true}
}

func scalarOfTree(tree sqlparser.Expr, in *scope, condition bool) *scalar {
	if v, ok := tree.(*sqlparser.SQLVal); ok && v.Type == sqlparser.ValArg && !condition {
		n, _ := strconv.Atoi(strings.TrimPrefix(string(v.Val), ":v"))
		return &scalar{param: n}
	}
	s := &scalar{scope: in, condition: condition}
	s.setTree(tree)
	return s
}

func (s *scalar) setTree(tree sqlparser.Expr) *parsedScalar {
	parsed := &parsedScalar{tree: tree}
	if hasSubquery(tree) {
		if s.condition {
			tree = &sqlparser.NotExpr{Expr: &sqlparser.NotExpr{Expr: tree}}
		}
		parsed.query = &query{tree: &sqlparser.Select{SelectExprs: selectList(tree)}, scope: s.scope}
	}
	s.parsed.Store(parsed)
	return parsed
}

func selectList(trees ...sqlparser.Expr) (list sqlparser.SelectExprs) {
	for _, tree := range trees {
		list = append(list, &sqlparser.AliasedExpr{Expr: tree})
	}
	return list
}

// visit calls f for root and each node below it, and goes below those for which f returns true. It writes nothing.
func visit(root sqlparser.SQLNode, f func(sqlparser.SQLNode) bool) {
	if f(root) {
		dialect.Walk(root, f)
	}
}

func has[Node sqlparser.SQLNode](root sqlparser.SQLNode) (found bool) {
	visit(root, func(node sqlparser.SQLNode) bool {
		_, is := node.(Node)
		found = found || is
		return !found
	})
	return found
}

func hasSubquery(root sqlparser.SQLNode) bool { return has[*sqlparser.Subquery](root) }

func (s *scalar) parse(x *execution) (*parsedScalar, error) {
	if parsed := s.parsed.Load(); parsed != nil {
		return parsed, nil
	}
	tree, err := s.source.Tree(x.ctx)
	if err != nil {
		return nil, err
	}
	return s.setTree(tree), nil
}

// check binds s without running it, so that a wrong name is an error even if no row is met.
func (s *scalar) check(x *execution) error {
	if s.param > 0 || s.constant != nil {
		return nil
	}
	parsed, err := s.parse(x)
	if err != nil {
		return err
	}
	if parsed.query != nil {
		_, err = bind.Query(x.ctx, parsed.query.tree, x.newBinder(s.scope, parsed.query.tree).options())
		return err
	}
	p, err := s.compile(x, parsed.tree)
	if err == nil && !p.once {
		s.recent.Store(&[]*program{p})
	}
	return err
}

func (s *scalar) eval(x *execution) (types.Typed, error) {
	switch {
	case s.param > 0:
		return x.args[s.param-1], nil
	case s.constant != nil && s.constant.Type.Collation == types.Default:
		return s.constant.Value.As(types.TextOf(x.settings.collation)), nil
	case s.constant != nil:
		return *s.constant, nil
	}
	parsed, err := s.parse(x)
	if err != nil {
		return types.Typed{}, err
	}
	if parsed.query != nil {
		columns, rows, err := x.queryAll(parsed.query)
		if err != nil {
			return types.Typed{}, err
		}
		return rows.Cols[0].Value(0).As(columns[0].Type), nil
	}
	p, params, err := s.get(x, x.env.Params[:0], func() (*program, error) { return s.compile(x, parsed.tree) })
	if err != nil {
		return types.Typed{}, err
	}
	x.env.Params = params
	v, err := p.scalar.Eval(&x.env, nil)
	return v.As(p.scalar.Type), err
}

func (s *scalar) compile(x *execution, tree sqlparser.Expr) (*program, error) {
	b := x.newBinder(s.scope, nil)
	var e *expr.Expr
	if err := b.settle(func() (err error) {
		e, err = bind.Scalar(x.ctx, tree, b.options())
		return err
	}); err != nil {
		return nil, err
	}
	if s.condition {
		e = expr.AsCondition(e)
	}
	b.program.scalar, b.program.reads = e, argumentsOf(tree, e, len(x.args))
	return b.program, nil
}

// argumentsOf returns which of n arguments an expression reads, or was given its type by before they were folded away.
func argumentsOf(tree sqlparser.Expr, e *expr.Expr, n int) (reads []int) {
	if n == 0 {
		return nil
	}
	e.Has(func(part *expr.Expr) bool {
		if part.Op == expr.Param && int(part.ID) < n {
			reads = append(reads, int(part.ID))
		}
		return false
	})
	visit(tree, func(node sqlparser.SQLNode) bool {
		if v, ok := node.(*sqlparser.SQLVal); ok && v.Type == sqlparser.ValArg {
			reads = append(reads, scalarOfTree(v, nil, false).param-1)
		}
		return true
	})
	slices.Sort(reads)
	return slices.Compact(reads)
}

// evalFor is eval for a value that is to become a t.
func (s *scalar) evalFor(x *execution, t types.Type) (types.Typed, error) {
	v, err := s.eval(x)
	if s.hex && t.IsNumber() && len(v.Value.Str()) <= 8 {
		v.Value, _ = types.ParseText(v.Value.Str(), types.Type{Kind: types.Bit, Bits: 64})
		v.Type = types.BigUint
	}
	return v, err
}

// holds reports whether a condition is true.
func (s *scalar) holds(x *execution) (bool, error) {
	v, err := s.eval(x)
	return err == nil && !v.Value.IsNull() && v.Value != types.IntValue(0), err
}

func (x *execution) evalAll(list []*dialect.Expr, in *scope) (values []types.Typed, err error) {
	values = make([]types.Typed, len(list))
	for i, e := range list {
		if values[i], err = newScalar(e, in).eval(x); err != nil {
			return nil, err
		}
	}
	return values, nil
}

package compile

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Scalar is an expression that is compiled when it is run. Constants and lone parameters never are.
type Scalar struct {
	constant *types.Typed
	isHex    bool // the constant is a number if it meets one
	param    int  // from 1; 0 if it is none

	source      *dialect.Expr
	parsed      atomic.Pointer[parsedScalar]
	in          *bind.Namespace
	isCondition bool
	programs    programCache
}

type parsedScalar struct {
	tree  sqlparser.Expr
	query *Query // if it has a subquery, which only the executor can run
}

// NewScalar returns an expression whose names mean what they do in a namespace, which may be nil.
func NewScalar(e *dialect.Expr, in *bind.Namespace) *Scalar {
	literal, isLiteral := e.Literal()
	if isLiteral && literal.Kind == dialect.Param {
		return &Scalar{param: int(literal.Index) + 1}
	}
	if isLiteral {
		if v, err := LiteralValue(literal); err == nil {
			return &Scalar{constant: &v, isHex: literal.Kind == dialect.Hex}
		}
	}
	return &Scalar{source: e, in: in}
}

// NewCondition returns a scalar whose value is NULL, 0 for false, or another integer.
func NewCondition(e *dialect.Expr, in *bind.Namespace) *Scalar {
	return &Scalar{source: e, in: in, isCondition: true}
}

// Constant returns a scalar of one value.
func Constant(v types.Typed) *Scalar { return &Scalar{constant: &v} }

// ScalarOf is NewScalar for a tree.
func ScalarOf(tree sqlparser.Expr, in *bind.Namespace) *Scalar {
	s := &Scalar{in: in}
	s.setTree(tree)
	return s
}

// ConditionOf is NewCondition for a tree.
func ConditionOf(tree sqlparser.Expr, in *bind.Namespace) *Scalar {
	s := &Scalar{in: in, isCondition: true}
	s.setTree(tree)
	return s
}

// IsSimple reports whether s is a constant or a parameter, and so names nothing.
func (s *Scalar) IsSimple() bool { return s.param > 0 || s.constant != nil }

func (s *Scalar) setTree(tree sqlparser.Expr) *parsedScalar {
	parsed := &parsedScalar{tree: tree}
	if bind.HasSubquery(tree) {
		if s.isCondition {
			tree = &sqlparser.NotExpr{Expr: &sqlparser.NotExpr{Expr: tree}}
		}
		parsed.query = QueryOf(&sqlparser.Select{SelectExprs: bind.SelectList(tree)}, s.in)
	}
	s.parsed.Store(parsed)
	return parsed
}

func (s *Scalar) parse(ctx context.Context) (*parsedScalar, error) {
	if parsed := s.parsed.Load(); parsed != nil {
		return parsed, nil
	}
	tree, err := s.source.Tree(ctx)
	if err != nil {
		return nil, err
	}
	return s.setTree(tree), nil
}

// Check binds s without running it, so that a wrong name is an error even if no row is met.
func (s *Scalar) Check(c *Context) error {
	if s.IsSimple() {
		return nil
	}
	_, err := s.Type(c)
	return err
}

// Type binds s without running it, and returns its type.
func (s *Scalar) Type(c *Context) (types.Type, error) {
	if s.IsSimple() {
		v, err := s.Eval(c.run)
		return v.Type, err
	}
	parsed, err := s.parse(c.Ctx)
	if err != nil {
		return types.Type{}, err
	}
	if parsed.query != nil {
		columns, err := parsed.query.Columns(c)
		if err != nil {
			return types.Type{}, err
		}
		return columns[0].Type, nil
	}
	p, err := s.compile(c, parsed.tree)
	if err != nil {
		return types.Type{}, err
	}
	return p.scalar.Type, nil
}

// Eval computes s.
func (s *Scalar) Eval(r *Run) (types.Typed, error) {
	switch {
	case s.param > 0:
		return r.Args[s.param-1], nil
	case s.constant != nil && s.constant.Type.Collation == types.Default:
		return s.constant.Value.As(types.TextOf(r.Settings.Collation)), nil
	case s.constant != nil:
		return *s.constant, nil
	}
	parsed, err := s.parse(r.Ctx)
	if err != nil {
		return types.Typed{}, err
	}
	if parsed.query != nil {
		columns, rows, err := parsed.query.All(r)
		if err != nil {
			return types.Typed{}, err
		}
		return rows.Cols[0].Value(0).As(columns[0].Type), nil
	}
	p, params, err := s.program(r, parsed.tree)
	if err != nil {
		return types.Typed{}, err
	}
	r.env.Params = params
	v, err := p.scalar.Eval(&r.env, nil)
	return v.As(p.scalar.Type), err
}

func (s *Scalar) program(r *Run, tree sqlparser.Expr) (*program, []types.Value, error) {
	if p, params, err := s.programs.find(&r.Context, r.env.Params[:0]); p != nil || err != nil {
		return p, params, err
	}
	p, err := s.compile(&r.Context, tree)
	if err != nil {
		return nil, nil, err
	}
	params, _, err := p.parameters(&r.Context, r.env.Params[:0])
	return p, params, err
}

func (s *Scalar) compile(c *Context, tree sqlparser.Expr) (*program, error) {
	b := newBinder(c, s.in)
	p := b.program
	err := b.untilTypesSettle(func() (err error) {
		p.scalar, err = bind.Scalar(c.Ctx, tree, b.options())
		return err
	})
	if err == nil {
		err = b.orderLooseDates()
	}
	if err != nil {
		return nil, err
	}
	if s.isCondition {
		p.scalar = expr.AsCondition(p.scalar)
	}
	if len(c.Args) > 0 {
		p.reads = bind.Arguments(tree) // also those that were folded away, since they have given the result its type
	}
	s.programs.keep(c, p)
	return p, nil
}

// EvalFor is Eval for a value that is to become a t.
func (s *Scalar) EvalFor(r *Run, t types.Type) (types.Typed, error) {
	v, err := s.Eval(r)
	if s.isHex && t.IsNumber() && len(v.Value.Str()) <= 8 {
		v.Value, _ = types.ParseText(v.Value.Str(), types.Type{Kind: types.Bit, Bits: 64})
		v.Type = types.BigUint
	}
	return v, err
}

// Holds reports whether a condition is true.
func (s *Scalar) Holds(r *Run) (bool, error) {
	v, err := s.Eval(r)
	return err == nil && !v.Value.IsNull() && v.Value != types.IntValue(0), err
}

// EvalAll computes expressions that are not worth keeping.
func EvalAll(r *Run, list []*dialect.Expr, in *bind.Namespace) (values []types.Typed, err error) {
	values = make([]types.Typed, len(list))
	for i, e := range list {
		if values[i], err = NewScalar(e, in).Eval(r); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// LiteralValue returns a constant. Its text is copied, so that a stored row does not keep a whole script alive.
func LiteralValue(l dialect.Literal) (types.Typed, error) {
	switch l.Kind {
	case dialect.Null:
		return types.Typed{}, nil
	case dialect.String:
		return session.Text(strings.Clone(l.Text)), nil
	case dialect.Binary, dialect.Hex:
		return types.StringValue(strings.Clone(l.Text)).As(types.LongBlob), nil
	}
	if !strings.ContainsAny(l.Text, ".eE") {
		if n, err := strconv.ParseInt(l.Text, 10, 64); err == nil {
			return session.Int(n), nil
		}
		if n, err := strconv.ParseUint(l.Text, 10, 64); err == nil {
			return types.UintValue(n).As(types.BigUint), nil
		}
	}
	if !strings.ContainsAny(l.Text, "eE") {
		if v, t, fault := types.ParseDecimal(l.Text); fault == types.OK {
			return v.As(t), nil
		}
	}
	f, err := strconv.ParseFloat(l.Text, 64)
	if err != nil {
		return types.Typed{}, sqlerr.ErrIllegalValueForType.New(
			"Illegal double '%.80s' value found during parsing", l.Text)
	}
	return types.FloatValue(f).As(types.Double), nil
}

package compile

import (
	"slices"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// lockingRead compiles a SELECT that has FOR UPDATE or FOR SHARE in it.
func lockingRead(c *Context, q *Query) (Compiled, error) {
	ownRows, err := bind.LocksOwnRows(c.Ctx, q.tree, c.BindOptions(q.in))
	if err != nil || !ownRows {
		return Compiled{q.rows, q}, err // its scans do the locking
	}
	tree := q.tree.(*sqlparser.Select)
	if skipsUnderLimit(tree) {
		return Compiled{newLimitedQuery(c, tree, q.in).rows, q}, nil
	}
	l := forLocking(tree, q.in)
	l.purpose = plan.ForLocking
	return Compiled{l.rows, l.Query}, nil
}

func (q *LockingQuery) rows(r *Run) (*Result, error) {
	if result, err := q.readLockedPoint(r); result != nil || err != nil {
		return result, err
	}
	chosen, err := q.Choose(r)
	if err != nil {
		return nil, err
	}
	return chosen.result(), nil
}

// lockRows locks the rows of a SELECT, those before its OFFSET included.
func lockRows(r *Run, s *sqlparser.Select, in *bind.Namespace, database string) (*Chosen, error) {
	if s.Limit == nil {
		q := forLocking(s, in)
		q.database = database
		return q.Choose(r)
	}
	q := newLimitedQuery(&r.Context, s, in)
	q.database = database
	chosen, _, err := q.choose(r)
	return chosen, err
}

func skipsUnderLimit(s *sqlparser.Select) bool {
	return s.Limit != nil && dialect.LockOf(s.Lock).SkipLocked
}

// limitedQuery is a locking SELECT with a LIMIT, whose rows before the OFFSET are chosen too. Under SKIP LOCKED,
// skipped rows must not count. It then asks for more rows than are wanted, and for more again if too many were locked.
type limitedQuery struct {
	*LockingQuery // has an argument of its own for its LIMIT
	count, offset *Scalar
	skips         bool
}

func newLimitedQuery(c *Context, s *sqlparser.Select, in *bind.Namespace) *limitedQuery {
	q := &limitedQuery{count: ScalarOf(s.Limit.Rowcount, in), offset: Constant(session.Int(0))}
	q.skips = skipsUnderLimit(s)
	if s.Limit.Offset != nil {
		q.offset = ScalarOf(s.Limit.Offset, in)
	}
	generous := *s
	generous.Limit = &sqlparser.Limit{Rowcount: bind.Argument(len(c.Args))}
	q.LockingQuery = forLocking(&generous, in)
	return q
}

func (q *limitedQuery) rows(r *Run) (*Result, error) {
	chosen, offset, err := q.choose(r)
	if err != nil {
		return nil, err
	}
	chosen.keep(vector.All(chosen.Rows.Len)[min(offset, chosen.Rows.Len):])
	return chosen.result(), nil
}

func (q *limitedQuery) choose(r *Run) (_ *Chosen, offset int, err error) {
	const spareRows, growth = 16, 4
	rows, err := rowCount(r, q.count)
	if err != nil {
		return nil, 0, err
	}
	if offset, err = rowCount(r, q.offset); err != nil {
		return nil, 0, err
	}
	args, want := r.Args, rows+offset
	defer func() { r.Args = args }()
	ask := want
	if q.skips {
		ask += spareRows
	}
	for ; ; ask *= growth {
		r.Args = append(slices.Clip(args), session.Int(int64(ask)))
		chosen, err := q.LockingQuery.choose(r, want)
		if err != nil || chosen.Rows.Len == want || chosen.read < ask {
			return chosen, offset, err
		}
	}
}

// rowCount computes a part of a LIMIT. One that is larger than any result that can be held becomes that size.
func rowCount(r *Run, s *Scalar) (int, error) {
	v, err := s.Eval(r)
	if err != nil {
		return 0, err
	}
	n, fault := types.Convert(v.Value, v.Type, types.Type{Kind: types.Uint, Bits: 24})
	if n.IsNull() || fault != types.OK && n.Int() == 0 {
		return 0, sqlerr.ErrWrongArguments.New("Incorrect arguments to LIMIT")
	}
	return int(n.Int()), nil
}

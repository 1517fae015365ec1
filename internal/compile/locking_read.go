package compile

import (
	"slices"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// lockingRead compiles SELECT ... FOR UPDATE or FOR SHARE.
func lockingRead(c *Context, q *Query, lock dialect.Lock) (Action, error) {
	clauses, whole, err := bind.LockingClauses(c.Ctx, q.tree, c.BindOptions(q.in))
	switch {
	case err != nil:
		return nil, err
	case whole && lock.SkipLocked && clauses[0].Limit != nil:
		return skippingUnderLimit(c, clauses[0], q.in, lock), nil
	case whole:
		l := forLocking(clauses[0], q.in, lock)
		return func(r *Run) (*Result, error) {
			chosen, err := l.Choose(r)
			if err != nil {
				return nil, err
			}
			return chosen.result(), nil
		}, nil
	}
	// The result's rows are not the tables' rows, so each locking clause gets a query of its own.
	ahead := make([]*LockingQuery, len(clauses))
	for i, clause := range clauses {
		ahead[i] = forLocking(clause, q.in, lock)
	}
	return func(r *Run) (*Result, error) {
		if lock.SkipLocked {
			return nil, sqlerr.Unsupported("SKIP LOCKED in a subquery, a union or an aggregate query")
		}
		for _, l := range ahead {
			if _, err := l.Choose(r); err != nil {
				return nil, err
			}
		}
		return r.resultOf(q.ReadLatest(r))
	}, nil
}

// skippingUnderLimit compiles SKIP LOCKED under LIMIT, where skipped rows must not count. The query asks for more
// rows than are wanted, by an argument of its own, and for more again if too many were locked.
func skippingUnderLimit(c *Context, s *sqlparser.Select, in *bind.Namespace, lock dialect.Lock) Action {
	const spareRows, growth = 16, 4
	count := ScalarOf(s.Limit.Rowcount, in)
	offset := Constant(session.Int(0))
	if s.Limit.Offset != nil {
		offset = ScalarOf(s.Limit.Offset, in)
	}
	generous := *s
	generous.Limit = &sqlparser.Limit{Rowcount: bind.Argument(len(c.Args))}
	l := forLocking(&generous, in, lock)
	return func(r *Run) (*Result, error) {
		rows, err := rowCount(r, count)
		if err != nil {
			return nil, err
		}
		skip, err := rowCount(r, offset)
		if err != nil {
			return nil, err
		}
		args, want := r.Args, rows+skip
		for ask := want + spareRows; ; ask *= growth {
			r.Args = append(slices.Clip(args), session.Int(int64(ask)))
			chosen, err := l.choose(r, want)
			if err != nil {
				return nil, err
			}
			if chosen.Rows.Len == want || chosen.read < ask {
				chosen.keep(vector.All(chosen.Rows.Len)[min(skip, chosen.Rows.Len):])
				return chosen.result(), nil
			}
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

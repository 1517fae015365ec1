package compile

import (
	"context"

	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// This file runs the statements that the rule point_access has marked, without starting the executor.

// pointState is a session's memory for point access.
type pointState struct {
	env   expr.Env // for a read that has no Run
	key   []types.Value
	read  store.PointRead
	spare *pointRows // nil while a result has it
}

// pointRows holds the result of a point read.
type pointRows struct {
	owner  *pointState
	reader exec.PointReader
}

func (rows *pointRows) giveBack() {
	rows.reader.Release()
	rows.owner.spare = rows
}

// ReadPoint is the shortest way to run a statement: it needs no Run, and is no statement to the transaction. It returns
// nil unless st is a SELECT that last ran by point access, and can do so again.
func (rn *Runner) ReadPoint(ctx context.Context, st *Statement, args []types.Typed) *Result {
	p, s := st.pointRead.Load(), rn.Session
	if p == nil || p.key != (key{s.Instance.Store.Catalog(), s.Settings.PlanKey}) {
		return nil
	}
	env := &rn.point.env
	var fits bool
	env.Params, fits = p.takeArguments(rn, args, env.Params)
	if !fits {
		return nil
	}
	tx, private := s.TxForPointRead()
	if tx == nil {
		return nil
	}
	if private {
		defer tx.Rollback()
	}
	result := rn.point.run(ctx, tx, p.query, env, &rn.lastPoint)
	if result != nil {
		s.LastRun = &rn.lastPoint
		s.Info.RowCount.Store(-1)
		s.Info.FoundRows.Store(int64(result.rows.Len))
	}
	return result
}

// readPoint runs what peek returned, if that allows point access. Otherwise it returns nil.
func (r *Run) readPoint(p *program) *Result {
	if p == nil || p.query.Point == nil {
		return nil
	}
	if r.locksSources() { // which begins the transaction, so none will be private
		return nil
	}
	tx, _ := r.Session.TxForPointRead()
	if tx == nil {
		return nil
	}
	start := r.pointClock()
	result := r.runner.point.run(r.Ctx, tx, p.query, &r.env, &r.point)
	if result == nil {
		r.pointRead = nil // or else the next run would try twice
		return nil
	}
	r.point.time = r.pointClock() - start
	r.profile = &r.point
	r.Session.Info.FoundRows.Store(int64(result.rows.Len))
	return result
}

func (ps *pointState) run(
	ctx context.Context, tx *store.Tx, q *plan.Query, env *expr.Env, profile *pointProfile,
) *Result {
	defer ps.read.Close()
	if ps.read.Open(ctx, tx, q.Point.Scan.Table.(*store.Table)) != nil {
		return nil
	}
	if ps.spare == nil {
		ps.spare = &pointRows{owner: ps}
	}
	held := ps.spare
	var joinedTotals [plan.MaxPointJoins]int32
	for i := range q.Point.Joins {
		table, err := ps.read.OpenAlso(q.Point.Joins[i].Scan.Table)
		if err != nil {
			held.reader.Release()
			return nil
		}
		held.reader.Joined = append(held.reader.Joined, table)
		joinedTotals[i] = int32(table.PartitionCount())
	}
	rows := held.reader.Read(q.Point, &ps.read, env)
	if rows == nil {
		held.reader.Release()
		return nil
	}
	*profile = pointProfile{query: q, counts: held.reader.Counts, total: int64(ps.read.PartitionCount())}
	profile.joinedTotals = joinedTotals
	ps.spare = nil
	return &Result{Columns: q.Columns, rows: rows, lent: held}
}

// computeKey reports false if a part of the key is NULL or fails.
func (ps *pointState) computeKey(access *plan.PointAccess, env *expr.Env) bool {
	ps.key = ps.key[:0]
	for _, e := range access.Key {
		v, err := e.Eval(env, nil)
		if err != nil || v.IsNull() {
			return false
		}
		ps.key = append(ps.key, v)
	}
	return true
}

// takesOne reports whether a LIMIT, which may be nil, takes at least one row.
func takesOne(count *expr.Expr, env *expr.Env) bool {
	if count == nil {
		return true
	}
	n, err := count.Eval(env, nil)
	return err == nil && !n.IsNull() && !n.IsWide() && n.Int() > 0
}

// LockedRow is the row of a write or a locking read by point access. Values is nil if there is none.
type LockedRow struct {
	ID     store.RowID
	Values []types.Value
}

// LockPoint finds and locks q's one row with a single probe of w's index, if q allows point access.
func (q *LockingQuery) LockPoint(r *Run, w *store.Writer) (row LockedRow, allowed bool, err error) {
	p, err := q.peek(r)
	if p == nil || err != nil || p.query.Point == nil {
		return row, false, err
	}
	return r.lockPoint(p, w)
}

// readLockedPoint runs a locking read by point access, if q allows that. Otherwise it returns nil.
func (q *LockingQuery) readLockedPoint(r *Run) (*Result, error) {
	p, err := q.peek(r)
	if p == nil || err != nil || p.query.Point == nil || !takesOne(p.query.Point.Count, &r.env) {
		return nil, err
	}
	access := p.query.Point
	locker, err := r.Session.Tx().Locker(r.Ctx, access.Scan.Table.(*store.Table))
	if err != nil {
		return nil, err
	}
	row, allowed, err := r.lockPoint(p, locker)
	if !allowed || err != nil {
		return nil, err
	}
	rows := vector.NewBatch(expr.Types(access.Results))
	if row.Values != nil {
		for i, column := range access.Results {
			rows.Cols[i].Append(row.Values[access.Scan.Position(column)])
		}
		rows.Len = 1
	}
	return &Result{Columns: p.query.Columns, rows: rows}, nil
}

func (r *Run) lockPoint(p *program, w *store.Writer) (row LockedRow, allowed bool, err error) {
	access, ps := p.query.Point, &r.runner.point
	start := r.pointClock()
	if !ps.computeKey(access, &r.env) {
		return row, false, nil
	}
	row.ID, row.Values, err = w.LockKey(access.Index, ps.key, lockMode(access.Scan.Lock.Mode), r.found[:0])
	r.point = pointProfile{query: p.query, store: r.Store, time: r.pointClock() - start}
	r.profile = &r.point
	if row.Values == nil {
		return LockedRow{}, true, err
	}
	r.found = row.Values
	counts := &r.point.counts
	counts.Found, counts.Partitions = 1, 1
	holds, err := expr.AllHold(access.Residual, &r.env, func(id expr.ID) types.Value {
		return row.Values[access.Positions[expr.Position(access.Columns, id)]]
	})
	if !holds {
		return LockedRow{}, true, err
	}
	counts.Matched, counts.Taken = 1, 1
	return row, true, nil
}

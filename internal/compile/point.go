package compile

import (
	"context"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// This file runs the queries that the rule point_access has marked. Setting up operators would cost several times what
// reading their few rows does, so they go to the index directly. Whenever a run turns out to be less simple, it gives
// way to the executor, which also reports any error.

// pointReader is a session's memory for point reads.
type pointReader struct {
	env   expr.Env // for a read that has no Run
	key   []types.Value
	read  store.PointRead
	spare *pointRows // nil while a result has it
}

// pointRows holds the rows of a point read.
type pointRows struct {
	owner  *pointReader
	access *plan.PointAccess
	found  vector.Batch // with the scan's columns
	shown  vector.Batch // with the query's, in the same vectors
	parts  []int        // the partitions that they came from
}

func (rows *pointRows) giveBack() { rows.owner.spare = rows }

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
		s.Info.FoundRows.Store(rn.lastPoint.given)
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
	result := r.runner.point.run(r.Ctx, tx, p.query, &r.env, &r.point)
	if result != nil {
		r.profile = &r.point
		r.Session.Info.FoundRows.Store(r.point.given)
	}
	return result
}

func (pr *pointReader) run(
	ctx context.Context, tx *store.Tx, q *plan.Query, env *expr.Env, profile *pointProfile,
) *Result {
	access, start := q.Point, sinceStart()
	if !pr.computeKey(access, env) {
		return nil
	}
	rows := pr.rowsFor(access)
	partitions, ok := pr.seek(ctx, tx, rows)
	if !ok {
		return nil
	}
	matched, ok := rows.match(env)
	if !ok {
		return nil
	}
	given, ok := limited(matched, access.Count, env)
	if !ok {
		return nil
	}
	*profile = pointProfile{
		query:   q,
		found:   int64(rows.found.Len),
		matched: matched,
		given:   given,
		read:    int64(len(rows.parts)),
		total:   int64(partitions),
		time:    sinceStart() - start,
	}
	rows.shown.Len = int(given)
	pr.spare = nil
	return &Result{Columns: q.Columns, rows: &rows.shown, lent: rows}
}

// computeKey reports false if a part of the key is NULL or fails.
func (pr *pointReader) computeKey(access *plan.PointAccess, env *expr.Env) bool {
	pr.key = pr.key[:0]
	for _, e := range access.Key {
		v, err := e.Eval(env, nil)
		if err != nil || v.IsNull() {
			return false
		}
		pr.key = append(pr.key, v)
	}
	return true
}

func (pr *pointReader) rowsFor(access *plan.PointAccess) *pointRows {
	if pr.spare == nil || pr.spare.access != access {
		rows := &pointRows{owner: pr, access: access, found: *vector.NewBatch(expr.Types(access.Scan.Cols))}
		for _, i := range access.Results {
			rows.shown.Cols = append(rows.shown.Cols, rows.found.Cols[i])
		}
		pr.spare = rows
	}
	return pr.spare
}

// seek reads the rows of the key, unless there are too many, and counts the table's partitions.
func (pr *pointReader) seek(ctx context.Context, tx *store.Tx, rows *pointRows) (partitions int, ok bool) {
	defer pr.read.Close()
	access := rows.access
	table := access.Scan.Table.(*store.Table)
	cursor, partitions, err := pr.read.Seek(ctx, tx, table, access.Index, pr.key, access.Scan.Positions)
	if err != nil {
		return 0, false
	}
	rows.found.Clear()
	n, err := cursor.Next(&rows.found, access.MaxRows+1)
	rows.parts = cursor.Touched(rows.parts[:0])
	return partitions, err == nil && n <= access.MaxRows
}

// match counts the rows that the rest of WHERE holds for. It gives up unless those come first.
func (rows *pointRows) match(env *expr.Env) (matched int64, ok bool) {
	columns := rows.access.Scan.Cols
	for i := range rows.found.Len {
		holds, err := allHold(rows.access.Residual, env, func(id expr.ID) types.Value {
			return rows.found.Cols[expr.Position(columns, id)].Value(i)
		})
		switch {
		case err != nil, holds && matched != int64(i):
			return 0, false
		case holds:
			matched++
		}
	}
	return matched, true
}

func allHold(conds []*expr.Expr, env *expr.Env, column func(expr.ID) types.Value) (bool, error) {
	for _, cond := range conds {
		if v, err := cond.Eval(env, column); err != nil || !isTrue(v) {
			return false, err
		}
	}
	return true, nil
}

func isTrue(v types.Value) bool { return !v.IsNull() && v != types.IntValue(0) }

// limited applies a LIMIT, which may be nil, to a number of rows.
func limited(rows int64, count *expr.Expr, env *expr.Env) (_ int64, ok bool) {
	if count == nil {
		return rows, true
	}
	n, err := count.Eval(env, nil)
	if err != nil || n.IsNull() || n.IsWide() || n.Int() < 0 {
		return 0, false
	}
	return min(rows, n.Int()), true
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
	if p == nil || err != nil || p.query.Point == nil {
		return nil, err
	}
	access := p.query.Point
	if n, ok := limited(1, access.Count, &r.env); !ok || n == 0 {
		return nil, nil
	}
	locker, err := r.Session.Tx().Locker(r.Ctx, access.Scan.Table.(*store.Table))
	if err != nil {
		return nil, err
	}
	row, allowed, err := r.lockPoint(p, locker)
	if !allowed || err != nil {
		return nil, err
	}
	columns := p.query.Columns
	rows := vector.NewBatch(expr.Types(p.query.Results[:len(columns)]))
	if row.Values != nil {
		for i, column := range rows.Cols {
			column.Append(row.Values[access.Scan.Positions[access.Results[i]]])
		}
		rows.Len = 1
	}
	return &Result{Columns: columns, rows: rows}, nil
}

func (r *Run) lockPoint(p *program, w *store.Writer) (row LockedRow, allowed bool, err error) {
	access := p.query.Point
	pr := &r.runner.point
	start := sinceStart()
	if !pr.computeKey(access, &r.env) {
		return row, false, nil
	}
	row.ID, row.Values, err = w.LockKey(access.Index, pr.key, lockMode(access.Scan.Lock.Mode), r.found[:0])
	r.point = pointProfile{query: p.query, store: r.Store, time: sinceStart() - start}
	r.profile = &r.point
	if row.Values == nil {
		return LockedRow{}, true, err
	}
	r.found = row.Values
	r.point.found, r.point.read = 1, 1
	holds, err := allHold(access.Residual, &r.env, func(id expr.ID) types.Value {
		return row.Values[access.Scan.Positions[expr.Position(access.Scan.Cols, id)]]
	})
	if !holds {
		return LockedRow{}, true, err
	}
	r.point.matched, r.point.given = 1, 1
	return row, true, nil
}

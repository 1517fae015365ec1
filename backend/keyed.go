package backend

import (
	"context"
	"slices"
	"time"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// keyedRead is a SELECT of plain columns whose WHERE gives a whole key of an index. Setting up operators would cost
// several times what reading its few rows does, so it goes to the index directly. It gives way to the executor
// whenever a run turns out to be less simple.
type keyedRead struct {
	*program
	scan          *plan.Scan
	filter        *plan.Filter
	index         int
	key           []*expr.Expr
	others        []*expr.Expr // the rest of WHERE
	results       []int        // positions in the scan
	count, offset *expr.Expr   // of LIMIT
	most          int          // rows that it can deal with
}

const maxKeyedRows = 16

// isPlain reports whether e can be computed from a row and the arguments alone.
func isPlain(e *expr.Expr) bool {
	return e == nil || !e.Has(func(part *expr.Expr) bool {
		return part.Op == expr.Subquery ||
			part.Op == expr.Call && (part.Fn.Foreign || part.Fn.Volatility != expr.Immutable)
	})
}

// newKeyedRead returns nil if p is of any other shape.
func newKeyedRead(p *program) *keyedRead {
	r, node := &keyedRead{program: p, most: maxKeyedRows}, p.query.Root
	switch n := node.(type) {
	case *plan.Limit:
		node, r.count, r.offset = n.Input, n.Count, n.Offset
	case *plan.Sort:
		node = n.Input
		r.count = n.Count
		r.offset = n.Offset
		r.most = 1
	}
	r.filter, _ = node.(*plan.Filter)
	if r.filter == nil || p.once || p.eager || len(p.places) > 0 || r.offset != nil || !isPlain(r.count) {
		return nil
	}
	r.scan, _ = r.filter.Input.(*plan.Scan)
	if r.scan == nil || !r.scan.Seeks ||
		slices.ContainsFunc(r.filter.Conds, func(e *expr.Expr) bool { return !isPlain(e) }) {
		return nil
	}
	for _, column := range p.query.Results {
		r.results = append(r.results, expr.Position(r.scan.Cols, column.ID))
		if column.Op != expr.Column || r.results[len(r.results)-1] < 0 {
			return nil
		}
	}
	for i, index := range r.scan.Table.Indexes() { // unique ones come first
		r.index = i
		if r.findKey(index.Columns) {
			return r
		}
	}
	return nil
}

func (r *keyedRead) findKey(columns []int) bool {
	r.key, r.others = nil, slices.Clone(r.filter.Conds)
	for _, position := range columns {
		at := slices.IndexFunc(r.others, func(e *expr.Expr) bool { return r.valueOf(position, e) != nil })
		if at < 0 {
			return false
		}
		r.key = append(r.key, r.valueOf(position, r.others[at]))
		r.others = slices.Delete(r.others, at, at+1)
	}
	return len(columns) > 0
}

// valueOf returns what a condition says that a column of the table equals, or nil.
func (r *keyedRead) valueOf(position int, e *expr.Expr) *expr.Expr {
	for side := 0; e.Op == expr.Compare && e.Cmp == expr.Equal && side < 2; side++ {
		column, value := e.Args[side], e.Args[1-side]
		if column.Op == expr.Column && r.scan.Position(column) == position && !value.HasOp(expr.Column) &&
			value.Type.Alike(column.Type) && column.Type.Alike(r.scan.Table.Columns()[position].Type) {
			return value
		}
	}
	return nil
}

// keyedRun is a session's memory for keyed reads, and the profile of the last.
type keyedRun struct {
	read   *keyedRead
	env    expr.Env
	key    []types.Value
	glance store.Glance
	rows   *keyedRows // nil while a result has them

	touched        []int
	counts         plan.Counts // of the scan
	matched, given int64
}

type keyedRows struct {
	read        *keyedRead
	found, view vector.Batch
}

// readByKey runs r, or returns nil to leave the statement to the executor, which also reports any error.
func (s *session) readByKey(ctx context.Context, r *keyedRead, args []types.Typed) *outcome {
	alone := s.tx == nil && s.next == nil && s.settings.autocommit
	if r.program.key != (planKey{s.engine.store.Catalog(), s.settings.planSettings}) || !alone && s.tx == nil ||
		alone && s.settings.txOptions.Isolation == store.Serializable ||
		!alone && s.txOptions.Isolation == store.Serializable {
		return nil
	}
	run := &s.keyed
	if !r.suits(s, args) || !run.bind(r, args) {
		return nil
	}
	tx := s.tx
	if alone {
		tx = s.lane.Begin(s.engine.store, store.TxOptions{Isolation: store.ReadCommitted})
		defer tx.Rollback()
	}
	if !run.seek(ctx, tx) || !run.choose() {
		return nil
	}
	s.profile = run
	s.stock.info.RowCount.Store(-1)
	s.stock.info.FoundRows.Store(run.given)
	result := &outcome{columns: r.query.Columns, rows: &run.rows.view, lender: run, lent: run.rows}
	run.rows = nil
	return result
}

func (run *keyedRun) bind(r *keyedRead, args []types.Typed) bool {
	run.env.Params = run.env.Params[:0]
	run.key = run.key[:0]
	for i := range args {
		run.env.Params = append(run.env.Params, args[i].Value)
		if args[i].Type != r.args[i] {
			return false
		}
	}
	for _, e := range r.key {
		v, err := e.Eval(&run.env, nil)
		run.key = append(run.key, v)
		if err != nil || v.IsNull() {
			return false
		}
	}
	run.read = r
	if run.rows == nil || run.rows.read != r {
		run.rows = &keyedRows{read: r, found: *vector.NewBatch(expr.Types(r.scan.Cols))}
		for _, i := range r.results {
			run.rows.view.Cols = append(run.rows.view.Cols, run.rows.found.Cols[i])
		}
	}
	return true
}

var processStart = time.Now()

func (run *keyedRun) seek(ctx context.Context, tx *store.Tx) bool {
	r := run.read
	found := &run.rows.found
	start := time.Since(processStart)
	defer run.glance.Close()
	cursor, partitions, err := run.glance.Seek(ctx, tx, r.scan.Table.(*store.Table), r.index, run.key, r.scan.Positions)
	if err != nil {
		return false
	}
	found.Clear()
	n, err := cursor.Next(found, r.most+1)
	run.touched = cursor.Touched(run.touched[:0])
	run.counts = plan.Counts{
		RowsOut:           int64(n),
		RowsScanned:       int64(n),
		PartitionsTotal:   int64(partitions),
		PartitionsScanned: int64(len(run.touched)),
		TimeNS:            int64(time.Since(processStart) - start),
	}
	return err == nil && n <= r.most
}

// choose applies the rest of WHERE, and LIMIT. It gives up unless the rows that stay come first.
func (run *keyedRun) choose() bool {
	r, found := run.read, &run.rows.found
	run.matched = 0
	for i := range found.Len {
		holds := true
		for k := 0; k < len(r.others) && holds; k++ {
			v, err := r.others[k].Eval(&run.env, func(id expr.ID) types.Value {
				return found.Cols[expr.Position(r.scan.Cols, id)].Value(i)
			})
			holds = !v.IsNull() && v != types.IntValue(0)
			if err != nil {
				return false
			}
		}
		if holds {
			run.matched++
			if run.matched != int64(i+1) {
				return false
			}
		}
	}
	run.given = run.matched
	if r.count != nil {
		n, err := r.count.Eval(&run.env, nil)
		if err != nil || !r.count.Type.IsInteger() || n.IsNull() || n.IsWide() || n.Int() < 0 {
			return false
		}
		run.given = min(run.given, n.Int())
	}
	run.rows.view.Len = int(run.given)
	return true
}

// Profile implements profiled.
func (run *keyedRun) Profile() []plan.Measured { return plan.Profile(run.read.query, run) }

// Counts implements plan.Run.
func (run *keyedRun) Counts(number int) (plan.Counts, string) {
	switch r := run.read; number {
	case r.scan.Number():
		return run.counts, "through the index " + r.scan.Table.Indexes()[r.index].Name
	case r.filter.Number():
		return plan.Counts{RowsOut: run.matched}, ""
	}
	return plan.Counts{RowsOut: run.given}, ""
}

// Step implements plan.Run. A keyed read has no subquery.
func (*keyedRun) Step(*plan.Subquery) ([]types.Value, bool) { return nil, false }

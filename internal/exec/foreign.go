package exec

import (
	"cmp"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

func (f *frame) openForeign(n *plan.ForeignScan, need []*expr.Expr) (source, error) {
	if n.Table.Stream != nil {
		return f.openStream(n, need), nil
	}
	args, err := f.values(n.Args)
	if err != nil {
		return source{}, err
	}
	defer f.counter(n).since(now())
	f.session.Lock()
	defer f.session.Unlock()
	rows, err := n.Table.Read(f.Ctx, args)
	if err != nil {
		return source{}, err
	}
	return batchSource(columnsOf(rows, n.PositionsOf(need))), nil
}

// openStream gives a user's table as one morsel: its code shares the session, so a second worker would only wait.
func (f *frame) openStream(n *plan.ForeignScan, need []*expr.Expr) source {
	filters, possible := f.conditions(n.Offered)
	if !possible {
		return batchSource(&vector.Batch{})
	}
	r := &foreignReader{
		run:     f.run,
		node:    n,
		request: plan.StreamRequest{Positions: n.PositionsOf(need), Filters: filters, Position: n.Position},
		account: account{memory: f.Memory},
		row:     make([]types.Value, len(need)),
		out:     vector.NewBatch(expr.Types(need)),
		maxRows: 1,
	}
	f.hold(r)
	return source{morsels: 1, rows: n.Table.EstimatedRows(), reader: func(w *worker) reader {
		r.w = w
		return r
	}}
}

// maxForeignBytes ends a batch of a user's table, however few rows it has.
const maxForeignBytes = 512 << 10

// foreignReader pulls batches from a plan.Stream. It opens the cursor for the first, so a table whose rows turn out
// not to be needed is never asked. It holds the session's lock around all calls of the user's code.
type foreignReader struct {
	run     *run
	w       *worker
	node    *plan.ForeignScan
	request plan.StreamRequest
	account account

	cursor  plan.StreamCursor // nil unless it is open
	row     []types.Value
	out     *vector.Batch
	maxRows int // of the next batch. It doubles from 1, so a LIMIT reads less than twice the rows that it needs

	ended bool
	err   error // waits until the rows before it have been taken, since a LIMIT may never reach it
}

func (*foreignReader) start(int) error { return nil }

func (r *foreignReader) next() (*vector.Batch, error) {
	r.out.Clear()
	if !r.ended {
		r.readBatch()
	}
	if r.out.Len == 0 {
		r.account.close()
		return nil, r.err
	}
	r.run.counter(r.node).rowsScanned.Add(int64(r.out.Len))
	if growth := int64(r.out.Size()) - r.account.held.Load(); growth > 0 {
		if err := r.account.growOrFail(growth, "a batch of the table '"+r.node.Table.Name+"'"); err != nil {
			return nil, err
		}
	}
	return r.out, nil
}

func (r *foreignReader) readBatch() {
	r.run.session.Lock()
	defer r.run.session.Unlock()
	more, err := r.fill()
	if !more || err != nil {
		r.ended, r.err = true, cmp.Or(err, r.closeCursor())
	}
	r.maxRows = min(2*r.maxRows, vector.BatchRows)
}

// fill adds rows to out until it is full, and reports whether the table may have more.
func (r *foreignReader) fill() (more bool, err error) {
	if r.cursor == nil {
		if err := r.openCursor(); err != nil {
			return false, err
		}
	}
	for bytes := 0; r.out.Len < r.maxRows && bytes < maxForeignBytes; {
		if err := r.w.interrupted(); err != nil {
			return false, err
		}
		found, err := r.cursor.Next(r.run.Ctx, r.row)
		if !found || err != nil {
			return false, err
		}
		r.out.AppendRow(r.row)
		for _, v := range r.row {
			bytes += 8 + len(v.Str())
		}
	}
	return true, nil
}

func (r *foreignReader) openCursor() error {
	cursor, err := r.node.Table.Stream.Open(r.run.Ctx, r.request)
	if err != nil {
		return err
	}
	r.cursor = cursor
	c := r.run.counter(r.node)
	if c.handed.Load() != nil {
		return nil // a scan that runs for each outer row shows its first run
	}
	filters, err := cursor.Filters()
	c.handed.Store(&filters)
	return err
}

func (r *foreignReader) closeCursor() error {
	cursor := r.cursor
	if cursor == nil {
		return nil
	}
	r.cursor = nil
	return cursor.Close(r.run.Ctx)
}

// close ends a scan that was not read to its end. Its frame has stopped the workers by then.
func (r *foreignReader) close() {
	r.account.close()
	if r.cursor == nil {
		return
	}
	r.run.session.Lock()
	defer r.run.session.Unlock()
	r.run.closeErr = cmp.Or(r.run.closeErr, r.closeCursor())
}

package exec

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// appendingScan returns the scan that is all of a Lateral's subquery, if its table can be appended to a batch.
func appendingScan(n *plan.Lateral) *plan.ForeignScan {
	scan, ok := n.Query.Root.(*plan.ForeignScan)
	if !ok || scan.Table.Append == nil || len(n.Args) != 1 || scan.Args[0].Op != expr.Outer {
		return nil
	}
	return scan
}

// tableReader joins batches of left rows with a table function of each, such as JSON_TABLE.
type tableReader struct {
	*lateralReader
	w      *worker
	scan   *plan.ForeignScan
	right  *vector.Batch // all of the table's columns
	owners []int32       // for each of right's rows, its left row
	given  int           // of those rows
	out    *vector.Batch
}

func (r *lateralReader) overTable(w *worker, scan *plan.ForeignScan) *tableReader {
	return &tableReader{
		lateralReader: r, w: w, scan: scan, right: plan.BatchOf(scan.Table.Columns, nil),
		out: emptyBatch(len(r.positions)),
	}
}

func (r *tableReader) next() (*vector.Batch, error) {
	for {
		if r.given == len(r.owners) {
			if err := r.expand(); r.in == nil || err != nil {
				return nil, err
			}
			continue
		}
		from, to := r.given, min(r.given+vector.BatchRows, len(r.owners))
		r.given = to
		left := len(r.types) - len(r.n.Cols)
		for i, v := range r.pairs.Cols[:left] {
			v.Gather(r.in.Cols[i], r.owners[from:to])
		}
		for i, position := range r.scan.PositionsOf(r.n.Query.Results) {
			r.pairs.Cols[left+i] = new(r.right.Cols[position].Slice(from, to))
		}
		r.pairs.Len = to - from
		sel, err := r.filter.Select(r.pairs, vector.All(r.pairs.Len))
		switch {
		case err != nil:
			return nil, err
		case len(sel) == r.pairs.Len:
			return columnsOf(r.pairs, r.positions), nil
		case len(sel) > 0:
			r.out.Gather(columnsOf(r.pairs, r.positions), sel)
			return r.out, nil
		}
	}
}

// expand calls the function for left rows until they have given a batch.
func (r *tableReader) expand() (err error) {
	r.right.Clear()
	r.owners, r.given = r.owners[:0], 0
	if err := r.w.interrupted(); err != nil {
		return err
	}
	if r.in == nil || r.row == r.in.Len {
		if r.in, err = r.reader.next(); r.in == nil || err != nil {
			return err
		}
		r.row = 0
	}
	args := r.in.Cols[len(r.types)-len(r.n.Cols)]
	row := make([]types.Value, len(r.right.Cols))
	for ; r.row < r.in.Len && r.right.Len < vector.BatchRows; r.row++ {
		if err := r.scan.Table.Append(r.right, args.Value(r.row), row); err != nil {
			return err
		}
		if r.n.Outer && r.right.Len == len(r.owners) {
			r.right.AppendRow(row)
		}
		for len(r.owners) < r.right.Len {
			r.owners = append(r.owners, int32(r.row))
		}
	}
	r.f.counter(r.scan).rowsOut.Add(int64(r.right.Len))
	return nil
}

package compile

import (
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// maxKeyOrderRows is the size up to which a table's rows come in the order of its primary key.
const maxKeyOrderRows = 2048

// plainSelect is a SELECT that only gives its rows. If it just filters a small table, it gives them as InnoDB does, by
// primary key. SQL promises no order, but tests that were written against MySQL often count on that one.
type plainSelect struct {
	query   *Query
	withKey *Query // the same, with the key's columns after the statement's own
}

func (s plainSelect) run(r *Run) (*Result, error) {
	p, err := s.query.peek(r)
	if err != nil {
		return nil, err
	}
	if p != nil && p.query.Point != nil { // an index gives the rows of a key in the order in which they were inserted
		if len(p.slots) == 0 {
			r.pointRead = p
		}
		return s.query.rowsBy(r, p)
	}
	if p != nil && !isKeyOrdered(r, p.query) {
		return r.resultOf(s.query.Read(r))
	}
	stream, err := s.withKey.Read(r)
	result, err := r.resultOf(stream, err)
	if err != nil || !isKeyOrdered(r, stream.program.query) {
		return result, err
	}
	if err := result.Buffer(); err != nil {
		return nil, err
	}
	result.rows = sortedBy(result.rows, stream.program.query)
	return result, nil
}

func isKeyOrdered(r *Run, q *plan.Query) bool {
	table, ok := q.KeyedTable.(*store.Table)
	return ok && r.Store.RowCount(table) <= maxKeyOrderRows
}

// sortedBy orders the rows of q by the values that follow its columns.
func sortedBy(rows *vector.Batch, q *plan.Query) *vector.Batch {
	byKey := func(a, b int32) (order int) {
		for c := len(q.Columns); c < len(q.Results) && order == 0; c++ {
			order = types.Compare(q.Results[c].Type, rows.Cols[c].Value(int(a)), rows.Cols[c].Value(int(b)))
		}
		return order
	}
	positions := vector.All(rows.Len)
	if slices.IsSortedFunc(positions, byKey) {
		return rows
	}
	sorted := rows.Clone()
	sorted.Gather(rows, slices.SortedFunc(slices.Values(positions), byKey))
	return sorted
}

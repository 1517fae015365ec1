package backend

import (
	"slices"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// maxKeyOrderRows is the size up to which a table's rows come in the order of its primary key.
const maxKeyOrderRows = 2048

// keyOrder gives the rows of a small table as InnoDB does, by primary key, to a SELECT that asks for no order.
// SQL promises none, but tests that were written against MySQL often count on it.
type keyOrder struct {
	*query // with the key's columns after the statement's own
	table  *store.Table
	parts  int
}

// newKeyOrder returns nil unless s, the tree of q, only filters one table that has a primary key.
func (x *execution) newKeyOrder(q *query, s *sqlparser.Select) *keyOrder {
	if s == nil || s.OrderBy != nil || s.Limit != nil || s.With != nil || !x.keepsRows(s) ||
		s.Where != nil && hasMatch(s.Where.Expr) {
		return nil
	}
	refs := tableRefs(s.From)
	if len(refs) != 1 || refs[0].name.Name == "" {
		return nil
	}
	t, err := x.tableIn(x.catalog, refs[0].name)
	if err != nil || len(t.Indexes) == 0 || t.Indexes[0].Kind != "primary" {
		return nil
	}
	longer, names := *s, t.Indexes[0].ColumnNames()
	for _, name := range names {
		column := &sqlparser.ColName{
			Name:      sqlparser.NewColIdent(name),
			Qualifier: sqlparser.TableName{Name: sqlparser.NewTableIdent(refs[0].alias)},
		}
		longer.SelectExprs = slices.Concat(longer.SelectExprs, selectList(column))
	}
	return &keyOrder{q.variant(&longer, false), t.Stored, len(names)}
}

func (o *keyOrder) rows(x *execution) (*outcome, error) {
	r, err := x.resultOf(x.read(o.query))
	if err == nil {
		err = r.buffer()
	}
	if err != nil {
		return nil, err
	}
	own := len(r.columns) - o.parts
	byKey := func(a, b int32) (order int) {
		for c := own; c < len(r.columns) && order == 0; c++ {
			order = types.Compare(r.columns[c].Type, r.rows.Cols[c].Value(int(a)), r.rows.Cols[c].Value(int(b)))
		}
		return order
	}
	if positions := vector.All(r.rows.Len); !slices.IsSortedFunc(positions, byKey) {
		sorted := r.rows.Clone()
		sorted.Gather(r.rows, slices.SortedFunc(slices.Values(positions), byKey))
		r.rows = sorted
	}
	r.columns = r.columns[:own]
	return r, nil
}

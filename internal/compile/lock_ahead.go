package compile

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// lockedAhead has the rows that a statement's inner SELECTs have locked before it began to read.
type lockedAhead map[*sqlparser.Select]*Chosen

// lockAhead implements bind.Options.LockAhead. The program then holds the rows' ids, so it serves one run.
func (b *binder) lockAhead(block, rows *sqlparser.Select, database string) (bind.RowFilter, error) {
	b.program.singleUse = true
	if b.ahead == nil { // the query is only being described
		return nil, nil
	}
	chosen := b.ahead[block]
	if chosen == nil {
		var err error
		if chosen, err = lockRows(b.c.run, rows, b.in, database); err != nil {
			return nil, err
		}
		b.ahead[block] = chosen
	}
	return chosen.filter, nil
}

// filter is the bind.RowFilter of c's rows. A NULL passes, since an outer join has made it.
func (c *Chosen) filter(alias string, id *expr.Expr) *expr.Expr {
	isLocked := func(ids plan.RowIDs) bool { return ids.Alias == alias && ids.Lock.Mode != plan.Unlocked }
	if !slices.ContainsFunc(c.plan.RowIDs, isLocked) {
		return nil
	}
	locked := map[store.RowID]bool{}
	for i, ids := 0, c.IDs(alias); i < c.Rows.Len; i++ {
		locked[ids.Value(i).Int()] = true
	}
	return expr.NewCall(&expr.Function{
		Name:       "locked in " + strings.ToLower(alias),
		Volatility: expr.Stable,
		SeesNulls:  true,
		Row: func(_ *expr.Env, args []types.Value) (types.Value, error) {
			return types.BoolValue(args[0].IsNull() || locked[args[0].Int()]), nil
		},
	}, types.Bool, id)
}

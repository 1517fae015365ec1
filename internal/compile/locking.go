package compile

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/vector"
)

// LockingQuery chooses rows of the latest commit, and locks them.
//
// A row may change between being read and being locked. Rather than test the predicate on that one row, which
// would not do for joins, subqueries or LIMIT, the query runs again. Locks are kept, so each round can be upset
// only by rows that no earlier round chose.
type LockingQuery struct {
	*Query
	lock    dialect.Lock
	aliases []string // of the tables to lock; nil for all
	writes  bool
}

// ForWriting returns the query that chooses the rows of an UPDATE or DELETE, which changes the tables of some aliases.
// With byPoint, the caller tries LockPoint before Choose.
func ForWriting(tree *sqlparser.Select, in *bind.Namespace, aliases []string, byPoint bool) *LockingQuery {
	q := &Query{tree: tree, in: in, extra: bind.RowIDs}
	if byPoint {
		q.purpose = plan.ForWriting
	}
	return &LockingQuery{Query: q, aliases: aliases, writes: true}
}

func forLocking(tree *sqlparser.Select, in *bind.Namespace, lock dialect.Lock) *LockingQuery {
	q := &LockingQuery{Query: &Query{tree: tree, in: in, extra: bind.RowIDs}, lock: lock}
	if tree.Lock != nil {
		for _, table := range tree.Lock.Tables {
			q.aliases = append(q.aliases, table.Name.String())
		}
	}
	return q
}

// Chosen is the rows of a LockingQuery, whose row ids follow their columns.
type Chosen struct {
	Rows *vector.Batch
	plan *plan.Query
	read int // how many the query gave, with those that were skipped
}

// Columns returns the query's own columns.
func (c *Chosen) Columns() []plan.Output { return c.plan.Columns }

// IDs returns the row ids of the table called alias.
func (c *Chosen) IDs(alias string) *vector.Vector { return c.idsAt(c.tableCalled(alias)) }

func (c *Chosen) idsAt(table int) *vector.Vector { return c.Rows.Cols[len(c.plan.Columns)+table] }

func (c *Chosen) tableCalled(alias string) int {
	return slices.IndexFunc(c.plan.RowIDs, func(ids plan.RowIDs) bool { return strings.EqualFold(ids.Alias, alias) })
}

func (c *Chosen) keep(rows []int32) {
	if len(rows) < c.Rows.Len {
		all := c.Rows
		c.Rows = all.Clone()
		c.Rows.Gather(all, rows)
	}
}

func (c *Chosen) result() *Result { return &Result{Columns: c.plan.Columns, rows: c.Rows} }

const allRows = -1

// Choose locks and returns the rows.
func (q *LockingQuery) Choose(r *Run) (*Chosen, error) { return q.choose(r, allRows) }

func (q *LockingQuery) choose(r *Run, limit int) (*Chosen, error) {
	for {
		c, settled, err := q.round(r, limit)
		if settled || err != nil {
			return c, err
		}
	}
}

// round runs the query once, and reports whether its rows were unchanged when they were locked.
func (q *LockingQuery) round(r *Run, limit int) (_ *Chosen, settled bool, err error) {
	s, err := q.ReadLatest(r)
	if err != nil {
		return nil, false, err
	}
	defer s.Close()
	c := &Chosen{plan: s.program.query}
	lockers, err := q.lockers(r, c)
	if err != nil {
		return nil, false, err
	}
	if c.Rows, err = s.rest(); err != nil {
		return nil, false, err
	}
	c.read = c.Rows.Len
	mode, wait := q.request()
	settled = true
	kept := make([]int32, 0, c.Rows.Len)
	for row := 0; row < c.Rows.Len && len(kept) != limit; row++ {
		skipped := false
		for table, locker := range lockers {
			id := c.idsAt(table).Value(row)
			if locker == nil || id.IsNull() || skipped {
				continue
			}
			present, err := locker.LockIfPresent(id.Int(), mode, wait)
			if err != nil {
				return nil, false, err
			}
			skipped = !present && q.lock.SkipLocked
			settled = settled && (skipped || present && !locker.Changed(id.Int(), s.snapshot))
		}
		if !skipped {
			kept = append(kept, int32(row))
		}
	}
	c.keep(kept)
	return c, settled, nil
}

// lockers returns what locks the rows of each of c's tables, or nil for a table that is only read.
func (q *LockingQuery) lockers(r *Run, c *Chosen) (_ []*store.Writer, err error) {
	for _, alias := range q.aliases {
		if c.tableCalled(alias) < 0 {
			return nil, sqlerr.ErrUnresolvedTableLock.New(
				"Unresolved table name %s in locking clause.", dialect.QuoteName(alias))
		}
	}
	lockers := make([]*store.Writer, len(c.plan.RowIDs))
	for i, ids := range c.plan.RowIDs {
		switch table := ids.Table.(*store.Table); {
		case q.aliases != nil && !catalog.ContainsName(q.aliases, ids.Alias):
		case q.writes:
			lockers[i], err = r.Session.Tx().Writer(r.Ctx, table)
		default:
			lockers[i], err = r.Session.Tx().Locker(r.Ctx, table)
		}
		if err != nil {
			return nil, err
		}
	}
	return lockers, nil
}

func (q *LockingQuery) request() (store.LockMode, store.Wait) {
	mode := store.Exclusive
	if q.lock.Shared {
		mode = store.Shared
	}
	switch {
	case q.lock.NoWait:
		return mode, store.NoWait
	case q.lock.SkipLocked:
		return mode, store.SkipLocked
	}
	return mode, store.Block
}

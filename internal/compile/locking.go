package compile

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/vector"
)

// LockingQuery chooses rows of the latest commit, and locks them.
//
// Mostly its scans have locked their predicates before they read, and nothing can upset the choice. But under READ
// COMMITTED, a LIMIT or SKIP LOCKED, a row may change between being read and being locked. Rather than test the
// predicate on that one row, which would not do for joins, subqueries or LIMIT, the query runs again. Locks are kept,
// so each round can be upset only by rows that no earlier round has locked.
type LockingQuery struct {
	*Query
	semiConsistent bool
}

// ForWriting returns the query that chooses the rows of an UPDATE or DELETE, which changes the tables of some aliases.
// With byPoint, the caller tries LockPoint before Choose. semiConsistent says that it is an UPDATE of one table.
func ForWriting(
	tree *sqlparser.Select, in *bind.Namespace, aliases []string, byPoint, semiConsistent bool,
) *LockingQuery {
	q := &Query{tree: tree, in: in, extra: bind.RowIDs, changes: aliases}
	if byPoint {
		q.purpose = plan.ForWriting
	}
	return &LockingQuery{q, semiConsistent}
}

func forLocking(tree *sqlparser.Select, in *bind.Namespace) *LockingQuery {
	return &LockingQuery{Query: &Query{tree: tree, in: in, extra: bind.RowIDs}}
}

// Chosen is the rows of a LockingQuery, whose row ids follow their columns.
type Chosen struct {
	Rows *vector.Batch
	plan *plan.Query
	read int     // how many the query gave, with those that were skipped
	rest *Stream // gives more rows, if it is set
}

// HasMore reports whether Rows are only the first of many, which predicates have locked. Each gives all of those.
func (c *Chosen) HasMore() bool { return c.rest != nil }

// Each calls f with Rows as they are, and then with each later batch in their place.
func (c *Chosen) Each(f func() error) error {
	if err := f(); err != nil || c.rest == nil {
		return err
	}
	return c.rest.Each(func(rows *vector.Batch) error {
		c.Rows = rows
		return f()
	})
}

// Close stops the query, if it is still running.
func (c *Chosen) Close() {
	if c.rest != nil {
		c.rest.Close()
	}
}

// Columns returns the query's own columns.
func (c *Chosen) Columns() []plan.Output { return c.plan.Columns }

// IDs returns the row ids of the table called alias.
func (c *Chosen) IDs(alias string) *vector.Vector {
	isCalled := func(ids plan.RowIDs) bool { return strings.EqualFold(ids.Alias, alias) }
	return c.idsAt(slices.IndexFunc(c.plan.RowIDs, isCalled))
}

func (c *Chosen) idsAt(table int) *vector.Vector { return c.Rows.Cols[len(c.plan.Columns)+table] }

func (c *Chosen) keep(rows []int32) {
	if len(rows) < c.Rows.Len {
		all := c.Rows
		c.Rows = all.Clone()
		c.Rows.Gather(all, rows)
	}
}

func (c *Chosen) result() *Result { return &Result{Columns: c.plan.Columns, rows: c.Rows} }

const allRows = -1

const (
	// manyRows is the number from which the rows of a write are not held all at once, if predicates have locked them.
	manyRows = 8192
	// maxRowsLockedSingly is where a write under LIMIT or READ COMMITTED goes over to locking its predicates.
	maxRowsLockedSingly = 1 << 17
)

// Choose locks and returns the rows. The caller closes them.
func (q *LockingQuery) Choose(r *Run) (*Chosen, error) { return q.choose(r, allRows) }

// choose stops, under SKIP LOCKED, once it has locked some number of rows.
func (q *LockingQuery) choose(r *Run, wanted int) (*Chosen, error) {
	ahead := lockedAhead{}
	tx := r.Session.Tx()
	hadSnapshot := tx.HasSnapshot()
	for first, coversRows := true, false; ; first = false {
		round := lockingRound{run: r, wanted: wanted, coversRows: coversRows}
		settled, err := round.play(q, ahead)
		if err != nil {
			return nil, err
		}
		// InnoDB takes a snapshot only when it first needs one, which for a subquery is after the row has been locked.
		// So whoever had the row may have committed too late for ours.
		mayRenew := !hadSnapshot && !round.stream.program.usesSession
		tookLocks := first || round.effort != store.HeldAlready
		if mayRenew && tookLocks && round.readOutdatedTable() {
			round.Close()
			tx.DropSnapshot()
		} else if settled {
			return round.Chosen, nil
		}
		coversRows = round.coversRows
	}
}

package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/postings"
	"github.com/firndb/firn/internal/types"
)

// RowID names a row for as long as it exists, through updates, sealing and merges.
type RowID = int64

// Definition describes a table.
type Definition struct {
	Database, Name string
	Columns        []Column
	Indexes        []Index
	ClusterBy      []int // positions of columns
	Interleaved    bool  // they count alike, rather than each only where those before it are equal
	// A Temporary table is in no catalog and on no disk, and takes no locks. Whoever creates it keeps the *Table.
	Temporary bool
	// Meta is kept for the caller: defaults, checks, comments and whatever else storage does not act on.
	Meta []byte
}

// Column is a column of a Definition.
type Column struct {
	ID       uint32 // 0 for a new column; an altered table keeps the data of those whose ID it keeps
	Name     string
	Type     types.Type
	Nullable bool
	Fill     types.Value        // what it reads as in the rows that were there before it was added
	Searched postings.ParserSet // of the full-text indexes that it is in
}

// Index is an index of a Definition.
type Index struct {
	ID       uint32 // 0 for a new index
	Name     string
	Columns  []int // positions
	Prefixes []int // for each column how many characters count, or 0 for all; may be nil
	Unique   bool
	Primary  bool
	// HasDuplicates marks a unique index whose keys repeat, because a collation has come to hold them equal. It refuses
	// new repeats, but queries cannot rely on it. The store sets it.
	HasDuplicates bool
}

// Table is one revision of a table's definition. It holds no data, and never changes.
type Table struct {
	// Cache is the caller's, for what it derives from the definition. It is empty in each new Table.
	Cache atomic.Value

	*schema
	id             uint64
	database, name string
	key            string // the name as it is matched
	temporary      bool
	meta           []byte
	counters       *counters // shared by the revisions that share rows
	claims         claimList // empty by the time that a new revision is made, since that locks the table
	// In a catalog of the past, the table has its rows at hand, and what keeps their files.
	past    *version
	pin     *pin
	format1 bool
}

// derive returns a copy of t with those counters.
func (t *Table) derive(c *counters) *Table {
	return &Table{
		schema: t.schema, id: t.id, database: t.database, name: t.name, key: t.key,
		temporary: t.temporary, meta: t.meta, counters: c,
	}
}

// ID identifies the table through ALTER, RENAME and TRUNCATE.
func (t *Table) ID() uint64 { return t.id }

// Compare orders tables as a catalog lists them.
func (t *Table) Compare(other *Table) int {
	return cmp.Or(cmp.Compare(keyOf(t.database), keyOf(other.database)), cmp.Compare(t.key, other.key))
}

// Name implements plan.Table.
func (t *Table) Name() string { return t.name }

// Columns implements plan.Table.
func (t *Table) Columns() []plan.Column { return t.planColumns }

// Indexes implements plan.Table.
func (t *Table) Indexes() []plan.Index { return t.planIndexes }

// Column returns the column at a position.
func (t *Table) Column(position int) Column { return t.columns[position] }

// FindIndex returns the position and the ID of the index of a name, or -1 and 0.
func (t *Table) FindIndex(name string) (position int, id uint32) {
	for i := range t.indexes {
		if t.indexes[i].Name == name {
			return i, t.indexes[i].ID
		}
	}
	return -1, 0
}

// Definition returns a copy that the caller may edit.
func (t *Table) Definition() Definition {
	d := Definition{
		Database: t.database, Name: t.name, Temporary: t.temporary, Interleaved: t.interleaved,
		Columns: slices.Clone(t.columns), ClusterBy: slices.Clone(t.cluster.Columns), Meta: slices.Clone(t.meta),
	}
	for i := range t.indexes {
		d.Indexes = append(d.Indexes, t.indexes[i].clone())
	}
	return d
}

// counters hands out a table's numbers. Nothing gives them back, so they live outside its versions.
type counters struct {
	lastRow    atomic.Uint64
	lastSerial atomic.Uint64 // of partitions
	lastAuto   atomic.Uint64
	looseDates atomic.Uint64 // 1 once a row has had one
}

// NoteLooseDate is to be called before a date such as 1985-00-00 is written.
func (t *Table) NoteLooseDate() { t.counters.looseDates.Store(1) }

// HasLooseDates reports whether NoteLooseDate has been called since the table was last truncated.
func (t *Table) HasLooseDates() bool { return t.counters.looseDates.Load() != 0 }

func raise(n *atomic.Uint64, least uint64) {
	for old := n.Load(); old < least && !n.CompareAndSwap(old, least); {
		old = n.Load()
	}
}

// advanceTo makes sure that c hands out nothing that other has.
func (c *counters) advanceTo(other *counters) {
	raise(&c.lastRow, other.lastRow.Load())
	raise(&c.lastSerial, other.lastSerial.Load())
	raise(&c.lastAuto, other.lastAuto.Load())
	raise(&c.looseDates, other.looseDates.Load())
}

func (c *counters) fork() *counters {
	f := new(counters)
	f.advanceTo(c)
	return f
}

// allocateRowIDs returns the first of n new row ids.
func (c *counters) allocateRowIDs(n int) RowID { return RowID(c.lastRow.Add(uint64(n))) - RowID(n) + 1 }

func saturatedSum(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

// AutoIncrement returns the value that NextAutoIncrement would.
func (s *Store) AutoIncrement(t *Table) uint64 { return saturatedSum(t.counters.lastAuto.Load(), 1) }

// NextAutoIncrement takes n values and returns the first. A rollback does not return them.
func (s *Store) NextAutoIncrement(t *Table, n uint64) uint64 {
	for {
		if last := t.counters.lastAuto.Load(); t.counters.lastAuto.CompareAndSwap(last, saturatedSum(last, n)) {
			return saturatedSum(last, 1)
		}
	}
}

// ObserveAutoIncrement makes later values greater than v.
func (s *Store) ObserveAutoIncrement(t *Table, v uint64) { raise(&t.counters.lastAuto, v) }

// pastVersion returns the rows of a table of the past.
func (s *Store) pastVersion(ctx context.Context, t *Table) (*version, error) {
	if t.format1 {
		return s.upgraded(ctx, t.past)
	}
	return t.past, nil
}

package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/vfs"
)

// model is what a database should hold.
type model struct {
	tables  map[string]modelTable
	dropped map[string][]droppedModel
	view    string
}

type modelTable struct {
	columns int
	indexes int
	rows    map[int64]row // by key
}

type droppedModel struct {
	modelTable
	at time.Time
}

func (m model) clone() model {
	c := model{map[string]modelTable{}, map[string][]droppedModel{}, m.view}
	for name, t := range m.tables {
		t.rows = maps.Clone(t.rows)
		c.tables[name] = t
	}
	for name, list := range m.dropped {
		c.dropped[name] = slices.Clone(list)
	}
	return c
}

func (t modelTable) sorted() []row { return slices.SortedFunc(maps.Values(t.rows), byKeyOrder) }

// admits reports whether a row repeats no unique key, other than those of the row self.
func (t modelTable) admits(r, self row) bool {
	for key, other := range t.rows {
		if self != nil && key == self[colKey].Int() {
			continue
		}
		if other[colKey] == r[colKey] ||
			!r[colName].IsNull() && types.Compare(types.LongText, other[colName], r[colName]) == 0 {
			return false
		}
	}
	return true
}

// compare returns the first difference between the model and a catalog's tables, as a statement reads them.
func (m model) compare(catalog *Catalog, st *Snapshot, rng *rand.Rand) error {
	var tables []*Table
	var view Object
	if db := catalog.Database(testDatabase); db != nil {
		tables = db.Tables()
		view, _ = db.Object("view", "v")
	}
	if len(tables) != len(m.tables) || string(view.Data) != m.view {
		return fmt.Errorf("%d tables and view %q, want %d and %q", len(tables), view.Data, len(m.tables), m.view)
	}
	for _, table := range tables {
		want, found := m.tables[table.Name()]
		if !found || len(table.Columns()) != want.columns || len(table.Indexes()) != want.indexes {
			return fmt.Errorf("table %s should not be there, or not with this definition", table.Name())
		}
		if err := want.compare(table, st, rng); err != nil {
			return fmt.Errorf("table %s: %w", table.Name(), err)
		}
	}
	return nil
}

func (t modelTable) compare(table *Table, st *Snapshot, rng *rand.Rand) error {
	got, err := scanAll(st, table)
	if err != nil {
		return err
	}
	want := t.sorted()
	if !sameRows(got, want) {
		return fmt.Errorf("a scan gives\n%v, want\n%v", got, want)
	}
	r, err := st.Open(table)
	if err != nil {
		return err
	}
	if r.Rows() != int64(len(want)) {
		return fmt.Errorf("the count is %d, want %d", r.Rows(), len(want))
	}
	for index := range table.Indexes() {
		if err := compareSeek(table, r, index, randomKeys(rng, table, index, want), want); err != nil {
			return err
		}
	}
	return nil
}

func randomKeys(rng *rand.Rand, table *Table, index int, rows []row) plan.KeyRange {
	keys := plan.KeyRange{Descending: rng.IntN(2) == 0}
	if len(rows) == 0 {
		return keys
	}
	columns := table.Indexes()[index].Columns
	some := rows[rng.IntN(len(rows))]
	for _, col := range columns[:rng.IntN(len(columns)+1)] {
		keys.Equal = append(keys.Equal, some[col])
	}
	if n := len(keys.Equal); n < len(columns) && rng.IntN(2) == 0 {
		keys.Range = &types.Range{
			Lo:     some[columns[n]],
			Hi:     rows[rng.IntN(len(rows))][columns[n]],
			LoOpen: rng.IntN(2) == 0,
			HiOpen: rng.IntN(2) == 0,
		}
	}
	return keys
}

func compareSeek(table *Table, r plan.Reader, index int, keys plan.KeyRange, all []row) error {
	ix := &table.indexes[index]
	want := slices.DeleteFunc(slices.Clone(all), func(r row) bool {
		n := len(keys.Equal)
		return !ix.matches(r, keys.Equal) ||
			keys.Range != nil && !types.NewDomain(ix.types[n], false, *keys.Range).Contains(r[ix.Columns[n]])
	})
	spent, err := r.Seek(byKey, plan.KeyRange{Descending: !keys.Descending}, nil) // must leave no trace in the next
	if err == nil {
		_, err = spent.NextIDs(nil, 1)
	}
	if err != nil {
		return err
	}
	c, err := r.Seek(index, keys, spent)
	if err != nil {
		return err
	}
	var ids []RowID
	for asked := 0; len(ids) == asked; asked += 3 {
		if ids, err = c.NextIDs(ids, 3); err != nil {
			return err
		}
	}
	b := batchOf(table, nil)
	if _, err := r.Fetch(b, ids, table.all, nil); err != nil {
		return err
	}
	got := rowsOf(b)
	if keys.Descending {
		slices.Reverse(got)
	}
	inOrder := slices.IsSortedFunc(got, func(a, b row) int {
		return slices.Compare(ix.appendKey(nil, a), ix.appendKey(nil, b))
	})
	slices.SortFunc(got, byKeyOrder)
	if !inOrder || !sameRows(got, want) {
		return fmt.Errorf("index %s at %+v (in order: %v) gives\n%v, want\n%v", ix.Name, keys, inOrder, got, want)
	}
	return nil
}

func fetchByKey(r plan.IndexReader, table *Table, key row, dst *vector.Batch) error {
	c, err := r.Seek(byKey, plan.KeyRange{Equal: key}, nil)
	if err != nil {
		return err
	}
	ids, err := c.NextIDs(nil, 2)
	if err == nil {
		_, err = r.Fetch(dst, ids, table.all, nil)
	}
	return err
}

func (t modelTable) compareGlance(tx *Tx, table *Table, key types.Value) error {
	var g PointRead
	defer g.Close()
	if err := g.Open(background, tx, table); err != nil {
		return err
	}
	b, want := batchOf(table, nil), t.rows[key.Int()]
	err := fetchByKey(&g, table, row{key}, b)
	if err == nil && !slices.Equal(slices.Concat(rowsOf(b)...), want) {
		return fmt.Errorf("%w: a point read of %v gives %v, want %v", errDiverged, key, rowsOf(b), want)
	}
	return err
}

func rowsOf(b *vector.Batch) (rows []row) {
	for i := range b.Len {
		rows = append(rows, rowAt(b, i))
	}
	return rows
}

// verify compares the model with the latest commit, and has the store check itself.
func (m model) verify(s *Store, rng *rand.Rand) error {
	tx := s.Begin(TxOptions{})
	defer tx.Rollback()
	st := tx.Read(background)
	defer st.Close()
	if err := m.compare(s.Catalog(), st, rng); err != nil {
		return err
	}
	for table := range s.Catalog().tables {
		if err := s.Check(background, table); err != nil {
			return err
		}
	}
	return nil
}

// oldSnapshot is a transaction that stays open while others commit.
type oldSnapshot struct {
	tx      *Tx
	catalog *Catalog
	want    model
}

func TestRandomOperationsAgreeWithAModel(t *testing.T) {
	defer func(rows int) { chunkRows = rows }(chunkRows)
	for seed := range uint64(scaled(20)) {
		chunkRows = 2 + int(seed%7)
		opts := Options{
			PartitionRows:  []int{1, 3, 8, 50}[seed%4],
			PartitionBytes: 300 << (seed % 7),
			Retention:      time.Minute,
			manual:         seed%8 < 6,
			longBuffer:     int(seed%5) * 4,
		}
		if seed%3 > 0 {
			opts.Dir, opts.FS, opts.CacheBytes = "db", vfs.NewFake(), 1<<(10+seed%12)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newPlayer(seed, opts)
			ok(t, p.open())
			var old oldSnapshot
			for step := range 250 {
				name, err := p.step()
				if err == nil {
					err = p.model.verify(p.store, p.checks)
				}
				if err == nil && step%4 == 0 {
					err = p.verifyPast()
				}
				if err == nil && step%16 == 0 {
					err = old.renew(p)
				}
				if err != nil {
					t.Fatalf("step %d, %s: %v", step, name, err)
				}
			}
			ok(t, p.store.Close())
			if fake, _ := opts.FS.(*vfs.Fake); fake != nil && fake.Handles() > 0 {
				t.Errorf("%d files are still open", fake.Handles())
			}
		})
	}
}

// renew checks that the snapshot has not moved, and takes a new one.
func (o *oldSnapshot) renew(p *player) error {
	if o.tx != nil && o.tx.store == p.store {
		defer o.tx.Rollback()
		st := o.tx.Read(background)
		defer st.Close()
		if err := o.want.compare(o.catalog, st, p.checks); err != nil {
			return fmt.Errorf("an old snapshot: %w", err)
		}
	}
	*o = oldSnapshot{p.store.Begin(TxOptions{}), p.store.Catalog(), p.model}
	o.tx.TakeSnapshot()
	return nil
}

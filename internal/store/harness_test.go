package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

const testDatabase = "main"

var (
	background = context.Background()
	null       types.Value
)

type row = []types.Value

func num[T int | int64](n T) types.Value { return types.IntValue(int64(n)) }

func text(s string) types.Value { return types.StringValue(s) }

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for calls whose failure is not what the test is about.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantNumber(t testing.TB, err error, number int) {
	t.Helper()
	if err == nil || int(sqlerr.CodeOf(err)) != number {
		t.Fatalf("got %v, want error %d", err, number)
	}
}

func wantText(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error that says %q", err, part)
		}
	}
}

// scaled returns n, or a fraction of it under -short.
func scaled(n int) int {
	if testing.Short() {
		return max(n/8, 1)
	}
	return n
}

// clock moves only when it is told to.
type clock struct{ micros atomic.Int64 }

func (c *clock) now() time.Time { return time.UnixMicro(1_700_000_000_000_000 + c.micros.Load()) }

func (c *clock) advance(d time.Duration) { c.micros.Add(d.Microseconds()) }

// open returns a store that has testDatabase, and is closed when the test ends.
func open(t testing.TB, opts Options) *Store {
	t.Helper()
	s, err := Open(opts)
	ok(t, err)
	t.Cleanup(func() { ok(t, s.Close()) })
	if s.Catalog().Database(testDatabase) == nil {
		ok(t, change(s, func(c *Change) error { return c.CreateDatabase(testDatabase, nil) }))
	}
	return s
}

func change(s *Store, steps func(*Change) error) error {
	c := s.Change(background, 0)
	defer c.Rollback()
	if err := steps(c); err != nil {
		return err
	}
	return c.Commit()
}

// The columns of the tables that tests define.
const (
	colKey = iota
	colName
	colAmount
)

// The positions of their indexes.
const (
	byKey = iota
	byName
	byAmount
)

func definition(name string) Definition {
	return Definition{
		Database: testDatabase, Name: name,
		Columns: []Column{
			{Name: "k", Type: types.BigInt}, {Name: "name", Type: types.LongText, Nullable: true}, {Name: "amount",
				Type: types.BigInt},
		},
		Indexes: []Index{
			{Name: "PRIMARY", Columns: []int{colKey}, Primary: true},
			{Name: "name", Columns: []int{colName}, Unique: true},
			{Name: "amount", Columns: []int{colAmount, colKey}},
		},
	}
}

func create(t testing.TB, s *Store, d Definition) (table *Table) {
	t.Helper()
	ok(t, change(s, func(c *Change) (err error) {
		table, err = c.CreateTable(d)
		return err
	}))
	return table
}

func tableOf(s *Store, name string) *Table { return s.Catalog().Database(testDatabase).Table(name) }

func plain(key, amount int) row { return row{num(key), null, num(amount)} }

// series returns the rows with keys from..to-1 and the same amount.
func series(from, to, amount int) (rows []row) {
	for key := from; key < to; key++ {
		rows = append(rows, plain(key, amount))
	}
	return rows
}

// transact runs work in a transaction of its own.
func transact(s *Store, table *Table, work func(*Writer) error) error {
	tx := s.Begin(TxOptions{})
	defer tx.Rollback()
	w, err := tx.Writer(background, table)
	if err == nil {
		err = work(w)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

func insert(s *Store, table *Table, rows ...row) error {
	return transact(s, table, func(w *Writer) error {
		for _, r := range rows {
			if _, err := w.Insert(r); err != nil {
				return err
			}
		}
		return nil
	})
}

func batchOf(table *Table, rows []row) *vector.Batch {
	b := vector.NewBatch(table.typesOf(table.all))
	for _, r := range rows {
		b.AppendRow(r)
	}
	return b
}

func loadRows(w *Writer, rows []row) error {
	l, err := w.Load()
	if err != nil {
		return err
	}
	defer l.Abort()
	if err := l.Append(batchOf(w.table, rows)); err != nil {
		return err
	}
	_, err = l.Finish()
	return err
}

func bulk(s *Store, table *Table, rows []row) error {
	return transact(s, table, func(w *Writer) error { return loadRows(w, rows) })
}

// find locks the row of a key, and returns nil if there is none.
func find(w *Writer, key int, mode LockMode) (id RowID, found row, err error) {
	err = w.Find(byKey, row{num(key)}, mode, func(at RowID, r row) (bool, error) {
		id, found = at, r
		return false, nil
	})
	return id, found, err
}

func add(w *Writer, key, amount int) error {
	id, r, err := find(w, key, Exclusive)
	if err != nil {
		return err
	}
	if r == nil {
		return fmt.Errorf("no row has key %d", key)
	}
	r[colAmount] = num(r[colAmount].Int() + int64(amount))
	return w.Update(id, r)
}

func remove(w *Writer, keys ...int) error {
	for _, key := range keys {
		id, _, err := find(w, key, Exclusive)
		if err == nil {
			err = w.Delete(id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func byKeyOrder(a, b row) int { return types.Compare(types.BigInt, a[colKey], b[colKey]) }

// scanAll returns a table's rows in the order of their keys.
func scanAll(st *Snapshot, table *Table) (rows []row, err error) {
	err = st.Scan(table, nil, func(_ RowID, r row) error {
		rows = append(rows, slices.Clone(r))
		return nil
	})
	slices.SortFunc(rows, byKeyOrder)
	return rows, err
}

func read(tx *Tx, table *Table) ([]row, error) {
	st := tx.Read(background)
	defer st.Close()
	return scanAll(st, table)
}

func latest(s *Store, table *Table) ([]row, error) {
	tx := s.Begin(TxOptions{})
	defer tx.Rollback()
	return read(tx, table)
}

func sameRows(a, b []row) bool { return slices.EqualFunc(a, b, slices.Equal) }

func wantRows(t testing.TB, got []row, want ...row) {
	t.Helper()
	if !sameRows(got, want) {
		t.Fatalf("got %d rows: %.300s\nwant %d rows: %.300s", len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}

func layoutOf(s *Store, table *Table) *layout { return s.visible.Load().version(table.id).layout }

func checkpointNow(s *Store) error {
	s.maintenance.work.Lock()
	defer s.maintenance.work.Unlock()
	return s.checkpoint(background, s.folder.runningBuffers())
}

// maintenanceStep gives each worker a turn.
func (s *Store) maintenanceStep(ctx context.Context) (more bool, err error) {
	flushed, flushErr := s.flushStep(ctx)
	merged, mergeErr := s.mergeStep(ctx)
	return flushed || merged, errors.Join(flushErr, mergeErr)
}

// runMaintenance does all the maintenance that is due.
func (s *Store) runMaintenance(ctx context.Context) error { return runSteps(ctx, s.maintenanceStep) }

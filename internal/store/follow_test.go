package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/firndb/firn/internal/vfs"
)

// followed returns a writer with one table, and a reader of its folder.
func followed(t *testing.T, opts Options) (writer, reader *Store) {
	opts.Dir, opts.FS, opts.PartitionRows, opts.manual = "db", vfs.NewFake(), 4, true
	writer = open(t, opts)
	ok(t, bulk(writer, create(t, writer, definition("t")), series(0, 20, 1)))
	opts.ReadOnly = true
	return writer, open(t, opts)
}

func refreshed(t *testing.T, reader *Store) []row {
	t.Helper()
	ok(t, reader.Refresh())
	return must(latest(reader, tableOf(reader, "t")))
}

// replaceAll makes every file of the table needless.
func replaceAll(t *testing.T, s *Store, amount int) {
	t.Helper()
	table := tableOf(s, "t")
	ok(t, transact(s, table, func(w *Writer) error {
		for key := range 20 {
			ok(t, remove(w, key))
		}
		return loadRows(w, series(0, 20, amount))
	}))
	ok(t, s.Optimize(t.Context(), table))
	ok(t, checkpointNow(s))
	ok(t, s.runMaintenance(t.Context()))
}

func TestReaderSeesEachCommit(t *testing.T) {
	writer, reader := followed(t, Options{})
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 200 {
		table := tableOf(writer, "t")
		switch rng.IntN(8) {
		case 0:
			ok(t, checkpointNow(writer))
		case 1:
			ok(t, writer.runMaintenance(t.Context()))
		case 2:
			ok(t, bulk(writer, table, series(100*(i+1), 100*(i+1)+9, i)))
		case 3:
			ok(t, change(writer, func(c *Change) error {
				d := table.Definition()
				d.Indexes[byAmount].ID = 0
				_, err := c.AlterTable(table, d)
				return err
			}))
		default:
			ok(t, transact(writer, table, func(w *Writer) error { return add(w, rng.IntN(20), 1) }))
		}
		if rng.IntN(3) > 0 {
			wantRows(t, refreshed(t, reader), must(latest(writer, tableOf(writer, "t")))...)
			ok(t, reader.Check(t.Context(), tableOf(reader, "t")))
		}
	}
}

func TestReaderKeepsItsFiles(t *testing.T) {
	writer, reader := followed(t, Options{})
	manifests := func() int { return len(must(writer.folder.list()).numbers[manifestSuffix]) }
	tx := reader.Begin(TxOptions{Isolation: RepeatableRead})
	tx.TakeSnapshot()
	for amount := 2; amount < 6; amount++ {
		replaceAll(t, writer, amount)
		wantRows(t, refreshed(t, reader), series(0, 20, amount)...)
	}
	wantRows(t, must(read(tx, tableOf(reader, "t"))), series(0, 20, 1)...)
	tx.Rollback()
	ok(t, reader.Refresh())
	ok(t, writer.runMaintenance(t.Context()))
	if n := manifests(); n != 1 {
		t.Errorf("%d manifests are left after the reader has caught up", n)
	}
}

func TestReaderReadsHistory(t *testing.T) {
	var c clock
	writer, reader := followed(t, Options{Now: c.now, Retention: time.Hour})
	then := c.now()
	c.advance(time.Minute)
	replaceAll(t, writer, 2)
	ok(t, reader.Refresh())
	past := must(reader.AsOf(t.Context(), then))
	defer past.Close()
	c.advance(2 * time.Hour)
	replaceAll(t, writer, 3)
	ok(t, reader.Refresh())
	wantRows(t, must(latest(reader, past.Catalog().Database(testDatabase).Table("t"))), series(0, 20, 1)...)
}

// TestReaderBesideKilledWriters reads a ledger all the while that other processes write it, and are killed.
func TestReaderBesideKilledWriters(t *testing.T) {
	dir := t.TempDir()
	s := open(t, ledgerOptions(dir))
	ok(t, insert(s, create(t, s, definition("ledger")), plain(0, 0)))
	ok(t, s.Close())
	opts := ledgerOptions(dir)
	opts.ReadOnly = true
	look := func(reader *Store) (commits int) {
		if err := reader.Refresh(); err != nil {
			t.Error(err)
		}
		rows, err := latest(reader, tableOf(reader, "ledger"))
		for errors.Is(err, ErrSchemaChanged) {
			rows, err = latest(reader, tableOf(reader, "ledger"))
		}
		if err != nil || !sameRows(rows, ledgerAfter(int(rows[0][colAmount].Int()))) {
			t.Errorf("the ledger is at no commit: %v, %v", rows, err)
			return 0
		}
		return int(rows[0][colAmount].Int())
	}
	lasting := open(t, opts)
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	readers.Go(func() {
		for ctx.Err() == nil && !t.Failed() {
			brief, err := Open(opts)
			if err != nil {
				t.Error(err)
				return
			}
			for range 5 {
				look(lasting)
				look(brief)
			}
			if err := brief.Close(); err != nil {
				t.Error(err)
			}
			time.Sleep(time.Millisecond)
		}
	})
	rng := rand.New(rand.NewPCG(3, 4))
	for range scaled(40) {
		acknowledged := killVictim(t, dir, rng)
		if seen := look(lasting); seen < acknowledged {
			t.Fatalf("the reader is at commit %d, after %d has returned", seen, acknowledged)
		}
	}
}

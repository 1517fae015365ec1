package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/vfs"
)

// eachKind runs a test in memory and in a folder.
func eachKind(t *testing.T, opts Options, test func(t *testing.T, opts Options)) {
	t.Run("memory", func(t *testing.T) { test(t, opts) })
	t.Run("folder", func(t *testing.T) {
		opts.Dir, opts.FS = "db", vfs.NewFake()
		test(t, opts)
	})
}

// together runs work on n goroutines, and returns their errors.
func together(n int, work func(worker int) error) error {
	var wg sync.WaitGroup
	errs := make([]error, n)
	for i := range errs {
		wg.Go(func() { errs[i] = work(i) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

// retried runs a transaction until it does not lose a deadlock.
func retried(s *Store, table *Table, work func(*Writer) error) error {
	for {
		if err := transact(s, table, work); err == nil || sqlerr.CodeOf(err) != 1213 {
			return err
		}
	}
}

func audit(s *Store, table *Table, accounts, total int) error {
	tx := s.Begin(TxOptions{})
	defer tx.Rollback()
	st := tx.Read(background)
	defer st.Close()
	scanned, err := scanAll(st, table)
	if err != nil {
		return err
	}
	sum := 0
	for _, r := range scanned {
		sum += int(r[colAmount].Int())
	}
	if len(scanned) != accounts || sum != total {
		return fmt.Errorf("%d accounts hold %d, want %d and %d", len(scanned), sum, accounts, total)
	}
	r, err := st.Open(table)
	if err != nil {
		return err
	}
	return compareSeek(table, r, byAmount, plan.KeyRange{}, scanned)
}

func TestMoneyMovesWhileReadersSumItAndMergesRun(t *testing.T) {
	const writers, accounts, start = 16, 60, 1000
	defer func(old int) { chunkRows = old }(chunkRows)
	chunkRows = 5
	eachKind(t, Options{PartitionRows: 16, CacheBytes: 4096, longBuffer: 8}, func(t *testing.T, opts Options) {
		s, d := open(t, opts), definition("accounts")
		d.ClusterBy = []int{colAmount}
		table := create(t, s, d)
		ok(t, bulk(s, table, series(0, accounts, start)))
		var moved [accounts]atomic.Int64
		var finished atomic.Int64
		transfer := func(rng *rand.Rand) error {
			from := rng.IntN(accounts)
			to := rng.IntN(accounts)
			amount := rng.IntN(50)
			err := retried(s, table, func(w *Writer) error {
				if err := add(w, from, -amount); err != nil {
					return err
				}
				return add(w, to, amount)
			})
			moved[from].Add(int64(-amount))
			moved[to].Add(int64(amount))
			return err
		}
		ok(t, together(writers+3, func(worker int) (err error) {
			if worker < writers {
				defer finished.Add(1)
				rng := rand.New(rand.NewPCG(1, uint64(worker)))
				for n := scaled(600); n > 0 && err == nil; n-- {
					err = transfer(rng)
				}
			}
			for ; worker >= writers && finished.Load() < writers && err == nil; runtime.Gosched() {
				if worker > writers {
					err = audit(s, table, accounts, accounts*start)
				} else if err = s.Optimize(background, table); err == nil && s.folder != nil {
					err = checkpointNow(s)
				}
			}
			return err
		}))
		var want []row
		for key := range moved {
			want = append(want, plain(key, start+int(moved[key].Load())))
		}
		wantRows(t, must(latest(s, table)), want...)
		ok(t, s.Check(background, table))
		if s.folder != nil {
			opts.FS = opts.FS.(*vfs.Fake).Crash(rand.New(rand.NewPCG(1, 1)), 0.5)
			s = open(t, opts)
			wantRows(t, must(latest(s, tableOf(s, "accounts"))), want...)
		}
	})
}

func TestIncrementsOfOneRowNeedNoRetry(t *testing.T) {
	eachKind(t, Options{PartitionRows: 8}, func(t *testing.T, opts Options) {
		s := open(t, opts)
		table := create(t, s, definition("t"))
		ok(t, insert(s, table, plain(1, 0)))
		ok(t, together(8, func(int) (err error) {
			for n := 0; n < 100 && err == nil; n++ {
				err = transact(s, table, func(w *Writer) error { return add(w, 1, 1) })
			}
			return err
		}))
		wantRows(t, must(latest(s, table)), plain(1, 800))
	})
}

func TestOneOfManyWritersGetsEachUniqueKey(t *testing.T) {
	const keys = 240
	eachKind(t, Options{PartitionRows: 4}, func(t *testing.T, opts Options) {
		s := open(t, opts)
		table := create(t, s, definition("t"))
		var won atomic.Int64
		ok(t, together(8, func(worker int) error {
			for key := 0; key < keys; key += 4 {
				write := func() error { return insert(s, table, series(key, key+4, 0)...) }
				if worker%2 == 0 {
					write = func() error { return bulk(s, table, series(key, key+4, 0)) }
				}
				if err := write(); err == nil {
					won.Add(4)
				} else if n := sqlerr.CodeOf(err); n != 1062 && n != 1213 {
					return err
				}
			}
			return nil
		}))
		wantRows(t, must(latest(s, table)), series(0, keys, 0)...)
		if won.Load() != keys {
			t.Errorf("%d inserts succeeded, want %d", won.Load(), keys)
		}
		ok(t, s.Check(background, table))
	})
}

func TestWritersAndSchemaChangesTakeTurns(t *testing.T) {
	eachKind(t, Options{PartitionRows: 8}, func(t *testing.T, opts Options) {
		s := open(t, opts)
		ok(t, bulk(s, create(t, s, definition("t")), series(0, 20, 0)))
		alter := func(c *Change) error {
			table := tableOf(s, "t")
			d := table.Definition()
			d.Indexes[byAmount].ID = 0
			_, err := c.AlterTable(table, d)
			return err
		}
		ok(t, together(5, func(worker int) (err error) {
			for n := 0; n < 60 && err == nil; n++ {
				if worker == 4 {
					err = change(s, alter)
				} else if err = transact(s, tableOf(s, "t"),
					func(w *Writer) error { return add(w, n%20, 1) }); errors.Is(err, ErrSchemaChanged) {
					n, err = n-1, nil
				}
			}
			return err
		}))
		wantRows(t, must(latest(s, tableOf(s, "t"))), series(0, 20, 12)...)
		ok(t, s.Check(background, tableOf(s, "t")))
	})
}

func TestPartsOfALoadKeepTheirOrder(t *testing.T) {
	const parts, size = 40, 700
	eachKind(t, Options{PartitionRows: 3000}, func(t *testing.T, opts Options) {
		s := open(t, opts)
		table := create(t, s, definition("t"))
		ok(t, transact(s, table, func(w *Writer) error {
			l := must(w.Load())
			defer l.Abort()
			var next atomic.Int64
			err := together(4, func(int) (err error) {
				for part := int(next.Add(1) - 1); part < parts && err == nil; part = int(next.Add(1) - 1) {
					err = errors.Join(l.Add(part, batchOf(table, series(part*size, (part+1)*size, 0))), l.Done(part))
				}
				return err
			})
			if err == nil {
				_, err = l.Finish()
			}
			return err
		}))
		l := layoutOf(s, table)
		for i := range l.len() {
			zone := l.part(i).Stats(table.fields, colKey)
			if zone.Min != num(3000*i) || zone.Max != num(min(3000*(i+1), parts*size)-1) || !zone.Sorted {
				t.Fatalf("partition %d holds %+v", i, zone)
			}
		}
		ok(t, s.Check(background, table))
	})
}

func TestCloseLeavesNoGoroutineOrFile(t *testing.T) {
	before, fake := runtime.NumGoroutine(), vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake, PartitionRows: 2, Retention: time.Hour})
	table := create(t, s, definition("t"))
	for key := range 100 {
		ok(t, insert(s, table, plain(key, 0)))
		ok(t, transact(s, table, func(w *Writer) error { return add(w, key/2, 1) }))
	}
	unfinished := s.Begin(TxOptions{})
	ok(t, loadRows(must(unfinished.Writer(background, table)), series(100, 200, 0)))
	ok(t, s.Close())
	wantNumber(t, unfinished.Commit(), 1053)
	if fake.Handles() > 0 {
		t.Errorf("%d files are open", fake.Handles())
	}
	// A goroutine is still counted for a moment after its last statement.
	for tries := 0; runtime.NumGoroutine() > before; tries++ {
		time.Sleep(time.Millisecond)
		if tries == 10_000 {
			t.Fatalf("%d goroutines, and %d before", runtime.NumGoroutine(), before)
		}
	}
}

package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vfs"
)

// wideRows returns rows whose names are texts of some size, and whose amounts are random.
func wideRows(n, size int) []row {
	rng, rows := rand.New(rand.NewPCG(1, 1)), series(0, n, 0)
	for i, key := range rng.Perm(n) {
		var name []byte
		for len(name) < size+i%7 {
			name = fmt.Appendf(name, "%x ", rng.Uint32())
		}
		rows[i] = row{num(key * 7919), text(string(name)), num(rng.IntN(1 << 20))}
	}
	return rows
}

func keyedOnly() Definition {
	d := definition("t")
	d.Indexes = d.Indexes[:byName]
	return d
}

func rowByKey(s *Store, key types.Value) row {
	tx, table := s.Begin(TxOptions{}), tableOf(s, "t")
	defer tx.Rollback()
	var read PointRead
	defer read.Close()
	must(0, read.Open(background, tx, table))
	b := batchOf(table, nil)
	must(0, fetchByKey(&read, table, row{key}, b))
	return slices.Concat(rowsOf(b)...)
}

func TestARowByKeyReadsAFewPages(t *testing.T) {
	for _, c := range []struct{ rows, size, first, later int }{
		{4000, 3000, 48 << 10, 12 << 10}, {60_000, 30, 24 << 10, 10 << 10},
	} {
		fake, rows := vfs.NewFake(), wideRows(c.rows, c.size)
		opts := Options{Dir: "db", FS: fake, CacheBytes: 256 << 10, manual: true}
		s := open(t, opts)
		ok(t, bulk(s, create(t, s, keyedOnly()), rows))
		ok(t, s.Close())
		s = open(t, opts)
		bytesOf := func(some []row) int {
			before := fake.BytesRead()
			for _, r := range some {
				wantRows(t, []row{rowByKey(s, r[colKey])}, r)
			}
			return int(fake.BytesRead()-before) / len(some)
		}
		rand.New(rand.NewPCG(2, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		first, later := bytesOf(rows[:1]), bytesOf(rows[1:400])
		if first > c.first || later > c.later {
			t.Errorf("of rows of %d bytes, the first reads %d bytes and the later ones %d", c.size, first, later)
		}
	}
}

func TestCountersBesideLongTextsLeaveTheFolderSmallAndTheHistoryWhole(t *testing.T) {
	var c clock
	fake, rows := vfs.NewFake(), wideRows(260, 10_000)
	opts := Options{Dir: "db", FS: fake, PartitionBytes: 1 << 20, Retention: time.Hour, Now: c.now, NoSync: true}
	s := open(t, opts)
	table := create(t, s, keyedOnly())
	ok(t, bulk(s, table, rows))
	before, rng := fake.Bytes(), rand.New(rand.NewPCG(3, 3))
	var midway []row
	var then time.Time
	for n := range 5000 {
		c.advance(time.Millisecond)
		r := rows[rng.IntN(len(rows))]
		ok(t, transact(s, table, func(w *Writer) error { return add(w, int(r[colKey].Int()), 1) }))
		if n == 2500 {
			midway = must(latest(s, table))
			then = c.now()
		}
	}
	want := must(latest(s, table))
	opts.FS = fake.Crash(rng, 1)
	ok(t, s.Close())
	if after := fake.Bytes(); after > 2*before {
		t.Errorf("the folder has grown from %d bytes to %d", before, after)
	}
	s = open(t, opts)
	wantRows(t, must(latest(s, tableOf(s, "t"))), want...)
	past := must(s.AsOf(background, then))
	defer past.Close()
	wantRows(t, must(latest(s, past.Catalog().Database(testDatabase).Table("t"))), midway...)
}

// stepsToHead returns the first key of a table, and how many entries of its index lie before that.
func stepsToHead(s *Store) (key types.Value, steps int) {
	r := s.visible.Load().version(tableOf(s, "t").id).reader()
	lo, _, _ := r.narrow(byKey, "", sorted.End, false)
	h, _, _ := newMerger(&r, byKey, "", sorted.End, false).next()
	for _, run := range r.layout.indexes[byKey] {
		for it := (sorted.Runs{run}).Range(lo, h.key, false); it.Next(); {
			steps++
		}
	}
	return must(r.row(h.id))[colKey], steps
}

func TestTheHeadOfAQueueIsFoundWithoutPassingTheDeletedRows(t *testing.T) {
	opts := Options{Dir: "db", FS: vfs.NewFake(), NoSync: true, manual: true}
	s := open(t, opts)
	table := create(t, s, keyedOnly())
	ok(t, bulk(s, table, series(0, 60_000, 0)))
	for key := range 10_000 {
		ok(t, transact(s, table, func(w *Writer) error { return remove(w, key) }))
		ok(t, s.runMaintenance(background))
		if head, steps := stepsToHead(s); head != num(key+1) || steps > minSkipped {
			t.Fatalf("after key %d the head is %v, %d steps away", key, head, steps)
		}
	}
	ok(t, insert(s, table, plain(5, 0)))
	if head, _ := stepsToHead(s); head != num(5) {
		t.Errorf("the head is %v after a key has come back", head)
	}
	ok(t, s.Close())
	s = open(t, opts)
	ok(t, transact(s, tableOf(s, "t"), func(w *Writer) error { return remove(w, 5) }))
	if head, steps := stepsToHead(s); head != num(10_000) || steps > 1 {
		t.Errorf("after an open the head is %v, %d steps away", head, steps)
	}
}

// Deletes at the head and inserts at the tail share a section, whose tombstones are then too few to be merged away.
func TestAQueuesSealedTombstonesArePassedOnce(t *testing.T) {
	s := open(t, Options{manual: true})
	table := create(t, s, keyedOnly())
	ok(t, bulk(s, table, series(0, 60_000, 0)))
	for key := range 1000 {
		ok(t, transact(s, table, func(w *Writer) error { return remove(w, key) }))
		ok(t, insert(s, table, plain(60_000+key, 0)))
	}
	ok(t, s.sealLatest(background, table.id, true, hasEntries))
	ok(t, s.runMaintenance(background))
	if _, steps := stepsToHead(s); steps < 1000 {
		t.Fatalf("only %d steps are left to save", steps)
	}
	if head, steps := stepsToHead(s); head != num(1000) || steps > 0 {
		t.Errorf("the head is %v, %d steps away", head, steps)
	}
	ok(t, insert(s, table, plain(5, 0)))
	if head, _ := stepsToHead(s); head != num(5) {
		t.Errorf("the head is %v after a key has come back", head)
	}
}

func TestAFullDiskNamesTheHistoryAndPurgingFreesIt(t *testing.T) {
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake, Retention: time.Hour, manual: true})
	ok(t, bulk(s, create(t, s, keyedOnly()), wideRows(1000, 3000)))
	ok(t, change(s, func(c *Change) error { return c.DropTable(tableOf(s, "t")) }))
	ok(t, checkpointNow(s))
	table := create(t, s, keyedOnly())
	var isFull atomic.Bool
	isFull.Store(true)
	fake.SetHook(func(op vfs.Op) error {
		if op.Kind == "remove" && strings.HasSuffix(op.Name, packSuffix) {
			isFull.Store(false)
		}
		if isFull.Load() && (op.Kind == "write" || op.Kind == "create") {
			return syscall.ENOSPC
		}
		return nil
	})
	for range 2 {
		wantText(t, insert(s, table, plain(1, 1)), "no space", "take 0.0 MB", "history 1.", "PURGE HISTORY")
	}
	ok(t, s.PurgeHistory(background))
	ok(t, insert(s, table, plain(1, 1)))
	if fake.Bytes() > 100<<10 {
		t.Errorf("%d bytes are left", fake.Bytes())
	}
}

func TestABackupThatIsCutShortIsRefused(t *testing.T) {
	fake, rng := vfs.NewFake(), rand.New(rand.NewPCG(1, 1))
	s := open(t, Options{Dir: "db", FS: fake})
	ok(t, bulk(s, create(t, s, keyedOnly()), series(0, 2000, 0)))
	refused := 0
	fake.SetHook(func(op vfs.Op) error {
		left := fake.Crash(rng, 1)
		if names, _ := left.List("copy"); len(names) == 0 || !op.Mutates() {
			return nil
		}
		backup, err := Open(Options{Dir: "copy", FS: left})
		if err != nil {
			wantText(t, err, "backup that was not finished")
			refused++
			return nil
		}
		wantRows(t, must(latest(backup, tableOf(backup, "t"))), series(0, 2000, 0)...)
		return backup.Close()
	})
	ok(t, s.Backup(background, "copy"))
	fake.SetHook(nil)
	if refused < 10 {
		t.Errorf("it was refused at only %d points", refused)
	}
}

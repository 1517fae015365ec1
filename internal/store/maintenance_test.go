package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/partitions"
)

func TestSmallAndMostlyDeletedPartitionsMerge(t *testing.T) {
	s := open(t, Options{PartitionRows: 8000, manual: true})
	table := create(t, s, definition("t"))
	for from := 0; from < 8800; from += 1100 {
		ok(t, bulk(s, table, series(from, from+1100, 0)))
	}
	ok(t, s.runMaintenance(background))
	if layoutOf(s, table).len() != 2 {
		t.Errorf("8 small partitions became %d", layoutOf(s, table).len())
	}
	ok(t, transact(s, table, func(w *Writer) (err error) {
		for key := 0; key < 7000 && err == nil; key++ {
			err = remove(w, key)
		}
		return err
	}))
	ok(t, s.runMaintenance(background))
	if l := layoutOf(s, table); l.len() != 1 || l.part(0).Rows() != 1800 {
		t.Errorf("%d partitions, the first of %d rows", l.len(), l.part(0).Rows())
	}
	wantRows(t, must(latest(s, table)), series(7000, 8800, 0)...)
}

func TestPartitionsOfWideRowsAreCutShortAndLeftAlone(t *testing.T) {
	s := open(t, Options{PartitionBytes: 100 * 3 * 8, manual: true})
	table := create(t, s, definition("t"))
	ok(t, bulk(s, table, series(0, 2000, 0)))
	loaded := layoutOf(s, table)
	must(s.maintenanceStep(background))
	if loaded.len() != 20 || layoutOf(s, table) != loaded {
		t.Errorf("%d partitions, and then %d", loaded.len(), layoutOf(s, table).len())
	}
}

func TestSmallCommitsLeaveSealingToMaintenance(t *testing.T) {
	s := open(t, Options{PartitionRows: 10, manual: true, longBuffer: 5})
	table := create(t, s, definition("t"))
	sealedAfter := func(from, to int) int {
		for key := from; key < to; key++ {
			ok(t, insert(s, table, plain(key, 0)))
		}
		return layoutOf(s, table).len()
	}
	if n := sealedAfter(0, 13); n != 0 {
		t.Errorf("a small commit sealed %d partitions", n)
	}
	if stalls := s.Stalls(); stalls != (Stalls{}) {
		t.Errorf("small commits were stalled: %+v", stalls)
	}
	ok(t, s.runMaintenance(background))
	installed := s.Stalls()
	if layoutOf(s, table).len() != 1 || layoutOf(s, table).part(0).Rows() != 10 {
		t.Error("maintenance did not seal one full partition")
	}
	if n := sealedAfter(13, 30); n != 3 {
		t.Errorf("with maintenance behind, there are %d partitions", n)
	}
	if stalls := s.Stalls(); installed.Count == 0 || stalls.Count <= installed.Count || stalls.Longest > stalls.Total {
		t.Errorf("the stalls were %+v, and with maintenance behind %+v", installed, stalls)
	}
	wantRows(t, must(latest(s, table)), series(0, 30, 0)...)
}

func TestAQuickSealInACommitIsAStall(t *testing.T) {
	s := open(t, Options{PartitionRows: 10, manual: true})
	table := create(t, s, definition("t"))
	for key := range 10 {
		ok(t, insert(s, table, plain(key, 0)))
	}
	if parts, stalls := layoutOf(s, table).len(), s.Stalls(); parts != 1 || stalls.Count != 1 {
		t.Errorf("%d partitions were sealed, with the stalls %+v", parts, stalls)
	}
}

func TestCommitsCheckpointWhenMaintenanceFallsBehind(t *testing.T) {
	s := open(t, Options{Dir: "db", FS: vfs.NewFake(), PartitionBytes: 256 << 10, manual: true})
	d := definition("t")
	d.Indexes = d.Indexes[:1]
	table := create(t, s, d)
	for key := range 200 {
		ok(t, insert(s, table, row{num(key), text(fmt.Sprint(key, strings.Repeat("wide", 10_000))), num(0)}))
	}
	unsaved, l := 0, layoutOf(s, table)
	for i := range l.len() {
		for b := range l.part(i).Blocks {
			if b.Address().Pack == nil {
				unsaved += b.Size()
			}
		}
	}
	if l.len() < 20 || unsaved > 3<<20 {
		t.Errorf("%d bytes of %d partitions are only in memory", unsaved, l.len())
	}
}

func TestFilesGoWhenNothingNeedsThem(t *testing.T) {
	var c clock
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake, PartitionRows: 100, Retention: time.Hour, Now: c.now, manual: true})
	packsAfter := func(wait time.Duration) int {
		for range 3 {
			c.advance(wait / 3)
			ok(t, s.runMaintenance(background))
		}
		return len(filesOf(fake, packSuffix))
	}
	drop := func(name string) { ok(t, change(s, func(c *Change) error { return c.DropTable(tableOf(s, name)) })) }
	ok(t, bulk(s, create(t, s, definition("t")), series(0, 1000, 0)))
	ok(t, change(s, func(c *Change) error {
		_, err := c.CloneTable(tableOf(s, "t"), testDatabase, "clone", nil)
		return err
	}))
	drop("t")
	if packsAfter(9*time.Hour) == 0 {
		t.Fatal("a clone's files were removed")
	}
	drop("clone")
	if packsAfter(50*time.Minute) == 0 {
		t.Fatal("files were removed within retention")
	}
	ok(t, change(s, func(c *Change) error {
		_, err := c.UndropTable(testDatabase, "clone")
		return err
	}))
	reader, table := s.Begin(TxOptions{}), tableOf(s, "clone")
	reader.TakeSnapshot()
	drop("clone")
	packsAfter(9 * time.Hour)
	wantRows(t, must(read(reader, table)), series(0, 1000, 0)...)
	reader.Rollback()
	if packsAfter(0) > 0 || len(filesOf(fake, "")) != 3 {
		t.Errorf("left: %v", filesOf(fake, ""))
	}
}

func TestUpdatesOfOneRowLeaveMemoryAndDiskFlat(t *testing.T) {
	var c clock
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake, NoSync: true, Retention: time.Second, Now: c.now, manual: true})
	table := create(t, s, definition("t"))
	ok(t, insert(s, table, row{num(1), text(string(make([]byte, 200))), num(0)}))
	for n := range scaled(40_000) {
		ok(t, transact(s, table, func(w *Writer) error { return add(w, 1, 1) }))
		c.advance(time.Millisecond)
		if n%500 > 0 {
			continue
		}
		ok(t, s.runMaintenance(background))
		if v := s.visible.Load().version(table.id); len(v.recent.entries) > minWaste+1 || v.layout.len() > 0 ||
			fake.Bytes() > 2<<20 {
			t.Fatalf("after %d updates: %d entries, %d partitions, %d bytes on disk", n, len(v.recent.entries),
				v.layout.len(), fake.Bytes())
		}
	}
}

func shuffled(n int) []row {
	rows := series(0, n, 0)
	for i, amount := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
		rows[i][colAmount] = num(amount)
	}
	return rows
}

func clusteredTable(t *testing.T, s *Store) *Table {
	d := definition("t")
	d.ClusterBy = []int{colAmount}
	return create(t, s, d)
}

func clusteringOf(s *Store, table *Table) Clustering {
	tx := s.Begin(TxOptions{})
	defer tx.Rollback()
	st := tx.Read(background)
	defer st.Close()
	return must(st.Clustering(table))
}

func TestABulkLoadIsClusteredInBoundedMemory(t *testing.T) {
	for _, bytes := range []int{MaxPartitionBytes, 128 << 10, 24 << 10} {
		eachKind(t, Options{PartitionRows: 100, PartitionBytes: bytes}, func(t *testing.T, opts Options) {
			s, rows := open(t, opts), shuffled(5000)
			table := clusteredTable(t, s)
			ok(t, bulk(s, table, rows))
			if c := clusteringOf(s, table); c.Partitions != 50 || c.AverageDepth != 1 || c.AverageOverlaps != 0 ||
				c.Depths[1] != 50 {
				t.Errorf("%+v", c)
			}
			wantRows(t, must(latest(s, table)), rows...)
			ok(t, s.Check(background, table))
		})
	}
}

func TestClusteringIsKeptWithBoundedRewriting(t *testing.T) {
	const parts, size = 250, 16
	s := open(t, Options{PartitionRows: size, manual: true})
	rows := shuffled(parts * size)
	table := clusteredTable(t, s)
	written := map[*partitions.Partition]bool{}
	for some := range slices.Chunk(rows, size) {
		ok(t, insert(s, table, some...))
		for more := true; more; more = must(s.maintenanceStep(background)) {
			for _, p := range layoutOf(s, table).parts.items {
				written[p] = true
			}
		}
	}
	c := clusteringOf(s, table)
	t.Logf("%+v, for %d partitions written", c, len(written))
	if c.AverageDepth > 16 || len(written) > 8*parts {
		t.Error("too deep, or too much rewriting")
	}
	ok(t, s.Optimize(background, table))
	if c := clusteringOf(s, table); c.Partitions != parts || c.AverageDepth != 1 {
		t.Errorf("after Optimize: %+v", c)
	}
	wantRows(t, must(latest(s, table)), rows...)
	ok(t, s.Check(background, table))
}

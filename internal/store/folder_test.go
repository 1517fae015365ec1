package store

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

func TestFoldersThatAreRefused(t *testing.T) {
	dir := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(dir, "thesis.txt"), nil, 0o600))
	_, err := Open(Options{Dir: dir})
	wantText(t, err, "not a Firn database", "thesis.txt")
	if len(must(os.ReadDir(dir))) != 1 {
		t.Error("a stranger's folder was written to")
	}
	_, err = Open(Options{Dir: filepath.Join(dir, "thesis.txt")})
	wantText(t, err, "cannot use", "thesis.txt")
	_, err = Open(Options{Dir: t.TempDir(), ReadOnly: true})
	wantText(t, err, "holds no Firn database")

	dir = t.TempDir()
	s := open(t, Options{Dir: dir})
	_, err = Open(Options{Dir: dir})
	wantText(t, err, "in use", "another process")
	ok(t, s.Close())

	path := must(filepath.Glob(filepath.Join(dir, "*"+manifestSuffix)))[0]
	data := must(os.ReadFile(path))
	binary.LittleEndian.PutUint32(data[len(manifestMagic):], wire.Version+1)
	ok(t, os.WriteFile(path, data, 0o600))
	_, err = Open(Options{Dir: dir})
	wantText(t, err, path, "newer than this Firn reads")
}

func TestFilesArePrivateAndNamesNeverBecomePaths(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "db")
	s := open(t, Options{Dir: dir, PartitionRows: 4})
	ok(t, bulk(s, create(t, s, definition("../escape")), series(0, 9, 0)))
	ok(t, s.Close())
	ok(t, filepath.Walk(parent, func(path string, info os.FileInfo, err error) error {
		if err == nil && path != parent &&
			(strings.Contains(path, "escape") || runtime.GOOS != "windows" && info.Mode()&0o077 != 0) {
			t.Errorf("%s, with mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestReadOnlyWritesNothing(t *testing.T) {
	p, fake := played(t, 30)
	crashed := copyOf(fake)
	crashed.SetHook(func(op vfs.Op) error {
		if op.Mutates() && op.Kind != "lock" {
			t.Errorf("%s %s", op.Kind, op.Name)
		}
		return nil
	})
	s := open(t, Options{Dir: "db", FS: crashed, ReadOnly: true})
	ok(t, p.reads(crashed))
	table := s.Catalog().Database(testDatabase).Tables()[0]
	wantNumber(t, insert(s, table, plain(0, 0)), 1290)
	wantNumber(t, s.Optimize(background, table), 1290)
	wantNumber(t, change(s, func(c *Change) error { return c.DropTable(table) }), 1290)
	wantNumber(t, change(s, func(c *Change) error { return c.CreateDatabase("other", nil) }), 1290)
	d := definition("scratch")
	d.Temporary = true
	scratch := create(t, s, d)
	ok(t, bulk(s, scratch, series(0, 2000, 0)))
	wantRows(t, must(latest(s, scratch)), series(0, 2000, 0)...)
}

// countOps counts the operations of a kind on the files that have a suffix.
func countOps(fake *vfs.Fake, kind, suffix string) *atomic.Int64 {
	n := new(atomic.Int64)
	fake.SetHook(func(op vfs.Op) error {
		if op.Kind == kind && strings.HasSuffix(op.Name, suffix) {
			n.Add(1)
		}
		return nil
	})
	return n
}

func TestOpeningCloningAndAlteringTouchNoData(t *testing.T) {
	fake := vfs.NewFake()
	opts := Options{Dir: "db", FS: fake, PartitionRows: 100}
	s := open(t, opts)
	ok(t, bulk(s, create(t, s, definition("t")), series(0, 1000, 0)))
	ok(t, s.Close())
	fake.SetHook(func(op vfs.Op) error {
		if strings.HasSuffix(op.Name, packSuffix) {
			t.Errorf("%s %s", op.Kind, op.Name)
		}
		return nil
	})
	s = open(t, opts)
	ok(t, change(s, func(c *Change) error {
		clone := must(c.CloneTable(tableOf(s, "t"), testDatabase, "clone", nil))
		d := clone.Definition()
		d.Columns[colName] = Column{Name: "other", Type: types.LongText, Fill: text("new")}
		d.Indexes = d.Indexes[:byName]
		must(c.AlterTable(clone, d))
		return c.CloneDatabase(c.Catalog(), testDatabase, "copy")
	}))
	ok(t, s.Close())
	fake.SetHook(nil)
	s = open(t, opts)
	wantRows(t, must(latest(s, s.Catalog().Database("copy").Table("clone")))[999:], row{num(999), text("new"), num(0)})
}

func TestCommitsShareASync(t *testing.T) {
	const writers = 8
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake})
	table := create(t, s, definition("t"))
	before := s.visible.Load().seq
	var syncs atomic.Int64
	fake.SetHook(func(op vfs.Op) error {
		for staged := uint64(0); op.Kind == "sync" && staged < writers; runtime.Gosched() {
			s.mu.Lock()
			staged = s.head.seq - before
			s.mu.Unlock()
		}
		if op.Kind == "sync" {
			syncs.Add(1)
		}
		return nil
	})
	ok(t, together(writers, func(key int) error { return insert(s, table, plain(key, 0)) }))
	fake.SetHook(nil)
	if syncs.Load() > 2 {
		t.Errorf("%d syncs for %d commits that waited together", syncs.Load(), writers)
	}
}

func TestATableMayBeLargerThanTheCache(t *testing.T) {
	const cacheBytes = 32 << 10
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake, PartitionRows: 500, CacheBytes: cacheBytes})
	table := create(t, s, definition("t"))
	rows := series(0, 20_000, 0)
	for i, r := range rows {
		r[colAmount] = num(i * i * 7919 % 1_000_003)
	}
	ok(t, bulk(s, table, rows))
	reads := countOps(fake, "read", packSuffix)
	wantRows(t, must(latest(s, table)), rows...)
	if held := s.folder.cache.Bytes(); held > cacheBytes || reads.Load() < 40 {
		t.Errorf("the cache holds %d bytes after %d reads", held, reads.Load())
	}
}

func TestFewOfManyPacksAreOpen(t *testing.T) {
	const packs = block.MaxOpen + 30
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake, PartitionRows: 3, CacheBytes: 1, manual: true})
	table, rows := create(t, s, definition("t")), shuffled(3*packs)
	for some := range slices.Chunk(rows, 3) {
		ok(t, bulk(s, table, some))
	}
	ok(t, together(3, func(int) error { return s.Check(background, table) }))
	wantRows(t, must(latest(s, table)), rows...)
	if fake.Handles() > block.MaxOpen+2 || len(filesOf(fake, packSuffix)) < packs {
		t.Errorf("%d files are open, with %d packs", fake.Handles(), len(filesOf(fake, packSuffix)))
	}
}

func TestAutoIncrementSurvivesACrash(t *testing.T) {
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake})
	table := create(t, s, definition("t"))
	reopened := func() uint64 {
		s := open(t, Options{Dir: "db", FS: copyOf(fake)})
		return s.AutoIncrement(tableOf(s, "t"))
	}
	ok(t, insert(s, table, plain(int(s.NextAutoIncrement(table, 5)), 0)))
	if got := reopened(); got != 6 {
		t.Errorf("after five values the next is %d", got)
	}
	ok(t, change(s, func(c *Change) error { return c.SetAutoIncrement(table, 3) }))
	if got := reopened(); got != 3 {
		t.Errorf("after it was set to 3 the next is %d", got)
	}
}

func TestBackupCopiesALiveDatabase(t *testing.T) {
	for _, dir := range []string{"", "db"} {
		fake := vfs.NewFake()
		p := newPlayer(3, Options{Dir: dir, FS: fake, PartitionRows: 4, Retention: time.Minute})
		for range 60 {
			must(p.step())
		}
		want, wrote := p.model, false
		fake.SetHook(func(op vfs.Op) error {
			isData := strings.HasPrefix(op.Name, "copy") && !strings.HasSuffix(op.Name, unfinishedName)
			if isData && op.Kind == "write" && !wrote {
				wrote = true
				for table := range p.store.Catalog().tables {
					ok(t, errors.Join(p.write(table), p.store.Optimize(background, table)))
				}
			}
			return nil
		})
		ok(t, p.store.Backup(background, "copy"))
		fake.SetHook(nil)
		wantText(t, p.store.Backup(background, "copy"), "not empty")
		ok(t, p.store.Close())
		ok(t, want.verify(open(t, Options{Dir: "copy", FS: fake.Crash(p.rng, 0)}), p.checks))
	}
}

func TestHistoryEndsAtRetention(t *testing.T) {
	var c clock
	eachKind(t, Options{Retention: time.Hour, Now: c.now, manual: true}, func(t *testing.T, opts Options) {
		s := open(t, opts)
		table := create(t, s, definition("t"))
		then := c.now()
		c.advance(time.Second)
		ok(t, change(s, func(c *Change) error { return c.DropTable(table) }))
		past := must(s.AsOf(background, then))
		wantNumber(t, insert(s, past.Catalog().Database(testDatabase).Table("t"), plain(0, 0)), 1288)
		past.Close()
		c.advance(2 * time.Hour)
		earliest := formatTime(c.now().Add(-time.Hour).UnixMicro())
		_, err := s.AsOf(background, then)
		wantText(t, err, "retention of 1h", earliest)
		wantText(t, change(s, func(c *Change) error {
			_, err := c.UndropTable(testDatabase, "t")
			return err
		}), "retention of 1h", earliest)
	})
}

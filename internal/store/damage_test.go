package store

import (
	"errors"
	"flag"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firndb/firn/internal/store/wal"
	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

// played returns a player whose store is in a folder, and has all kinds of content.
func played(t testing.TB, steps int) (*player, *vfs.Fake) {
	t.Helper()
	fake := vfs.NewFake()
	p := newPlayer(5, Options{Dir: "db", FS: fake, PartitionRows: 8, manual: true})
	for range steps {
		_, err := p.step()
		ok(t, err)
	}
	return p, fake
}

// copyOf returns the files as the death of the process would leave them.
func copyOf(fake *vfs.Fake) *vfs.Fake { return fake.Crash(rand.New(rand.NewPCG(0, 0)), 1) }

func filesOf(fake *vfs.Fake, suffix string) (paths []string) {
	for _, name := range must(fake.List("db")) {
		if strings.HasSuffix(name, suffix) {
			paths = append(paths, filepath.Join("db", name))
		}
	}
	return paths
}

// withContent returns a copy of the files in which one is replaced.
func withContent(fake *vfs.Fake, path string, data []byte) *vfs.Fake {
	changed := copyOf(fake)
	if err := vfs.WriteFile(changed, path, data); err != nil {
		panic(err)
	}
	return changed
}

// reads opens some files, and compares them with the player's model.
func (p *player) reads(files vfs.FS) error {
	opts := p.opts
	opts.FS, opts.ReadOnly = files, true
	s, err := Open(opts)
	if err != nil {
		return err
	}
	return errors.Join(p.model.verify(s, p.checks), s.Close())
}

var flipStride = flag.Int("flip-stride", 7, "the distance between the bytes that are damaged; 1 tries each")

func TestAFlippedByteIsAnErrorOrHarmless(t *testing.T) {
	p, fake := played(t, 17)
	ok(t, p.store.Close())
	stride, noticed := *flipStride, map[string]int{}
	if testing.Short() {
		stride = 41
	}
	for _, path := range filesOf(fake, "") {
		data := must(vfs.ReadFile(fake, path))
		for at := 0; at < len(data); at += stride {
			damaged := slices.Clone(data)
			damaged[at] ^= []byte{0xFF, 1 << (at % 8)}[at%3%2]
			if err := p.reads(withContent(fake, path, damaged)); err != nil {
				wantText(t, err, path)
				noticed[filepath.Ext(path)]++
			}
		}
	}
	t.Logf("of %d bytes, noticed: %v", fake.Bytes(), noticed)
	if len(noticed) != 3 {
		t.Error("some kind of file was not put to the test")
	}
}

func TestAShortOrMissingFileIsAnError(t *testing.T) {
	p, fake := played(t, 22)
	ok(t, p.store.Close())
	for _, suffix := range []string{manifestSuffix, logSuffix, packSuffix} {
		paths := filesOf(fake, suffix)
		path := paths[len(paths)-1]
		data := must(vfs.ReadFile(fake, path))
		for _, size := range []int{0, 5, wire.HeaderSize, len(data) / 2, len(data) - 1} {
			wantText(t, p.reads(withContent(fake, path, data[:size])), path, "damaged")
		}
		without, opts := copyOf(fake), p.opts
		ok(t, without.Remove(path))
		opts.FS = without
		if suffix == manifestSuffix {
			_, err := Open(opts)
			wantText(t, err, "damaged", manifestSuffix)
		} else {
			wantText(t, p.reads(without), path)
		}
	}
}

func TestATornTailIsDroppedButOtherDamageToTheLogIsNot(t *testing.T) {
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake})
	table := create(t, s, definition("t"))
	for key := range 3 {
		ok(t, insert(s, table, plain(key, 0)))
	}
	path := filesOf(fake, logSuffix)[0]
	data := must(vfs.ReadFile(fake, path))
	log := must(wal.Read(fake, path, 1))
	last := log.Records[len(log.Records)-1].Offset
	for end := last; end < log.End; end++ {
		s := open(t, Options{Dir: "db", FS: withContent(fake, path, data[:end])})
		ok(t, insert(s, tableOf(s, "t"), plain(2, 7)))
		wantRows(t, must(latest(s, tableOf(s, "t"))), plain(0, 0), plain(1, 0), plain(2, 7))
	}
	for at := range last {
		damaged := slices.Clone(data)
		damaged[at] ^= 0x10
		_, err := Open(Options{Dir: "db", FS: withContent(fake, path, damaged)})
		wantText(t, err, path)
	}
}

func TestCheckFindsAnIndexThatDisagreesWithTheRows(t *testing.T) {
	s := open(t, Options{PartitionRows: 4, manual: true})
	table := create(t, s, definition("t"))
	other := create(t, s, definition("other"))
	ok(t, errors.Join(bulk(s, table, series(0, 8, 0)), bulk(s, other, series(0, 8, 1)), s.Check(background, table)))
	layoutOf(s, table).indexes[byAmount] = layoutOf(s, other).indexes[byAmount]
	wantText(t, s.Check(background, table), "index 'amount' does not match")
}

func TestAPanicInTheBackgroundBecomesAnError(t *testing.T) {
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake, PartitionRows: 2048})
	table := create(t, s, definition("t"))
	panicked := make(chan struct{}, 1)
	ok(t, bulk(s, table, series(0, 3000, 0)))
	fake.SetHook(func(op vfs.Op) error {
		if op.Kind == "create" {
			select {
			case panicked <- struct{}{}:
			default:
			}
			panic("in " + op.Name)
		}
		return nil
	})
	ok(t, change(s, func(c *Change) (err error) {
		table, err = c.TruncateTable(table)
		return err
	}))
	select {
	case <-panicked:
	case <-time.After(time.Minute):
		t.Fatal("maintenance did not checkpoint")
	}
	ok(t, insert(s, table, plain(1, 1)))
	fake.SetHook(nil)
	wantText(t, s.Close(), "Internal error: in db/")
	s = open(t, Options{Dir: "db", FS: fake})
	wantRows(t, must(latest(s, tableOf(s, "t"))), plain(1, 1))
}

// exercise reads and writes whatever a store has. Any of it may fail, but not panic.
func exercise(s *Store) {
	for table := range s.Catalog().tables {
		if s.Check(background, table) == nil {
			_ = s.Optimize(background, table)
		}
	}
	_ = s.Close()
}

// The fuzz targets repair the checksums, so that the parsers behind them are reached.

func FuzzManifest(f *testing.F) {
	p, fake := played(f, 30)
	ok(f, p.store.Close())
	path := filesOf(fake, manifestSuffix)[0]
	data := must(vfs.ReadFile(fake, path))
	f.Add(data[wire.HeaderSize : len(data)-4])
	f.Fuzz(func(_ *testing.T, body []byte) {
		w := wire.Writer{Buf: slices.Concat(data[:wire.HeaderSize], body)}
		opts := p.opts
		w.Fixed32(wire.Checksum(w.Buf))
		opts.FS = withContent(fake, path, w.Buf)
		if s, err := Open(opts); err == nil {
			exercise(s)
		}
	})
}

func FuzzLogRecord(f *testing.F) {
	p, fake := played(f, 0)
	p.opts.Retention = time.Hour
	ok(f, p.open())
	for range 16 {
		ok(f, p.change(func(c *Change, next *model) error {
			if table := tableOf(p.store, "a"); table != nil {
				return p.alter(c, next, table)
			}
			return p.create(c, next, "a")
		}))
		for table := range p.store.Catalog().tables {
			ok(f, p.write(table))
		}
	}
	path := filesOf(fake, logSuffix)[0]
	records := must(wal.Read(fake, path, 1)).Records
	for i, record := range records {
		f.Add(uint8(i), record.Data)
	}
	f.Fuzz(func(t *testing.T, position uint8, record []byte) {
		opts := p.opts
		opts.FS = copyOf(fake)
		log := must(wal.Create(opts.FS, path, 1, 1, false))
		for _, earlier := range records[:int(position)%len(records)] {
			log.Append(earlier.Data)
		}
		ok(t, errors.Join(log.Flush(log.Append(record)), log.Close()))
		if s, err := Open(opts); err == nil {
			exercise(s)
		} else if strings.Contains(err.Error(), "Internal error") {
			t.Fatal(err)
		}
	})
}

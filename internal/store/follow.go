package store

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/store/wal"
	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

// A read-only store follows a folder that another process may be writing. It reads on in the log, and starts over from
// each new manifest. The writer knows of it only by its leases.

const (
	// followEvery is how often an idle reader catches up, so that it lets go of old files.
	followEvery = 2 * time.Second
	// maxLoads bounds the attempts to read files that the writer is changing. A fault that outlasts them is real.
	maxLoads = 8
	// firstTemporary numbers a reader's temporary tables apart from those that the writer may yet create.
	firstTemporary = 1 << 40
)

// follower is what a read-only store knows of its folder's writer.
type follower struct {
	mu         sync.Mutex // taken before Store.mu
	generation uint64     // whose manifest it has read
	tail       wal.Tail
	format1    bool // the state was upgraded after it was read, so the log no longer applies to it
	mustReload bool
	leases     leases
	timer      *time.Timer
}

// Refresh makes a read-only store see every commit that has returned in the process that writes its folder.
func (s *Store) Refresh() error {
	if s.follower == nil {
		return nil
	}
	return catchPanic(s.refresh)
}

func (s *Store) refresh() error {
	w := s.follower
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.closed.Load() {
		return errClosed
	}
	defer s.releaseLeases()
	hasMoved, err := s.hasWriterMoved()
	if err != nil {
		return err
	}
	if hasMoved || w.mustReload || !s.readOn() {
		w.mustReload = true
		return s.reload()
	}
	return nil
}

func (s *Store) scheduleRefresh() {
	w := s.follower
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.closed.Load() || s.opts.manual {
		return
	}
	w.timer = time.AfterFunc(followEvery, func() {
		_ = s.Refresh() // the next statement meets the fault again
		s.scheduleRefresh()
	})
}

// hasWriterMoved reports whether there is a newer manifest, or a newer log that is in use.
func (s *Store) hasWriterMoved() (bool, error) {
	f, w := s.folder, s.follower
	_, err := vfs.Size(f.fs, f.path(w.tail.Number+1, logSuffix))
	if errors.Is(err, fs.ErrNotExist) && w.tail.Number == w.generation {
		return false, nil
	}
	files, err := f.inspect(true)
	if err != nil {
		return false, err
	}
	hasRecords := func(n uint64) bool {
		if n <= w.tail.Number {
			return false
		}
		size, err := vfs.Size(f.fs, f.path(n, logSuffix))
		return err != nil || wal.HasRecords(size)
	}
	return files.newestManifest() != w.generation || slices.ContainsFunc(files.numbers[logSuffix], hasRecords), nil
}

// readOn applies the log's new records. If it cannot, reload either can or tells why.
func (s *Store) readOn() bool {
	f, w := s.folder, s.follower
	records, err := w.tail.Next(f.fs)
	if err != nil || len(records) == 0 || w.format1 {
		return err == nil && len(records) == 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reorganizeLocked(func(st *state) error {
		for _, record := range records {
			next, d, err := s.replay(st, f.path(w.tail.Number, logSuffix), wire.Version, record)
			if err != nil {
				return err
			}
			f.need(d.packs, w.tail.Number)
			*st = *next
		}
		return nil
	}) == nil
}

// reload shows the latest state in the folder. Temporary tables stay, and so does each Table that has not changed.
func (s *Store) reload() error {
	loaded, generations, err := s.loadLatest()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	err = s.reorganizeLocked(func(st *state) error {
		old := *st
		for t := range old.catalog.tables {
			st.set(t.id, nil)
		}
		st.seq, st.time = loaded.seq, loaded.time
		st.catalog = loaded.catalog.mapTables(func(t *Table) *Table {
			v := loaded.version(t.id)
			if was := old.version(t.id); was != nil && isDefinedAlike(was.table, t) {
				was.table.counters.advanceTo(t.counters)
				was.table.counters.lastAuto.Store(t.counters.lastAuto.Load())
				t = was.table
			}
			st.set(t.id, &version{table: t, layout: v.layout, recent: v.recent, rows: v.rows})
			return t
		})
		st.catalog.dropped = loaded.catalog.dropped
		return nil
	})
	s.folder.adopt(s, generations)
	return err
}

func isDefinedAlike(a, b *Table) bool {
	var x, y encoder
	x.table(a.derive(new(counters)))
	y.table(b.derive(new(counters)))
	return bytes.Equal(x.Buf, y.Buf)
}

// loadLatest returns the latest state and the generations that lead to it, and moves the follower there.
func (s *Store) loadLatest() (st *state, generations []generation, err error) {
	for attempt := range maxLoads {
		time.Sleep(time.Duration(attempt) * time.Millisecond)
		if st, generations, err = s.tryLoad(); err == nil {
			break
		}
	}
	return st, generations, err
}

func (s *Store) tryLoad() (*state, []generation, error) {
	f, w := s.folder, s.follower
	files, err := f.inspect(true)
	if err != nil {
		return nil, nil, err
	}
	number := files.newestManifest()
	if err := w.leases.take(f, number); err != nil {
		return nil, nil, err
	}
	m, err := s.readManifest(number)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range m.packs {
		if p.needed >= number {
			f.need(map[*block.Pack]bool{f.pack(p.number, p.size).Pack: true}, number)
		}
	}
	generations := m.generations(number, files)
	st, tail, err := s.replayLogs(m.state, number, files.numbers[logSuffix])
	if err != nil {
		return nil, nil, err
	}
	format1 := st.format1
	if format1 {
		if st, err = s.migrate(st); err != nil {
			return nil, nil, err
		}
	}
	w.generation, w.format1, w.mustReload = number, format1, false
	w.tail = wal.NewTail(f.path(tail.number, logSuffix), tail.number, tail.Content)
	return st, generations, nil
}

// follow opens the folder for a read-only store.
func (s *Store) follow() (*state, error) {
	s.follower = &follower{leases: leases{}}
	s.lastTable.Store(firstTemporary)
	st, generations, err := s.loadLatest()
	if err == nil {
		s.folder.adopt(s, generations)
	}
	return st, err
}

func (w *follower) close() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	return w.leases.releaseAll()
}

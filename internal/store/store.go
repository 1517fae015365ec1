// Package store keeps databases: their catalog, the versions of their tables, transactions, indexes and history, in
// memory or in a folder.
//
// Everything that a reader sees hangs from one immutable state. A commit derives the next state, and shares with the
// last all that it did not change. The log records only what a commit means, by row id. How rows are grouped into
// partitions and runs changes without a record, and reaches the disk with the next checkpoint.
//
// Mutexes are taken in this order: maintenance.merging, maintenance.work, follower.mu, Store.mu, then any one of
// folder.mu, maintenance.mu, stalls.mu and buffer.mu.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/store/lock"
	"github.com/firndb/firn/internal/vfs"
)

// Options are the settings of a Store. Zero values stand for the defaults.
type Options struct {
	Dir           string // empty for a store in memory
	PartitionRows int
	// PartitionBytes is the size of values at which a partition is cut short, and at which a buffer is sealed.
	PartitionBytes int
	CacheBytes     int64 // for what is read from files
	WriteBytes     int64 // for the rows and locks of all open transactions
	NoSync         bool  // a commit need only survive the death of the process
	ReadOnly       bool
	Retention      time.Duration
	Now            func() time.Time
	// Redefine, if set, says which columns of a table of format 1 are searched. That format has it only in Meta.
	Redefine func(*Table) (Definition, error)
	FS       vfs.FS

	manual     bool // maintenance runs only when it is called
	longBuffer int
}

// The defaults.
const (
	DefaultPartitionRows = 65536
	MaxPartitionBytes    = 64 << 20
	defaultCacheBytes    = 1 << 30
	defaultWriteBytes    = 1 << 30
	defaultLockWait      = 50 * time.Second
)

// Store is a set of databases. It is safe for concurrent use.
type Store struct {
	opts        Options
	folder      *folder   // nil in memory
	follower    *follower // nil unless it is read-only
	locks       lock.Manager
	maintenance maintenance
	stalls      stallCounter
	lastTable   atomic.Uint64
	reserved    atomic.Int64 // of Options.WriteBytes
	closed      atomic.Bool
	visible     atomic.Pointer[state] // the latest state that is durable

	mu      sync.Mutex
	head    *state   // the latest state, which may still be waiting for the log
	history []*state // in memory: the states that retention keeps, oldest first
	// preparing has the tables of large commits that are being prepared, by id. Each channel closes afterwards.
	preparing map[uint64]chan struct{}
	watchers  []*watcher
}

// Open opens the store in a folder, which it creates if need be, or makes one in memory.
func Open(opts Options) (*Store, error) {
	if opts.PartitionRows < 0 || opts.PartitionRows > encoding.MaxRows {
		return nil, fmt.Errorf("partition_rows is %d, and must be from 1 to %d", opts.PartitionRows, encoding.MaxRows)
	}
	opts.PartitionRows = cmp.Or(opts.PartitionRows, DefaultPartitionRows)
	opts.PartitionBytes = cmp.Or(opts.PartitionBytes, MaxPartitionBytes)
	opts.CacheBytes = cmp.Or(opts.CacheBytes, defaultCacheBytes)
	opts.WriteBytes = cmp.Or(opts.WriteBytes, defaultWriteBytes)
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.FS == nil {
		opts.FS = vfs.OS{}
	}
	s := newStore(opts)
	st := &state{time: s.now(), catalog: &Catalog{}}
	if opts.Dir != "" {
		var err error
		if st, err = s.openFolder(st); err != nil {
			return nil, err
		}
	}
	s.begin(st)
	return s, nil
}

func newStore(opts Options) *Store {
	return &Store{
		opts: opts, maintenance: maintenance{work: make(cancellableMutex, 1), merging: make(cancellableMutex, 1)},
	}
}

func (s *Store) begin(st *state) {
	st.catalog.Cache = new(atomic.Value)
	s.head = st
	s.visible.Store(st)
	s.retainState(st)
	s.maintenance.start()
	s.scheduleExpiry()
	if s.follower != nil {
		s.scheduleRefresh()
	}
}

// partitionBytes returns the size of values at which a partition is cut short. Larger partitions may hold more.
func (s *Store) partitionBytes() int {
	return int(min(int64(s.opts.PartitionBytes)*int64(max(s.opts.PartitionRows/DefaultPartitionRows, 1)), 1<<30))
}

// now is in microseconds, the precision of the times that SQL can ask for.
func (s *Store) now() int64 { return s.opts.Now().UnixMicro() }

// Catalog returns the latest catalog. The pointer changes only when the catalog does.
func (s *Store) Catalog() *Catalog { return s.visible.Load().catalog }

// RowCount returns the rows of a table as of the latest commit, or for a table of the past as of then.
func (s *Store) RowCount(t *Table) int64 {
	if v := cmp.Or(t.past, s.visible.Load().version(t.id)); v != nil {
		return v.rows
	}
	return 0
}

// Close ends all background work and releases every file. Open transactions can no longer commit. If
// background work has panicked, that is the error.
func (s *Store) Close() error {
	s.mu.Lock()
	already := s.closed.Swap(true)
	s.mu.Unlock()
	if already {
		return nil
	}
	s.locks.Close()
	err := s.maintenance.stop()
	s.maintenance.merging.Lock()
	defer s.maintenance.merging.Unlock()
	s.maintenance.work.Lock()
	defer s.maintenance.work.Unlock()
	if s.folder == nil {
		return err
	}
	if !s.opts.ReadOnly {
		err = errors.Join(err, catchPanic(s.lastCheckpoint))
	}
	return errors.Join(err, s.follower.close(), s.folder.close())
}

// Clone returns an independent store with the same content, which shares all data with s. s must be in memory.
func (s *Store) Clone() (*Store, error) {
	if s.folder != nil {
		return nil, errors.New("only a database in memory can be cloned whole")
	}
	if s.closed.Load() {
		return nil, errClosed
	}
	// A shared buffer would be copied and indexed again by each clone that writes to it.
	err := s.reorganize(nil, func(st *state) error {
		return s.flushBuffers(st, func(v *version) bool { return len(v.recent.entries) > fewEntries })
	})
	if err != nil {
		return nil, err
	}
	from := s.visible.Load()
	c := newStore(s.opts)
	st := &state{time: c.now()}
	st.catalog = from.catalog.mapTables(func(t *Table) *Table {
		clone := t.derive(t.counters.fork())
		v := from.version(t.id)
		st.set(t.id, &version{table: clone, layout: v.layout, recent: v.recent, rows: v.rows})
		return clone
	})
	c.lastTable.Store(s.lastTable.Load())
	c.begin(st)
	return c, nil
}

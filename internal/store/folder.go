package store

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/store/wal"
	"github.com/firndb/firn/internal/vfs"
)

// The names in a folder. Every file but the first two is a number and a suffix.
const (
	lockName       = "LOCK"
	unfinishedName = "UNFINISHED-BACKUP"
	manifestSuffix = ".manifest"
	logSuffix      = ".log"
	packSuffix     = ".pack"
)

// folder is the files of a store. Manifest n holds a state, and log n the commits after it; together they are a
// generation. Packs hold the blocks that they refer to.
type folder struct {
	fs    vfs.FS
	dir   string
	lock  io.Closer
	cache *block.Cache

	current  atomic.Pointer[pin] // what a new reader holds
	broken   atomic.Bool         // the log has failed, and commits wait for a checkpoint
	logLimit atomic.Int64        // the size of the log at which a checkpoint is due
	omitted  atomic.Int64        // the bytes of rows that the log has left out, and that replaying it must read

	// Under Store.mu.
	log    *wal.Log // nil if read-only
	staged []staged
	record encoder

	// Under maintenance.work.
	savedState, savedObsoletions uint64    // of the state that the last manifest holds
	reclaimAt                    time.Time // when to checkpoint so that obsolete data can be removed
	retryAt                      time.Time
	backoff                      time.Duration
	swept                        uint64 // the generation before which the folder was last cleared

	mu          sync.Mutex
	logNumber   uint64
	generations []generation // those that retention keeps, oldest first
	packs       map[uint64]*pack
	lastPack    uint64
	pins        []*pin
	rebuilt     rebuilt
	closed      bool
}

// generation names a manifest, and the last commit in it.
type generation struct {
	number uint64
	commitPoint
}

type pack struct {
	*block.Pack
	needed  uint64 // the last manifest or log that refers to it
	used    uint64 // the log in whose time it was written
	writing bool   // it belongs to a packWriter
}

// pin keeps the packs that a generation, or any later one, refers to.
type pin struct {
	number  uint64
	history bool // it keeps their manifests and logs too
	holders atomic.Int64
	store   *Store
}

func newFolder(files vfs.FS, dir string, cacheBytes int64) *folder {
	return &folder{fs: files, dir: dir, cache: block.NewCache(cacheBytes), packs: map[uint64]*pack{}}
}

func (f *folder) path(number uint64, suffix string) string {
	return filepath.Join(f.dir, fmt.Sprintf("%08d%s", number, suffix))
}

// listing is a folder's content: the numbers for each suffix in ascending order, and the other names.
type listing struct {
	numbers            map[string][]uint64
	unneeded           []string // unfinished files of ours
	foreign            []string
	isUnfinishedBackup bool
}

func (f *folder) list() (listing, error) {
	names, err := f.fs.List(f.dir)
	l := listing{numbers: map[string][]uint64{}}
	for _, name := range names {
		whole, unfinished := strings.CutSuffix(name, vfs.TempSuffix)
		suffix := filepath.Ext(whole)
		number, _ := strconv.ParseUint(strings.TrimSuffix(whole, suffix), 10, 64)
		ours := slices.Contains([]string{manifestSuffix, logSuffix, packSuffix}, suffix) &&
			filepath.Base(f.path(number, suffix)) == whole
		switch {
		case ours && unfinished:
			l.unneeded = append(l.unneeded, filepath.Join(f.dir, name))
		case ours:
			l.numbers[suffix] = append(l.numbers[suffix], number)
		case name == unfinishedName:
			l.isUnfinishedBackup = true
		case name != lockName && name != "lost+found" && !strings.HasPrefix(name, "."):
			l.foreign = append(l.foreign, name)
		}
	}
	for _, numbers := range l.numbers {
		slices.Sort(numbers)
	}
	return l, err
}

func (l listing) newestManifest() uint64 { return slices.Max(l.numbers[manifestSuffix]) }

// acquire keeps other writers out.
func (f *folder) acquire() (err error) {
	f.lock, err = f.fs.Lock(filepath.Join(f.dir, lockName), false)
	if errors.Is(err, vfs.ErrLocked) {
		return fmt.Errorf("the database in %s is in use: it is %w; only readonly can open it meanwhile", f.dir, err)
	}
	return err
}

// pack returns the pack of a number, known to reach at least that size. It does no I/O.
func (f *folder) pack(number uint64, size int64) *pack {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.packs[number]
	if p == nil {
		p = &pack{Pack: block.OpenPack(f.fs, f.path(number, packSuffix), number, size, f.cache)}
		f.packs[number] = p
		f.lastPack = max(f.lastPack, number)
	}
	p.ExtendTo(size)
	return p
}

// need notes that a manifest or log refers to some packs.
func (f *folder) need(packs map[*block.Pack]bool, number uint64) {
	if len(packs) == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for used := range packs {
		if p := f.packs[used.Number]; p != nil {
			p.needed = max(p.needed, number)
		}
	}
}

// addPin returns a new pin with one holder. The caller holds mu.
func (f *folder) addPin(s *Store, number uint64, history bool) *pin {
	p := &pin{number: number, history: history, store: s}
	p.holders.Store(1)
	f.pins = append(slices.DeleteFunc(f.pins, func(p *pin) bool { return p.holders.Load() == 0 }), p)
	return p
}

// advance makes a generation whose manifest is durable the newest.
func (f *folder) advance(s *Store, g generation) {
	f.mu.Lock()
	f.generations = append(f.generations, g)
	p := f.addPin(s, g.number, false)
	f.mu.Unlock()
	f.current.Swap(p).release()
}

// adopt takes the generations that were found in the folder, of which the last is the newest.
func (f *folder) adopt(s *Store, generations []generation) {
	f.mu.Lock()
	f.generations = generations
	f.rebuilt = rebuilt{}
	p := f.addPin(s, generations[len(generations)-1].number, false)
	f.mu.Unlock()
	f.current.Swap(p).release()
}

// pin keeps the files of every state that is visible from now on. In memory it returns nil, which serves as well.
func (s *Store) pin() *pin {
	for s.folder != nil {
		p := s.folder.current.Load().hold()
		if s.folder.current.Load() == p {
			return p
		}
		p.release()
	}
	return nil
}

func (p *pin) hold() *pin {
	if p != nil {
		p.holders.Add(1)
	}
	return p
}

func (p *pin) release() {
	if p != nil && p.holders.Add(-1) == 0 {
		p.store.wake()
	}
}

func (f *folder) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	var errs []error
	for _, p := range f.packs {
		errs = append(errs, p.Close(errClosed))
	}
	if f.log != nil {
		errs = append(errs, f.log.Close())
	}
	if f.lock != nil {
		errs = append(errs, f.lock.Close())
	}
	return errors.Join(errs...)
}

package store

import (
	"errors"
	"io"
	"slices"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

// leases are locks on manifests, by their numbers. A reader's shared lock keeps the writer from removing that
// generation and any later one, and ends with the reader's process. The writer locks those that it is about to remove.
// Neither ever waits for the other.
type leases map[uint64]io.Closer

// take gets a reader's lease.
func (l leases) take(f *folder, number uint64) error {
	if l[number] != nil {
		return nil
	}
	path := f.path(number, manifestSuffix)
	lock, err := f.fs.Lock(path, true)
	if err != nil {
		return wire.Unreadable(path, err)
	}
	if _, err := vfs.Size(f.fs, path); err != nil { // the writer removed it after it was opened
		return errors.Join(wire.Unreadable(path, err), lock.Close())
	}
	l[number] = lock
	return nil
}

func (l leases) releaseIf(isUnused func(number uint64) bool) error {
	var errs []error
	for number, lock := range l {
		if isUnused(number) {
			errs = append(errs, lock.Close())
			delete(l, number)
		}
	}
	return errors.Join(errs...)
}

func (l leases) releaseAll() error { return l.releaseIf(func(uint64) bool { return true }) }

// leaseHistory keeps a past generation for a reader that has pinned it.
func (s *Store) leaseHistory(number uint64) error {
	w := s.follower
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.leases.take(s.folder, number) != nil {
		return sqlerr.ErrWrongArguments.New("That time is beyond the history that the database's writer has kept")
	}
	return nil
}

// releaseLeases gives up those that no pin needs. It forgets their packs first, since a writer may give the number of a
// pack that it has removed to a new one. The caller holds follower.mu.
func (s *Store) releaseLeases() {
	f, w := s.folder, s.follower
	if len(w.leases) <= 1 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var pinned []uint64
	for _, p := range f.pins {
		if p.holders.Load() == 0 {
			continue
		}
		if p.history { // nothing says which packs it needs
			return
		}
		pinned = append(pinned, p.number)
	}
	f.rebuilt = rebuilt{}
	for number, p := range f.packs {
		if p.needed < slices.Min(pinned) {
			_ = p.Evict() // it was only read
			delete(f.packs, number)
		}
	}
	_ = w.leases.releaseIf(func(number uint64) bool { return !slices.Contains(pinned, number) }) // likewise
}

// claimExpired locks the manifests that retention has let go, from the oldest on. It returns the number of the first
// manifest that must stay, as it is recent or a reader has it.
func (f *folder) claimExpired(horizon int64) (claimed leases, firstKept uint64, err error) {
	f.mu.Lock()
	generations := f.generations
	f.mu.Unlock()
	expired := 0
	for expired+1 < len(generations) && generations[expired+1].time <= horizon {
		expired++
	}
	if expired == 0 {
		return nil, generations[0].number, nil
	}
	files, err := f.list()
	if err != nil {
		return nil, generations[0].number, err
	}
	claimed, firstKept = leases{}, generations[expired].number
	for _, number := range files.numbers[manifestSuffix] {
		if number >= firstKept {
			break
		}
		lock, err := f.fs.Lock(f.path(number, manifestSuffix), false)
		if errors.Is(err, vfs.ErrLocked) {
			return claimed, number, nil
		}
		if err != nil {
			return claimed, number, err
		}
		claimed[number] = lock
	}
	return claimed, firstKept, nil
}

package store

import (
	"context"
	"errors"
	"math"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/vfs"
)

// writeError is the error for a write that failed. For a full disk it says what holds the space. The caller must not
// hold mu.
func (f *folder) writeError(cause error) error {
	const prefix, megabyte = "Error writing to the database's folder: %w", 1e6
	if !vfs.IsFull(cause) {
		return sqlerr.ErrOnWrite.New(prefix, cause)
	}
	current, history := f.usage()
	return sqlerr.ErrOnWrite.New(prefix+". The tables take %.1f MB there, and their history %.1f MB. Deleted rows and "+
		"dropped tables stay in the history until retention has passed; the statement PURGE HISTORY frees it now",
		cause, float64(current)/megabyte, float64(history)/megabyte)
}

// usage returns the sizes of the newest generation's files, and of those that only older ones need.
func (f *folder) usage() (current, history int64) {
	add := func(isCurrent bool, size int64) {
		if isCurrent {
			current += size
		} else {
			history += size
		}
	}
	f.mu.Lock()
	generations, newest := f.generations, uint64(0)
	if len(generations) > 0 {
		newest = generations[len(generations)-1].number
	}
	for _, p := range f.packs {
		add(p.writing || max(p.needed, p.used) >= newest, p.Size())
	}
	f.mu.Unlock()
	for _, g := range generations {
		for _, suffix := range []string{manifestSuffix, logSuffix} {
			size, _ := vfs.Size(f.fs, f.path(g.number, suffix)) // what cannot be measured is left out
			add(g.number == newest, size)
		}
	}
	return current, history
}

// PurgeHistory forgets all states before the latest, and removes the files that only those need, unless a statement is
// reading them. It works on a full disk, as long as there is some history.
func (s *Store) PurgeHistory(ctx context.Context) error {
	if s.opts.ReadOnly {
		return errReadOnly
	}
	if err := s.maintenance.work.LockContext(ctx); err != nil {
		return err
	}
	defer s.maintenance.work.Unlock()
	if s.closed.Load() {
		return errClosed
	}
	if s.folder == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.history = nil
		s.retainState(s.head)
		return nil
	}
	// The first round makes room for the checkpoint, which makes history of all that is no longer in a table.
	first := s.collectGarbage(math.MaxInt64)
	if err := s.checkpoint(ctx, s.folder.runningBuffers()); err != nil {
		return errors.Join(err, first)
	}
	return s.collectGarbage(math.MaxInt64)
}

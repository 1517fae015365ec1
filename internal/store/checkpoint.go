package store

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/store/wal"
	"github.com/firndb/firn/internal/wire"
)

// A manifest holds the tables' buffers as they are, so that a checkpoint makes no small partitions. These are the most
// bytes of them that it takes; beyond that the largest are sealed first.
const (
	minRunningBuffers = 2 << 20
	maxRunningBuffers = 16 << 20
	closingBuffers    = 256 << 10
)

// runningBuffers grows with the database, since history keeps each manifest.
func (f *folder) runningBuffers() int {
	return int(min(max(f.storedBytes()/32, minRunningBuffers), maxRunningBuffers))
}

func (f *folder) storedBytes() (stored int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.packs {
		stored += p.Size()
	}
	return stored
}

// maxOmitted bounds what recovery reads from packs, to complete the updates in the log.
const maxOmitted = 256 << 20

func (f *folder) isLogLong(end int64) bool {
	return end > f.logLimit.Load() || f.omitted.Load() > maxOmitted
}

// setLogLimit lets the log grow with the database, and in any case until it is worth writing the manifest again. The
// bounds keep a small folder small, and so too recovery and the partitions that commits have sealed: those stay in
// memory until the next checkpoint.
func (s *Store) setLogLimit(manifestSize int) {
	most := min(max(2*int64(s.opts.PartitionBytes), 1<<20), 16<<20)
	s.folder.logLimit.Store(min(max(s.folder.storedBytes()/8, 1<<20), most) + 2*int64(manifestSize))
}

// checkpointIfDue checkpoints when the log is long or has failed, or a while after data has fallen out of use.
func (s *Store) checkpointIfDue(ctx context.Context) error {
	f, now := s.folder, s.opts.Now()
	s.mu.Lock()
	long := f.isLogLong(f.log.End()) || f.broken.Load()
	obsoleted := s.head.obsoletions != f.savedObsoletions
	s.mu.Unlock()
	if obsoleted && f.reclaimAt.IsZero() {
		// Its files must wait for retention anyway, so there is time to gather more.
		f.reclaimAt = now.Add(max(s.opts.Retention/8, 100*time.Millisecond))
	}
	if !long && !obsoleted {
		return nil
	}
	wait := f.retryAt.Sub(now)
	if !long {
		wait = max(wait, f.reclaimAt.Sub(now))
	}
	if wait > 0 {
		s.wakeAfter(wait)
		return nil
	}
	err := s.checkpoint(ctx, f.runningBuffers())
	if err != nil {
		f.backoff = min(max(2*f.backoff, time.Second), time.Minute)
		f.retryAt = now.Add(f.backoff)
		s.wakeAfter(f.backoff)
	}
	return err
}

// lastCheckpoint leaves a folder that opens without replay.
func (s *Store) lastCheckpoint() error {
	f := s.folder
	f.mu.Lock()
	saved := f.generations[len(f.generations)-1].number == f.logNumber
	f.mu.Unlock()
	if !saved || !f.log.Empty() || s.head.number != f.savedState {
		if err := s.checkpoint(context.Background(), closingBuffers); err != nil {
			return err
		}
	}
	f.mu.Lock()
	f.pins = nil // whoever still reads is about to fail anyway
	for _, p := range f.packs {
		p.writing = false
	}
	f.mu.Unlock()
	return s.collectGarbage(s.horizon())
}

// checkpoint starts a new generation. The caller holds maintenance.work.
//
// Commits go on in the new log while the manifest is written, since recovery can get there from the old one. But if
// the old log has failed, nobody knows what is in it, and so commits wait until the manifest has made it needless.
func (s *Store) checkpoint(ctx context.Context, buffers int) error {
	f := s.folder
	if !f.broken.Load() && buffers > closingBuffers {
		s.sealLargest(ctx, buffers)
		buffers *= 2 // for what is committed meanwhile
	}
	s.mu.Lock()
	lockedAt := time.Now()
	unlock := sync.OnceFunc(func() {
		s.stalls.addSince(lockedAt)
		s.mu.Unlock()
	})
	defer unlock()
	failed := f.log.Sync() != nil
	f.broken.Store(failed)
	s.publishFlushed()
	s.head = s.visible.Load()
	f.staged = nil
	if err := s.reorganizeLocked(func(st *state) error { return s.trimBuffers(st, buffers) }); err != nil {
		return err
	}
	st, number := s.head, f.log.Number+1
	log, err := wal.Create(f.fs, f.path(number, logSuffix), number, st.seq+1, !s.opts.NoSync)
	if err != nil {
		return f.writeError(err)
	}
	if !failed {
		f.switchLog(log)
		unlock()
		return s.save(ctx, number, st)
	}
	if err := s.save(ctx, number, st); err != nil {
		_ = log.Close() // it is empty
		return err
	}
	f.switchLog(log)
	f.broken.Store(false)
	return nil
}

func (f *folder) switchLog(log *wal.Log) {
	_ = f.log.Close() // its records are synced, or not needed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log, f.logNumber = log, log.Number
	f.omitted.Store(0)
}

// deletionWeight is what a deletion counts for in a manifest. It takes few bytes, but a seek has to step over it.
const deletionWeight = 256

// beyondBudget returns the versions with the largest buffers, without which the rest fit in a budget.
func (st *state) beyondBudget(budget int) (largest []*version) {
	type buffered struct {
		*version
		bytes int
	}
	var all []buffered
	for t := range st.catalog.tables {
		b := buffered{version: st.version(t.id)}
		for _, e := range b.recent.net() {
			b.bytes += cmp.Or(len(e.row), deletionWeight) + 8
		}
		all = append(all, b)
	}
	slices.SortFunc(all, func(a, b buffered) int { return cmp.Compare(a.bytes, b.bytes) })
	for _, b := range all {
		budget -= b.bytes
		if budget < 0 {
			largest = append(largest, b.version)
		}
	}
	return largest
}

// sealLargest does most of the work of trimBuffers while commits go on.
func (s *Store) sealLargest(ctx context.Context, budget int) {
	for _, v := range s.visible.Load().beyondBudget(budget) {
		_ = s.sealLatest(ctx, v.table.id, true, hasEntries) // trimBuffers makes up for a failure
	}
}

func hasEntries(w *writes) bool { return len(w.entries) > 0 }

// trimBuffers flushes the largest buffers until the rest fit in a budget.
func (s *Store) trimBuffers(st *state, budget int) error {
	for _, v := range st.beyondBudget(budget) {
		flushed, err := s.flush(v)
		if err != nil {
			return err
		}
		st.set(v.table.id, flushed)
		s.scheduleMerge(flushed)
	}
	if budget <= closingBuffers {
		purgeInMemory(st)
	}
	return nil
}

// purgeInMemory does the purges that maintenance has not got to, so that the first seeks after an open need not wait
// for it. One that fails is left to then.
func purgeInMemory(st *state) {
	for t := range st.catalog.tables {
		for i := range t.indexes {
			v := st.version(t.id)
			purge := v.layout.indexes[i].PurgeDue()
			if purge == nil {
				continue
			}
			if inputs, outputs, _ := purge.Run(context.Background(), sorted.Hooks{}); inputs != nil {
				l := v.layout.edit()
				l.indexes[i], _ = l.indexes[i].Replace(inputs, outputs...)
				st.set(t.id, v.withLayout(l))
			}
		}
	}
}

// save writes the blocks of a state that are still in memory, and then its manifest.
func (s *Store) save(ctx context.Context, number uint64, st *state) error {
	f := s.folder
	copier, sparse := f.newCopier(), sparsePacks(st)
	defer copier.discard()
	for b := range st.blocks {
		if p := b.Address().Pack; p != nil && !sparse[p] || copier.has(b) {
			continue
		}
		// A block that cannot be read stays where it is, for its readers to report.
		if data, err := b.Stored(); err == nil {
			if err := cmp.Or(copier.write(b, data), ctx.Err()); err != nil {
				return err
			}
		}
	}
	if err := copier.relocate(); err != nil {
		return err
	}
	size, err := f.writeManifest(number, st, s.lastTable.Load(), nil)
	if err != nil {
		return err
	}
	f.advance(s, generation{number, commitPoint{st.seq, st.time}})
	s.setLogLimit(size)
	f.savedState = st.number
	f.savedObsoletions = st.obsoletions
	f.reclaimAt = time.Time{}
	f.retryAt = time.Time{}
	f.backoff = 0
	return nil
}

// maxSmallPacks is how many packs of less than one write may be in use before they are joined.
const maxSmallPacks = 16

// sparsePacks returns the packs whose blocks are to move out, so that their files can go.
func sparsePacks(st *state) map[*block.Pack]bool {
	used := map[*block.Pack]int64{}
	for b := range st.blocks {
		if at := b.Address(); at.Pack != nil {
			used[at.Pack] += int64(at.Length)
		}
	}
	small := 0
	for p := range used {
		if p.Size() < writeBytes {
			small++
		}
	}
	sparse := map[*block.Pack]bool{}
	for p, bytes := range used {
		sparse[p] = 2*bytes < p.Size()-wire.HeaderSize || small > maxSmallPacks && p.Size() < writeBytes
	}
	return sparse
}

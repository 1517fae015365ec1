package store

import (
	"errors"
	"slices"
	"time"
)

// collectGarbage removes the files that no reader, clone or state since the horizon needs. The caller holds
// maintenance.work.
func (s *Store) collectGarbage(horizon int64) error {
	f := s.folder
	kept, obsolete, cold := f.expire(horizon)
	var errs []error
	for _, p := range cold {
		errs = append(errs, p.Evict())
	}
	// Manifests go first, so that what a crash leaves of history is likelier to be whole.
	if span := [2]uint64{kept[0], kept[len(kept)-1]}; span != f.swept {
		if err := f.sweep(kept); err != nil {
			return errors.Join(append(errs, err)...)
		}
		f.swept = span
	}
	for _, p := range obsolete {
		if err := p.Remove(); err != nil {
			errs = append(errs, err)
			continue
		}
		f.mu.Lock()
		delete(f.packs, p.Number)
		f.mu.Unlock()
	}
	return errors.Join(errs...)
}

// expire forgets the generations that end before the horizon. It returns the numbers of the rest, the packs that
// nothing needs, and those that only history does.
func (f *folder) expire(horizon int64) (kept []uint64, obsolete, cold []*pack) {
	f.mu.Lock()
	defer f.mu.Unlock()
	newest := f.generations[len(f.generations)-1].number
	read, replayed := newest, newest // the oldest generations that are in use
	for _, p := range f.pins {
		if p.holders.Load() == 0 {
			continue
		}
		read = min(read, p.number)
		if p.history {
			replayed = min(replayed, p.number)
		}
	}
	for len(f.generations) > 1 && f.generations[1].time <= horizon && f.generations[0].number < replayed {
		f.generations = f.generations[1:]
		f.rebuilt = rebuilt{}
	}
	for _, g := range f.generations {
		kept = append(kept, g.number)
	}
	for _, p := range f.packs {
		switch {
		case p.writing || max(p.needed, p.used) >= read:
		case p.needed < kept[0]:
			obsolete = append(obsolete, p)
		default:
			cold = append(cold, p)
		}
	}
	return kept, obsolete, cold
}

// sweep removes the manifests and logs that belong to none of the generations kept.
func (f *folder) sweep(kept []uint64) error {
	files, err := f.list()
	errs := []error{err}
	for _, n := range files.numbers[manifestSuffix] {
		// A later one is from a checkpoint that failed at its very end. It is sound, and recovery may rely on it.
		if n < kept[len(kept)-1] && !slices.Contains(kept, n) {
			errs = append(errs, f.fs.Remove(f.path(n, manifestSuffix)))
		}
	}
	for _, n := range files.numbers[logSuffix] {
		if n < kept[0] {
			errs = append(errs, f.fs.Remove(f.path(n, logSuffix)))
		}
	}
	return errors.Join(errs...)
}

// scheduleExpiry has maintenance come back when the oldest generation runs out.
func (s *Store) scheduleExpiry() {
	f := s.folder
	if f == nil {
		return
	}
	f.mu.Lock()
	generations := f.generations
	f.mu.Unlock()
	if len(generations) > 1 {
		// One that has run out already is pinned, or has not been looked at since the folder was opened.
		s.wakeAfter(max(time.Duration(generations[1].time-s.horizon())*time.Microsecond, 0) + 100*time.Millisecond)
	}
}

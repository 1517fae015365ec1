package store

import (
	"errors"
	"time"
)

// collectGarbage removes the files that no reader, clone or state since the horizon needs. The caller holds
// maintenance.work.
func (s *Store) collectGarbage(horizon int64) error {
	f := s.folder
	claimed, firstKept, err := f.claimExpired(horizon)
	defer claimed.releaseAll() //nolint:errcheck // nothing was written to them
	first, obsolete, cold := f.expire(firstKept)
	errs := []error{err}
	for _, p := range cold {
		errs = append(errs, p.Evict())
	}
	// Manifests go first, so that what a crash leaves of history is likelier to be whole.
	if first != f.swept {
		err := f.sweep(first)
		if err != nil && len(claimed) > 0 { // Windows removes no file that is open
			err = errors.Join(claimed.releaseAll(), f.sweep(first))
		}
		if err != nil {
			return errors.Join(append(errs, err)...)
		}
		f.swept = first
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

// expire forgets the generations that end before a manifest. It returns the number of the first that is left, the packs
// that nothing needs, and those that only history does.
func (f *folder) expire(firstKept uint64) (first uint64, obsolete, cold []*pack) {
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
	for len(f.generations) > 1 && f.generations[1].number <= firstKept && f.generations[0].number < replayed {
		f.generations = f.generations[1:]
		f.rebuilt = rebuilt{}
	}
	first = f.generations[0].number
	for _, p := range f.packs {
		switch {
		case p.writing || max(p.needed, p.used) >= read:
		case p.needed < first:
			obsolete = append(obsolete, p)
		default:
			cold = append(cold, p)
		}
	}
	return first, obsolete, cold
}

// sweep removes the manifests and logs before a generation.
func (f *folder) sweep(first uint64) error {
	files, err := f.list()
	errs := []error{err}
	for _, suffix := range []string{manifestSuffix, logSuffix} {
		for _, n := range files.numbers[suffix] {
			if n < first {
				errs = append(errs, f.fs.Remove(f.path(n, suffix)))
			}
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

package store

import "sync/atomic"

// A seek steps over each key whose row has been deleted or changed, until a merge drops it, and the head of a queue has
// thousands of those. So the last ranges in which a seek has passed many are remembered, and the next starts past them.

// emptyRange is keys of an index, from lo up to hi, that no committed row has after some entries of a buffer.
type emptyRange struct {
	index   int
	entries int
	lo, hi  string
}

const (
	// minSkipped is how many dead keys make a range worth remembering.
	minSkipped = 16
	// maxEmptyRanges is how many are remembered.
	maxEmptyRanges = 8
	// maxCatchUp is the most later entries that are searched for keys that have entered a range.
	maxCatchUp = 1024
)

// emptyRanges returns where the ranges are kept: with the buffer, or while there is none with the layout.
func (r *reader) emptyRanges() *atomic.Pointer[[]emptyRange] {
	if w := &r.layers[committed]; len(w.entries) > 0 {
		return &w.buf.emptyRanges
	}
	return &r.layout.emptyRanges
}

// narrow returns the keys of lo..hi that are left when those that are known to have no row are taken from its start.
func (r *reader) narrow(index int, lo, hi string, descending bool) (_, _ string, narrowed bool) {
	w, known := &r.layers[committed], r.emptyRanges().Load()
	if known == nil {
		return lo, hi, false
	}
	for _, empty := range *known {
		later := len(w.entries) - empty.entries
		if empty.index != index || later < 0 || later > maxCatchUp || !empty.coversStart(lo, hi, descending) {
			continue
		}
		empty.lo, empty.hi = max(empty.lo, lo), min(empty.hi, hi)
		if later > 0 {
			w.dropEntered(&empty, descending)
		}
		if descending {
			return lo, empty.lo, true
		}
		return empty.hi, hi, true
	}
	return lo, hi, false
}

func (r *emptyRange) coversStart(lo, hi string, descending bool) bool {
	if descending {
		return r.lo < hi && hi <= r.hi
	}
	return r.lo <= lo && lo < r.hi
}

// dropEntered ends a range at the nearest key that an entry since then has given a row.
func (w *writes) dropEntered(r *emptyRange, descending bool) {
	k := w.lockKeys(r.index, false)
	defer w.buf.mu.RUnlock()
	for _, l := range k.links[r.entries:len(w.entries)] {
		switch {
		case l.key == "" || l.key < r.lo || l.key >= r.hi:
		case descending:
			r.lo = justAbove(l.key)
		default:
			r.hi = l.key
		}
	}
}

func justAbove(key string) string { return key + "\x00" }

// rememberEmpty notes a range, in place of any that it overlaps.
func (r *reader) rememberEmpty(index int, lo, hi string) {
	if lo >= hi {
		return
	}
	ranges := []emptyRange{{index, len(r.layers[committed].entries), lo, hi}}
	if known := r.emptyRanges().Load(); known != nil {
		for _, old := range *known {
			overlaps := old.index == index && old.lo < hi && lo < old.hi
			if !overlaps && len(ranges) < maxEmptyRanges {
				ranges = append(ranges, old)
			}
		}
	}
	r.emptyRanges().Store(&ranges)
}

package store

// A seek steps over each key whose row the buffer has deleted or changed, and the head of a queue has thousands of
// those. So the buffer remembers the last ranges in which a seek has passed many, and the next one starts beyond them.

// emptyRange is keys of an index, from lo up to hi, that no committed row has after some entries of a buffer.
type emptyRange struct {
	index   int
	entries int
	lo, hi  string
}

const (
	// minSkipped is how many dead keys make a range worth remembering.
	minSkipped = 16
	// maxEmptyRanges is how many a buffer remembers.
	maxEmptyRanges = 8
	// maxCatchUp is the most later entries that are searched for keys that have entered a range.
	maxCatchUp = 1024
)

// narrow returns the keys of lo..hi that are left when those that are known to have no row are taken from its start.
func (w *writes) narrow(index int, lo, hi string, descending bool) (_, _ string, narrowed bool) {
	if len(w.entries) == 0 || w.buf.emptyRanges.Load() == nil {
		return lo, hi, false
	}
	for _, r := range *w.buf.emptyRanges.Load() {
		later := len(w.entries) - r.entries
		if r.index != index || later < 0 || later > maxCatchUp || !r.coversStart(lo, hi, descending) {
			continue
		}
		r.lo, r.hi = max(r.lo, lo), min(r.hi, hi)
		w.dropEntered(&r, descending)
		if descending {
			return lo, r.lo, true
		}
		return r.hi, hi, true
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
func (w *writes) rememberEmpty(index int, lo, hi string) {
	if len(w.entries) == 0 || lo >= hi {
		return
	}
	ranges := []emptyRange{{index, len(w.entries), lo, hi}}
	if known := w.buf.emptyRanges.Load(); known != nil {
		for _, r := range *known {
			if overlaps := r.index == index && r.lo < hi && lo < r.hi; !overlaps && len(ranges) < maxEmptyRanges {
				ranges = append(ranges, r)
			}
		}
	}
	w.buf.emptyRanges.Store(&ranges)
}

// Package sorted is the immutable part of an index: runs of (key, value) entries in order. A run is a list of sections,
// each one block, and a section is a list of small leaves that are read on demand.
//
// An entry is removed by adding its tombstone. Since an entry and its tombstone always alternate, the entry is present
// exactly when it outnumbers its tombstones. So runs have no order of age, and any of them may be merged.
package sorted

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/wire"
)

// Run is entries and tombstones in the order of key, then value. It never changes, and is never empty.
type Run struct {
	sections []sectionRef
	count    int64
	dead     int64 // how many of those are tombstones
	// To find a section without following a pointer for each step: what all keys start with, and the head of the rest
	// of each section's last key.
	prefix string
	heads  []uint64
}

// prepare completes a run that has its sections. Without any, it returns nil.
func (r *Run) prepare() *Run {
	if len(r.sections) == 0 {
		return nil
	}
	first, last := r.sections[0].first, r.sections[len(r.sections)-1].last
	r.prefix = first[:commonPrefix(first, last)]
	r.heads = make([]uint64, len(r.sections))
	for i, p := range r.sections {
		r.heads[i] = headOf(p.last[min(len(r.prefix), len(p.last)):])
		r.count += int64(p.count)
		r.dead += int64(p.dead)
	}
	return r
}

// Len returns the number of entries and tombstones.
func (r *Run) Len() int64 { return r.count }

// Blocks yields the blocks that hold r.
func (r *Run) Blocks(yield func(*block.Block) bool) {
	for i := range r.sections {
		if !yield(r.sections[i].block) {
			return
		}
	}
}

// Spans yields the first and last key of each section.
func (r *Run) Spans(yield func(first, last string) bool) {
	for i := range r.sections {
		if !yield(r.sections[i].first, r.sections[i].last) {
			return
		}
	}
}

// sectionFor returns the first section whose last key is not below key, or the number of sections.
func (r *Run) sectionFor(key string) int {
	lo, hi := 0, len(r.sections)
	rest, ok := strings.CutPrefix(key, r.prefix)
	if !ok {
		if key < r.prefix {
			return lo
		}
		return hi
	}
	for head := headOf(rest); lo < hi; {
		if mid := (lo + hi) / 2; r.heads[mid] < head || r.heads[mid] == head && r.sections[mid].last < key {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// Marshal writes r's metadata, and has refer write a reference to each block.
func (r *Run) Marshal(w *wire.Writer, refer func(*block.Block)) {
	w.Len(len(r.sections))
	for _, p := range r.sections {
		w.String(p.first)
		w.String(p.last)
		w.Int(p.firstValue)
		w.Len(p.count)
		w.Len(p.dead)
		w.Bool(p.divided)
		refer(p.block)
	}
}

// Unmarshal reads what Marshal wrote, in a version of the format. The result is only to be used if r has no fault.
func Unmarshal(r *wire.Reader, version int, resolve func() *block.Block) *Run {
	run := &Run{sections: make([]sectionRef, r.UpTo(r.Left()/4))}
	for i := range run.sections {
		ref := sectionRef{first: r.Text(), last: r.Text(), firstValue: r.Int(), count: r.UpTo(sectionEntries)}
		if version > 1 {
			ref.dead, ref.divided = r.UpTo(ref.count), r.Bool()
		}
		ref.block = resolve()
		r.Require(ref.count > 0)
		run.sections[i] = ref
	}
	if !r.Require(len(run.sections) > 0) {
		return run
	}
	return run.prepare()
}

// Runs is an index: some runs, the longest first. Its methods leave it unchanged.
type Runs []*Run

// With returns the index with one more run, which may be nil.
func (rs Runs) With(r *Run) Runs {
	if r == nil {
		return rs
	}
	i, _ := slices.BinarySearchFunc(rs, r, func(a, b *Run) int { return cmp.Compare(b.count, a.count) })
	return slices.Insert(slices.Clip(rs), i, r)
}

// WithAll returns the index with more runs.
func (rs Runs) WithAll(more Runs) Runs {
	for _, r := range more {
		rs = rs.With(r)
	}
	return rs
}

// Replace returns the index with some runs, which may be nil, in place of inputs, if it still has them all.
func (rs Runs) Replace(inputs Runs, merged ...*Run) (Runs, bool) {
	rest := slices.DeleteFunc(slices.Clone(rs), func(r *Run) bool { return slices.Contains(inputs, r) })
	return rest.WithAll(merged), len(rest)+len(inputs) == len(rs)
}

// Blocks yields the blocks of all runs.
func (rs Runs) Blocks(yield func(*block.Block) bool) {
	for _, r := range rs {
		for b := range r.Blocks {
			if !yield(b) {
				return
			}
		}
	}
}

// Split separates the runs that are longer than n from the others.
func (rs Runs) Split(n int64) (long, short Runs) {
	i := slices.IndexFunc(rs, func(r *Run) bool { return r.count <= n })
	if i < 0 {
		return rs, nil
	}
	return rs[:i], rs[i:]
}

// Due returns the runs to merge, if any, so that each is over twice as long as all the shorter ones together. That
// keeps the number of runs, and the times that an entry is rewritten, logarithmic.
func (rs Runs) Due() (due Runs) {
	var shorter int64
	for i, r := range slices.Backward(rs) {
		if r.count <= 2*shorter {
			due = rs[i:]
		}
		shorter += r.count
	}
	return due
}

// Len returns the number of entries and tombstones.
func (rs Runs) Len() (n int64) {
	for _, r := range rs {
		n += r.count
	}
	return n
}

// Find appends to values, which is empty, those of the entries with exactly that key, in ascending order. It gives up,
// and says so, after meeting more than limit entries and tombstones.
func (rs Runs) Find(key string, values []int64, limit int) (_ []int64, complete bool, err error) {
	return rs.find(key, values, limit, false)
}

// FindFirst is Find for a key that is expected once. When it has met an entry, it reads only the sections that have
// tombstones. So the values that it gives are present, but may not be all.
func (rs Runs) FindFirst(key string, values []int64, limit int) (_ []int64, complete bool, err error) {
	return rs.find(key, values, limit, true)
}

func (rs Runs) find(key string, values []int64, limit int, first bool) (_ []int64, complete bool, err error) {
	var buf [4]int64
	dead := buf[:0]
	var cold *leafBuffer
	leaves := make([]*leaf, 0, 8) // those in memory, which are searched last
	for _, r := range rs {
		for at := r.sectionFor(key); at < len(r.sections) && r.sections[at].first <= key; at++ {
			if first && len(values) > 0 && !r.sections[at].mayHaveTombstones() {
				continue
			}
			s, err := r.sections[at].open()
			if err != nil {
				return nil, false, err
			}
			if s.leaves == nil && cold == nil {
				cold = idleLeaves.Get().(*leafBuffer)
			}
			for j, more := s.leafFor(key), true; more; j++ {
				p, err := s.leaf(j, cold)
				if err != nil {
					return nil, false, err
				}
				if s.leaves != nil && len(leaves) < cap(leaves) {
					leaves = append(leaves, p)
				} else {
					values, dead = p.find(key, values, dead, limit)
				}
				if len(values)+len(dead) > limit {
					return nil, false, nil
				}
				more = j+1 < s.leafCount() && s.separator(j) == key
			}
		}
	}
	if cold != nil {
		idleLeaves.Put(cold)
	}
	for _, p := range leaves {
		p.prefetch(key)
	}
	for _, p := range leaves {
		values, dead = p.find(key, values, dead, limit)
	}
	if len(values)+len(dead) > limit {
		return nil, false, nil
	}
	if first && len(dead) > 0 { // what they cancel may lie in a section that was passed over
		return rs.find(key, values[:0], limit, false)
	}
	for _, value := range dead {
		if i := slices.Index(values, value); i >= 0 {
			values = slices.Delete(values, i, i+1)
		}
	}
	slices.Sort(values)
	return values, true, nil
}

// find appends the values of a key's entries and tombstones, until those are more than limit together.
func (p *leaf) find(key string, values, dead []int64, limit int) (_, _ []int64) {
	rest, ok := strings.CutPrefix(key, p.prefix)
	if !ok {
		return values, dead
	}
	for i := p.searchSuffix(rest); i < p.count && p.has(i, rest) && len(values)+len(dead) <= limit; i++ {
		if p.weight(i) > 0 {
			values = append(values, p.value(i))
		} else {
			dead = append(dead, p.value(i))
		}
	}
	return values, dead
}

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
	pages []pageRef
	count int64
	// To find a page without following a pointer for each step: what all keys start with, and the head of the rest of
	// each page's last key.
	prefix string
	heads  []uint64
}

// prepare completes a run that has its pages.
func (r *Run) prepare() *Run {
	first, last := r.pages[0].first, r.pages[len(r.pages)-1].last
	r.prefix = first[:commonPrefix(first, last)]
	r.heads = make([]uint64, len(r.pages))
	for i, p := range r.pages {
		r.heads[i] = headOf(p.last[min(len(r.prefix), len(p.last)):])
	}
	return r
}

// Len returns the number of entries and tombstones.
func (r *Run) Len() int64 { return r.count }

// Blocks yields the blocks that hold r.
func (r *Run) Blocks(yield func(*block.Block) bool) {
	for i := range r.pages {
		if !yield(r.pages[i].block) {
			return
		}
	}
}

// Spans yields the first and last key of each page.
func (r *Run) Spans(yield func(first, last string) bool) {
	for i := range r.pages {
		if !yield(r.pages[i].first, r.pages[i].last) {
			return
		}
	}
}

// pageFor returns the first page whose last key is not below key, or the number of pages.
func (r *Run) pageFor(key string) int {
	lo, hi := 0, len(r.pages)
	rest, ok := strings.CutPrefix(key, r.prefix)
	if !ok {
		if key < r.prefix {
			return lo
		}
		return hi
	}
	for head := headOf(rest); lo < hi; {
		if mid := (lo + hi) / 2; r.heads[mid] < head || r.heads[mid] == head && r.pages[mid].last < key {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// Marshal writes r's metadata, and has refer write a reference to each block.
func (r *Run) Marshal(w *wire.Writer, refer func(*block.Block)) {
	w.Len(len(r.pages))
	for _, p := range r.pages {
		w.String(p.first)
		w.String(p.last)
		w.Int(p.firstValue)
		w.Len(p.count)
		refer(p.block)
	}
}

// Unmarshal reads what Marshal wrote. The result is only to be used if r has no fault.
func Unmarshal(r *wire.Reader, resolve func() *block.Block) *Run {
	run := &Run{pages: make([]pageRef, r.UpTo(r.Left()/4))}
	for i := range run.pages {
		run.pages[i] = pageRef{r.Text(), r.Text(), r.Int(), r.UpTo(pageEntries), resolve()}
		r.Require(run.pages[i].count > 0)
		run.count += int64(run.pages[i].count)
	}
	if !r.Require(run.count > 0) {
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

// Replace returns the index with merged in place of inputs, if it still has them all.
func (rs Runs) Replace(inputs Runs, merged *Run) (Runs, bool) {
	rest := slices.DeleteFunc(slices.Clone(rs), func(r *Run) bool { return slices.Contains(inputs, r) })
	return rest.With(merged), len(rest)+len(inputs) == len(rs)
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
// and says so, after meeting limit entries and tombstones.
func (rs Runs) Find(key string, values []int64, limit int) (_ []int64, complete bool, err error) {
	var buf [4]int64
	dead := buf[:0]
	for _, r := range rs {
		for at := r.pageFor(key); at < len(r.pages) && r.pages[at].first <= key; at++ {
			p, err := r.pages[at].load()
			if err != nil {
				return nil, false, err
			}
			rest := key[min(len(p.prefix), len(key)):] // it lies between two keys that have the prefix
			for i := p.searchSuffix(rest); i < p.count && p.has(i, rest); i++ {
				switch {
				case len(values)+len(dead) == limit:
					return nil, false, nil
				case p.weight(i) > 0:
					values = append(values, p.value(i))
				default:
					dead = append(dead, p.value(i))
				}
			}
		}
	}
	for _, value := range dead {
		if i := slices.Index(values, value); i >= 0 {
			values = slices.Delete(values, i, i+1)
		}
	}
	slices.Sort(values)
	return values, true, nil
}

package exec

import (
	"math/bits"
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// ranges is rows that have been divided by their first sort key. Each range can be sorted alone: by any worker, and
// within the cache. Rows with equal first keys are in one range, in the order that they had.
type ranges struct {
	rows   *vector.Batch // may have one more column than it was given, for order
	order  sortOrder
	starts []int // of each range, and then the number of rows
}

const (
	maxRanges = 256
	// sampleRows is how many keys are sampled for each range.
	sampleRows = 16
)

func (r ranges) count() int { return len(r.starts) - 1 }

func (r ranges) view(i int) *vector.Batch {
	part := emptyBatch(len(r.rows.Cols))
	part.View(r.rows, r.starts[i], r.starts[i+1])
	return part
}

// inRanges divides rows, which are used up. Few rows make one range.
func (f *frame) inRanges(rows *vector.Batch, order sortOrder) (ranges, error) {
	r := ranges{rows: rows, order: order, starts: []int{0, rows.Len}}
	if rows.Len < 2*morselRows || len(order.positions) == 0 {
		return r, nil
	}
	keys, nulls := make([]uint64, rows.Len), rows.Cols[order.positions[0]].Nulls
	f.interruptibly(rows.Len, func() {
		first := rows.Cols[order.positions[0]]
		if order.onlyGroups && first.Form >= vector.Strs {
			f.numberTexts(keys, first, order.types[0])
		} else {
			f.ordinals(keys, first, order.types[0])
		}
		if first.Form != vector.Ints && first.Form != vector.Floats {
			r.rankFirstKey(keys, nulls)
		}
	})
	of, err := f.chooseRanges(keys, nulls, order.descending[0])
	if err != nil {
		return r, err
	}
	var targets []int32
	f.interruptibly(rows.Len, func() { r.starts, targets = f.targetsOf(of) })
	if targets == nil {
		return r, nil
	}
	return r, f.inParallel(len(rows.Cols), rows.Len, func(i int) {
		v := rows.Cols[i]
		f.interruptibly(rows.Len, func() { rows.Cols[i] = v.Moved(targets) })
	})
}

// rankFirstKey sorts by the first key's ranks from now on, which were dear to find.
func (r *ranges) rankFirstKey(ranks []uint64, nulls []bool) {
	v := &vector.Vector{Ints: make([]int64, len(ranks)), Nulls: nulls}
	for i, rank := range ranks {
		v.Ints[i] = int64(rank)
	}
	r.order.positions, r.order.types = slices.Clone(r.order.positions), slices.Clone(r.order.types)
	r.order.positions[0] = len(r.rows.Cols)
	r.order.types[0] = types.BigInt
	r.rows.Cols = append(r.rows.Cols, v)
}

// chooseRanges returns each row's range, by comparing its key with those of a sample. It changes keys.
func (f *frame) chooseRanges(keys []uint64, nulls []bool, descending bool) ([]uint8, error) {
	for i, null := range nulls {
		if null {
			keys[i] = 0
		}
	}
	flip := uint64(0)
	count := min(1<<(bits.Len(uint(len(keys)/morselRows))-1), maxRanges)
	if descending {
		flip--
	}
	sample := make([]uint64, count*sampleRows)
	for i := range sample {
		sample[i] = keys[mix(0, int64(i))%uint64(len(keys))] ^ flip
	}
	slices.Sort(sample)
	var firsts [maxRanges]uint64
	for i := range count {
		firsts[i] = sample[i*sampleRows]
	}
	of := make([]uint8, len(keys))
	return of, f.inParallel((len(keys)+morselRows-1)/morselRows, len(keys), func(morsel int) {
		from := morsel * morselRows
		some := keys[from:min(from+morselRows, len(keys))]
		for step := uint8(count / 2); step > 0; step /= 2 {
			for i, at := range of[from:][:len(some)] {
				_, below := bits.Sub64(some[i]^flip, firsts[at+step], 0)
				of[from+i] = at + step&uint8(below-1)
			}
		}
	})
}

// targetsOf returns where each range that has rows starts, and where each row moves to: nil if none has to move.
func (f *frame) targetsOf(of []uint8) (starts []int, targets []int32) {
	var next [maxRanges]int32
	for i, at := range of {
		f.checkCancel(i)
		next[at]++
	}
	starts = []int{0}
	for at, rows := range next {
		start := starts[len(starts)-1]
		next[at] = int32(start)
		if rows > 0 {
			starts = append(starts, start+int(rows))
		}
	}
	if slices.IsSorted(of) {
		return starts, nil
	}
	targets = make([]int32, len(of))
	for i, at := range of {
		f.checkCancel(i)
		targets[i] = next[at]
		next[at]++
	}
	return starts, targets
}

// sortRanges returns the positions of the rows in order. Rows that tie keep theirs.
func (f *frame) sortRanges(r ranges) ([]int32, error) {
	if r.count() == 1 {
		return r.order.sort(r.rows), nil
	}
	all := make([]int32, r.rows.Len)
	return all, f.inParallel(r.count(), len(all), func(i int) {
		for k, row := range r.order.sort(r.view(i)) {
			all[r.starts[i]+k] = int32(r.starts[i]) + row
		}
	})
}

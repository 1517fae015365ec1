package store

import (
	"context"
	"slices"
	"sort"
	"strings"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
	"github.com/firndb/firn/partitions"
)

// windowPartitions is how much of a table is sorted in memory at a time, in units of Options.PartitionBytes.
const windowPartitions = 3

// sorter orders the rows of some partitions by the cluster key, then by id. It works through the range of keys a
// window at a time, so its memory is bounded. A partition is read for each window that it overlaps; if that comes to
// much, the rows are first distributed into partitions that each lie within one window.
type sorter struct {
	layout      *layout
	windowBytes int64
	inputs      []int
	columns     []int       // all, and the row id
	spans       [][2]string // keys in the first and the last window that each input has rows for, if there are several

	curve   *curve        // nil unless the key is interleaved
	keys    *vector.Batch // the cluster columns and the row id
	key     []byte
	order   sorted.Batch
	window  *vector.Batch
	decoded vector.Vector
}

// reorder hands emit the live rows of some partitions, sorted, in batches that each fill a partition, but for the
// last. A batch has the row id after the columns. emit may overwrite it. What is put in spill is not
// needed afterwards.
func (s *Store) reorder(
	ctx context.Context, l *layout, inputs []int, spill *packWriter, emit func(*vector.Batch) error,
) error {
	sc, size := l.schema, s.opts.PartitionRows
	o := &sorter{layout: l, inputs: inputs, columns: append(slices.Clip(sc.all), plan.RowID)}
	o.windowBytes = windowPartitions * int64(s.opts.PartitionBytes)
	o.keys = vector.NewBatch(sc.typesOf(append(slices.Clip(sc.cluster.Columns), plan.RowID)))
	o.window = vector.NewBatch(sc.typesOf(o.columns))
	if sc.interleaved {
		var err error
		if o.curve, err = o.newCurve(ctx); err != nil {
			return err
		}
	}
	bounds, err := o.divide(ctx)
	if err == nil && o.reads(bounds) > maxReads*len(inputs) {
		err = o.distribute(ctx, bounds, spill)
	}
	if err != nil {
		return err
	}
	out := vector.NewBatch(sc.typesOf(o.columns))
	added := vector.NewBatch(sc.typesOf(o.columns))
	var sel []int32
	bytes := 0
	for k := range len(bounds) - 1 {
		if err := o.collect(ctx, bounds[k], bounds[k+1]); err != nil {
			return err
		}
		order, err := o.order.Values(ctx)
		if err != nil {
			return err
		}
		step := o.rowsPerStep(s.partitionBytes())
		for ; len(order) > 0; order = order[len(sel):] {
			if err := ctx.Err(); err != nil {
				return err
			}
			sel = sel[:0]
			for _, row := range order[:min(len(order), size-out.Len, step)] {
				sel = append(sel, int32(row))
			}
			out.AppendBatch(o.window, sel)
			added.View(out, out.Len-len(sel), out.Len)
			bytes += valueBytes(added)
			if out.Len < size && bytes < s.partitionBytes() {
				continue
			}
			if err := emit(out); err != nil {
				return err
			}
			out.Clear()
			bytes = 0
		}
	}
	if out.Len == 0 {
		return nil
	}
	return emit(out)
}

// rowsPerStep returns how many of the window's rows are a small part of a partition of some size.
func (s *sorter) rowsPerStep(partitionBytes int) int {
	rowBytes := valueBytes(s.window)/max(s.window.Len, 1) + 1
	return min(max(partitionBytes/8/rowBytes, 1), vector.BatchRows)
}

// eachKey calls visit with the key of each live row of a partition. The key is reused.
func (s *sorter) eachKey(ctx context.Context, part int, visit func(row int32, key []byte)) error {
	l, cluster := s.layout, &s.layout.schema.cluster
	rows := l.part(part).Rows()
	live := liveRows(bitmapAt(l.deleted, part), 0, rows)
	for k, col := range append(slices.Clip(cluster.Columns), plan.RowID) {
		c, err := l.part(part).Column(l.schema.fields, col)
		if err != nil {
			return err
		}
		c.Decode(s.keys.Cols[k], 0, rows, live)
	}
	for i, id := range s.keys.Cols[len(cluster.Columns)].Ints {
		s.key = s.key[:0]
		if s.curve != nil {
			s.key = s.curve.appendKeyAt(s.key, s.keys.Cols, i)
		}
		s.key = types.AppendIntKey(cluster.appendKeyAt(s.key, s.keys.Cols, i), id)
		if live != nil {
			visit(live[i], s.key)
		} else {
			visit(int32(i), s.key)
		}
	}
	return ctx.Err()
}

// divide returns the bounds of the windows, which it finds in a sample of the keys.
func (s *sorter) divide(ctx context.Context) ([]string, error) {
	var rows, bytes int64
	for _, i := range s.inputs {
		rows += int64(s.layout.live(i))
		bytes += s.footprint(i)
	}
	windows := bytes/s.windowBytes + 1
	if windows == 1 {
		return []string{"", sorted.End}, nil
	}
	const samplesPerWindow = 64
	var sample []string
	stride, n := max(rows/windows/samplesPerWindow, 1), int64(0)
	for _, i := range s.inputs {
		least, most := []byte(sorted.End), []byte(nil)
		err := s.eachKey(ctx, i, func(_ int32, key []byte) {
			if string(key) < string(least) {
				least = append(least[:0], key...)
			}
			if string(key) > string(most) {
				most = append(most[:0], key...)
			}
			n++
			if n%stride == 0 {
				sample = append(sample, string(key))
			}
		})
		if err != nil {
			return nil, err
		}
		s.spans = append(s.spans, [2]string{string(least), string(most)})
	}
	slices.Sort(sample)
	bounds := []string{""}
	for k := int64(1); k < windows; k++ {
		bounds = append(bounds, sample[k*int64(len(sample))/windows])
	}
	return append(slices.Compact(bounds), sorted.End), nil
}

// maxReads is how often the average partition may be read.
const maxReads = 3

// windowOf returns the window that a key lies in.
func windowOf(bounds []string, key string) int {
	return sort.Search(len(bounds), func(i int) bool { return bounds[i] > key }) - 1
}

func (s *sorter) reads(bounds []string) (n int) {
	for _, span := range s.spans {
		n += max(windowOf(bounds, span[1])-windowOf(bounds, span[0])+1, 0)
	}
	return n
}

// distribute replaces the inputs by partitions of the same rows that each lie within one window.
func (s *sorter) distribute(ctx context.Context, bounds []string, spill *packWriter) error {
	sc := s.layout.schema
	sels := make([][]int32, len(bounds)-1)
	buckets := make([]*vector.Batch, len(bounds)-1)
	for w := range buckets {
		buckets[w] = vector.NewBatch(sc.typesOf(s.columns))
	}
	distributed, held := newLayout(sc), int64(0)
	var spans [][2]string
	for k, i := range s.inputs {
		err := s.eachKey(ctx, i, func(row int32, key []byte) {
			w := windowOf(bounds, wire.View(key))
			sels[w] = append(sels[w], row)
		})
		for w, sel := range sels {
			sels[w] = sel[:0]
			if err == nil && len(sel) > 0 {
				err = s.take(buckets[w], i, sel)
			}
		}
		if err != nil {
			return err
		}
		held += s.footprint(i)
		if held < s.windowBytes && k+1 < len(s.inputs) {
			continue
		}
		for w, b := range buckets {
			if b.Len == 0 {
				continue
			}
			p := partitions.Draft(sc.fields, b.Cols, b.Cols[len(sc.fields)], 0)
			if err := spill.putAll(p.Blocks); err != nil {
				return err
			}
			distributed.parts.items = append(distributed.parts.items, p)
			spans = append(spans, [2]string{bounds[w], bounds[w]})
			buckets[w] = vector.NewBatch(sc.typesOf(s.columns))
		}
		held = 0
	}
	s.layout = distributed
	s.inputs = distributed.all()
	s.spans = spans
	return nil
}

// footprint is about how much memory the rows of a partition take while they are sorted.
func (s *sorter) footprint(i int) int64 {
	return s.layout.bytes(i) + int64(s.layout.live(i))*int64(16*len(s.columns)+2*entryOverhead)
}

// collect fills the window with the rows whose keys are from lo up to hi.
func (s *sorter) collect(ctx context.Context, lo, hi string) error {
	s.window.Clear()
	var sel []int32
	for k, i := range s.inputs {
		if s.spans != nil && (s.spans[k][1] < lo || s.spans[k][0] >= hi) {
			continue
		}
		sel = sel[:0]
		err := s.eachKey(ctx, i, func(row int32, key []byte) {
			if string(key) >= lo && string(key) < hi {
				s.order.Add(key, int64(s.window.Len+len(sel)))
				sel = append(sel, row)
			}
		})
		if err == nil && len(sel) > 0 {
			err = s.take(s.window, i, sel)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) take(dst *vector.Batch, part int, sel []int32) error {
	p, v := s.layout.part(part), &s.decoded
	for k, col := range s.columns {
		c, err := p.Column(s.layout.schema.fields, col)
		if err != nil {
			return err
		}
		c.Decode(v, 0, p.Rows(), sel)
		v.Flatten()
		if v.Form == vector.Strs && s.spans != nil {
			detach(v.Strs)
		}
		dst.Cols[k].AppendVector(v, nil)
	}
	dst.Len += len(sel)
	return nil
}

// detach copies strings, so that a few rows of each partition do not keep all of them in memory.
func detach(strs []string) {
	all := strings.Join(strs, "")
	for i, s := range strs {
		strs[i], all = all[:len(s)], all[len(s):]
	}
}

// bytes returns the size of a partition's blocks.
func (l *layout) bytes(i int) (n int64) {
	for b := range l.part(i).Blocks {
		n += int64(b.Size())
	}
	return n
}

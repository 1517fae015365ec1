package exec

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// maxTopRows is the most rows that a Top-K keeps in memory. For more, all rows are sorted.
const maxTopRows = 1 << 16

func (f *frame) openSort(n *plan.Sort, need []*expr.Expr) (source, error) {
	if n.Spare > 0 {
		return f.openCut(n, need)
	}
	count, offset, err := f.limits(n.Count, n.Offset)
	switch {
	case n.Count != nil && count == 0 || err != nil:
		return f.skip(n.Input), err
	case n.Widens != nil:
		return f.topKInRounds(n, need, count, offset)
	}
	return f.sortInput(n, need, count, offset)
}

// sortInput returns a sort's rows: so many after an offset, or with a count of 0, all.
func (f *frame) sortInput(n *plan.Sort, need []*expr.Expr, count, offset int64) (source, error) {
	values := layout(slices.Clone(need))
	order := sortOrder{
		positions: values.addAll(n.Keys), types: expr.Types(n.Keys), descending: n.Descending, run: f.run,
	}
	b := &boundary{t: order.types[0], descending: order.descending[0], rows: count + offset, offset: offset}
	if count > 0 {
		if f.boundaries == nil {
			f.boundaries = map[*plan.Sort]*boundary{}
		}
		f.boundaries[n] = b
	}
	var all *spool
	if count == 0 || b.rows > maxTopRows {
		all = f.newSpool(expr.Types(values), f.counter(n))
		all.loads = true
	}
	mark := f.mark()
	src, err := f.openValues(f.counter(n), n.Input, values)
	if b.served || err != nil {
		return firstColumns(src, len(need), len(values)), err
	}
	if all == nil {
		defer f.release(mark)
		return f.topKSource(n, src, values, order, len(need))
	}
	err = all.fill(src)
	f.release(mark)
	if err != nil {
		return source{}, err
	}
	src, err = f.sorted(all, order, len(need))
	if count > 0 {
		src = f.limited(src, count, offset)
	}
	return src, err
}

// firstColumns keeps some of the columns of a source that has more.
func firstColumns(src source, kept, all int) source {
	if kept == all {
		return src
	}
	return mapped(src, func() transform {
		var out vector.Batch
		return func(b *vector.Batch) (*vector.Batch, error) {
			out.Cols, out.Len = b.Cols[:kept], b.Len
			return &out, nil
		}
	})
}

func (f *frame) topKSource(n *plan.Sort, src source, values layout, order sortOrder, columns int) (source, error) {
	rows, err := f.topK(n, src, values, order)
	if err != nil {
		return source{}, err
	}
	out := emptyBatch(columns)
	out.View(rows, min(int(f.boundaries[n].offset), rows.Len), rows.Len)
	return batchSource(out), nil
}

// maxMerged is how many sorted runs are merged at once.
const maxMerged = 64

// sorted returns the first columns of a spool's rows, in order. The spool is used up.
func (f *frame) sorted(rows *spool, order sortOrder, columns int) (source, error) {
	if rows.file == nil {
		return f.sortedChunks(rows, rows.chunks, order, columns)
	}
	var runs []*spool
	addRun := func(src source, err error) error {
		if err != nil {
			return err
		}
		run, err := f.spooled(rows.types, rows.counter)
		runs = append(runs, run)
		if err != nil {
			return err
		}
		return run.fill(src)
	}
	for chunks := rows.chunks; len(chunks) > 0; {
		n := 1
		for rows.account.tryGrow(chunks[0].weight); n < len(chunks) && rows.account.tryGrow(chunks[n].weight); {
			n++
		}
		if err := addRun(f.sortedChunks(rows, chunks[:n], order, len(rows.types))); err != nil {
			return source{}, err
		}
		chunks = chunks[n:]
		rows.account.close()
	}
	for rows.close(); len(runs) > maxMerged; {
		shorter := runs
		runs = nil
		for group := range slices.Chunk(shorter, maxMerged) {
			if err := addRun(merged(group, order, len(rows.types)), nil); err != nil {
				return source{}, err
			}
			for _, run := range group {
				run.close()
			}
		}
	}
	return merged(runs, order, columns), nil
}

func (f *frame) sortedChunks(rows *spool, chunks []chunk, order sortOrder, columns int) (source, error) {
	defer rows.counter.since(now())
	all, err := rows.load(chunks)
	if err != nil {
		return source{}, err
	}
	parts, err := f.inRanges(all, order)
	if err != nil {
		return source{}, err
	}
	inOrder, err := f.sortRanges(parts)
	return gatheredSource(&vector.Batch{Cols: all.Cols[:columns], Len: all.Len}, inOrder), err
}

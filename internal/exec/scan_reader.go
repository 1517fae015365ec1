package exec

import (
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/learned"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// windowRows is how many rows are filtered at once. A selective filter then still gives batches of a fair size.
const windowRows = 4 * vector.BatchRows

// scanReader reads partitions. It filters a window of rows by the columns that the filters need, on their encoded
// form where it can, and decodes the other columns only for the rows that pass.
type scanReader struct {
	*scan
	w *worker

	filters, keyTests []*filterStep
	cutoff            *filterStep // at the Top-K's boundary
	cutoffAt          *cutoff
	best              *topRows // the keys that findBoundary has seen

	builder      *learned.Builder
	isSummaryDue bool
	matched      int // of the partition's rows

	part    part
	touched bool
	lean    bool              // see holdColumns
	columns []encoding.Column // by position in the scan's columns; nil until read
	at, end int
	window  int

	from, to  int     // the rows that have been filtered
	sel       []int32 // those that passed and are yet to be given, as offsets in the window; nil for all
	buffer    []int32
	positions []int
	out       *vector.Batch
}

// filterStep is one test of a window's rows.
type filterStep struct {
	positions []int // of its columns

	// A test of one column against a domain works on the encoded form.
	encoded *encoding.Filter
	domain  *types.Domain

	// Any other decodes its columns.
	test    expr.Selector
	decoded *vector.Batch
	keys    *keySelector // test, if it is one

	idle           bool // it would pass all of this partition
	tested, passed int
}

func (s *scan) domainStep(r expr.Restriction) *filterStep {
	return &filterStep{
		positions: positionsOf(s.node.Cols, []*expr.Expr{r.Subject}),
		encoded:   encoding.NewFilter(r.Domain),
		domain:    r.Domain,
	}
}

// decodingStep tests rows by a selector that reads some columns.
func (s *scan) decodingStep(columns []*expr.Expr, test expr.Selector) *filterStep {
	return &filterStep{positions: positionsOf(s.node.Cols, columns), test: test, decoded: emptyBatch(len(columns))}
}

func (s *scan) newReader(w *worker) reader {
	r := &scanReader{scan: s, w: w, columns: make([]encoding.Column, len(s.node.Cols)), window: windowRows,
		positions: positionsOf(s.node.Cols, s.need), out: emptyBatch(len(s.need))}
	if s.node.Limited {
		r.window = vector.BatchRows / 8
	}
	for _, d := range s.domains {
		r.filters = append(r.filters, s.domainStep(d))
	}
	for _, cond := range s.others {
		columns := expr.AppendColumns(nil, cond)
		r.filters = append(r.filters, s.decodingStep(columns, s.filterCompiler(columns).Selector(cond)))
	}
	for _, k := range s.keys {
		if k.value.Op == expr.Column && k.keys.filtersEncoded() {
			r.keyTests = append(r.keyTests, s.domainStep(expr.Restriction{Subject: k.value, Domain: k.keys.domain()}))
			continue
		}
		columns := expr.AppendColumns(nil, k.value)
		keys := k.selector(s.f.compiler(s.f.counter(s.joined), columns))
		test := s.decodingStep(columns, keys)
		test.keys = keys
		r.keyTests = append(r.keyTests, test)
	}
	return r
}

func (r *scanReader) start(morsel int) error {
	r.part, r.touched = r.parts[morsel], false
	r.at, r.end, r.from, r.to, r.sel = r.part.from, r.scan.end(r.part), 0, 0, nil
	partitions.Recycle(r.columns...)
	clear(r.columns)
	r.isSummaryDue, r.matched = false, 0
	if r.topScan != nil && r.topScan.excludes(r.part, r.w.morsel) {
		r.end, r.fates[r.part.index] = 0, plan.ByTopK
		return nil
	}
	r.isSummaryDue = r.learner != nil && r.part.touched == nil
	if r.skipsKnownMiss() {
		r.end = r.at
		return nil
	}
	r.holdColumns()
	if r.part.touched == nil {
		r.fates[r.part.index] = plan.FromMetadata // until a column is read
	}
	for _, steps := range [][]*filterStep{r.filters[:len(r.domains)], r.keyTests} {
		slices.SortStableFunc(steps, func(a, b *filterStep) int {
			return cmp.Compare(a.passed*b.tested, b.passed*a.tested)
		})
		for _, s := range steps {
			s.tested, s.passed = s.tested/2, s.passed/2
			if s.domain != nil && r.node.Prunes {
				zone := r.set.Zone(r.part.index, r.node.Positions[s.positions[0]])
				s.idle = zone.Judge(s.domain) == types.All
			}
		}
	}
	if r.topScan != nil && r.topScan.Direct && r.topScan.Column != nil {
		defer r.w.charge(r.f.counter(r.node), now(), r.w.accounted)
		return r.findBoundary()
	}
	return nil
}

func (r *scanReader) column(position int) (_ encoding.Column, err error) {
	if r.columns[position] == nil {
		r.countAsRead()
		r.columns[position], err = r.set.Column(r.part.index, r.node.Positions[position])
	}
	return r.columns[position], err
}

// countAsRead counts the partition once, however many columns and workers read it.
func (r *scanReader) countAsRead() {
	if r.touched {
		return
	}
	r.touched = true
	byAnother := false
	if r.part.touched != nil {
		byAnother = r.part.touched.Swap(true)
	}
	if !byAnother {
		r.fates[r.part.index] = plan.Read
		r.f.counter(r.node).scanned.Add(1)
		if r.learner != nil {
			r.learner.read.Add(1)
		}
	}
}

func (r *scanReader) decode(dst *vector.Batch, positions []int, from, to int, sel []int32) error {
	dst.Len = to - from
	if sel != nil {
		dst.Len = len(sel)
	}
	for i, position := range positions {
		if sel != nil && r.columns[position] == nil {
			r.countAsRead()
			done, err := r.set.Gather(dst.Cols[i], r.part.index, r.node.Positions[position], from, sel)
			if err != nil {
				return err
			}
			if done {
				continue
			}
		}
		column, err := r.column(position)
		if err != nil {
			return err
		}
		column.Decode(dst.Cols[i], from, to, sel)
		if err := errorOf(column); err != nil {
			return err
		}
	}
	return nil
}

func (r *scanReader) next() (*vector.Batch, error) {
	defer r.w.charge(r.f.counter(r.node), now(), r.w.accounted)
	for r.from == r.to {
		if r.at == r.end {
			return nil, r.summarize()
		}
		if err := r.advance(); err != nil {
			return nil, err
		}
	}
	if r.lean {
		return r.out, r.emitLean(r.out, r.positions)
	}
	window, isSelection := r.to-r.from, r.sel != nil
	err := r.emit(r.out, r.positions)
	if isSelection && err == nil {
		r.detachSparse(r.out, r.positions, window)
	}
	return r.out, err
}

// emit decodes the next rows that have passed.
func (r *scanReader) emit(dst *vector.Batch, positions []int) error {
	from, to, sel := r.from, r.to, r.sel
	if sel == nil {
		to = min(to, from+vector.BatchRows)
		r.from = to
	} else if len(sel) > vector.BatchRows {
		sel, r.sel = sel[:vector.BatchRows], sel[vector.BatchRows:]
	} else {
		r.from = r.to
	}
	return r.decode(dst, positions, from, to, sel)
}

// advance filters the next window.
func (r *scanReader) advance() error {
	if err := r.w.interrupted(); err != nil {
		return err
	}
	to := min(r.at+r.window, r.end)
	read, filtered, err := r.filterWindow(r.at, to)
	if err != nil && r.node.Limited && r.window > 1 {
		r.window = 1 // the LIMIT may be met before the row that fails
		return nil
	}
	if r.window > 1 {
		r.window = min(2*r.window, windowRows)
	}
	r.at = to
	r.countRows(read, filtered, r.passing())
	return err
}

// passing returns how many of the window's rows have passed so far.
func (r *scanReader) passing() int {
	if r.sel == nil || r.from == r.to {
		return r.to - r.from
	}
	return len(r.sel)
}

// filterWindow sets from, to and sel. It returns how many rows were live, and how many passed the conditions.
func (r *scanReader) filterWindow(from, to int) (read, filtered int, err error) {
	r.from, r.to, r.sel = from, to, nil
	deleted := r.set.Deleted(r.part.index)
	if deleted != nil && deleted.IntersectsWithInterval(uint64(from), uint64(to)) {
		r.dropDeleted(deleted)
	}
	read = r.passing()
	if r.topScan != nil {
		err = r.apply(r.cutoffSteps())
	}
	testsAll, keysFirst := r.passing() == read, r.testsKeysFirst()
	switch {
	case err != nil || r.part.whole:
	case keysFirst:
		err = r.applyAll(r.filters[:len(r.domains)], r.keyTests, r.filters[len(r.domains):])
	default:
		err = r.apply(r.filters)
	}
	filtered = r.passing()
	r.matched += filtered
	if err == nil && r.part.rejected != nil && (testsAll || filtered > 0) {
		r.watch(to-from, filtered)
	}
	if err == nil && !keysFirst {
		err = r.apply(r.keyTests)
	}
	if err != nil || r.passing() == 0 {
		r.from = r.to
	} else if r.passing() == to-from {
		r.sel = nil
	}
	return read, filtered, err
}

// testsKeysFirst reports whether a join's keys spare the conditions that decode their columns most of their rows. Until
// the partition has had a match, those see all rows, so that the scan can learn that it has none.
func (r *scanReader) testsKeysFirst() bool {
	if r.matched == 0 || len(r.others) == 0 || r.topScan != nil || r.part.whole {
		return false
	}
	return slices.ContainsFunc(r.keyTests, func(s *filterStep) bool { return 4*s.passed < s.tested })
}

func (r *scanReader) applyAll(lists ...[]*filterStep) error {
	for _, steps := range lists {
		if err := r.apply(steps); err != nil {
			return err
		}
	}
	return nil
}

func (r *scanReader) dropDeleted(deleted *roaring.Bitmap) {
	r.buffer = vector.Resize(r.buffer, r.to-r.from)
	r.sel = r.buffer[:0]
	rows, next := deleted.Iterator(), r.from
	rows.AdvanceIfNeeded(uint32(r.from))
	for ; next < r.to; next++ {
		stop := r.to
		if rows.HasNext() {
			stop = min(int(rows.Next()), r.to)
		}
		for ; next < stop; next++ {
			r.sel = append(r.sel, int32(next-r.from))
		}
	}
}

func (r *scanReader) apply(steps []*filterStep) error {
	for _, s := range steps {
		before := r.passing()
		if before == 0 {
			break
		}
		if s.idle || s.keys != nil && !s.keys.active() {
			continue
		}
		if r.sel == nil {
			r.buffer = vector.Resize(r.buffer, before)
		}
		if err := r.applyStep(s); err != nil {
			return err
		}
		s.tested += before
		s.passed += len(r.sel)
		if s.keys != nil {
			s.keys.note(before, len(r.sel))
		}
		if len(r.sel) == r.to-r.from {
			r.sel = nil
		}
	}
	return nil
}

func (r *scanReader) applyStep(s *filterStep) error {
	if s.encoded == nil {
		return r.applyDecoded(s)
	}
	column, err := r.column(s.positions[0])
	if err != nil {
		return err
	}
	r.sel = column.Select(s.encoded, r.from, r.to, r.sel, r.buffer)
	return errorOf(column)
}

func (r *scanReader) applyDecoded(s *filterStep) (err error) {
	kept := r.buffer[:cap(r.buffer)]
	n := 0
	for done, total := 0, r.passing(); done < total; done += vector.BatchRows {
		end := min(done+vector.BatchRows, total)
		rows := vector.All(total)[done:end]
		if r.sel == nil {
			err = r.decode(s.decoded, s.positions, r.from+done, r.from+end, nil)
		} else {
			rows = r.sel[done:end]
			err = r.decode(s.decoded, s.positions, r.from, r.to, rows)
		}
		if err != nil {
			return err
		}
		if s.keys != nil {
			n += len(s.keys.keepOf(s.decoded, rows, kept[n:]))
			continue
		}
		passed, err := s.test.Select(s.decoded, vector.All(len(rows)))
		if err != nil {
			return err
		}
		n += len(gatherRows(kept[n:], rows, passed))
	}
	r.sel = kept[:n]
	return nil
}

// gatherRows copies the rows at some ascending positions to out.
func gatherRows(out, rows, positions []int32) []int32 {
	out = out[:len(positions)]
	for k, i := range positions {
		out[k] = rows[i]
	}
	return out
}

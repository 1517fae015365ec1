package exec

import (
	"cmp"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// limits returns the values of LIMIT and OFFSET.
func (f *frame) limits(count, offset *expr.Expr) (n, skipped int64, err error) {
	n, err = f.count(count, "LIMIT")
	skipped, offsetErr := f.count(offset, "OFFSET")
	return n, skipped, cmp.Or(err, offsetErr)
}

func (f *frame) openLimit(n *plan.Limit, need []*expr.Expr) (source, error) {
	count, offset, err := f.limits(n.Count, n.Offset)
	if count == 0 || err != nil {
		return f.skip(n.Input), err
	}
	src, err := f.open(n.Input, need)
	return f.limited(src, count, offset), err
}

func (f *frame) limited(src source, count, offset int64) source {
	s := f.stream(src, true)
	return source{morsels: 1, rows: min(count, src.rows), reader: func(w *worker) reader {
		return &limiter{s: s, w: w, left: count, skip: offset}
	}}
}

type limiter struct {
	s          *stream
	w          *worker
	left, skip int64
	view       *vector.Batch
}

func (*limiter) start(int) error { return nil }

func (l *limiter) next() (*vector.Batch, error) {
	defer func(before int64) { l.w.accounted += l.s.own.accounted - before }(l.s.own.accounted)
	for l.left > 0 {
		b, err := l.s.next()
		if b == nil || err != nil {
			return nil, err
		}
		from := min(l.skip, int64(b.Len))
		n := min(int64(b.Len)-from, l.left)
		l.skip, l.left = l.skip-from, l.left-n
		if l.left == 0 {
			l.s.halt()
		}
		if n == int64(b.Len) {
			return b, nil
		}
		if n > 0 {
			if l.view == nil {
				l.view = emptyBatch(len(b.Cols))
			}
			l.view.View(b, int(from), int(from+n))
			return l.view, nil
		}
	}
	return nil, nil
}

package exec

import (
	"maps"
	"sync"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/vector"
)

// sharedRows is a materialized CTE. The first reference to be opened computes it, and all read the same batches.
type sharedRows struct {
	mu    sync.Mutex
	frame *frame
	rows  *spool
	err   error
}

func (s *sharedRows) close() {
	if s.frame != nil {
		s.frame.close()
	}
	s.frame, s.rows = nil, nil
}

func (f *frame) openReference(n *plan.Reference, need []*expr.Expr) (source, error) {
	c, s := n.CTE, &f.ctes[n.CTE.Number()]
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.frame == nil {
		s.frame = f.child(f.Threads)
		s.err = errClosed // the error stands if computing it panics
		s.frame.keys = maps.Clone(f.keys)
		s.rows, s.err = s.frame.collect(c.Root, c.Results, f.counter(c), false)
		if s.err == nil {
			f.counter(c).rowsOut.Add(s.rows.rows)
		}
	}
	if s.err != nil {
		return source{}, s.err
	}
	positions := positionsOf(n.Cols, need)
	for i, position := range positions {
		positions[i] = expr.Position(c.Results, n.Of[position].ID)
	}
	return s.rows.source(positions), nil
}

// recursion is a recursive CTE being computed.
type recursion struct {
	*frame
	n       *plan.Recursive
	all     *spoolWriter
	wanted  int64 // rows still
	seen    *keyReader
	account *account
}

func (f *frame) openRecursive(n *plan.Recursive, need []*expr.Expr) (source, error) {
	count, offset, err := f.limits(n.Count, n.Offset)
	if err != nil {
		return source{}, err
	}
	if n.Count == nil {
		count = maxCount
	}
	columns := expr.Types(n.Cols)
	r := recursion{frame: f, n: n, all: f.newSpool(columns, f.counter(n)).writer(), wanted: count + offset}
	defer f.release(f.mark())
	if n.Distinct {
		r.seen, r.account = newKeyTable(columns).reader(), f.newAccount()
	}
	if f.work == nil {
		f.work = map[*plan.Work]*spool{}
	}
	last := f.newSpool(columns, f.counter(n))
	added := f.newSpool(columns, f.counter(n))
	err = r.round(n.Anchor, n.AnchorValues, last)
	for round := 1; err == nil && last.rows > 0 && r.wanted > 0; round++ {
		if round > f.MaxRecursion {
			return source{},
				sqlerr.ErrCTEMaxRecursionDepth.New(
					"Recursive query aborted after %d iterations. Try increasing @@cte_max_recursion_depth to a "+
						"larger value.", round)
		}
		f.work[n.Work] = last
		err = r.round(n.Step, n.StepValues, added)
		last.reset()
		last, added = added, last
	}
	if err == nil {
		err = r.all.endMorsel(0)
	}
	return r.all.source(positionsOf(n.Cols, need)), err
}

// round runs the anchor or the step, and writes the new rows to added as well as to the result.
func (r *recursion) round(n plan.Node, values []*expr.Expr, added *spool) error {
	defer r.release(r.mark())
	src, err := r.openValues(r.counter(r.n), n, values)
	if err != nil {
		return err
	}
	w := added.writer()
	err = r.each(src, func(b *vector.Batch) (bool, error) {
		sel := vector.All(b.Len)
		if r.seen != nil {
			before := r.seen.size()
			_, sel = r.seen.assign(b.Cols, b.Len)
			if err := r.account.growOrFail(int64(r.seen.size()-before), "a recursive UNION DISTINCT"); err != nil ||
				len(sel) == 0 {
				return true, err
			}
		}
		r.wanted -= int64(len(sel))
		for _, each := range []*spoolWriter{w, r.all} {
			if err := each.addRows(b, sel, 0); err != nil {
				return false, err
			}
		}
		return r.wanted > 0, nil
	})
	if err != nil {
		return err
	}
	return w.endMorsel(0)
}

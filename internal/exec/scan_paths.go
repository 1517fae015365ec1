package exec

import (
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/extract"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// scanSet is a table's partitions, with a scan's Paths as further columns. The zone of those may be Unknown.
type scanSet struct {
	*partitions.Set
	env    *expr.Env
	stored int // columns
	views  []*extract.View
}

func (s *scan) newSet(stored *partitions.Set) *scanSet {
	set := &scanSet{Set: stored, env: &s.f.env, stored: len(s.node.Table.Columns())}
	for _, p := range s.paths {
		set.views = append(set.views, extract.NewView(stored, p.Source, p.Value))
	}
	return set
}

// view returns nil for a stored column.
func (s *scanSet) view(col int) *extract.View {
	if col < s.stored {
		return nil
	}
	return s.views[col-s.stored]
}

func (s *scanSet) Zone(i, col int) encoding.Zone {
	if v := s.view(col); v != nil {
		return v.Zone(i)
	}
	return s.Set.Zone(i, col)
}

func (s *scanSet) Sum(i, col int) (types.Value, bool) {
	if v := s.view(col); v != nil {
		return v.Sum(i)
	}
	return s.Set.Sum(i, col)
}

func (s *scanSet) Distinct(col int) int64 {
	if s.view(col) != nil {
		return encoding.MaxRows * int64(s.Len())
	}
	return s.Set.Distinct(col)
}

func (s *scanSet) StoredBytes(i, col int) int {
	if v := s.view(col); v != nil {
		return v.StoredBytes(i)
	}
	return s.Set.StoredBytes(i, col)
}

// Column opens a column. Whoever reads it must then ask errorOf.
func (s *scanSet) Column(i, col int) (encoding.Column, error) { return s.columnIn(s.env, i, col) }

func (s *scanSet) columnIn(env *expr.Env, i, col int) (encoding.Column, error) {
	v := s.view(col)
	if v == nil {
		return s.Set.Column(i, col)
	}
	column, err := v.Column(i, env)
	if err != nil {
		return nil, err
	}
	return column, nil
}

func errorOf(column encoding.Column) error {
	if computed, ok := column.(*extract.Column); ok {
		return computed.Err()
	}
	return nil
}

func (s *scanSet) Gather(dst *vector.Vector, i, col, from int, sel []int32) (done bool, err error) {
	if s.view(col) != nil {
		return false, nil
	}
	return s.Set.Gather(dst, i, col, from, sel)
}

func (s *scanSet) Value(i, col, row int) (types.Value, error) {
	if v := s.view(col); v != nil {
		return v.Value(i, row, s.env)
	}
	return s.Set.Value(i, col, row)
}

func (s *scanSet) Prune(p *types.Predicate, verdicts []types.Verdict) []types.Verdict {
	if len(s.views) > 0 {
		p = s.withViews(p)
	}
	return s.Set.Prune(p, verdicts)
}

func (s *scanSet) withViews(p *types.Predicate) *types.Predicate {
	if v := s.view(p.Column); v != nil {
		return &types.Predicate{Op: types.Judged, Judge: func(i int) types.Verdict { return v.Judge(i, p.Domain) }}
	}
	copied := *p
	copied.Args = make([]*types.Predicate, len(p.Args))
	for i, arg := range p.Args {
		copied.Args[i] = s.withViews(arg)
	}
	return &copied
}

// pathFetcher is a table whose Fetch also knows a scan's Paths. It computes them from whole documents.
type pathFetcher struct {
	plan.Reader
	s *scan
}

// openPaths folds the scan's Paths.
func (s *scan) openPaths() {
	for _, p := range s.node.Paths {
		p.Value = expr.Fold(p.Value, &s.f.env)
		s.paths = append(s.paths, p)
	}
	if s.paths != nil {
		s.table = pathFetcher{s.table, s}
	}
}

// path returns nil for a stored column.
func (s *scan) path(position int) *plan.PathColumn {
	if i := position - len(s.node.Table.Columns()); i >= 0 {
		return &s.paths[i]
	}
	return nil
}

func (t pathFetcher) Fetch(dst *vector.Batch, ids []int64, columns, touched []int) (_ []int, err error) {
	fetched := &vector.Batch{}
	var positions []int
	documents := map[int]*vector.Vector{}
	for i, position := range columns {
		v := dst.Cols[i]
		if p := t.s.path(position); p != nil {
			if documents[p.Source] != nil {
				continue
			}
			position, v = p.Source, &vector.Vector{Form: vector.Strs}
			documents[position] = v
		}
		positions = append(positions, position)
		fetched.Cols = append(fetched.Cols, v)
	}
	if touched, err = t.Reader.Fetch(fetched, ids, positions, touched); err != nil {
		return nil, err
	}
	dst.Len += fetched.Len
	for i, position := range columns {
		p := t.s.path(position)
		if p == nil {
			continue
		}
		kernel := t.s.f.compiler(t.s.f.counter(t.s.node), []*expr.Expr{p.Value.SoleColumn()}).Kernel(p.Value)
		values, err := kernel.Eval(&vector.Batch{Cols: []*vector.Vector{documents[p.Source]}, Len: fetched.Len}, nil)
		if err != nil {
			return nil, err
		}
		dst.Cols[i].AppendVector(values, nil)
	}
	return touched, nil
}

package exec

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// openTable opens the scan's table, under locks if the statement wants them. possible is false if no row can pass.
func (s *scan) openTable(possible bool) (plan.Reader, error) {
	locker := s.f.Locker
	switch {
	case locker == nil || !locker.Locks(s.node):
		return s.f.Source.Open(s.node.Table)
	case !possible:
		return locker.Open(s.node, &types.Predicate{Op: types.Or})
	}
	return locker.Open(s.node, s.asked())
}

// asked describes the rows that the scan can give. Unlike pruning, it must not use the bounds of the rows that are
// there, as it also stands for those that are not.
func (s *scan) asked() *types.Predicate {
	all := &types.Predicate{Op: types.And}
	for _, cond := range s.conds {
		all.Args = append(all.Args, expr.Summarize(s.f.cancel, cond, nil, s.node.StoredPosition))
	}
	if s.joined == nil {
		return all
	}
	for _, k := range s.f.keyFilters(s.joined) {
		if keys := k.keys.domain(); keys != nil {
			r := expr.Narrow(expr.Restriction{Subject: k.value, Domain: keys}, nil)
			if s.node.Has(r.Subject) {
				all.Args = append(all.Args, s.within(r))
			}
		}
	}
	return all
}

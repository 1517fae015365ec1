package exec

import (
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// branchSearcher finds the rows of the build side that some branch of an OR may match, for one worker.
type branchSearcher struct {
	finders []finder
	groups  [][]int32 // of the probe side's rows, for each branch
	rows    []int32
}

// addBranch adds the values of one branch's keys to the sides, and returns a join by those keys.
func (j *join) addBranch(keys []plan.JoinKey) *join {
	branch := &join{Join: &plan.Join{Keys: keys, BuildLeft: j.BuildLeft}, f: j.f}
	for i := range keys {
		build, probe := branch.Key(i)
		branch.build.keys = append(branch.build.keys, j.build.values.add(build))
		branch.probe.keys = append(branch.probe.keys, j.probe.values.add(probe))
	}
	return branch
}

func newBranchSearcher(tables []*joinTable) *branchSearcher {
	s := &branchSearcher{groups: make([][]int32, len(tables))}
	for _, t := range tables {
		s.finders = append(s.finders, finder{joinTable: t})
	}
	return s
}

func (s *branchSearcher) find(in *vector.Batch) {
	for i := range s.finders {
		s.groups[i] = s.finders[i].find(in)
	}
}

// list sets rows to those that a probe row has found, in order and each once.
func (s *branchSearcher) list(row int) {
	s.rows = s.rows[:0]
	for i, groups := range s.groups {
		if groups[row] < 0 {
			continue
		}
		before := len(s.rows)
		for from, to := s.finders[i].group(groups[row]); from < to; from++ {
			s.rows = append(s.rows, from)
		}
		s.finders[i].toRows(s.rows[before:])
	}
	slices.Sort(s.rows)
	s.rows = slices.Compact(s.rows)
}

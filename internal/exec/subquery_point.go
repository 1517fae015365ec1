package exec

import (
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// pointCaller runs a subquery by point access, for one outer row after another. One worker at a time has it.
type pointCaller struct {
	frame  frame // gives the outer row's values
	reader PointReader
	table  plan.Reader
	path   *accessPath
}

func (f *frame) takePointCaller(sub *plan.Subquery) (c *pointCaller, err error) {
	s := &f.subqueries[sub.Number]
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.callers); n > 0 {
		c, s.callers = s.callers[n-1], s.callers[:n-1]
		return c, nil
	}
	c = &pointCaller{path: &accessPath{point: sub.Point}}
	c.frame.init(f.run, 1)
	c.frame.params = sub.Params
	c.table, err = f.Source.Open(sub.Point.Scan.Table)
	return c, err
}

func (s *subqueryState) giveBack(c *pointCaller) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.callers = append(s.callers, c)
}

// callByPoint is call by point access. It reports false if the operators must do it.
func (f *frame) callByPoint(
	sub *plan.Subquery, args []types.Value, use func(*vector.Batch) (bool, error),
) (done bool, err error) {
	access := sub.Point
	if access == nil || len(args) == 0 || f.Locker != nil && f.Locker.Locks(access.Scan) {
		return false, nil
	}
	if err := f.interrupted(); err != nil {
		return true, err
	}
	c, err := f.takePointCaller(sub)
	if err != nil {
		return true, err
	}
	defer f.subqueries[sub.Number].giveBack(c)
	c.frame.args = args
	rows := c.reader.Read(access, c.table, &c.frame.env)
	if rows == nil {
		return false, nil
	}
	c.count(sub)
	if rows.Len > 0 {
		_, err = use(rows)
	}
	return true, err
}

// count adds the last read to the profile. The operators of a subquery's tree have consecutive numbers.
func (c *pointCaller) count(sub *plan.Subquery) {
	counts, access := &c.reader.Counts, sub.Point
	for number := access.Scan.Number(); number <= sub.Root.Number(); number++ {
		c.frame.counts[number].rowsOut.Add(counts.RowsOut(access, number))
	}
	scan := c.frame.counter(access.Scan)
	scan.rowsScanned.Add(counts.Found)
	scan.scanned.Add(counts.Partitions)
	scan.partitions.Add(int64(c.table.PartitionCount()))
	if scan.path.Load() != c.path {
		scan.path.Store(c.path)
	}
}

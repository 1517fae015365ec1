package exec

import (
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// lookup is a hash table of the rows of a scan that runs again and again, for other values of its plan.Scan.Lookups.
// It is built once the runs have cost about as much as building it does.
type lookup struct {
	scanned atomic.Int64 // rows
	once    sync.Once
	frame   *frame     // holds the table's memory
	table   *joinTable // nil if it does not fit
	err     error
}

const (
	// lookupCost is how many rows can be filtered in the time that one is put in a hash table.
	lookupCost = 32
	// lookupShare is the part of the rows, at most, that are quicker to look up than to scan for.
	lookupShare = 16
)

// lookups holds those of a run.
type lookups struct {
	mu sync.Mutex
	of map[*plan.Scan]*lookup
}

func (all *lookups) get(n *plan.Scan) *lookup {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.of == nil {
		all.of = map[*plan.Scan]*lookup{}
	}
	if all.of[n] == nil {
		all.of[n] = &lookup{}
	}
	return all.of[n]
}

func (all *lookups) close() {
	for _, l := range all.of {
		if l.frame != nil {
			l.frame.close()
		}
	}
	all.of = nil
}

func (l *lookup) build(s *scan) {
	l.frame = s.f.child(s.f.Threads)
	f, whole := l.frame, *s.node
	whole.Seeks = false
	whole.Limited = false
	whole.Bound = nil
	whole.Lookups = nil
	j := &join{Join: &plan.Join{Keys: s.node.Lookups}, f: f}
	j.build.values = append(j.build.values, whole.Cols...)
	for _, key := range j.Keys {
		j.build.keys = append(j.build.keys, j.build.values.add(key.Left))
	}
	j.probe.keys = firstPositions(len(j.Keys))
	if m := f.Memory; m != nil && s.table.Rows()*16*int64(len(j.build.values)) > m.budget() {
		return
	}
	defer catch(&l.err)
	rows, err := f.collect(&whole, j.build.values, f.counter(s.node), true)
	l.err = err
	if err != nil || rows.file != nil {
		f.close()
		return
	}
	l.table, l.err = j.newTable(rows)
}

// lookUp sets found, if the scan has run often enough to have a hash table, and that leads to few rows.
func (s *scan) lookUp(l *lookup) error {
	if l.scanned.Load() <= lookupCost*s.table.Rows() {
		return nil
	}
	l.once.Do(func() { l.build(s) })
	if l.table == nil {
		return l.err
	}
	t, keys := l.table, emptyBatch(len(s.node.Lookups))
	for i, key := range s.node.Lookups {
		value := expr.Fold(key.Right, &s.f.env)
		if value.Op != expr.Const {
			return nil
		}
		keys.Cols[i].Fill(key.Right.Type, value.Value, 1)
	}
	var from, to int32
	keys.Len = 1
	if id := (&finder{joinTable: t}).find(keys)[0]; id >= 0 {
		from, to = t.group(id)
	}
	if int(to-from) > t.count/lookupShare {
		return nil
	}
	columns := s.node.Cols
	found := emptyBatch(len(s.need))
	all := columnsOf(t.rows, firstPositions(len(columns)))
	some := emptyBatch(len(columns))
	filter := allOf(s.filterCompiler(columns), s.conds)
	positions := positionsOf(columns, s.need)
	rows := make([]int32, to-from)
	for i := range rows {
		rows[i] = from + int32(i)
	}
	for t.toRows(rows); len(rows) > 0; rows = rows[some.Len:] {
		some.Gather(all, rows[:min(len(rows), vector.BatchRows)])
		passed, err := filter.Select(some, vector.All(some.Len))
		if err != nil {
			return err
		}
		if len(passed) > 0 {
			found.AppendBatch(columnsOf(some, positions), passed)
		}
	}
	s.found = batchSource(found)
	s.countRows(int(to-from), found.Len, found.Len)
	return nil
}

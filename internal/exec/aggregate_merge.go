package exec

import (
	"cmp"
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// mergeGroupers merges the workers' groups in pairs, side by side. It leaves one grouper, or two with many groups for
// mergeOverlap, the larger first. mixed reports whether there were groups in several.
func (p *pass) mergeGroupers() (left []*grouper, mixed bool, err error) {
	left, p.groupers = p.groupers, nil
	for {
		slices.SortStableFunc(left, func(a, b *grouper) int { return cmp.Compare(len(b.first), len(a.first)) })
		for len(left) > 1 && len(left[len(left)-1].first) == 0 {
			left = left[:len(left)-1]
		}
		mixed = mixed || len(left) > 1
		if len(left) == 1 {
			return left, mixed, nil
		}
		if len(left) == 2 && len(left[1].first) >= vector.BatchRows && p.spilled == nil && !p.keepsRows() {
			return left, mixed, nil
		}
		kept := (len(left) + 1) / 2
		err := p.f.inParallel(len(left)-kept, mergeCost*len(left[kept].first), func(i int) {
			p.f.interruptibly(left[i].weight(), func() { left[i].mergeFrom(left[kept+i]) })
		})
		if err != nil {
			return nil, false, err
		}
		left = slices.Delete(left, kept, len(left))
	}
}

// mergeCost is how many rows could be copied in the time that one group is merged.
const mergeCost = 8

// mergeFrom adds another worker's groups.
func (g *grouper) mergeFrom(other *grouper) {
	g.rows += other.rows
	to := make([]int32, len(other.first))
	part := emptyBatch(len(g.carried))
	for from := 0; from < len(to); from += vector.BatchRows {
		g.f.checkCancelNow()
		part.View(other.heads, from, min(from+vector.BatchRows, len(to)))
		copy(to[from:], g.assign(part.Cols, part.Len, func(row int32) int64 { return other.first[from+int(row)] }))
	}
	for task := range g.mergeTasks() {
		g.merge(task, to, other, vector.All(len(to)))
	}
}

func (g *grouper) mergeTasks() int { return len(g.totals) + 1 }

// merge does one of the independent tasks that add other's group at[i] to the group to[i].
func (g *grouper) merge(task int, to []int32, other *grouper, at []int32) {
	if task < len(g.totals) {
		g.totals[task].merge(to, other.totals[task], at)
		return
	}
	for i, id := range to {
		g.f.checkCancel(i)
		if other.first[at[i]] >= g.first[id] {
			continue
		}
		g.first[id] = other.first[at[i]]
		for c, v := range g.heads.Cols {
			if v.Form == vector.Ints && c < len(g.Keys) {
				continue
			}
			if earlier := other.heads.Cols[c].Value(int(at[i])); earlier != v.Value(int(id)) {
				v.Set(int(id), earlier)
			}
		}
	}
}

// findAll returns, for each of other's groups, the group with the same keys or -1.
func (g *grouper) findAll(other *grouper) ([]int32, error) {
	ids, tasks := make([]int32, len(other.first)), g.f.threads
	return ids, g.f.inParallel(tasks, mergeCost*len(ids), func(task int) {
		keys, part := g.keys.reader(), emptyBatch(len(g.carried))
		var hashed []*vector.Vector
		for from, end := len(ids)*task/tasks, len(ids)*(task+1)/tasks; from < end; from += vector.BatchRows {
			g.f.checkCancelNow()
			part.View(other.heads, from, min(from+vector.BatchRows, end))
			hashed = pick(hashed, part.Cols, g.hashed)
			found := ids[from:][:copy(ids[from:], keys.lookup(hashed, part.Len))]
			for position, key := range g.Keys {
				for row := 0; row < len(found) && !slices.Contains(g.hashed, position); row++ {
					if id := found[row]; id >= 0 &&
						!equalValues(key.Type, part.Cols[position].Value(row), g.heads.Cols[position].Value(int(id))) {
						found[row] = -1
					}
				}
			}
		}
	})
}

// mergeOverlap returns the results of two groupers. Only the groups that both have are merged: the others stay where
// they are, and all workers can share the work of telling which.
func (g *grouper) mergeOverlap(other *grouper) (source, error) {
	ids, err := g.findAll(other)
	if err != nil {
		return source{}, err
	}
	to := ids[:0]
	at := []int32(nil)
	own := make([]int32, 0, len(ids))
	for i, id := range ids {
		g.f.checkCancel(i)
		if id < 0 {
			own = append(own, int32(i))
		} else {
			to, at = append(to, id), append(at, int32(i))
		}
	}
	err = g.f.inParallel(g.mergeTasks(), mergeCost*len(to), func(task int) {
		g.f.interruptibly(len(to), func() { g.merge(task, to, other, at) })
	})
	if err != nil {
		return source{}, err
	}
	var rows [2]*vector.Batch
	var errs [2]error
	err = g.f.inParallel(len(rows), len(ids), func(i int) { rows[i], errs[i] = [...]*grouper{g, other}[i].results() })
	if err = cmp.Or(err, errs[0], errs[1]); err != nil {
		return source{}, err
	}
	if rows[0].Len+len(own) > maxOrdered {
		return concatenated(batchSource(rows[0]), gatheredSource(rows[1], own)), nil
	}
	all := rows[0].Clone()
	all.AppendBatch(rows[1], own)
	for _, id := range own {
		g.first = append(g.first, other.first[id])
	}
	return inFirstOrder(all, g.first), nil
}

// maxOrdered is the most groups that are put back in the order of their first rows after a merge.
const maxOrdered = 1 << 15

func inFirstOrder(groups *vector.Batch, first []int64) source {
	if groups.Len > maxOrdered {
		return batchSource(groups)
	}
	for i, arrival := range first { // closing the gap between its halves spares passes of the sort
		first[i] = arrival>>32*maxOrdered + int64(uint32(arrival))
	}
	order := sortOrder{positions: []int{0}, types: []types.Type{types.BigInt}, descending: []bool{false}}
	return gatheredSource(groups, order.sort(&vector.Batch{Cols: []*vector.Vector{{Ints: first}}, Len: groups.Len}))
}

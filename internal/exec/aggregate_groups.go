package exec

import (
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// grouper is one worker's groups.
type grouper struct {
	*pass
	keys   *keyReader // of the keys at the places hashed
	hashed []int
	heads  *vector.Batch // the carried values of each group
	first  []int64       // where each group's first row stood: a place among the morsels, then the group's number
	totals []accumulator
	rows   int // added

	judgedGroups, judgedRows int // what it had when foresee last looked

	text, booked int            // bytes of text in heads; bytes taken from the account
	overflow     *scatterWriter // set once it takes no more groups

	picked, hashedKeys   []*vector.Vector
	known                *vector.Batch
	hits, hitIDs, misses []int32
}

func (p *pass) newGrouper() *grouper {
	kinds := make([]types.Type, len(p.carried))
	for i, place := range p.carried {
		kinds[i] = p.values[place].Type
	}
	g := &grouper{pass: p, heads: vector.NewBatch(kinds)}
	for _, call := range p.calls {
		g.totals = append(g.totals, p.f.newAccumulator(call.Call))
	}
	return g
}

// assign returns each row's group, and makes those that are new. first gives a new group's place from its row.
func (g *grouper) assign(carried []*vector.Vector, n int, first func(row int32) int64) []int32 {
	ids, fresh := zeros[:n], zeros[:min(n, 1)-min(len(g.first), 1)]
	if len(g.Keys) > 0 {
		ids, fresh = g.number(carried, n)
	} else {
		g.addHeads(carried, fresh)
	}
	if len(fresh) == 0 {
		return ids
	}
	before := len(g.first)
	g.first = vector.Extended(g.first, before+len(fresh))
	for k, row := range fresh {
		g.first[before+k] = first(row)
	}
	for _, v := range g.heads.Cols {
		for k := before; v.Form >= vector.Strs && g.f.Memory != nil && k < len(g.first); k++ {
			g.text += len(v.Str(k))
		}
	}
	for _, total := range g.totals {
		total.grow(len(g.first))
	}
	return ids
}

func (g *grouper) addHeads(carried []*vector.Vector, rows []int32) {
	if len(rows) == 0 {
		return
	}
	g.heads.Len += len(rows)
	for i, v := range g.heads.Cols {
		v.Reserve(g.heads.Len)
		v.AppendVector(carried[i], rows)
	}
}

// zeros puts a batch's rows in the first group.
var zeros = make([]int32, vector.BatchRows)

// inOrder returns places for the groups that are first seen at a place among the morsels.
func (g *grouper) inOrder(place int) func(int32) int64 {
	next := int64(place)<<32 + int64(len(g.first)) - 1
	return func(int32) int64 {
		next++
		return next
	}
}

func (g *grouper) add(b *vector.Batch, morsel int) error {
	if g.overflow != nil {
		if err := g.overflow.addRows(b, g.addKnown(b)); err != nil {
			return err
		}
	} else {
		g.f.aside(g.weight(), func() {
			if len(g.first) >= steadyGroups/2 && len(g.first)+b.Len > cap(g.first) &&
				len(g.first) >= g.judgedGroups*5/4 {
				g.foresee(morsel)
			}
			g.rows += b.Len
			g.picked = pick(g.picked, b.Cols, g.carried)
			// The even places are for the partitions that metadata answers.
			g.accumulate(g.assign(g.picked, b.Len, g.inOrder(2*morsel+1)), b)
		})
	}
	if g.morsels == 1 && g.hasEnough() {
		return errStopped // a user's table is one morsel, however long
	}
	return g.book()
}

// weight returns how many rows it holds: one for each group, or perhaps all that it was given.
func (g *grouper) weight() int {
	if g.keepsRows() {
		return g.rows
	}
	return len(g.first)
}

// hasEnough reports whether it has all the groups that a LIMIT wants.
func (g *grouper) hasEnough() bool { return g.wanted > 0 && int64(len(g.first)) >= g.wanted }

func (g *grouper) endMorsel(int) error {
	if g.hasEnough() {
		g.enough.Store(true)
	}
	return nil
}

func (g *grouper) accumulate(groups []int32, b *vector.Batch) {
	for i, total := range g.totals {
		g.picked = pick(g.picked, b.Cols, g.calls[i].places)
		if whole, ok := total.(wholeAccumulator); !ok || len(g.first) > 1 || !whole.addAll(b.Len, g.picked) {
			total.add(groups, g.picked)
		}
	}
}

// addKnown adds the rows of the groups that it has, and returns the others.
func (g *grouper) addKnown(b *vector.Batch) []int32 {
	if len(g.hashed) < len(g.Keys) || !slices.IsSorted(g.hashed) {
		g.hash(firstPositions(len(g.Keys)))
	}
	g.picked = pick(g.picked, b.Cols, g.carried[:len(g.Keys)])
	g.hits = g.hits[:0]
	g.misses = g.misses[:0]
	g.hitIDs = g.hitIDs[:0]
	for row, id := range g.keys.lookup(g.picked, b.Len) {
		if id < 0 {
			g.misses = append(g.misses, int32(row))
		} else {
			g.hits = append(g.hits, int32(row))
			g.hitIDs = append(g.hitIDs, id)
		}
	}
	if len(g.hits) > 0 {
		if g.known == nil {
			g.known = blank(len(b.Cols))
		}
		g.known.Gather(b, g.hits)
		g.accumulate(g.hitIDs, g.known)
	}
	return g.misses
}

// book accounts for the memory that the groups have taken, and begins to spill if there is no more.
func (g *grouper) book() (err error) {
	if g.f.Memory == nil {
		return nil
	}
	size := g.text + cap(g.first)*(8+12*len(g.heads.Cols))
	if g.keys != nil {
		size += g.keys.size()
	}
	for _, total := range g.totals {
		size += total.size()
	}
	// Merging the workers' groups takes up to as much again.
	more := int64(size-g.booked) * 3 / 2
	g.booked = max(size, g.booked)
	if more <= 0 || g.overflow == nil && g.account.grow(more) {
		return nil
	}
	if g.overflow == nil && len(g.Keys) > 0 && g.level < maxLevels {
		g.overflow, err = g.spill()
		return err
	}
	return g.account.insist(more, "the values that an aggregate function collects")
}

// steadyGroups is how many groups a worker makes before it judges how many more will come.
const steadyGroups = 1 << 13

// foresee is called when the groups are about to outgrow their room. If new ones come as often as they have all along,
// it makes room for those of the morsels to come, which spares several rounds of copying.
func (g *grouper) foresee(morsel int) {
	const mostGrowth = 16
	groups := len(g.first)
	steady := (groups-g.judgedGroups)*g.judgedRows*10 >= g.judgedGroups*(g.rows-g.judgedRows)*9 && g.judgedRows > 0
	g.judgedGroups, g.judgedRows = groups, g.rows
	if !steady || groups < steadyGroups {
		return
	}
	room := min(groups*g.morsels/(morsel+1)*9/8+2*vector.BatchRows, mostGrowth*groups)
	if m := g.f.Memory; room <= 2*groups && 4*(morsel+1) < g.morsels ||
		m != nil && int64(g.booked*(room/groups+1)) > m.budget()/int64(4*g.f.threads) {
		return
	}
	g.first = vector.Reserved(g.first, room)
	for _, v := range g.heads.Cols {
		v.Reserve(room)
	}
	for _, total := range g.totals {
		if a, ok := total.(roomyAccumulator); ok {
			a.reserve(room)
		}
	}
	g.keys.reserve(room)
}

// results returns the carried values and the calls' results that the plan needs, for each group.
func (g *grouper) results() (*vector.Batch, error) {
	if len(g.Keys) == 0 && len(g.first) == 0 {
		g.heads.AppendRow(make([]types.Value, len(g.carried)))
		for _, total := range g.totals {
			total.grow(1)
		}
	}
	all := &vector.Batch{Cols: g.heads.Cols, Len: g.heads.Len}
	for _, total := range g.totals {
		v, err := g.f.resultOf(total, g.weight())
		if err != nil {
			return nil, err
		}
		all.Cols = append(all.Cols, v)
	}
	return columnsOf(all, g.outputs), nil
}

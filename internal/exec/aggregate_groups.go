package exec

import (
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// grouper is one worker's groups.
type grouper struct {
	*pass
	keys        *keyReader // of the keys at the positions hashed
	hashed      []int
	heads       *vector.Batch // the carried values of each group
	first       []int64       // each group's arrival, which orders them as their first rows: see arrivals
	totals      []accumulator
	rows        int // added
	morselsRead int

	lastGroups, lastRows     int // what it had when presize last looked
	judgedGroups, judgedRows int // and when shouldDivide did
	divided                  *radixRows

	text, accountedBytes int            // bytes of text in heads; bytes taken from the account
	overflow             *scatterWriter // set once it takes no more groups

	picked, hashedKeys   []*vector.Vector
	known                *vector.Batch
	hits, hitIDs, misses []int32
}

func (p *pass) newGrouper() *grouper {
	kinds := make([]types.Type, len(p.carried))
	for i, position := range p.carried {
		kinds[i] = p.values[position].Type
	}
	g := &grouper{pass: p, heads: vector.NewBatch(kinds)}
	for _, call := range p.calls {
		g.totals = append(g.totals, newAccumulator(call.Call, p.f.concatLimit()))
	}
	return g
}

// assign returns each row's group, and makes those that are new. first gives a new group's arrival from its row.
func (g *grouper) assign(carried []*vector.Vector, n int, first func(row int32) int64) []int32 {
	ids, added := zeros[:n], zeros[:min(n, 1)-min(len(g.first), 1)]
	if len(g.Keys) > 0 {
		ids, added = g.number(carried, n)
	} else {
		g.addHeads(carried, added)
	}
	if len(added) == 0 {
		return ids
	}
	before := len(g.first)
	g.first = vector.Extended(g.first, before+len(added))
	for k, row := range added {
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

// arrivals numbers the groups that are first seen in one turn: the turn in the high half, and the group's number in the
// low. Morsel m has the turn 2m + 1, and the partitions that metadata answers take the even turns between.
func (g *grouper) arrivals(turn int) func(int32) int64 {
	next := int64(turn)<<32 + int64(len(g.first)) - 1
	return func(int32) int64 {
		next++
		return next
	}
}

func (g *grouper) add(b *vector.Batch, morsel int) error {
	if g.divided == nil && g.overflow == nil && g.shouldDivide(morsel) {
		g.divided = g.newRadixRows()
	}
	if g.divided != nil {
		return g.divide(b, morsel)
	}
	if g.overflow != nil {
		if err := g.overflow.addRows(b, g.addKnown(b)); err != nil {
			return err
		}
	} else {
		g.f.interruptibly(g.weight(), func() {
			groups := len(g.first)
			isFull := groups >= steadyGroups/2 && groups+b.Len > cap(g.first)
			if isFull && groups >= g.lastGroups*5/4 {
				g.presize(morsel)
			}
			g.rows += b.Len
			g.picked = pick(g.picked, b.Cols, g.carried)
			g.accumulate(g.assign(g.picked, b.Len, g.arrivals(2*morsel+1)), b)
		})
	}
	if g.morsels == 1 && g.hasEnough() {
		return errStopped // a user's table is one morsel, however long
	}
	return g.accountMemory()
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

func (g *grouper) endMorsel(morsel int) error {
	g.morselsRead++
	if g.divided != nil {
		return g.sealBlock(morsel)
	}
	if g.hasEnough() {
		g.enough.Store(true)
	}
	return nil
}

func (g *grouper) accumulate(groups []int32, b *vector.Batch) {
	for i, total := range g.totals {
		g.picked = pick(g.picked, b.Cols, g.calls[i].positions)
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
			g.known = emptyBatch(len(b.Cols))
		}
		g.known.Gather(b, g.hits)
		g.accumulate(g.hitIDs, g.known)
	}
	return g.misses
}

// accountMemory charges the account for what the groups have grown by, and begins to spill if there is no more.
func (g *grouper) accountMemory() (err error) {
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
	more := int64(size-g.accountedBytes) * 3 / 2
	if more <= 0 || g.overflow == nil && g.account.tryGrow(more) {
		g.accountedBytes = max(size, g.accountedBytes)
		return nil
	}
	if spilled, err := g.spillValues(size - g.accountedBytes); spilled || err != nil {
		return err
	}
	g.accountedBytes = size
	if g.overflow == nil && len(g.Keys) > 0 && g.level < maxLevels {
		g.overflow, err = g.spill()
		return err
	}
	return g.account.growOrFail(more, "the values that an aggregate function collects")
}

// spillValues moves the values that percentiles hold to disk, if that frees a fair amount beyond an excess.
func (g *grouper) spillValues(excess int) (spilled bool, err error) {
	held := 0
	for _, total := range g.totals {
		if p, ok := total.(*percentiles); ok {
			held += p.bytes
		}
	}
	if held < max(excess, g.accountedBytes/4) {
		return false, nil
	}
	for _, total := range g.totals {
		if p, ok := total.(*percentiles); ok && err == nil {
			err = p.spill(g.spills, g.f.counter(g.Aggregate))
		}
	}
	return true, err
}

// steadyGroups is how many groups a worker makes before it judges how many more will come.
const steadyGroups = 1 << 13

// presize is called when the groups are about to outgrow their room. If new ones come as often as they have all along,
// it makes room for those of the morsels to come, which spares several rounds of copying.
func (g *grouper) presize(morsel int) {
	const mostGrowth = 16
	groups := len(g.first)
	steady := (groups-g.lastGroups)*g.lastRows*10 >= g.lastGroups*(g.rows-g.lastRows)*9 && g.lastRows > 0
	g.lastGroups, g.lastRows = groups, g.rows
	if !steady || groups < steadyGroups {
		return
	}
	capacity := min(groups*g.morsels/(morsel+1)*9/8+2*vector.BatchRows, mostGrowth*groups)
	doublingWillDo := capacity <= 2*groups && 4*(morsel+1) < g.morsels
	bytes := int64(g.accountedBytes * (capacity/groups + 1))
	overBudget := g.f.Memory != nil && bytes > g.f.Memory.budget()/int64(4*g.f.threads)
	if doublingWillDo || overBudget {
		return
	}
	g.first = vector.Reserved(g.first, capacity)
	for _, v := range g.heads.Cols {
		v.Reserve(capacity)
	}
	for _, total := range g.totals {
		if a, ok := total.(reservingAccumulator); ok {
			a.reserve(capacity)
		}
	}
	g.keys.reserve(capacity)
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
		v, err := g.f.resultOf(total, g.weight(), g.f.counter(g.Aggregate))
		if err != nil {
			return nil, err
		}
		all.Cols = append(all.Cols, v)
	}
	return columnsOf(all, g.outputs), nil
}

package exec

import (
	"cmp"
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Once its groups outgrow the cache, an aggregate stops grouping and divides the remaining rows in memory into buckets,
// by a hash of their keys. Each bucket is then a morsel of the result: any worker groups it within the cache, and adds
// those of the early groups that belong there. The hash stands for the keys, which are only checked against their
// group's first row. If the rows do not fit in memory, each worker groups its own after all.

// radixRows is one worker's share of the divided rows.
type radixRows struct {
	hasher   rowHasher
	staged   *vector.Batch // the aggregate's values, and then the hash
	blocks   []radixBlock
	memory   account
	borrowed []*[radixBlockRows]int64

	hashes  vector.Vector
	in      vector.Batch
	targets []int32
}

// radixBlock is rows of one morsel, in the order of their buckets.
type radixBlock struct {
	rows   *vector.Batch
	starts []int32 // of each bucket, and then the number of rows
	morsel int
}

const (
	// cachedGroups is about how many groups with hashed keys fit in the cache. Four times as many are expected once
	// the groups, times the share of rows that begin one, reach it.
	cachedGroups   = maxOrdered * 5 / 4
	bucketRows     = 1 << 15
	maxBuckets     = 1 << 9
	radixBlockRows = 1 << 16
)

// buckets returns how many there are, or 0 until rows are divided.
func (p *pass) buckets() int { return int(p.dividing.Load()) }

// bucketOf takes the low bits, since hash tables take the high ones.
func bucketOf(hash int64, buckets int) int { return int(hash) & (buckets - 1) }

// hashIsKey reports whether the one key is a number, and so needs no hash beside it.
func (a *aggregation) hashIsKey() bool {
	return len(a.Keys) == 1 && a.Keys[0].Type.Class() != types.Bytes
}

// shouldDivide is asked before each batch.
func (g *grouper) shouldDivide(morsel int) bool {
	if len(g.first) < g.judgedGroups+cachedGroups/4 {
		return g.buckets() > 0 && !g.undivided.Load()
	}
	expected := len(g.first) * (len(g.first) - g.judgedGroups) / (g.rows - g.judgedRows)
	g.judgedGroups, g.judgedRows = len(g.first), g.rows
	rowsLeft := min(g.inputRows/int64(g.morsels), int64(g.rows/max(g.morselsRead, 1))) * int64(g.morsels-morsel)
	fits := g.f.Memory == nil || rowsLeft*int64(12*len(g.values)+8) < g.f.Memory.budget()
	mayDivide := fits && rowsLeft >= 4*cachedGroups && !g.keepsRows() && g.wanted == 0 && !g.underTopK
	if mayDivide && expected >= cachedGroups*g.keys.cacheFactor() {
		g.dividing.CompareAndSwap(0, int32(min(8<<bits.Len64(uint64(rowsLeft/(8*bucketRows))), maxBuckets)))
	}
	return g.buckets() > 0 && !g.undivided.Load()
}

// cacheFactor returns how many times cachedGroups the table takes before it is slow, judging by the last rows.
func (r *keyReader) cacheFactor() int {
	isLarge := func(p keyPool) bool { return 2*len(p.texts) > r.groups }
	if slices.ContainsFunc(r.pools, isLarge) { // a bucket's texts lie all over memory
		return 2
	}
	const inOrder = 1 << 12 // such keys stay in the cache
	if r.ascending {
		return inOrder
	}
	if r.direct == nil {
		return 1
	}
	const samples, near = 32, 256
	jumps := 0
	for i := 1; i < min(len(r.ids), samples); i++ {
		jumps += bit(slices.ContainsFunc(r.columns, func(words []int64) bool {
			return expr.AbsUint(words[i]-words[i-1]) > near
		}))
	}
	if 2*jumps < samples {
		return inOrder
	}
	return 8
}

func (g *grouper) newRadixRows() *radixRows {
	columns := expr.Types(g.values)
	if !g.hashIsKey() {
		columns = append(columns, types.BigInt)
	}
	d := &radixRows{
		hasher: newRowHasher(expr.Types(g.Keys)), staged: vector.NewBatch(columns), memory: account{memory: g.f.Memory},
	}
	g.spills.hold(d)
	return d
}

// spareColumns has the memory of blocks that are done with. Fresh pages cost more than filling them does.
var spareColumns = sync.Pool{New: func() any { return new([radixBlockRows]int64) }}

// moved returns a column of a block.
func (d *radixRows) moved(v *vector.Vector) *vector.Vector {
	if v.Form == vector.Codes && len(v.Dict.Strs) > 256 { // it is in the cache now, and will not be later
		v.Flatten()
	}
	if v.Form != vector.Ints || len(v.Ints) < radixBlockRows*3/4 {
		return v.Moved(d.targets)
	}
	column := spareColumns.Get().(*[radixBlockRows]int64)
	d.borrowed = append(d.borrowed, column)
	moved := &vector.Vector{Ints: column[:len(v.Ints)]}
	clear(moved.Ints) // which brings it into the cache far sooner than scattered writes would
	moved.Scatter(v, d.targets)
	return moved
}

func (d *radixRows) close() {
	for _, column := range d.borrowed {
		spareColumns.Put(column)
	}
	d.borrowed, d.blocks = nil, nil
	d.memory.close()
}

func (g *grouper) divide(b *vector.Batch, morsel int) error {
	d := g.divided
	g.picked = pick(g.picked, b.Cols, g.carried[:len(g.Keys)])
	before := len(d.hashes.Ints)
	for _, hash := range d.hasher.hash(g.picked, b.Len) {
		d.hashes.Ints = append(d.hashes.Ints, int64(hash))
	}
	added := d.hashes.Slice(before, before+b.Len)
	d.in.Cols, d.in.Len = append(append(d.in.Cols[:0], b.Cols...), &added), b.Len
	d.staged.AppendBatch(&d.in, nil)
	if d.staged.Len+vector.BatchRows <= radixBlockRows {
		return nil
	}
	return g.sealBlock(morsel)
}

// byBucket returns where each bucket starts and where each row moves to, in the memory of targets.
func byBucket(hashes []int64, buckets int, targets []int32) (starts, _ []int32) {
	starts, targets = make([]int32, buckets+2), vector.Resize(targets, len(hashes))
	for _, hash := range hashes {
		starts[bucketOf(hash, buckets)+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for i, hash := range hashes {
		next := &starts[bucketOf(hash, buckets)+1]
		targets[i] = *next
		*next++
	}
	return starts[:buckets+1], targets
}

func (g *grouper) sealBlock(morsel int) error {
	d := g.divided
	if d.staged.Len == 0 {
		return nil
	}
	block := radixBlock{rows: &vector.Batch{Len: d.staged.Len}, morsel: morsel}
	block.starts, d.targets = byBucket(d.hashes.Ints, g.buckets(), d.targets)
	for _, v := range d.staged.Cols {
		block.rows.Cols = append(block.rows.Cols, d.moved(v))
	}
	d.blocks = append(d.blocks, block)
	d.staged.Clear()
	d.hashes.Ints = d.hashes.Ints[:0]
	if g.f.Memory != nil && !d.memory.tryGrow(int64(block.rows.Size()+4*len(block.starts))) {
		g.undivided.Store(true)
	}
	if g.undivided.Load() {
		return g.undivide()
	}
	return nil
}

// undivide groups the rows that have been divided.
func (g *grouper) undivide() error {
	d, part := g.divided, emptyBatch(len(g.values))
	g.divided, d.borrowed = nil, nil
	d.memory.close()
	for i, block := range d.blocks {
		for from := 0; from < block.rows.Len; from += vector.BatchRows {
			part.View(block.rows, from, min(from+vector.BatchRows, block.rows.Len))
			if err := cmp.Or(g.f.interrupted(), g.add(part, block.morsel)); err != nil {
				return err
			}
		}
		d.blocks[i] = radixBlock{}
	}
	return nil
}

// radixGroups is all workers' early groups and divided rows.
type radixGroups struct {
	*pass  // with the hash as its first key
	blocks []radixBlock
	early  []earlyGroups
}

type earlyGroups struct {
	*grouper
	order, starts []int32 // its groups by bucket
}

// withHashKey returns the aggregation that groups by a last value first.
func (a *aggregation) withHashKey() *aggregation {
	hashed, hash := *a, expr.NewColumn(-1, "", types.BigInt)
	hashed.Aggregate = new(*a.Aggregate)
	hashed.Keys = slices.Concat([]*expr.Expr{hash}, a.Keys)
	hashed.values = append(slices.Clip(a.values), hash)
	hashed.carried = slices.Concat([]int{len(a.values)}, a.carried)
	hashed.outputs = slices.Clone(a.outputs)
	for i := range hashed.outputs {
		hashed.outputs[i]++
	}
	return &hashed
}

func (p *pass) finishDivided() (source, error) {
	all := &radixGroups{pass: &pass{aggregation: p.aggregation, inputRows: p.inputRows}}
	if !p.hashIsKey() {
		all.aggregation = p.withHashKey()
	}
	rows := int64(0)
	for _, g := range p.groupers {
		if g.divided != nil {
			all.blocks = append(all.blocks, g.divided.blocks...)
		}
		all.early = append(all.early, earlyGroups{grouper: g})
		rows += int64(len(g.first))
	}
	for _, block := range all.blocks {
		rows += int64(block.rows.Len)
	}
	slices.SortStableFunc(all.blocks, func(a, b radixBlock) int { return cmp.Compare(a.morsel, b.morsel) })
	err := p.f.inParallel(len(all.early), int(rows), func(i int) { all.early[i].arrange() })
	return source{morsels: p.buckets(), rows: rows, reader: func(*worker) reader {
		return &bucketReader{radixGroups: all, rows: vector.NewBatch(expr.Types(all.values))}
	}}, err
}

// arrange puts the groups in the order of their buckets.
func (e *earlyGroups) arrange() {
	hasher, hashes := newRowHasher(expr.Types(e.Keys)), make([]int64, 0, len(e.first))
	part := emptyBatch(len(e.Keys))
	for from := 0; from < len(e.first); from += vector.BatchRows {
		e.f.checkCancelNow()
		part.View(e.heads, from, min(from+vector.BatchRows, len(e.first)))
		for _, hash := range hasher.hash(part.Cols, part.Len) {
			hashes = append(hashes, int64(hash))
		}
	}
	var targets []int32
	e.starts, targets = byBucket(hashes, e.buckets(), nil)
	e.order = make([]int32, len(targets))
	for group, target := range targets {
		e.order[target] = int32(group)
	}
	if !e.hashIsKey() {
		e.heads.Cols = slices.Concat([]*vector.Vector{{Ints: hashes}}, e.heads.Cols)
	}
	e.keys, e.divided = nil, nil
}

// bucketReader groups one bucket after another, in the same memory.
type bucketReader struct {
	*radixGroups
	g          *grouper
	rows, view *vector.Batch
	turns      []int32 // of rows
	result     *vector.Batch
	given      int
}

func (r *bucketReader) start(bucket int) (err error) {
	r.g = r.reusing(r.g)
	for i, block := range r.blocks {
		if i%warmedBlocks == 0 {
			warmBucket(r.blocks[i:min(i+warmedBlocks, len(r.blocks))], bucket)
		}
		for from, end := int(block.starts[bucket]), int(block.starts[bucket+1]); from < end; {
			n := min(end-from, vector.BatchRows-r.rows.Len)
			for c, v := range r.rows.Cols {
				part := block.rows.Cols[c].Slice(from, from+n)
				v.AppendVector(&part, nil)
			}
			for range n {
				r.turns = append(r.turns, int32(2*block.morsel+1))
			}
			r.rows.Len += n
			from += n
			if r.rows.Len == vector.BatchRows {
				r.group()
			}
		}
	}
	r.group()
	for _, e := range r.early {
		for at := range slices.Chunk(e.order[e.starts[bucket]:e.starts[bucket+1]], vector.BatchRows) {
			r.g.mergeSome(e.grouper, at)
		}
	}
	r.result, err = r.g.results()
	r.given = 0
	return err
}

const warmedBlocks = 8

// warmBucket loads a bucket's rows in some blocks, so that the misses of the cache overlap.
func warmBucket(blocks []radixBlock, bucket int) {
	var sum int64
	for _, block := range blocks {
		from, to := block.starts[bucket], min(block.starts[bucket+1], block.starts[bucket]+256)
		for _, v := range block.rows.Cols {
			for i := from; i < to && v.Form == vector.Ints; i += 16 {
				sum += v.Ints[i]
			}
			for i := from; i < to && v.Form == vector.Strs; i += 8 {
				sum += int64(len(v.Strs[i]))
			}
		}
	}
	runtime.KeepAlive(sum)
}

// reusing returns a grouper without groups, in the memory of another if there is one.
func (p *pass) reusing(old *grouper) *grouper {
	g := p.newGrouper()
	if old == nil || old.keys == nil || len(old.hashed) > 1 {
		return g
	}
	old.heads.Clear()
	old.keys.clear()
	g.heads, g.keys, g.hashed, g.first, g.known = old.heads, old.keys, old.hashed, old.first[:0], old.known
	for i, total := range old.totals {
		if a, ok := total.(reusableAccumulator); ok {
			a.clear()
			g.totals[i] = total
		}
	}
	return g
}

func (r *bucketReader) group() {
	if r.rows.Len == 0 {
		return
	}
	r.f.checkCancelNow()
	g := r.g
	g.picked = pick(g.picked, r.rows.Cols, g.carried)
	g.accumulate(g.assign(g.picked, r.rows.Len, func(row int32) int64 { return int64(r.turns[row]+1)<<32 - 1 }), r.rows)
	r.rows.Clear()
	r.turns = r.turns[:0]
}

// mergeSome adds at most a batch of another's groups.
func (g *grouper) mergeSome(other *grouper, at []int32) {
	if g.known == nil {
		g.known = emptyBatch(len(g.carried))
	}
	g.known.Gather(other.heads, at)
	to := g.assign(g.known.Cols, len(at), func(row int32) int64 { return other.first[at[row]] })
	for task := range g.mergeTasks() {
		g.merge(task, to, other, at)
	}
}

func (r *bucketReader) next() (*vector.Batch, error) {
	if r.given == r.result.Len {
		return nil, nil
	}
	if r.view == nil {
		r.view = emptyBatch(len(r.result.Cols))
	}
	r.view.View(r.result, r.given, min(r.given+vector.BatchRows, r.result.Len))
	r.given += r.view.Len
	return r.view, nil
}

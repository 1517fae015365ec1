package store

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
	"github.com/firndb/firn/partitions"
)

// sealer turns written rows into a load: new partitions, edits of old ones, and runs for the indexes.
//
// An updated row either moves to a new partition, or is patched: its partition is replaced by one that has new blocks
// for the changed columns and shares the others. So a counter beside a long text costs what the counter does.
type sealer struct {
	ctx   context.Context
	store *Store
	base  *layout
	out   blockSaver
	keys  keyChanges

	result   *load // apart from the buffers, which it outlives
	old, row []types.Value
}

// patchFactor is how many bytes of columns may be encoded again for each byte of the rows that would otherwise move.
const patchFactor = 8

// sealedRow is an entry on its way into a layout.
type sealedRow struct {
	*entry
	at      rowPosition // of the row that it replaces
	patched bool
}

func (s *Store) newSealer(ctx context.Context, base *layout, out *packWriter) *sealer {
	z := &sealer{ctx: ctx, store: s, base: base, out: s.newBlockSaver(out), result: new(load)}
	z.keys = s.newKeyChanges(base.schema, z.out.add)
	z.old = make([]types.Value, base.schema.keyWidth)
	z.row = make([]types.Value, base.schema.keyWidth)
	return z
}

// seal takes one entry at most for each id, in the order of ids. Unless all is set, it leaves out the rows that do not
// fill a partition, and returns them: the load deletes the rows that those replace.
func (z *sealer) seal(written []*entry, all bool) (_ *load, left []*entry, err error) {
	rows, err := z.editPartitions(written)
	if err != nil {
		return nil, nil, err
	}
	var moved []*entry
	for _, r := range rows {
		if !r.deleted() && !r.patched {
			moved = append(moved, r.entry)
		}
	}
	n := len(moved)
	if !all {
		n -= n % z.store.opts.PartitionRows
	}
	for i := range rows {
		r := &rows[i]
		isSealed := r.patched || !r.deleted() && n > 0 && r.id <= moved[n-1].id
		if err := cmp.Or(z.reindex(r, isSealed), z.keys.cutIfFull(), z.ctx.Err()); err != nil {
			return nil, nil, err
		}
	}
	if err := z.buildPartitions(moved[:n]); err != nil {
		return nil, nil, err
	}
	z.result.runs, err = z.keys.finish(z.ctx)
	return z.result, moved[n:], err
}

// editPartitions finds the rows that the entries replace, and deletes or patches them.
func (z *sealer) editPartitions(written []*entry) (_ []sealedRow, err error) {
	rows := make([]sealedRow, len(written))
	byPartition := map[int][]*sealedRow{}
	var order []int
	for i, e := range written {
		r := &rows[i]
		r.entry = e
		if e.inserted {
			continue
		}
		if r.at, err = z.base.mustLocate(e.id); err != nil {
			return nil, err
		}
		group := byPartition[r.at.part]
		if group == nil {
			order = append(order, r.at.part)
		}
		byPartition[r.at.part] = append(group, r)
	}
	for _, part := range order {
		if err := cmp.Or(z.editPartition(z.base.part(part), byPartition[part]), z.ctx.Err()); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (z *sealer) editPartition(p *partitions.Partition, rows []*sealedRow) (err error) {
	sc := z.base.schema
	kept, bytes := allColumns, 0
	// A row with another cluster key belongs elsewhere.
	isPatchable := func(r *sealedRow) bool { return r.kept != 0 && r.kept.hasAll(sc.cluster.Columns) }
	for _, r := range rows {
		if isPatchable(r) {
			kept &= r.kept
			bytes += len(r.row) + entryOverhead/2
		}
	}
	changed := slices.DeleteFunc(slices.Clone(sc.all), kept.has)
	patches := bytes > 0 && sc.patchCost(p, changed) <= patchFactor*bytes
	deletion, patch := newEdit(p), newEdit(p)
	var patched []*sealedRow
	for _, r := range rows {
		r.patched = patches && isPatchable(r)
		if r.patched {
			patched = append(patched, r)
			patch.add(r.id, r.at.row)
		} else {
			deletion.add(r.id, r.at.row)
		}
	}
	z.result.addEdit(deletion)
	if patches {
		patch.to, err = z.patch(p, changed, patched)
		z.result.addEdit(patch)
	}
	return err
}

// patchCost weighs the work of encoding some columns of a partition again, in bytes.
func (s *schema) patchCost(p *partitions.Partition, columns []int) (cost int) {
	const bytesPerValue = 4
	for _, col := range columns {
		cost += p.ColumnBytes(s.fields, col) + bytesPerValue*p.Rows()
	}
	return cost
}

func (z *sealer) patch(p *partitions.Partition, changed []int, rows []*sealedRow) (_ *partitions.Partition, err error) {
	fields := z.base.schema.fields
	columns := make([]*vector.Vector, len(fields))
	for _, col := range changed {
		if columns[col], err = p.Decode(fields, col); err != nil {
			return nil, err
		}
	}
	for len(columns) > 0 && columns[len(columns)-1] == nil {
		columns = columns[:len(columns)-1]
	}
	for _, row := range rows {
		r := wire.NewReader(row.row)
		for _, column := range columns {
			v := r.Value()
			if column != nil {
				column.Set(row.at.row, v)
			}
		}
	}
	return z.out.revise(p, fields, columns)
}

// reindex removes the keys of the row that r replaces. If r is being sealed it adds r's keys. A key that stays as it
// was is left alone.
func (z *sealer) reindex(r *sealedRow, sealed bool) (err error) {
	if !r.deleted() {
		decodeRow(z.row, r.row)
	}
	for i := range z.base.schema.indexes {
		ix := &z.base.schema.indexes[i]
		for k := 0; k < len(ix.Columns) && !r.inserted; k++ {
			col := ix.Columns[k]
			if r.kept.has(col) {
				z.old[col] = z.row[col]
			} else if z.old[col], err = z.base.value(r.at, col); err != nil {
				return err
			}
		}
		if sealed && !r.inserted && ix.sameValues(z.old, z.row) {
			continue
		}
		if !r.inserted {
			z.keys.remove(i, z.old, r.id)
		}
		if sealed {
			z.keys.add(i, z.row, r.id)
		}
	}
	return nil
}

func (z *sealer) buildPartitions(rows []*entry) error {
	sc := z.base.schema
	rows, err := sc.inClusterOrder(z.ctx, rows)
	for len(rows) > 0 && err == nil {
		n, bytes := 0, 0
		for ; n < min(len(rows), z.store.opts.PartitionRows) && bytes < z.store.partitionBytes(); n++ {
			bytes += len(rows[n].row)
		}
		p := partitions.Build(sc.fields, sc.decodeRows(rows[:n]), idsOf(rows[:n]), 0)
		z.result.parts = append(z.result.parts, p)
		rows = rows[n:]
		err = cmp.Or(z.out.addAll(p.Blocks), z.ctx.Err())
	}
	return err
}

// blockSaver writes new blocks, once there are enough of them to be worth a file and to matter in memory.
type blockSaver struct {
	packs   *packWriter // nil keeps all in memory
	pending []*block.Block
	bytes   int
	least   int // of bytes, from which blocks are written
}

const maxUnsavedBytes = 4 << 20

func (s *Store) newBlockSaver(packs *packWriter) blockSaver {
	return blockSaver{packs: packs, least: min(s.opts.PartitionBytes/4, maxUnsavedBytes)}
}

func (s *blockSaver) add(b *block.Block) error {
	if s.packs == nil {
		return nil
	}
	s.pending = append(s.pending, b)
	s.bytes += b.Size()
	if s.bytes < s.least {
		return nil
	}
	pending := s.pending
	s.pending = nil
	return s.packs.putAll(slices.Values(pending))
}

func (s *blockSaver) addAll(blocks iter.Seq[*block.Block]) error {
	for b := range blocks {
		if err := s.add(b); err != nil {
			return err
		}
	}
	return nil
}

// revise returns p with the columns that are not nil.
func (s *blockSaver) revise(
	p *partitions.Partition, fields []partitions.Field, columns []*vector.Vector,
) (*partitions.Partition, error) {
	revision := p.Revise(fields)
	for col, v := range columns {
		if v != nil {
			revision.Replace(col, v)
		}
	}
	revised, blocks := revision.Finish()
	return revised, s.addAll(slices.Values(blocks))
}

// keyChanges collects the entries and tombstones of all indexes, in bounded memory.
type keyChanges struct {
	schema  *schema
	hooks   sorted.Hooks
	batches []sorted.Batch
	runs    []sorted.Runs
	key     []byte
	bytes   int
	limit   int // of bytes
}

// sortBytes is the most bytes of keys that are sorted at a time.
const sortBytes = 16 << 20

func (s *Store) newKeyChanges(sc *schema, store func(*block.Block) error) keyChanges {
	return keyChanges{
		schema: sc, hooks: sorted.Hooks{Store: store}, limit: min(s.opts.PartitionBytes, sortBytes),
		batches: make([]sorted.Batch, len(sc.indexes)), runs: make([]sorted.Runs, len(sc.indexes)),
	}
}

func (c *keyChanges) add(index int, row []types.Value, id RowID) {
	c.key = c.schema.indexes[index].appendKey(c.key[:0], row)
	c.addKey(index, c.key, id)
}

func (c *keyChanges) remove(index int, row []types.Value, id RowID) {
	c.key = c.schema.indexes[index].appendKey(c.key[:0], row)
	c.removeKey(index, c.key, id)
}

func (c *keyChanges) addKey(index int, key []byte, id RowID) {
	c.batches[index].Add(key, id)
	c.bytes += len(key) + entryOverhead
}

func (c *keyChanges) removeKey(index int, key []byte, id RowID) {
	c.batches[index].Remove(key, id)
	c.bytes += len(key) + entryOverhead
}

func (c *keyChanges) cutIfFull() error {
	if c.bytes < c.limit {
		return nil
	}
	return c.cut()
}

func (c *keyChanges) cut() error {
	c.bytes = 0
	for i := range c.batches {
		run, err := c.batches[i].Run(c.hooks)
		if err != nil {
			return err
		}
		c.runs[i] = c.runs[i].With(run)
	}
	return nil
}

// finish returns one run at most for each index.
func (c *keyChanges) finish(ctx context.Context) ([]sorted.Runs, error) {
	if err := c.cut(); err != nil {
		return nil, err
	}
	for i, runs := range c.runs {
		run, err := mergeAll(ctx, runs, c.hooks)
		if err != nil {
			return nil, err
		}
		c.runs[i] = sorted.Runs(nil).With(run)
	}
	return c.runs, nil
}

// edit deletes or patches some rows of a partition. It names them twice: by position, for a layout that still has
// that partition, and by id for any other.
type edit struct {
	of   uint64 // the partition's stamp
	rows *roaring.Bitmap
	ids  *roaring64.Bitmap
	to   *partitions.Partition // the partition with the rows' new values, or nil if they are deleted
}

func newEdit(p *partitions.Partition) edit {
	return edit{of: p.Stamp(), rows: roaring.New(), ids: roaring64.New()}
}

func (e *edit) add(id RowID, row int) {
	e.rows.Add(uint32(row))
	e.ids.Add(uint64(id))
}

// others returns the rows of the new partition that the edit is not about, or nil.
func (e *edit) others() *roaring.Bitmap {
	others := roaring.Flip(e.rows, 0, uint64(e.to.Rows()))
	if others.IsEmpty() {
		return nil
	}
	return others
}

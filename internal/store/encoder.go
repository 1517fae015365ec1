package store

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
	"github.com/firndb/firn/partitions"
)

// encoder writes a manifest or a log record. decoder is its mirror.
type encoder struct {
	wire.Writer
	copies map[*block.Block]block.Address // if set, where the blocks are
	packs  map[*block.Pack]bool           // those referred to
	// What clones share is written once, and numbered from 1 in the order of writing.
	parts map[*partitions.Partition]int
	runs  map[*sorted.Run]int

	row     wire.Writer
	omitted int // bytes of rows that were left out
	err     error
}

// The first byte of an op.
const (
	opWrite = iota + 1
	opTable
	opDropTable
	opDatabase
	opDropDatabase
	opObject
)

func (o *writeOp) marshal(e *encoder) {
	e.Byte(opWrite)
	e.Uint(o.table.id)
	e.counters(o.table.counters)
	e.Len(len(o.loads))
	for _, l := range o.loads {
		e.load(l)
	}
	if n := len(o.loads); n > 0 {
		e.indexes(o.loads[n-1].runs)
	}
	e.entries(o.entries, true)
}

func (e *encoder) load(l *load) {
	e.Bool(l.clears)
	e.Bool(l.inBulk)
	e.Int(l.added)
	e.Len(len(l.parts))
	for _, p := range l.parts {
		e.partition(p)
	}
	e.Len(len(l.edits))
	for _, edit := range l.edits {
		e.Fixed64(edit.of)
		e.bitmap(edit.rows)
		e.ids(edit.ids)
		e.Bool(edit.to != nil)
		if edit.to != nil {
			e.partition(edit.to)
		}
	}
}

// bitmap writes one that may be nil.
func (e *encoder) bitmap(b *roaring.Bitmap) {
	var data []byte
	if b != nil && e.err == nil {
		data, e.err = b.ToBytes()
	}
	e.Bytes(data)
}

func (e *encoder) ids(ids *roaring64.Bitmap) {
	var data []byte
	if e.err == nil {
		data, e.err = ids.ToBytes()
	}
	e.Bytes(data)
}

func (o *tableOp) marshal(e *encoder) {
	e.Byte(opTable)
	e.table(o.table)
	e.Bool(o.replaces != nil)
	e.Uint(o.revives)
	e.Bool(o.image != nil)
	if o.image != nil {
		e.version(o.image)
	}
	e.Bool(o.source != nil)
	if o.source != nil {
		e.Uint(o.source.id)
		e.indexes(o.runs)
	}
}

func (o *dropTableOp) marshal(e *encoder) {
	e.Byte(opDropTable)
	e.Uint(o.table.id)
}

func (o *databaseOp) marshal(e *encoder) {
	e.Byte(opDatabase)
	e.String(o.name)
	e.Bytes(o.meta)
	e.Bool(o.create)
}

func (o *dropDatabaseOp) marshal(e *encoder) {
	e.Byte(opDropDatabase)
	e.String(o.name)
}

func (o *objectOp) marshal(e *encoder) {
	e.Byte(opObject)
	e.String(o.database)
	e.object(o.object)
	e.Bool(o.drop)
}

func (e *encoder) object(o Object) {
	e.String(o.Kind)
	e.String(o.Name)
	e.Bytes(o.Data)
}

func (e *encoder) counters(c *counters) {
	e.Uint(c.lastRow.Load())
	e.Uint(c.lastSerial.Load())
	e.Uint(c.lastAuto.Load())
	e.Uint(c.looseDates.Load())
}

// The flags of an entry.
const (
	entryInserted = 1 << iota
	entryKeeps    // the columns that it changes follow
	entryPartial  // its row has NULL for the others
)

// minPartialRow is the size from which the log holds only the changed columns of a row. Replay must then read the rest.
const minPartialRow = 256

func (e *encoder) entries(entries []entry, mayBePartial bool) {
	const framing = 12 // is mostly enough for an entry
	size := 0
	for i := range entries {
		size += len(entries[i].row) + framing
	}
	e.Buf = slices.Grow(e.Buf, size)
	e.Len(len(entries))
	for i := range entries {
		e.entry(&entries[i], mayBePartial)
	}
}

func (e *encoder) entry(written *entry, mayBePartial bool) {
	flags, row := byte(0), written.row
	switch {
	case written.inserted:
		flags = entryInserted
	case written.kept == 0:
	case mayBePartial && len(row) >= minPartialRow:
		e.row.Buf = e.row.Buf[:0]
		written.appendChanged(&e.row)
		flags = entryKeeps | entryPartial
		row = wire.View(e.row.Buf)
		e.omitted += len(written.row) - len(row)
	default:
		flags = entryKeeps
	}
	e.Int(written.id)
	e.Byte(flags)
	if flags&entryKeeps != 0 {
		e.Uint(uint64(^written.kept))
	}
	e.String(row)
}

func (e *encoder) numbers(list []int) {
	e.Len(len(list))
	for _, n := range list {
		e.Len(n)
	}
}

func (e *encoder) table(t *Table) {
	e.Uint(t.id)
	e.String(t.database)
	e.String(t.name)
	e.Bytes(t.meta)
	e.counters(t.counters)
	e.Uint(uint64(t.lastColumn))
	e.Uint(uint64(t.lastIndex))
	e.Len(len(t.columns))
	for _, c := range t.columns {
		e.Uint(uint64(c.ID))
		e.String(c.Name)
		e.columnType(c.Type)
		e.Bool(c.Nullable)
		e.Value(c.Fill)
		e.Byte(byte(c.Searched))
	}
	e.Len(len(t.indexes))
	for i := range t.indexes {
		ix := &t.indexes[i]
		e.Uint(uint64(ix.ID))
		e.String(ix.Name)
		e.numbers(ix.Columns)
		e.numbers(ix.Prefixes)
		e.Bool(ix.Unique)
		e.Bool(ix.Primary)
		e.Bool(ix.HasDuplicates)
	}
	e.numbers(t.cluster.Columns)
	e.Bool(t.interleaved)
}

func (e *encoder) columnType(t types.Type) {
	e.Buf = append(e.Buf, byte(t.Kind), t.Bits, t.Precision, t.Scale)
	e.Uint(uint64(t.Length))
	e.Bool(t.Collation != nil)
	if t.Collation != nil {
		e.String(t.Collation.String())
	}
	if t.IsLabelled() {
		e.Len(len(t.Labels.Names))
		for _, name := range t.Labels.Names {
			e.String(name)
		}
	}
}

func (e *encoder) version(v *version) {
	l := v.layout
	e.Int(v.rows)
	e.Len(l.len())
	for i, s := range l.metas.items {
		e.partition(l.part(i))
		e.Uint(s.serial)
		e.Buf = append(e.Buf, byte(s.tier), s.level)
		e.Bool(s.full)
		e.bitmap(bitmapAt(l.deleted, i))
	}
	for _, runs := range l.allRuns() {
		e.index(runs)
	}
	e.entries(v.recent.net(), false)
}

// isFirstUse writes the number of something that has been written before, or else 0, and reports the latter.
func isFirstUse[T comparable](e *encoder, numbers *map[T]int, item T) bool {
	n := (*numbers)[item]
	e.Len(n)
	if n == 0 {
		if *numbers == nil {
			*numbers = map[T]int{}
		}
		(*numbers)[item] = len(*numbers) + 1
	}
	return n == 0
}

func (e *encoder) partition(p *partitions.Partition) {
	if isFirstUse(e, &e.parts, p) {
		p.Marshal(&e.Writer, e.block)
	}
}

func (e *encoder) run(r *sorted.Run) {
	if isFirstUse(e, &e.runs, r) {
		r.Marshal(&e.Writer, e.block)
	}
}

func (e *encoder) index(runs sorted.Runs) {
	e.Len(len(runs))
	for _, run := range runs {
		e.run(run)
	}
}

func (e *encoder) indexes(all []sorted.Runs) {
	e.Len(len(all))
	for _, runs := range all {
		e.index(runs)
	}
}

func (e *encoder) block(b *block.Block) {
	at := b.Address()
	if e.copies != nil {
		at = e.copies[b]
	}
	if at.Pack == nil {
		e.err = errors.New("a block that is to be referred to is not on disk")
		return
	}
	if e.packs == nil {
		e.packs = map[*block.Pack]bool{}
	}
	e.packs[at.Pack] = true
	e.Uint(at.Pack.Number)
	e.Int(at.Offset)
	e.Len(at.Length)
	e.Len(b.Size())
	e.Fixed32(at.Sum)
	e.Len(at.Directory)
	if at.Directory > 0 {
		e.Fixed32(at.DirectorySum)
	}
}

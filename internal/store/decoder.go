package store

import (
	"math"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/postings"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
	"github.com/firndb/firn/partitions"
)

// decoder reads what encoder wrote. Nothing that it returns may be used if it has a fault.
type decoder struct {
	*wire.Reader
	format    int
	folder    *folder
	packs     map[*block.Pack]bool // those referred to
	pack      *block.Pack          // the last of them
	parts     []*partitions.Partition
	runs      []*sorted.Run
	lastTable uint64
}

// op reads the next op of a record, which is to be applied to st.
func (d *decoder) op(st *state) op {
	switch d.Byte() {
	case opWrite:
		return d.writeOp(st)
	case opTable:
		return d.tableOp(st)
	case opDropTable:
		return &dropTableOp{d.tableOf(st, d.Uint())}
	case opDatabase:
		return &databaseOp{d.name(), d.Bytes(), d.Bool()}
	case opDropDatabase:
		return &dropDatabaseOp{d.name()}
	case opObject:
		return &objectOp{d.name(), d.object(), d.Bool()}
	}
	d.Fail(wire.ErrMalformed)
	return nil
}

// name reads a string that does not keep the whole input in memory.
func (d *decoder) name() string { return strings.Clone(d.Text()) }

func (d *decoder) object() Object { return Object{d.name(), d.name(), d.Bytes()} }

func (d *decoder) tableOf(st *state, id uint64) *Table {
	if v := st.version(id); d.Require(v != nil) {
		return v.table
	}
	return nil
}

func (d *decoder) writeOp(st *state) op {
	o := &writeOp{table: d.tableOf(st, d.Uint()), replayed: true}
	if o.table == nil {
		return nil
	}
	var logged counters
	d.counters(&logged)
	o.table.counters.advanceTo(&logged)
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		if d.format == 1 {
			o.loads = append(o.loads, d.loadOfFormat1(o))
		} else {
			o.loads = append(o.loads, d.load())
		}
	}
	if n := len(o.loads); n > 0 && d.format > 1 {
		o.loads[n-1].runs = d.indexes(o.table)
	}
	o.entries = d.entries(o.table, true)
	return o
}

func (d *decoder) partitions() (parts []*partitions.Partition) {
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		parts = append(parts, d.partition())
	}
	return parts
}

func (d *decoder) load() *load {
	l := &load{clears: d.Bool(), inBulk: d.Bool(), added: d.Int(), parts: d.partitions()}
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		e := edit{of: d.Fixed64(), rows: d.bitmap(), ids: d.ids()}
		if d.Require(e.rows != nil) && d.Bool() {
			e.to = d.partition()
			d.Require(int(e.rows.Maximum()) < e.to.Rows())
		}
		l.edits = append(l.edits, e)
	}
	return l
}

// loadOfFormat1 reads the next load of a write: new partitions, and their own keys.
func (d *decoder) loadOfFormat1(o *writeOp) *load {
	l := &load{inBulk: true, parts: d.partitions(), runs: make([]sorted.Runs, len(o.table.indexes))}
	for _, p := range l.parts {
		l.added += int64(p.Rows())
	}
	if n := len(o.loads); n > 0 {
		copy(l.runs, o.loads[n-1].runs)
	}
	for i, runs := range d.indexes(o.table) {
		l.runs[i] = l.runs[i].WithAll(runs)
	}
	return l
}

// bitmap returns one that is not empty, or nil.
func (d *decoder) bitmap() *roaring.Bitmap {
	data, b := d.Text(), roaring.New()
	if data == "" {
		return nil
	}
	_, err := b.ReadFrom(strings.NewReader(data))
	if !d.Require(err == nil && b.Validate() == nil && !b.IsEmpty()) {
		return nil
	}
	return b
}

func (d *decoder) ids() *roaring64.Bitmap {
	data, ids := d.Text(), roaring64.New()
	// It starts with a count, for which the library allocates before it reads on.
	if d.Require(wire.NewReader(data).Fixed64() <= uint64(len(data))) {
		_, err := ids.ReadFrom(strings.NewReader(data))
		d.Require(err == nil && ids.Validate() == nil)
	}
	return ids
}

func (d *decoder) tableOp(st *state) op {
	o := &tableOp{table: d.table()}
	if o.table == nil {
		return nil
	}
	if d.Bool() {
		o.replaces = d.tableOf(st, o.table.id)
	} else {
		d.Require(st.version(o.table.id) == nil)
	}
	o.revives = d.Uint()
	if d.Bool() {
		o.image = d.version(o.table)
	}
	if d.Bool() {
		o.source = d.tableOf(st, d.Uint())
		o.runs = d.indexes(o.table)
	}
	if o.source != nil && o.source == o.replaces {
		kept := o.source.counters
		kept.advanceTo(o.table.counters)
		kept.lastAuto.Store(o.table.counters.lastAuto.Load())
		o.table.counters = kept
	}
	return o
}

func (d *decoder) counters(c *counters) {
	c.lastRow.Store(d.Uint())
	c.lastSerial.Store(d.Uint())
	c.lastAuto.Store(d.Uint())
	if d.format > 1 {
		c.looseDates.Store(d.Uint())
	}
}

func (d *decoder) entries(t *Table, mayBePartial bool) []entry {
	entries := make([]entry, d.UpTo(d.Left()/3))
	for i := range entries {
		e := &entries[i]
		e.id = d.Int()
		flags := d.Byte()
		e.inserted = flags&entryInserted != 0
		e.partial = flags&entryPartial != 0
		if flags&entryKeeps != 0 {
			e.kept = ^columnSet(d.Uint())
		}
		e.row = d.Text()
		d.Require((mayBePartial || !e.partial) && (e.kept == 0 || !e.inserted && !e.deleted()))
		d.Require(e.id > 0 && (e.deleted() && !e.inserted || t.validRow(e.row)))
	}
	return entries
}

func (d *decoder) numbers() (list []int) {
	for range d.Count() {
		list = append(list, d.UpTo(math.MaxInt32))
	}
	return list
}

func (d *decoder) id() uint32 { return uint32(d.UpTo(math.MaxInt32)) }

// table returns nil if there is a fault.
func (d *decoder) table() *Table {
	t := &Table{id: d.Uint(), database: d.name(), name: d.name(), meta: d.Bytes(), counters: new(counters)}
	t.key = keyOf(t.name)
	d.lastTable = max(d.lastTable, t.id)
	d.counters(t.counters)
	lastColumn, lastIndex := d.id(), d.id()
	def := Definition{Name: t.name}
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		c := Column{ID: d.id(), Name: d.name(), Type: d.columnType(), Nullable: d.Bool(), Fill: d.Value()}
		if d.format > 1 {
			c.Searched = postings.ParserSet(d.Byte())
		}
		def.Columns = append(def.Columns, c)
	}
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		ix := Index{d.id(), d.name(), d.numbers(), d.numbers(), d.Bool(), d.Bool(), d.format > 1 && d.Bool()}
		def.Indexes = append(def.Indexes, ix)
	}
	def.ClusterBy = d.numbers()
	def.Interleaved = d.format > 1 && d.Bool()
	var err error
	t.schema, err = newSchema(&def, lastColumn, lastIndex)
	if !d.Require(err == nil && t.id != 0) {
		return nil
	}
	return t
}

func (d *decoder) columnType() types.Type {
	t := types.Type{
		Kind: types.Kind(d.Byte()), Bits: d.Byte(), Precision: d.Byte(), Scale: d.Byte(), Length: uint32(d.Uint()),
	}
	if d.Bool() {
		if id, err := sql.ParseCollation("", d.Text(), false); d.Require(err == nil) {
			t.Collation = types.CollationOf(id)
		}
	}
	if t.IsLabelled() {
		t.Labels = new(types.Labels)
		for range d.Count() {
			t.Labels.Names = append(t.Labels.Names, d.name())
		}
	}
	d.Require(t.Kind <= types.Vector && t.Bits <= 64)
	return t
}

func (d *decoder) version(t *Table) *version {
	l := newLayout(t.schema)
	v := &version{table: t, layout: l, rows: d.Int()}
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		p := d.partition()
		s := partitionMeta{d.Uint(), tier(d.Byte()), d.Byte(), d.Bool()}
		l.parts.items = append(l.parts.items, p)
		l.metas.items = append(l.metas.items, s)
		if deleted := d.bitmap(); d.Require(s.tier < tiers) && deleted != nil {
			d.Require(int(deleted.Maximum()) < p.Rows())
			l.deleted = append(padded(l.deleted, l.len()-1), deleted)
		}
	}
	for i := range l.indexes {
		l.indexes[i] = d.index()
	}
	l.locator = d.index()
	entries := d.entries(t, false)
	if d.Err() == nil {
		l.rebuildRanges()
		if len(entries) > 0 {
			v.recent = v.recent.append(t, entries...)
		}
	}
	return v
}

func (d *decoder) index() (runs sorted.Runs) {
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		runs = append(runs, d.run())
	}
	return slices.Clip(runs)
}

// readShared reads the number of something that was read before, or 0 and then the thing itself.
func readShared[T any](d *decoder, known *[]T, read func(*wire.Reader, int, func() *block.Block) T) T {
	if n := d.UpTo(len(*known)); n > 0 {
		return (*known)[n-1]
	}
	item := read(d.Reader, d.format, d.block)
	*known = append(*known, item)
	return item
}

func (d *decoder) partition() *partitions.Partition {
	return readShared(d, &d.parts, partitions.Unmarshal)
}

func (d *decoder) run() *sorted.Run { return readShared(d, &d.runs, sorted.Unmarshal) }

// indexes reads runs for the first indexes of a table. In format 1 their count was a bool.
func (d *decoder) indexes(t *Table) []sorted.Runs {
	all := make([]sorted.Runs, d.UpTo(len(t.indexes)))
	for i := range all {
		all[i] = d.index()
	}
	return all
}

// maxBlock is above the size of any block.
const maxBlock = math.MaxInt32

func (d *decoder) block() *block.Block {
	number, offset, length := d.Uint(), d.Int(), d.UpTo(maxBlock)
	size := d.UpTo(maxBlock)
	at := block.Address{Offset: offset, Length: length, Sum: d.Fixed32()}
	if d.format == 1 {
		size = min(size+length, maxBlock) // it gave what compression had saved
	} else {
		at.Directory = d.UpTo(length)
		if at.Directory > 0 {
			at.DirectorySum = d.Fixed32()
		}
	}
	if !d.Require(offset >= wire.HeaderSize && offset < math.MaxInt64/2) {
		return nil
	}
	end := offset + int64(length)
	if d.pack == nil || d.pack.Number != number {
		d.pack = d.folder.pack(number, end).Pack
		if d.packs == nil {
			d.packs = map[*block.Pack]bool{}
		}
		d.packs[d.pack] = true
	} else {
		d.pack.ExtendTo(end)
	}
	at.Pack = d.pack
	return block.At(at, size)
}

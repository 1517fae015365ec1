package partitions

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/postings"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

var rowIDField = Field{Type: types.BigInt}

// Field is a table's column, as partitions know it. A column is named by its position among a table's fields, and -1
// is the row id.
//
// For the engine.
type Field struct {
	ID       uint32 // stable while the table is altered; 0 is the row id
	Name     string
	Type     types.Type
	Fill     types.Value        // what it reads as in a partition that was written without it
	Searched postings.ParserSet // of the full-text indexes that it is in
}

// Partition is an immutable group of rows. It outlives changes to its table's columns, so it knows neither their names
// nor their types: look at it through the [Set] that it is in.
//
// For the engine.
type Partition struct {
	rows      int
	columns   []column // the row ids first
	stamp     uint64
	madeTerms sync.Map // by termsKey, those that it was written without

	// A deferred partition has these instead.
	source  func(position int) *vector.Vector
	encoded []atomic.Pointer[column]
	// One of a program's Table has encoded, for the statistics alone, and this.
	external *external
}

type column struct {
	id      uint32
	stats   encoding.Stats
	data    *block.Block // nil where stats say everything: one value throughout, or consecutive row ids
	digest  *block.Block // nil, or which values occur: a list of few, or a Bloom filter of many
	bitmaps *block.Block // nil, or which value of the list each row has
	terms   [postings.Parsers]terms
	paths   []path // of a JSON column, whose data then has only the skeletons
}

var encoders = sync.Pool{New: func() any { return new(encoding.Encoder) }}

// Build encodes a partition from one vector for each field, which it may overwrite. ids holds the row ids; if it is
// nil they count up from firstID.
//
// For the engine.
func Build(fields []Field, vectors []*vector.Vector, ids *vector.Vector, firstID int64) *Partition {
	p := withIDs(len(fields), vectors[0].Len(), ids, firstID)
	for i, f := range fields {
		p.columns = append(p.columns, buildColumn(f, vectors[i]))
	}
	return p
}

func buildColumn(f Field, v *vector.Vector) column {
	if f.Type.Kind == types.JSON {
		return buildDocuments(f, v)
	}
	c := encodeColumn(f, v, true)
	if f.ID != rowIDField.ID {
		c.addDigest(f.Type, v)
		c.addTerms(&f, v)
	}
	return c
}

// Draft is a quicker Build, for rows that are about to be written again. The partition must not be pruned.
//
// For the engine.
func Draft(fields []Field, vectors []*vector.Vector, ids *vector.Vector, firstID int64) *Partition {
	p := withIDs(len(fields), vectors[0].Len(), ids, firstID)
	for i, f := range fields {
		if f.Type.Class() == types.Bytes {
			f.Type = types.Type{Kind: types.JSON} // whose bounds take no comparing
		}
		p.columns = append(p.columns, encodeColumn(f, vectors[i], false))
	}
	return p
}

func withIDs(fields, rows int, ids *vector.Vector, firstID int64) *Partition {
	p := &Partition{rows: rows, columns: make([]column, 1, fields+1), stamp: rand.Uint64()}
	if ids != nil {
		p.columns[0] = encodeColumn(rowIDField, ids, true)
	} else {
		zone := encoding.Zone{Min: types.IntValue(firstID), Max: types.IntValue(firstID + int64(rows) - 1)}
		p.columns[0].stats = encoding.Stats{Zone: zone, Distinct: int64(rows), Sorted: true}
	}
	return p
}

// Defer returns a partition of recent writes, which encodes a column when it is first asked for. source returns the
// values of the field at a position, or at -1 the row ids. The partition is read under those fields only, and is
// never stored.
//
// For the engine.
func Defer(rows, fields int, source func(position int) *vector.Vector) *Partition {
	return &Partition{rows: rows, source: source, encoded: make([]atomic.Pointer[column], fields+1)}
}

func encodeColumn(f Field, v *vector.Vector, compress bool) column {
	e := encoders.Get().(*encoding.Encoder)
	defer encoders.Put(e)
	data, stats := e.Encode(f.Type, v)
	c := column{id: f.ID, stats: stats}
	switch {
	case c.implied(v.Len(), f.Type):
	case compress:
		c.data = block.New(data, e.Spans()...)
	default:
		c.data = block.New(data)
	}
	return c
}

// implied reports whether the stats determine every value. Equal strings and floats may still differ in their bytes.
func (c *column) implied(rows int, t types.Type) bool {
	s := &c.stats
	if c.id == 0 {
		// Among recent writes an id may repeat.
		return s.Sorted && s.Distinct == int64(rows) && s.Max.Int()-s.Min.Int() == int64(rows-1)
	}
	isConstant := s.Nulls == 0 && t.Class() == types.Exact && s.Min == s.Max
	return s.Nulls == rows || isConstant
}

// Rows returns the number of rows, deleted or not.
//
// For the engine.
func (p *Partition) Rows() int { return p.rows }

// Stamp is a random number that tells p from all other partitions, also once it has been stored and read back.
//
// For the engine.
func (p *Partition) Stamp() uint64 { return p.stamp }

// find returns the column of the field at a position, or nil if p was written without it.
func (p *Partition) find(f *Field, position int) *column {
	if p.external != nil {
		return p.externalColumn(f, position)
	}
	if p.source != nil {
		slot := &p.encoded[position+1]
		if slot.Load() == nil {
			c := encodeColumn(*f, p.source(position), false)
			slot.CompareAndSwap(nil, &c)
		}
		return slot.Load()
	}
	i := position + 1
	if i >= len(p.columns) || p.columns[i].id != f.ID {
		i = slices.IndexFunc(p.columns, func(c column) bool { return c.id == f.ID })
		if i < 0 {
			return nil
		}
	}
	return &p.columns[i]
}

func fieldAt(fields []Field, position int) *Field {
	if position < 0 {
		return &rowIDField
	}
	return &fields[position]
}

// Stats describes a column. The result is only to be read.
//
// For the engine.
func (p *Partition) Stats(fields []Field, position int) *encoding.Stats {
	f := fieldAt(fields, position)
	if c := p.find(f, position); c != nil {
		return &c.stats
	}
	stats := encoding.ConstantStats(f.Type, f.Fill, p.rows)
	return &stats
}

// Column returns a column, still encoded.
//
// For the engine.
func (p *Partition) Column(fields []Field, position int) (encoding.Column, error) {
	f := fieldAt(fields, position)
	if p.external != nil {
		return p.readExternal(f, position)
	}
	if c := p.find(f, position); c != nil {
		return c.open(f.Type, p.rows)
	}
	return encoding.Constant(f.Type, f.Fill), nil
}

// Value returns one row of a column. Of a column that is not in memory, it mostly reads only the pages that it needs.
//
// For the engine.
func (p *Partition) Value(fields []Field, position, row int) (types.Value, error) {
	f := fieldAt(fields, position)
	c := p.find(f, position)
	if c == nil {
		return f.Fill, nil
	}
	if p.external != nil {
		return types.Value{}, errors.New("a table function's rows cannot be read one by one")
	}
	v, err := c.value(f.Type, p.rows, row)
	if c.paths == nil || v.IsNull() || err != nil {
		return v, err
	}
	return c.document(v.Str(), p.rows, row)
}

// value returns one row of c's own data.
func (c *column) value(t types.Type, rows, row int) (types.Value, error) {
	switch {
	case c.data == nil && c.id == 0:
		return types.IntValue(c.stats.Min.Int() + int64(row)), nil
	case c.data == nil:
		return c.stats.Min, nil
	}
	if values, ok := block.Cached[encoding.Column](c.data); ok {
		return values.Value(row), nil
	}
	probe, _, err := block.Outline(c.data, func(pages *block.Pages) (*encoding.Probe, error) {
		return encoding.NewProbe(pages, t, rows)
	})
	if err != nil {
		return types.Value{}, err
	}
	if probe != nil {
		return probe.Value(row)
	}
	values, err := c.openData(t, rows)
	if err != nil {
		return types.Value{}, err
	}
	return values.Value(row), nil
}

func (c *column) open(t types.Type, rows int) (encoding.Column, error) {
	if c.paths != nil {
		return c.openDocuments(rows)
	}
	return c.openData(t, rows)
}

// size returns the bytes of c's values, as they are encoded in memory.
func (c *column) size() (bytes int) {
	if c.data != nil {
		bytes = c.data.Size()
	}
	for variant := range c.variants {
		bytes += variant.size()
	}
	return bytes
}

func (c *column) openData(t types.Type, rows int) (encoding.Column, error) {
	switch {
	case c.data != nil:
		return block.Load(c.data, func(r *wire.Reader) encoding.Column { return encoding.Parse(r, t, rows) })
	case c.id == 0:
		return encoding.Sequence(c.stats.Min.Int()), nil
	}
	return encoding.Constant(t, c.stats.Min), nil
}

// Blocks yields the blocks that hold p.
//
// For the engine.
func (p *Partition) Blocks(yield func(*block.Block) bool) {
	for i := range p.columns {
		for b := range p.columns[i].blocks {
			if !yield(b) {
				return
			}
		}
	}
}

func (c *column) blocks(yield func(*block.Block) bool) {
	for _, slot := range c.slots() {
		if *slot != nil && !yield(*slot) {
			return
		}
	}
	for variant := range c.variants {
		for b := range variant.blocks {
			if !yield(b) {
				return
			}
		}
	}
}

package partitions

import (
	"math/rand/v2"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/postings"
	"github.com/firndb/firn/internal/wire"
)

const (
	slotCount = 7
	// slotsOfFormat1 is how many slots that format has, with a bool before each.
	slotsOfFormat1 = 3
	// hasPaths is the bit after those of the slots.
	hasPaths = 1 << slotCount
)

// slots returns where c's blocks are, in the order of the format.
func (c *column) slots() [slotCount]**block.Block {
	words, ngram := &c.terms[postings.Words], &c.terms[postings.Ngram]
	return [...]**block.Block{
		&c.data, &c.digest, &c.bitmaps, &words.postings, &words.filter, &ngram.postings, &ngram.filter,
	}
}

// Marshal writes p's metadata, and has refer write a reference to each block.
//
// For the engine.
func (p *Partition) Marshal(w *wire.Writer, refer func(*block.Block)) {
	w.Len(p.rows)
	w.Fixed64(p.stamp)
	w.Len(len(p.columns))
	for i := range p.columns {
		w.Uint(uint64(p.columns[i].id))
		p.columns[i].marshal(w, refer)
	}
}

func (c *column) marshal(w *wire.Writer, refer func(*block.Block)) {
	c.stats.Marshal(w)
	var present uint64
	for k, slot := range c.slots() {
		if *slot != nil {
			present |= 1 << k
		}
	}
	if c.paths != nil {
		present |= hasPaths
	}
	w.Uint(present)
	for _, slot := range c.slots() {
		if *slot != nil {
			refer(*slot)
		}
	}
	if c.paths == nil {
		return
	}
	w.Len(len(c.paths))
	for _, p := range c.paths {
		w.String(p.Name)
		w.Bool(p.HasObjects)
		for _, variant := range p.variants {
			w.Bool(variant != nil)
			if variant != nil {
				variant.marshal(w, refer)
			}
		}
	}
}

// Unmarshal reads what Marshal wrote, in a version of the format. The result is only to be used if r has no fault.
//
// For the engine.
func Unmarshal(r *wire.Reader, version int, resolve func() *block.Block) *Partition {
	p := &Partition{rows: r.UpTo(encoding.MaxRows), stamp: rand.Uint64()}
	if version > 1 {
		p.stamp = r.Fixed64()
	}
	d := columnDecoder{r, version, p.rows, resolve}
	p.columns = make([]column, r.UpTo(r.Left()/8))
	for i := range p.columns {
		p.columns[i].id = uint32(r.Uint())
		if d.read(&p.columns[i]) {
			d.readPaths(&p.columns[i])
		}
	}
	r.Require(p.rows > 0 && len(p.columns) > 0 && p.columns[0].id == 0)
	return p
}

type columnDecoder struct {
	*wire.Reader
	version, rows int
	resolve       func() *block.Block
}

// read reads a column's stats and blocks, and reports whether paths follow.
func (d columnDecoder) read(c *column) bool {
	c.stats = encoding.UnmarshalStats(d.Reader, d.rows)
	present := 0
	if d.version > 1 {
		present = d.UpTo(2*hasPaths - 1)
	}
	for k, slot := range c.slots() {
		if present>>k&1 != 0 || d.version == 1 && k < slotsOfFormat1 && d.Bool() {
			*slot = d.resolve()
		}
	}
	for _, t := range c.terms {
		d.Require(t.postings == nil == (t.filter == nil))
	}
	return present&hasPaths != 0
}

func (d columnDecoder) readPaths(c *column) {
	c.paths = make([]path, d.UpTo(jsondoc.MaxShredded))
	for i := range c.paths {
		p := &c.paths[i]
		p.ShreddedPath = jsondoc.ShreddedPath{Name: string([]byte(d.Text())), HasObjects: d.Bool()}
		for kind := range jsondoc.Kinds {
			if !d.Bool() {
				continue
			}
			variant := &column{id: c.id}
			nested := d.read(variant)
			d.Require(!nested && !variant.stats.Min.IsNull() && variant.stats.Min.Class() == kind.Type().Class())
			p.variants[kind] = variant
		}
	}
}

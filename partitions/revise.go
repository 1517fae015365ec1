package partitions

import (
	"math/rand/v2"
	"slices"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Revision makes a partition of the same rows as another, which shares the columns that are not replaced.
//
// For the engine.
type Revision struct {
	fields []Field
	to     *Partition
	blocks []*block.Block
}

// Revise starts a revision of p.
//
// For the engine.
func (p *Partition) Revise(fields []Field) *Revision {
	return &Revision{
		fields: fields, to: &Partition{rows: p.rows, columns: slices.Clone(p.columns), stamp: rand.Uint64()},
	}
}

// Replace gives the column at a position other values, and may overwrite v.
//
// For the engine.
func (r *Revision) Replace(position int, v *vector.Vector) {
	c := buildColumn(*fieldAt(r.fields, position), v)
	r.blocks = slices.AppendSeq(r.blocks, c.blocks)
	r.put(c)
}

// Describe computes anew what prunes by the column at a position, from its values, and may overwrite v.
//
// For the engine.
func (r *Revision) Describe(position int, v *vector.Vector) {
	f := fieldAt(r.fields, position)
	if old := r.to.find(f, position); old != nil && f.Type.Kind != types.JSON {
		c := buildColumn(*f, v)
		c.data = old.data
		r.put(c)
	}
}

func (r *Revision) put(c column) {
	if i := slices.IndexFunc(r.to.columns, func(old column) bool { return old.id == c.id }); i >= 0 {
		r.to.columns[i] = c
	} else {
		r.to.columns = append(r.to.columns, c)
	}
}

// Finish returns the partition, and the blocks that Replace has made for it.
//
// For the engine.
func (r *Revision) Finish() (*Partition, []*block.Block) { return r.to, r.blocks }

// Decode returns all values of a column.
//
// For the engine.
func (p *Partition) Decode(fields []Field, position int) (*vector.Vector, error) {
	c, err := p.Column(fields, position)
	if err != nil {
		return nil, err
	}
	v := new(vector.Vector)
	c.Decode(v, 0, p.rows, nil)
	return v, nil
}

// ColumnBytes returns the size of a column's values, as they are encoded in memory.
//
// For the engine.
func (p *Partition) ColumnBytes(fields []Field, position int) int {
	if c := p.find(fieldAt(fields, position), position); c != nil {
		return c.size()
	}
	return 0
}

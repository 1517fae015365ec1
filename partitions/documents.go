package partitions

import (
	"cmp"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// A JSON column is shredded: the values of its frequent paths are hidden columns, and its own data is what is left of
// each document. This file takes documents apart and puts them together; paths.go reads single paths.

// path has a hidden column for each kind of value that occurs at it. A row is NULL in all but at most one.
type path struct {
	jsondoc.ShreddedPath
	variants [jsondoc.Kinds]*column
}

var jsonType = jsondoc.Other.Type()

func (c *column) variants(yield func(*column) bool) {
	for i := range c.paths {
		for _, variant := range c.paths[i].variants {
			if variant != nil && !yield(variant) {
				return
			}
		}
	}
}

// sampledDocuments is how many decide which paths are frequent.
const sampledDocuments = 256

func sampleOf(docs *vector.Vector) (sample []string) {
	stride := (docs.Len() + sampledDocuments - 1) / sampledDocuments
	for from := 0; from < docs.Len(); from += stride {
		// The offset within a stride varies, lest the sample fall in step with a cycle in the data.
		if row := from + int(encoding.Mix(uint64(from))>>40)%stride; row < docs.Len() && !docs.IsNull(row) {
			sample = append(sample, docs.Str(row))
		}
	}
	return sample
}

func buildDocuments(f Field, docs *vector.Vector) column {
	shredder, rows := jsondoc.NewShredder(sampleOf(docs)), docs.Len()
	if len(shredder.Paths) == 0 {
		return encodeColumn(f, docs, true)
	}
	values := make([][jsondoc.Kinds]*vector.Vector, len(shredder.Paths))
	skeletons := nullVector(jsonType, rows)
	var text []byte
	for row := range rows {
		if docs.IsNull(row) {
			continue
		}
		start := len(text)
		text = shredder.Shred(text, docs.Str(row), func(path int, value string) {
			kind, v := jsondoc.Classify(value)
			if values[path][kind] == nil {
				values[path][kind] = nullVector(kind.Type(), rows)
			}
			values[path][kind].Set(row, v)
		})
		if row > 0 && wire.View(text[start:]) == skeletons.Strs[row-1] {
			text = text[:start]
			skeletons.Set(row, skeletons.Value(row-1))
		} else {
			skeletons.Set(row, types.StringValue(wire.View(text[start:])))
		}
	}
	c := encodeVariant(f.ID, jsonType, skeletons)
	c.stats.Distinct = int64(rows)
	for i, shredded := range shredder.Paths {
		p := path{ShreddedPath: shredded}
		for kind := range jsondoc.Kinds {
			if v := values[i][kind]; v != nil {
				p.variants[kind] = new(encodeVariant(f.ID, kind.Type(), v))
			}
		}
		c.paths = append(c.paths, p)
	}
	return c
}

func nullVector(t types.Type, rows int) *vector.Vector {
	v := new(vector.Vector)
	v.Fill(t, types.Value{}, rows)
	return v
}

// encodeVariant encodes a hidden column. It has no bitmaps, and even JSON has its values listed if they are few.
func encodeVariant(id uint32, t types.Type, v *vector.Vector) column {
	c := encodeColumn(Field{ID: id, Type: t}, v, true)
	if t.Kind == types.JSON {
		c.listValues(t, v.Len())
	} else {
		c.addDigest(t, v)
	}
	c.bitmaps = nil
	return c
}

// document puts one row together, from the pages that hold its values.
func (c *column) document(skeleton string, rows, row int) (types.Value, error) {
	var failure error
	text := jsondoc.Assemble(nil, skeleton, func(dst []byte, path int) []byte {
		for kind := range jsondoc.Kinds {
			if path >= len(c.paths) || c.paths[path].variants[kind] == nil {
				continue
			}
			v, err := c.paths[path].variants[kind].value(kind.Type(), rows, row)
			failure = cmp.Or(failure, err)
			if !v.IsNull() {
				return kind.Append(dst, v)
			}
		}
		return append(dst, "null"...)
	})
	return types.StringValue(wire.View(text)), failure
}

// documents is a shredded column, as whole documents.
type documents struct {
	skeletons encoding.Column
	paths     [jsondoc.MaxShredded][]openVariant
}

type openVariant struct {
	kind   jsondoc.Kind
	values encoding.Column
}

func (c *column) openDocuments(rows int) (_ encoding.Column, err error) {
	d := new(documents)
	if d.skeletons, err = c.openData(jsonType, rows); err != nil {
		return nil, err
	}
	for i, p := range c.paths {
		for kind := range jsondoc.Kinds {
			if p.variants[kind] == nil {
				continue
			}
			values, err := p.variants[kind].openData(kind.Type(), rows)
			if err != nil {
				return nil, err
			}
			d.paths[i] = append(d.paths[i], openVariant{kind, values})
		}
	}
	return d, nil
}

func (d *documents) append(dst []byte, skeleton string, row int) []byte {
	return jsondoc.Assemble(dst, skeleton, func(dst []byte, path int) []byte {
		for _, variant := range d.paths[path%jsondoc.MaxShredded] {
			if v := variant.values.Value(row); !v.IsNull() {
				return variant.kind.Append(dst, v)
			}
		}
		return append(dst, "null"...)
	})
}

// arenaBytes is how much memory assembled documents share.
const arenaBytes = 64 << 10

func (d *documents) Decode(dst *vector.Vector, from, to int, sel []int32) {
	d.skeletons.Decode(dst, from, to, sel)
	dst.Flatten()
	var arena []byte
	longest := 0
	for k, skeleton := range dst.Strs {
		if dst.IsNull(k) {
			dst.Strs[k] = "null"
			continue
		}
		row := from + k
		if sel != nil {
			row = from + int(sel[k])
		}
		if cap(arena) < longest {
			arena = make([]byte, 0, min(longest*(len(dst.Strs)-k), max(arenaBytes, longest)))
		}
		text := d.append(arena, skeleton, row)
		dst.Strs[k], arena = wire.View(text), text[len(text):]
		longest = max(longest-longest/8, len(text)+len(text)/4)
	}
}

func (d *documents) Select(f *encoding.Filter, from, to int, sel, out []int32) []int32 {
	if domain := f.Domain(); len(domain.Ranges) == 0 || domain.Ranges[0] == (types.Range{}) { // a test for NULL
		return d.skeletons.Select(f, from, to, sel, out)
	}
	var values vector.Vector
	d.Decode(&values, from, to, sel)
	return f.SelectValues(&values, sel, out)
}

func (d *documents) Value(row int) types.Value {
	skeleton := d.skeletons.Value(row)
	if skeleton.IsNull() {
		return skeleton
	}
	return types.StringValue(wire.View(d.append(nil, skeleton.Str(), row)))
}

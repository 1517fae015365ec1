package encoding

import (
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// strs holds strings end to end. If they are all of one length it has no offsets.
type strs struct {
	text    string
	length  int
	offsets []uint32
}

func parseStrings(r *wire.Reader, rows int) *strs {
	c := &strs{text: r.Text()}
	if r.Bool() {
		c.length = r.UpTo(len(c.text))
		r.Require(c.length*rows == len(c.text))
		return c
	}
	c.offsets = wire.Array[uint32](r, rows+1)
	r.Require(len(c.offsets) > 0 && slices.IsSorted(c.offsets) && int(c.offsets[rows]) == len(c.text))
	return c
}

func (c *strs) at(row int) string {
	if c.offsets == nil {
		return c.text[row*c.length:][:c.length]
	}
	return c.text[c.offsets[row]:c.offsets[row+1]]
}

func (c *strs) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Reset(vector.Strs, count(from, to, sel))
	out := dst.Strs
	if sel != nil {
		for k, i := range sel {
			out[k] = c.at(from + int(i))
		}
		return
	}
	if c.offsets == nil {
		for k := range out {
			out[k] = c.at(from + k)
		}
		dst.Text = c.text[from*c.length : to*c.length]
		return
	}
	text, begin := c.text, c.offsets[from]
	dst.Text = text[begin:c.offsets[to]]
	for k, end := range c.offsets[from+1:][:len(out)] {
		out[k], begin = text[begin:end], end
	}
}

func (c *strs) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	out = sizedOutput(from, to, sel, out)
	if sel == nil {
		sel = vector.All(to - from)
	}
	edges, n := f.endBytesFor(len(sel)), 0
	for _, i := range sel {
		if s := c.at(from + int(i)); edges.admit(s) && f.hasString(s) {
			out[n] = i
			n++
		}
	}
	return out[:n]
}

func (c *strs) Value(row int) types.Value { return types.StringValue(c.at(row)) }

// dictionary holds each distinct string once, and a code for each row.
type dictionary[T unsigned] struct {
	dict  vector.Dict
	codes []T
}

func parseDictionary[T unsigned](r *wire.Reader, rows int) Column {
	size := r.UpTo(min(rows, r.Left()))
	entries := parseStrings(r, size)
	c := &dictionary[T]{codes: wire.Array[T](r, rows)}
	if r.Require(below(c.codes, size)) {
		c.dict.Strs = make([]string, size)
		for code := range c.dict.Strs {
			c.dict.Strs[code] = entries.at(code)
		}
		if entries.offsets == nil || entries.offsets[0] == 0 {
			c.dict.Text = entries.text
		}
	}
	return c
}

func (c *dictionary[T]) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Reset(vector.Codes, count(from, to, sel))
	dst.Dict = &c.dict
	if sel == nil {
		widenCodes(dst.Codes, c.codes[from:to])
	} else {
		widenCodesAt(dst.Codes, c.codes[from:to], sel)
	}
}

func (c *dictionary[T]) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	entries, edges := c.dict.Strs, f.endBytesFor(len(c.dict.Strs))
	codes := f.codesOf(c, len(entries), func(code int) bool {
		return edges.admit(entries[code]) && f.hasString(entries[code])
	})
	return selectCodes(codes, c.codes[from:to], sel, sizedOutput(from, to, sel, out))
}

func (c *dictionary[T]) Value(row int) types.Value {
	return types.StringValue(c.dict.Strs[c.codes[row]])
}

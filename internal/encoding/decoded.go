package encoding

import (
	"unsafe"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// This file makes columns of values that another format has decoded. They take over the slices that they are given,
// and are never written to a file.

// Ints returns a column of integers, of which none is below least.
func Ints(values []int64, least int64) Column {
	base := min(least, 0)
	if base < 0 {
		for i := range values {
			values[i] -= base
		}
	}
	data := unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
	return &packed[uint64]{base: base, step: 1, data: data}
}

// Floats returns a column of floats.
func Floats(values []float64) Column { return &floats{values} }

// Wides returns a column of Exact values of any size. codes, if not empty, says which of them each row has.
func Wides(values []types.Value, codes []uint32) Column {
	c := &wides{words: len(types.Wide{})}
	add := func(v types.Value) {
		words := v.Wide()
		c.data = append(c.data, words[:]...)
	}
	for _, code := range codes {
		add(values[code])
	}
	if len(codes) == 0 {
		for _, v := range values {
			add(v)
		}
	}
	return c
}

// Strings returns a column whose row i is text[offsets[i]:offsets[i+1]].
func Strings(text string, offsets []uint32) Column { return &strs{text: text, offsets: offsets} }

// StringDictionary returns a column whose row i is entry codes[i] of such strings.
func StringDictionary(text string, offsets, codes []uint32) Column {
	c := &dictionary[uint32]{codes: codes}
	c.dict.Strs = make([]string, len(offsets)-1)
	for i := range c.dict.Strs {
		c.dict.Strs[i] = text[offsets[i]:offsets[i+1]]
	}
	return c
}

// IntDictionary returns a column whose row i is entries[codes[i]].
func IntDictionary(entries []int64, codes []uint32) Column { return &intDictionary{entries, codes} }

type intDictionary struct {
	entries []int64
	codes   []uint32
}

func (c *intDictionary) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Reset(vector.Ints, count(from, to, sel))
	entries, codes, ints := c.entries, c.codes[from:to], dst.Ints
	if sel != nil {
		for k, i := range sel {
			ints[k] = entries[codes[i]]
		}
		return
	}
	for i, code := range codes {
		ints[i] = entries[code]
	}
}

func (c *intDictionary) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	const rowsPerEntry = 8 // with fewer, it is quicker to test the rows
	if len(c.entries)*rowsPerEntry > len(c.codes) {
		return selectDecoded(c, f, from, to, sel, out)
	}
	codes := f.codesOf(c, len(c.entries), func(code int) bool { return f.hasInt(c.entries[code]) })
	return selectCodes(codes, c.codes[from:to], sel, sizedOutput(from, to, sel, out))
}

func (c *intDictionary) Value(row int) types.Value { return types.IntValue(c.entries[c.codes[row]]) }

// WithNulls makes some rows of a column NULL. nulls is empty, or has an entry for each row.
func WithNulls(c Column, nulls []bool) Column {
	if len(nulls) == 0 {
		return c
	}
	bits := make([]byte, (len(nulls)+7)/8)
	for i, isNull := range nulls {
		bits[i>>3] |= byte(bit(isNull)) << (i & 7)
	}
	return &nullable{values: c, nulls: bits}
}

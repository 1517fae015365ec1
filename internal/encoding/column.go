// Package encoding lays out one column of a partition so that it is small, and can be filtered and read at any row
// without being unpacked first. Every width is whole bytes.
package encoding

import (
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// MaxRows is the most rows that a column may have.
const MaxRows = 1 << 24

// Column is an encoded column. It never changes, and is safe for concurrent use.
//
// Its methods work on the rows from..to. If sel is not nil they work only on the rows from+sel[k], which ascend.
type Column interface {
	// Decode makes dst hold the rows' values. Dictionary strings come as codes, always of the same Dict.
	Decode(dst *vector.Vector, from, to int, sel []int32)
	// Select returns the positions, relative to from, of the rows that f accepts. The result is never nil. It uses
	// the memory of out, which may be that of sel.
	Select(f *Filter, from, to int, sel, out []int32) []int32
	// Value returns one row's value.
	Value(row int) types.Value
}

// kind is the byte that names an encoding in a file.
type kind = byte

const (
	kindConstant kind = iota
	kindSequence
	kindPacked
	kindFrames
	kindRuns
	kindLookup
	kindWides
	kindFloats
	kindStrings
	kindDictionary
)

// Parse reads what Encode wrote for that many rows of a type. The column shares the memory of r's input, and is
// only to be used if r has no fault.
func Parse(r *wire.Reader, t types.Type, rows int) Column {
	var nulls []byte
	if r.Bool() {
		nulls = wire.Array[uint8](r, (rows+7)/8)
	}
	c, class := parseValues(r, t, rows)
	r.Require(class == t.Class())
	if nulls != nil {
		only, isConstant := c.(*constant)
		r.Require(!isConstant || !only.value.IsNull())
		return &nullable{values: c, nulls: nulls}
	}
	return c
}

func parseValues(r *wire.Reader, t types.Type, rows int) (Column, types.Class) {
	switch r.Byte() {
	case kindConstant:
		v := r.Value()
		r.Require(v.IsNull() || v.Class() == t.Class())
		return Constant(t, v), t.Class()
	case kindSequence:
		return &sequence{base: r.Int(), step: r.Int()}, types.Exact
	case kindPacked:
		c := byWidth(r, rows, parsePacked[uint8], parsePacked[uint16], parsePacked[uint32], parsePacked[uint64])
		return c, types.Exact
	case kindFrames:
		return byWidth(r, rows, parseFrames[uint8], parseFrames[uint16], parseFrames[uint32]), types.Exact
	case kindRuns:
		return parseRuns(r, rows), types.Exact
	case kindLookup:
		return parseLookup(r, rows), types.Exact
	case kindWides:
		return parseWides(r, rows), types.Exact
	case kindFloats:
		return &floats{wire.Array[float64](r, rows)}, types.Float
	case kindStrings:
		return parseStrings(r, rows), types.Bytes
	case kindDictionary:
		return byWidth(r, rows, parseDictionary[uint8], parseDictionary[uint16], parseDictionary[uint32]), types.Bytes
	}
	r.Fail(wire.ErrMalformed)
	return nil, t.Class()
}

// byWidth reads the logarithm of a width in bytes, and calls the parser for it.
func byWidth(r *wire.Reader, rows int, parsers ...func(*wire.Reader, int) Column) Column {
	return parsers[r.UpTo(len(parsers)-1)](r, rows)
}

// count returns how many rows a call works on.
func count(from, to int, sel []int32) int {
	if sel != nil {
		return len(sel)
	}
	return to - from
}

// sizedOutput returns out with space for the answer to a call. If out is sel, it has that already.
func sizedOutput(from, to int, sel, out []int32) []int32 {
	n := count(from, to, sel)
	if out == nil || cap(out) < n {
		return make([]int32, n)
	}
	return out[:n]
}

// selectAll accepts every row.
func selectAll(from, to int, sel, out []int32) []int32 {
	out = sizedOutput(from, to, sel, out)
	if sel != nil {
		copy(out, sel)
	} else {
		ascend(out, 0)
	}
	return out
}

func selectNone(out []int32) []int32 {
	if out == nil {
		return []int32{}
	}
	return out[:0]
}

// selectDecoded filters by way of the values, for the cases in which an encoding has no short cut.
func selectDecoded(c Column, f *Filter, from, to int, sel, out []int32) []int32 {
	c.Decode(&f.values, from, to, sel)
	out = sizedOutput(from, to, sel, out)
	if sel == nil {
		sel = vector.All(to - from)
	}
	return f.Keep(&f.values, sel, out)
}

type constant struct {
	typ   types.Type
	value types.Value
}

// Constant returns a column with the same value in any number of rows.
func Constant(t types.Type, v types.Value) Column { return &constant{t, v} }

func (c *constant) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Fill(c.typ, c.value, count(from, to, sel))
}

func (c *constant) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	if f.domain.Contains(c.value) {
		return selectAll(from, to, sel, out)
	}
	return selectNone(out)
}

func (c *constant) Value(int) types.Value { return c.value }

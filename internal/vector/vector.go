// Package vector holds columns of typed values, the unit in which operators and storage exchange data.
package vector

import (
	"slices"

	"github.com/firndb/firn/internal/types"
)

// Form says which of a Vector's slices holds its values.
type Form uint8

// The forms. An Exact type is Ints, or Wides if some value needs it; a Bytes type is Strs or Codes.
const (
	Ints Form = iota
	Wides
	Floats
	Strs
	Codes
)

// FormOf returns the plain form of a type.
func FormOf(t types.Type) Form {
	switch t.Class() {
	case types.Float:
		return Floats
	case types.Bytes:
		return Strs
	}
	return Ints
}

// Dict is the strings that Codes index. It never changes, so its address identifies it, and it is never empty.
// Two entries may be equal under a collation.
type Dict struct {
	Strs []string
	Text string // if set, Strs are its parts, in order
}

// Vector is a run of values of one type, which its user knows. The slices that Form does not name keep their
// memory for reuse, and mean nothing. A NULL's slot holds some harmless value: any number, a valid code.
// Strings are never overwritten, so a reader may keep them.
type Vector struct {
	Form   Form
	Ints   []int64
	Wides  []types.Wide
	Floats []float64
	Strs   []string
	Codes  []uint32
	Dict   *Dict
	Nulls  []bool // empty if no value is NULL, else one for each value
	Text   string // if set, Strs are its parts, in order; whoever changes Strs in place clears it
}

// New returns an empty vector for values of t.
func New(t types.Type) *Vector { return &Vector{Form: FormOf(t)} }

// Resize returns s with length n. The contents are undefined.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, max(n, min(2*cap(s), BatchRows)))
	}
	return s[:n]
}

// Reset makes v hold n values of undefined content and no NULLs. For Codes, the caller sets Dict.
func (v *Vector) Reset(form Form, n int) {
	v.Form, v.Nulls, v.Text = form, v.Nulls[:0], ""
	switch form {
	case Ints:
		v.Ints = Resize(v.Ints, n)
	case Wides:
		v.Wides = Resize(v.Wides, n)
	case Floats:
		v.Floats = Resize(v.Floats, n)
	case Strs:
		v.Strs = Resize(v.Strs, n)
	case Codes:
		v.Codes = Resize(v.Codes, n)
	}
}

// Len returns the number of values.
func (v *Vector) Len() int {
	switch v.Form {
	case Ints:
		return len(v.Ints)
	case Wides:
		return len(v.Wides)
	case Floats:
		return len(v.Floats)
	case Strs:
		return len(v.Strs)
	}
	return len(v.Codes)
}

// HasNulls reports whether Nulls is in use. It may still be all false.
func (v *Vector) HasNulls() bool { return len(v.Nulls) > 0 }

// IsNull reports whether value i is NULL.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) > 0 && v.Nulls[i] }

// EnsureNulls gives Nulls an entry for each value, and returns it.
func (v *Vector) EnsureNulls() []bool {
	have, n := len(v.Nulls), v.Len()
	if have < n {
		v.Nulls = slices.Grow(v.Nulls, n-have)[:n]
		clear(v.Nulls[have:])
	}
	return v.Nulls
}

// SetNull makes value i NULL.
func (v *Vector) SetNull(i int) { v.EnsureNulls()[i] = true }

// Str returns value i of a Bytes vector.
func (v *Vector) Str(i int) string {
	if v.Form == Codes {
		return v.Dict.Strs[v.Codes[i]]
	}
	return v.Strs[i]
}

// Wide returns value i of an Exact vector.
func (v *Vector) Wide(i int) types.Wide {
	if v.Form == Wides {
		return v.Wides[i]
	}
	return types.WideOf(v.Ints[i])
}

// Value returns value i.
func (v *Vector) Value(i int) types.Value {
	if v.IsNull(i) {
		return types.Value{}
	}
	switch v.Form {
	case Ints:
		return types.IntValue(v.Ints[i])
	case Wides:
		return types.WideValue(v.Wides[i])
	case Floats:
		return types.FloatValue(v.Floats[i])
	}
	return types.StringValue(v.Str(i))
}

// Set replaces value i, changing the form if x needs it.
func (v *Vector) Set(i int, x types.Value) {
	if x.IsNull() {
		v.SetNull(i)
		return
	}
	if v.HasNulls() {
		v.Nulls[i] = false
	}
	switch {
	case v.Form == Ints && !x.IsWide():
		v.Ints[i] = x.Int()
	case v.Form <= Wides:
		v.Widen()
		v.Wides[i] = x.Wide()
	case v.Form == Floats:
		v.Floats[i] = x.Float()
	default:
		v.Flatten()
		v.Strs[i] = x.Str()
	}
}

// Append adds x, changing the form if x needs it.
func (v *Vector) Append(x types.Value) {
	n := v.Len()
	switch v.Form {
	case Ints:
		v.Ints = append(v.Ints, 0)
	case Wides:
		v.Wides = append(v.Wides, types.Wide{})
	case Floats:
		v.Floats = append(v.Floats, 0)
	default:
		v.Flatten()
		v.Strs = append(v.Strs, "")
	}
	if v.HasNulls() {
		v.Nulls = append(v.Nulls, false)
	}
	v.Set(n, x)
}

// Fill makes v hold x, a value of t, n times.
func (v *Vector) Fill(t types.Type, x types.Value, n int) {
	form := FormOf(t)
	if x.IsWide() {
		form = Wides
	}
	v.Reset(form, n)
	switch form {
	case Ints:
		fill(v.Ints, x.Int())
	case Wides:
		fill(v.Wides, x.Wide())
	case Floats:
		fill(v.Floats, x.Float())
	default:
		fill(v.Strs, x.Str())
	}
	if x.IsNull() {
		fill(v.EnsureNulls(), true)
	}
}

func fill[T any](s []T, x T) {
	for i := range s {
		s[i] = x
	}
}

// Widen turns Ints into Wides.
func (v *Vector) Widen() {
	if v.Form != Ints {
		return
	}
	v.Form = Wides
	v.Wides = Resize(v.Wides, len(v.Ints))
	for i, n := range v.Ints {
		v.Wides[i] = types.WideOf(n)
	}
}

// Narrow turns Wides into Ints if every value fits.
func (v *Vector) Narrow() {
	if v.Form != Wides {
		return
	}
	v.Ints = Resize(v.Ints, len(v.Wides))
	for i, w := range v.Wides {
		n, ok := w.Int64()
		if !ok && !v.IsNull(i) {
			return
		}
		v.Ints[i] = n
	}
	v.Form = Ints
}

// Flatten turns Codes into Strs.
func (v *Vector) Flatten() {
	v.Text = ""
	if v.Form != Codes {
		return
	}
	v.Form = Strs
	v.Strs = Resize(v.Strs, len(v.Codes))
	for i, code := range v.Codes {
		v.Strs[i] = v.Dict.Strs[code]
	}
}

// Size estimates the bytes that v's values take.
func (v *Vector) Size() int {
	size := len(v.Nulls)
	switch v.Form {
	case Wides:
		return size + 32*len(v.Wides)
	case Codes:
		return size + 4*len(v.Codes)
	case Strs:
		for _, s := range v.Strs {
			size += 16 + len(s)
		}
		return size
	}
	return size + 8*v.Len()
}

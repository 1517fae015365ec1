package vector

import (
	"runtime"
	"slices"
	"unsafe"
)

// Gather makes v hold src's values at the positions sel. v is not src.
func (v *Vector) Gather(src *Vector, sel []int32) {
	v.Reset(src.Form, len(sel))
	switch src.Form {
	case Ints:
		gather(v.Ints, src.Ints, sel)
	case Wides:
		gather(v.Wides, src.Wides, sel)
	case Floats:
		gather(v.Floats, src.Floats, sel)
	case Strs:
		gather(v.Strs, src.Strs, sel)
	case Codes:
		v.Dict = src.Dict
		gather(v.Codes, src.Codes, sel)
	}
	if src.HasNulls() {
		v.Nulls = Resize(v.Nulls, len(sel))
		gather(v.Nulls, src.Nulls, sel)
	}
}

func gather[T any](dst, src []T, sel []int32) {
	dst = dst[:len(sel)]
	for k, i := range sel {
		dst[k] = src[i]
	}
}

func appendAt[T any](dst, src []T, sel []int32) []T {
	if sel == nil {
		return append(dst, src...)
	}
	n := len(dst)
	dst = slices.Grow(dst, len(sel))[:n+len(sel)]
	gather(dst[n:], src, sel)
	return dst
}

// AppendVector adds src's values at the positions sel, or all of them if sel is nil. An empty v takes src's form;
// codes stay codes as long as they share a dictionary.
func (v *Vector) AppendVector(src *Vector, sel []int32) {
	n := v.Len()
	if src.Len() == 0 {
		return
	}
	v.Text = ""
	if n == 0 {
		v.Reset(src.Form, 0)
		v.Dict = src.Dict
	}
	if v.Form != src.Form || v.Form == Codes && v.Dict != src.Dict {
		v.Widen()
		v.Flatten()
	}
	if src.HasNulls() {
		v.Nulls = appendAt(v.EnsureNulls(), src.Nulls, sel)
	}
	switch {
	case v.Form != src.Form:
		v.appendConverted(src, sel)
	case v.Form == Ints:
		v.Ints = appendAt(v.Ints, src.Ints, sel)
	case v.Form == Wides:
		v.Wides = appendAt(v.Wides, src.Wides, sel)
	case v.Form == Floats:
		v.Floats = appendAt(v.Floats, src.Floats, sel)
	case v.Form == Strs:
		v.Strs = appendAt(v.Strs, src.Strs, sel)
	default:
		v.Codes = appendAt(v.Codes, src.Codes, sel)
	}
	if v.HasNulls() {
		v.EnsureNulls()
	}
}

// appendConverted adds Ints to Wides, or Codes to Strs.
func (v *Vector) appendConverted(src *Vector, sel []int32) {
	if sel == nil {
		sel = All(src.Len())
	}
	if v.Form == Wides {
		for _, i := range sel {
			v.Wides = append(v.Wides, src.Wide(int(i)))
		}
		return
	}
	v.Strs = slices.Grow(v.Strs, len(sel))
	for _, i := range sel {
		v.Strs = append(v.Strs, src.Dict.Strs[src.Codes[i]])
	}
}

// Scatter writes src's values to the positions sel of v, which is in a plain form or Wides.
func (v *Vector) Scatter(src *Vector, sel []int32) {
	if src.Form == Wides {
		v.Widen()
	}
	switch v.Form {
	case Ints:
		scatter(v.Ints, src.Ints, sel)
	case Floats:
		scatter(v.Floats, src.Floats, sel)
	case Wides:
		for k, i := range sel {
			v.Wides[i] = src.Wide(k)
		}
	default:
		for k, i := range sel {
			v.Strs[i] = src.Str(k)
		}
	}
	if src.HasNulls() {
		scatter(v.EnsureNulls(), src.Nulls, sel)
	} else if v.HasNulls() {
		for _, i := range sel {
			v.Nulls[i] = false
		}
	}
}

func scatter[T any](dst, src []T, sel []int32) {
	for k, i := range sel {
		dst[i] = src[k]
	}
}

// Moved returns a copy of v in which value i stands at positions[i].
func (v *Vector) Moved(positions []int32) *Vector {
	m := &Vector{Dict: v.Dict}
	m.Reset(v.Form, len(positions))
	if v.Form != Codes {
		m.Scatter(v, positions)
	} else {
		scatter(m.Codes, v.Codes, positions)
		if v.HasNulls() {
			scatter(m.EnsureNulls(), v.Nulls, positions)
		}
	}
	return m
}

// Clone returns a copy that shares only strings and the dictionary.
func (v *Vector) Clone() *Vector {
	c := &Vector{Form: v.Form, Dict: v.Dict}
	c.AppendVector(v, nil)
	return c
}

// Slice returns the values from..to, sharing v's memory: the result is only to be read.
func (v *Vector) Slice(from, to int) Vector {
	s := Vector{Form: v.Form, Dict: v.Dict}
	switch v.Form {
	case Ints:
		s.Ints = v.Ints[from:to:to]
	case Wides:
		s.Wides = v.Wides[from:to:to]
	case Floats:
		s.Floats = v.Floats[from:to:to]
	case Strs:
		s.Strs = v.Strs[from:to:to]
	case Codes:
		s.Codes = v.Codes[from:to:to]
	}
	if v.HasNulls() {
		s.Nulls = v.Nulls[from:to:to]
	}
	return s
}

// Positions returns v's codes as positions in its dictionary, sharing their memory.
func (v *Vector) Positions() []int32 {
	return unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(v.Codes))), len(v.Codes))
}

// WarmTexts loads a byte at either end of some texts, so that the misses of the cache overlap.
func WarmTexts(texts []string) {
	var sum byte
	for _, text := range texts {
		if text != "" {
			sum += text[0] + text[len(text)-1]
		}
	}
	runtime.KeepAlive(sum)
}

package encoding

import "unsafe"

// The loops here take no branch that depends on the data. Each hands the bulk of its input to assembly where the
// processor has it, and is itself the twin that does the rest, or all of it elsewhere.

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

func widthOf[T unsigned]() int { return int(unsafe.Sizeof(T(0))) }

func start[T unsigned](data []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// below reports whether every code is less than size.
func below[T unsigned](codes []T, size int) bool {
	var most T
	for _, code := range codes {
		most = max(most, code)
	}
	return uint64(most) < uint64(size)
}

// widen sets dst[i] to base + step*data[i].
func widen[T unsigned](dst []int64, data []T, base int64, step uint64) {
	dst = dst[:len(data)]
	for i := widenFast(dst, start(data), widthOf[T](), base, step); i < len(data); i++ {
		dst[i] = base + int64(step)*int64(data[i])
	}
}

func widenCodes[T unsigned](dst []uint32, codes []T) {
	dst = dst[:len(codes)]
	for i := widenCodesFast(dst, start(codes), widthOf[T]()); i < len(codes); i++ {
		dst[i] = uint32(codes[i])
	}
}

// The kernels that follow a selection may look at all of data's capacity.

// widenAt sets dst[k] to base + step*data[sel[k]].
func widenAt[T unsigned](dst []int64, data []T, sel []int32, base int64, step uint64) {
	dst = dst[:len(sel)]
	for k := pickFast(dst, start(data), cap(data), widthOf[T](), sel, base, step); k < len(sel); k++ {
		dst[k] = base + int64(step)*int64(data[sel[k]])
	}
}

func widenCodesAt[T unsigned](dst []uint32, codes []T, sel []int32) {
	dst = dst[:len(sel)]
	for k := pickCodesFast(dst, start(codes), cap(codes), widthOf[T](), sel); k < len(sel); k++ {
		dst[k] = uint32(codes[sel[k]])
	}
}

// progress sets dst[i] to first + step*i.
func progress(dst []int64, first, step int64) {
	for i := progressFast(dst, first, step); i < len(dst); i++ {
		dst[i] = first + step*int64(i)
	}
}

// ascend sets dst[i] to first + i.
func ascend(dst []int32, first int32) {
	for i := ascendFast(dst, first); i < len(dst); i++ {
		dst[i] = first + int32(i)
	}
}

// scanBetween writes first+i to out for each data[i] from lo to hi, and returns how many. out is as long as data.
func scanBetween[T unsigned](data []T, lo, hi T, first int32, out []int32) int {
	out = out[:len(data)]
	i, n := scanBetweenFast(out, start(data), widthOf[T](), uint64(lo), uint64(hi-lo), first)
	for ; i < len(data); i++ {
		out[n] = first + int32(i)
		n += bit(data[i]-lo <= hi-lo)
	}
	return n
}

func scanFloats(data []float64, lo, hi float64, out []int32) int {
	out = out[:len(data)]
	i, n := scanFloatsFast(out, data, lo, hi)
	for ; i < len(data); i++ {
		out[n] = int32(i)
		n += bit(data[i] >= lo) & bit(data[i] <= hi)
	}
	return n
}

// scanAccepted writes i to out for each accepts[codes[i]] that is 1, and returns how many.
func scanAccepted[T unsigned](codes []T, accepts []uint8, out []int32) int {
	out = out[:len(codes)]
	i, n := 0, 0
	if widthOf[T]() == 1 {
		i, n = scanAcceptedFast(out, start(codes), accepts)
	}
	for ; i < len(codes); i++ {
		out[n] = int32(i)
		n += int(accepts[codes[i]])
	}
	return n
}

func selectBetween[T unsigned](data []T, lo, hi T, sel, out []int32) []int32 {
	if sel == nil {
		return out[:scanBetween(data, lo, hi, 0, out)]
	}
	out, span := out[:len(sel)], hi-lo
	done, n := pickBetweenFast(out, start(data), cap(data), widthOf[T](), sel, uint32(lo), uint32(span))
	for _, i := range sel[done:] {
		out[n] = i
		n += bit(data[i]-lo <= span)
	}
	return out[:n]
}

package simd

// Flags is a bit for each row of a column, low bit first.
type Flags []byte

// At returns a row's bit.
func (f Flags) At(row int) int { return int(f[row>>3]>>(row&7)) & 1 }

// Gather sets dst[k] to the bit of row from + sel[k]. sel ascends.
func (f Flags) Gather(dst []bool, from int, sel []int32) {
	dst = dst[:len(sel)]
	for k := gatherFlagsFast(dst, f, from, sel); k < len(sel); k++ {
		dst[k] = f.At(from+int(sel[k])) != 0
	}
}

// Drop removes from sel, which ascends, each i for which the bit of row from + i is set.
func (f Flags) Drop(from int, sel []int32) []int32 {
	done, n := dropFlaggedFast(f, from, sel)
	for _, i := range sel[done:] {
		sel[n] = i
		n += 1 - f.At(from+int(i))
	}
	return sel[:n]
}

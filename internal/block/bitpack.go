package block

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/firndb/firn/internal/wire"
)

// Integers are packed a frame at a time, each in as few bits as its distance from the frame's least needs; or, where
// that is shorter, the same for the differences between neighbours.
const (
	frameLength = 256
	differences = 0x80 // set in the byte that gives a frame's bits
	// A number of more bits than this may not lie within one word that starts at a byte, and so takes all 64.
	maxUnaligned = 56
)

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

type packer struct {
	pack   func(w *wire.Writer, words string)
	unpack func(r *wire.Reader, dst []byte, count, from, to int) []byte
}

// packers is indexed by width.
var packers = [...]packer{
	1: {pack[uint8], unpack[uint8]},
	2: {pack[uint16], unpack[uint16]},
	4: {pack[uint32], unpack[uint32]},
	8: {pack[uint64], unpack[uint64]},
}

// frameBytes holds a packed frame, and lets its last number be moved as a word.
type frameBytes [8*frameLength + 8]byte

func bitsFor[T unsigned](span T) uint {
	if n := bits.Len64(uint64(span)); n <= maxUnaligned {
		return uint(n)
	}
	return 64
}

func pack[T unsigned](w *wire.Writer, words string) {
	values := wire.Words[T](words)
	w.Len(len(values))
	var steps [frameLength]T
	var out frameBytes
	for frame := range slices.Chunk(values, frameLength) {
		previous := frame[0]
		// Bytes have no conditional move, so the bounds are kept in words.
		lo := uint64(previous)
		hi := uint64(previous)
		stepLo := uint64(^T(0))
		stepHi := uint64(0)
		for i, x := range frame[1:] {
			step := x - previous
			steps[uint8(i)] = step
			previous = x
			lo, hi = min(lo, uint64(x)), max(hi, uint64(x))
			stepLo = min(stepLo, uint64(step))
			stepHi = max(stepHi, uint64(step))
		}
		size := bitsFor(hi - lo)
		if stepSize := bitsFor(stepHi - stepLo); stepSize < size {
			w.Byte(byte(stepSize) | differences)
			w.Uint(uint64(frame[0]))
			frame = steps[:len(frame)-1]
			lo = stepLo
			size = stepSize
		} else {
			w.Byte(byte(size))
		}
		w.Uint(lo)
		w.Buf = append(w.Buf, out[:putBits(&out, frame, lo, size)]...)
	}
}

// putBits returns how many bytes it has filled.
func putBits[T unsigned](out *frameBytes, values []T, lo uint64, size uint) uint {
	var word uint64
	var at, used uint
	for _, x := range values {
		word |= (uint64(x) - lo) << (used & 7)
		binary.LittleEndian.PutUint64(out[at%(8*frameLength):], word)
		used = used&7 + size
		at += used / 8
		word >>= used &^ 7
	}
	return (uint(len(values))*size + 7) / 8
}

// unpack appends the integers from..to of those that pack wrote. It passes over the frames before them.
func unpack[T unsigned](r *wire.Reader, dst []byte, count, from, to int) []byte {
	var values [frameLength]T
	for start := 0; start < to; start += frameLength {
		length, head := min(count-start, frameLength), r.Byte()
		size, isSteps := uint(head&^differences), head&differences != 0
		if isSteps {
			values[0] = T(r.Uint())
			length--
		}
		lo := T(r.Uint())
		packed := r.Take((length*int(size) + 7) / 8)
		if !r.Require(size <= 64) {
			break
		}
		first, end := max(from-start, 0), min(to-start, frameLength)
		if first >= end {
			continue
		}
		if isSteps {
			takeBits(values[1:end], packed, 0, lo, size)
			addUp(values[:end])
		} else {
			takeBits(values[first:end], packed, uint(first)*size, lo, size)
		}
		dst = wire.AppendWords(dst, values[first:end])
	}
	return dst
}

func addUp[T unsigned](steps []T) {
	var sum T
	for i, step := range steps {
		sum += step
		steps[i] = sum
	}
}

// takeBits reads numbers of some size, from a bit on.
func takeBits[T unsigned](values []T, packed string, at uint, lo T, size uint) {
	in, mask, i := wire.Words[byte](packed), uint64(1)<<size-1, 0
	for ; i < len(values) && at/8+8 <= uint(len(in)); i++ {
		values[i] = lo + T(binary.LittleEndian.Uint64(in[at/8:])>>(at&7)&mask)
		at += size
	}
	var tail [16]byte // lets the last numbers be read as words too
	copy(tail[:], in[min(at/8, uint(len(in))):])
	for at &= 7; i < len(values); i++ {
		values[i] = lo + T(binary.LittleEndian.Uint64(tail[at/8%8:])>>(at&7)&mask)
		at += size
	}
}

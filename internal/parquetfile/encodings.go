package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// extend returns s with n more elements, and those.
func extend[T any](s []T, n int) (all, added []T) {
	all = slices.Grow(s, n)[:len(s)+n]
	return all, all[len(s):]
}

// isOneRun reports whether levels begin with a run of count times one value.
func isOneRun(data []byte, value uint32, count int) bool {
	header, n := binary.Uvarint(data)
	return n > 0 && n < len(data) && header&1 == 0 && header>>1 >= uint64(count) && uint32(data[n]) == value
}

// appendHybrid appends count numbers of some bits each, from runs that are either repeated or packed.
func appendHybrid(dst []uint32, data []byte, width, count int) ([]uint32, error) {
	if width > 32 {
		return dst, errDamaged
	}
	dst, out := extend(dst, count)
	for len(out) > 0 {
		header, n := binary.Uvarint(data)
		if n <= 0 {
			return dst, errDamaged
		}
		data = data[n:]
		length := int(min(header>>1, math.MaxInt32))
		taken, bytes := min(length, len(out)), (width+7)/8
		if header&1 != 0 {
			taken = min(8*length, len(out))
			bytes = (taken*width + 7) / 8
		}
		if bytes > len(data) {
			return dst, errDamaged
		}
		switch {
		case width == 0:
			clear(out[:taken])
		case header&1 != 0:
			bitpack.Unpack(out[:taken], slices.Grow(data[:bytes], padding)[:bytes+padding], uint(width))
		default:
			var word [4]byte
			copy(word[:], data[:bytes])
			for i, value := 0, binary.LittleEndian.Uint32(word[:]); i < taken; i++ {
				out[i] = value
			}
		}
		data, out = data[bytes:], out[taken:]
	}
	return dst, nil
}

// appendValues appends count values of any encoding but a dictionary's.
func (r *chunkReader) appendValues(data []byte, encoding format.Encoding, count int) error {
	f, before := r.leaf, r.out.Entries()
	var err error
	switch {
	case encoding == format.Plain:
		err = r.appendPlain(data, count)
	case encoding == format.RLE && f.physical == format.Boolean && len(data) >= 4:
		r.codes, err = appendHybrid(r.codes[:0], data[4:], 1, count)
		for _, bit := range r.codes {
			r.out.Ints = append(r.out.Ints, int64(bit&1))
		}
	case encoding == format.ByteStreamSplit && f.width > 0 && len(data) == count*f.width:
		r.scratch = padded(r.scratch, len(data))
		for k := range f.width {
			for i, b := range data[k*count:][:count] {
				r.scratch[i*f.width+k] = b
			}
		}
		err = r.appendPlain(r.scratch, count)
	case encoding == format.DeltaBinaryPacked && f.holdsInts():
		err = r.appendDeltas(data, count)
	case (encoding == format.DeltaByteArray || encoding == format.DeltaLengthByteArray) && f.holdsBytes():
		err = r.appendDeltaBytes(data, encoding, count)
	default:
		return fmt.Errorf("values of the type %v cannot be read in the encoding %v", f.physical, encoding)
	}
	if err == nil && r.out.Entries() != before+count {
		return errDamaged
	}
	return err
}

func (r *chunkReader) appendPlain(data []byte, count int) error {
	f, out := r.leaf, r.out
	if len(data) < max(count*f.width, (count+7)/8) {
		return errDamaged
	}
	var ints []int64
	var floats []float64
	switch f.physical {
	case format.Boolean:
		out.Ints, ints = extend(out.Ints, count)
		for i := range ints {
			ints[i] = int64(data[i/8] >> (i % 8) & 1)
		}
	case format.Int32:
		out.Ints, ints = extend(out.Ints, count)
		for i := range ints {
			ints[i] = int64(int32(binary.LittleEndian.Uint32(data[4*i : 4*i+4])))
		}
	case format.Int64:
		out.Ints, ints = extend(out.Ints, count)
		for i := range ints {
			ints[i] = int64(binary.LittleEndian.Uint64(data[8*i : 8*i+8]))
		}
	case format.Float:
		out.Floats, floats = extend(out.Floats, count)
		for i := range floats {
			floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i : 4*i+4])))
		}
	case format.Double:
		out.Floats, floats = extend(out.Floats, count)
		for i := range floats {
			floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i : 8*i+8]))
		}
	default:
		return r.appendPlainBytes(data, count)
	}
	return nil
}

// growText makes room for count entries of some bytes in all, and returns their ends, which are yet to be set.
func (r *chunkReader) growText(bytes, count int) (ends []uint32) {
	out := r.out
	if len(out.Offsets) == 0 {
		out.Offsets = append(out.Offsets, 0)
	}
	if len(out.Text)+bytes > cap(out.Text) {
		out.Text = slices.Grow(out.Text, max(bytes, len(out.Text)))
	}
	out.Offsets, ends = extend(out.Offsets, count)
	return ends
}

func (r *chunkReader) appendPlainBytes(data []byte, count int) error {
	out, width := r.out, r.leaf.width
	if width > 0 {
		for i, ends := 0, r.growText(count*width, count); i < count; i++ {
			ends[i] = uint32(len(out.Text) + (i+1)*width)
		}
		out.Text = append(out.Text, data[:count*width]...)
		return nil
	}
	if len(data) < 4*count {
		return errDamaged
	}
	ends := r.growText(len(data)-4*count, count)
	text := out.Text
	for i := range ends {
		if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
			return errDamaged
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		text = append(text, data[4:end]...)
		ends[i] = uint32(len(text))
		data = data[end:]
	}
	out.Text = text
	return nil
}

// hasDeltas reports whether deltas say that there are count of them. The library makes room for as many as they say.
func hasDeltas(data []byte, count int) bool {
	var header uint64 // the size of a block, its parts, and then the count
	for range 3 {
		var n int
		if header, n = binary.Uvarint(data); n <= 0 {
			return false
		}
		data = data[n:]
	}
	return header == uint64(count)
}

func (r *chunkReader) appendDeltas(data []byte, count int) error {
	if !hasDeltas(data, count) {
		return errDamaged
	}
	if r.leaf.physical == format.Int64 {
		ints, err := parquet.DeltaBinaryPacked.DecodeInt64(nil, data)
		r.out.Ints = append(r.out.Ints, ints...)
		return err
	}
	ints, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, data)
	for _, n := range ints {
		r.out.Ints = append(r.out.Ints, int64(n))
	}
	return err
}

func (r *chunkReader) appendDeltaBytes(data []byte, encoding format.Encoding, count int) (err error) {
	if !hasDeltas(data, count) {
		return errDamaged
	}
	r.scratch, r.codes, err = parquet.LookupEncoding(encoding).DecodeByteArray(r.scratch, data, r.codes)
	if err != nil {
		return err
	}
	if len(r.codes) != count+1 || r.leaf.width > 0 && len(r.scratch) != count*r.leaf.width {
		return errDamaged
	}
	for i, ends := 0, r.growText(len(r.scratch), count); i < count; i++ {
		ends[i] = uint32(len(r.out.Text)) + r.codes[i+1]
	}
	r.out.Text = append(r.out.Text, r.scratch...)
	return nil
}

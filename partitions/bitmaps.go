package partitions

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/wire"
)

// The bitmaps of a column are sliced by bit: plane p has the rows whose value's position in the digest has bit p set.
// A few set operations on the planes give the rows of any values, and 64 values take the room of 6 bitmaps.

func planesFor(values int) int { return bits.Len(uint(values - 1)) }

// slice returns the planes of some positions.
func slice(codes []uint8, values int) *block.Block {
	var w wire.Writer
	words := (len(codes) + 63) / 64
	codes = append(codes, make([]uint8, 64*words-len(codes))...)
	dense := make([]uint64, words)
	for p := range planesFor(values) {
		clear(dense)
		for i := range 8 * words {
			// The product gathers the low bits of eight bytes into the top one.
			eight := binary.LittleEndian.Uint64(codes[8*i:]) >> p & 0x0101010101010101
			dense[i/8] |= eight * 0x0102040810204080 >> 56 << (i % 8 * 8)
		}
		plane := roaring.FromDense(dense, false)
		plane.RunOptimize()
		data, err := plane.ToBytes()
		if err != nil {
			return nil
		}
		w.Bytes(data)
	}
	return block.New(w.Buf)
}

func (c *column) loadPlanes(values int) ([]*roaring.Bitmap, error) {
	return block.Load(c.bitmaps, func(r *wire.Reader) []*roaring.Bitmap {
		planes := make([]*roaring.Bitmap, planesFor(values))
		for p := range planes {
			planes[p] = roaring.New()
			_, err := planes[p].ReadFrom(strings.NewReader(r.Text()))
			r.Require(err == nil && planes[p].Validate() == nil)
		}
		return planes
	})
}

// rowsOf returns the rows whose positions are among the bits of accepts.
func rowsOf(planes []*roaring.Bitmap, accepts uint64, rows int) *roaring.Bitmap {
	everything := uint64(1)<<(1<<len(planes)) - 1
	if accepts &= everything; accepts == 0 || accepts == everything {
		return uniform(accepts != 0, rows)
	}
	top := len(planes) - 1
	high, low := rowsOf(planes[:top], accepts>>(1<<top), rows), rowsOf(planes[:top], accepts, rows)
	high.And(planes[top])
	low.AndNot(planes[top])
	high.Or(low)
	return high
}

func uniform(all bool, rows int) *roaring.Bitmap {
	b := roaring.New()
	if all {
		b.AddRange(0, uint64(rows))
	}
	return b
}

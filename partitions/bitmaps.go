package partitions

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// The bitmaps of a column are sliced by bit: plane p has the rows whose value's position in the digest has bit p set.
// A few set operations on the planes give the rows of any values, and 64 values take the room of 6 bitmaps.

const maxPlanes = 6

func planesFor(values int) int { return bits.Len(uint(values - 1)) }

// slice returns the planes of some positions.
func buildPlanes(codes []uint8, values int) *block.Block {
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

func (c *column) loadPlanes(values, rows int) ([]*roaring.Bitmap, error) {
	return block.Load(c.bitmaps, func(r *wire.Reader) []*roaring.Bitmap {
		planes := make([]*roaring.Bitmap, planesFor(values))
		for p := range planes {
			planes[p] = roaring.New()
			_, err := planes[p].ReadFrom(strings.NewReader(r.Text()))
			r.Require(err == nil && planes[p].Validate() == nil &&
				(planes[p].IsEmpty() || int(planes[p].Maximum()) < rows))
		}
		return planes
	})
}

// rowSet has a bit for each of a partition's first rows. The bits after the last row mean nothing.
type rowSet []uint64

func (s rowSet) fill(all bool) {
	if !all {
		clear(s)
		return
	}
	for i := range s {
		s[i] = math.MaxUint64
	}
}

// uniform reports whether s has all of that many rows, or else none of them.
func (s rowSet) uniform(all bool, rows int) bool {
	var want uint64
	if all {
		want = math.MaxUint64
	}
	for _, word := range s[:rows/64] {
		if word != want {
			return false
		}
	}
	return rows%64 == 0 || (s[rows/64]^want)<<(64-rows%64) == 0
}

// rowSets lends out sets, last in and first out.
type rowSets struct {
	sets  []rowSet
	lent  int
	words int
}

var idleSets = sync.Pool{New: func() any { return new(rowSets) }}

func (p *rowSets) take() rowSet {
	if p.lent == len(p.sets) {
		p.sets = append(p.sets, nil)
	}
	p.sets[p.lent] = vector.Resize(p.sets[p.lent], p.words)
	p.lent++
	return p.sets[p.lent-1]
}

// rowsOf sets dst to the rows whose positions are among the bits of accepts.
func (p *rowSets) rowsOf(dst rowSet, planes []*roaring.Bitmap, accepts uint64) {
	defer func(lent int) { p.lent = lent }(p.lent)
	var dense [maxPlanes]rowSet
	for i, plane := range planes {
		dense[i] = p.take()
		clear(dense[i])
		plane.WriteDenseTo(dense[i])
	}
	p.choose(dst, dense[:len(planes)], accepts)
}

func (p *rowSets) choose(dst rowSet, planes []rowSet, accepts uint64) {
	everything := uint64(1)<<(1<<len(planes)) - 1
	accepts &= everything
	if accepts == 0 || accepts == everything {
		dst.fill(accepts != 0)
		return
	}
	top := len(planes) - 1
	plane, high := planes[top][:len(dst)], accepts>>(1<<top)
	if low := accepts ^ high<<(1<<top); high == 0 || low == 0 {
		p.choose(dst, planes[:top], high|low)
		flip := -min(low, 1)
		for i, word := range plane {
			dst[i] &= word ^ flip
		}
		return
	}
	other := p.take()[:len(dst)]
	p.choose(dst, planes[:top], high)
	p.choose(other, planes[:top], accepts)
	for i, word := range plane {
		dst[i] = dst[i]&word | other[i]&^word
	}
	p.lent--
}

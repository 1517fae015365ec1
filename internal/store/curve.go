package store

import (
	"context"
	"slices"
	"sort"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// curve orders rows along a Hilbert curve through the columns of an interleaved cluster key, so that neighbours are
// close in each column. A value's coordinate is its rank among a sample, so the columns count alike, whatever their
// types and however skewed they are.
type curve struct {
	types     []types.Type
	quantiles [][]string // for each column: the keys of a sample, ascending
	point     []uint16
	key       []byte
}

const (
	curveBits = 12
	// MaxInterleaved is the most columns that a cluster key may interleave.
	MaxInterleaved = 8
)

// newCurve samples the rows of the sorter's inputs.
func (s *sorter) newCurve(ctx context.Context) (*curve, error) {
	l, cluster := s.layout, &s.layout.schema.cluster
	c := &curve{
		types:     cluster.types,
		quantiles: make([][]string, len(cluster.types)),
		point:     make([]uint16, len(cluster.types)),
	}
	rows := 0
	for _, i := range s.inputs {
		rows += l.part(i).Rows()
	}
	stride := rows>>curveBits + 1
	for _, i := range s.inputs {
		for k, col := range cluster.Columns {
			values, err := l.part(i).Column(l.schema.fields, col)
			if err != nil {
				return nil, err
			}
			// The offset within a stride varies, lest the sample fall in step with a cycle in the data.
			for from := 0; from < l.part(i).Rows(); from += stride {
				row := min(from+int(encoding.Mix(uint64(from+i))>>40)%stride, l.part(i).Rows()-1)
				c.quantiles[k] = append(c.quantiles[k], string(types.AppendKey(nil, c.types[k], values.Value(row))))
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	for _, keys := range c.quantiles {
		slices.Sort(keys)
	}
	return c, nil
}

// appendKeyAt appends a row's distance along the curve.
func (c *curve) appendKeyAt(dst []byte, columns []*vector.Vector, row int) []byte {
	for k, keys := range c.quantiles {
		c.key = types.AppendKey(c.key[:0], c.types[k], columns[k].Value(row))
		below := sort.Search(len(keys), func(i int) bool { return keys[i] >= string(c.key) })
		c.point[k] = uint16(below << curveBits / (len(keys) + 1))
	}
	return appendHilbert(dst, c.point)
}

// appendHilbert appends the distance of a point along the curve, a byte for each bit of the coordinates, and
// overwrites the point. The method is John Skilling's (Programming the Hilbert curve, 2004).
func appendHilbert(dst []byte, point []uint16) []byte {
	// From the coarsest cells down, turn and mirror the finer ones into the orientation of the whole.
	for bit := uint16(1) << (curveBits - 1); bit > 1; bit >>= 1 {
		finer := bit - 1
		for k := range point {
			if point[k]&bit != 0 {
				point[0] ^= finer
				continue
			}
			swapped := (point[0] ^ point[k]) & finer
			point[0] ^= swapped
			point[k] ^= swapped
		}
	}
	// The interleaved bits are now the Gray code of the distance.
	var parity byte
	for shift := curveBits - 1; shift >= 0; shift-- {
		var digit byte
		for _, coordinate := range point {
			parity ^= byte(coordinate >> shift & 1)
			digit = digit<<1 | parity
		}
		dst = append(dst, digit)
	}
	return dst
}

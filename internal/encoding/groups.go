package encoding

import (
	"math"
	"slices"

	"github.com/firndb/firn/internal/types"
)

// Groups returns the distinct values of a column, NULL included, and for each row the position of its value among
// them. It returns nothing if there are more than limit, which is below 256, or if the encoding does not tell cheaply.
// Two of the values may be equal under a collation.
func Groups(c Column, rows, limit int) (values []types.Value, codes []uint8) {
	nulls, _ := c.(*nullable)
	if nulls != nil {
		c = nulls.values
	}
	const null = math.MaxUint8 + 1
	var seen [null + 1]int // by stored code: its position in values, plus one
	stored := storedCodes(c, rows, limit)
	if stored == nil {
		return nil, nil
	}
	codes = make([]uint8, rows)
	for row, b := range stored {
		code := int(b)
		if nulls != nil && nulls.nulls.At(row) != 0 {
			code = null
		}
		if seen[code] == 0 {
			if len(values) == limit {
				return nil, nil
			}
			var v types.Value
			if code != null {
				v = c.Value(row)
			}
			values = append(values, v)
			seen[code] = len(values)
		}
		codes[row] = uint8(seen[code] - 1)
	}
	return values, codes
}

// storedCodes returns a byte for each row, the same where the values are, or nil.
func storedCodes(c Column, rows, limit int) []uint8 {
	switch c := c.(type) {
	case *packed[uint8]:
		return c.data
	case *lookup:
		return c.codes
	case *dictionary[uint8]:
		return c.codes
	case *constant:
		return make([]uint8, rows)
	case *runs:
	default:
		if rows > 16*limit {
			return nil
		}
	}
	var distinct []types.Value
	codes := make([]uint8, rows)
	for row := 0; row < rows; {
		v, end := c.Value(row), row+1
		if r, ok := c.(*runs); ok {
			end = int(r.ends[r.find(row)])
		}
		code := slices.Index(distinct, v)
		if code < 0 {
			code = len(distinct)
			distinct = append(distinct, v)
			if code == limit {
				return nil
			}
		}
		for ; row < end; row++ {
			codes[row] = uint8(code)
		}
	}
	return codes
}

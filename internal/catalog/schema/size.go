package schema

import (
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

const maxRowBytes = 65535

// checkRowSize refuses what MySQL could not hold, so that a schema that works here works there.
func (t *Table) checkRowSize() error {
	size, nullable := 0, 0
	for _, c := range t.Columns {
		size += storedBytes(c.Type)
		if c.Nullable {
			nullable++
		}
	}
	if size+(nullable+7)/8 > maxRowBytes {
		return sqlerr.ErrRowTooLarge.New("Row size too large: the columns of '%s' may take at most %d bytes, not "+
			"counting BLOBs. Change some to TEXT or BLOB", t.Name, maxRowBytes)
	}
	return nil
}

// storedBytes returns what a column takes of MySQL's row.
func storedBytes(t types.Type) int {
	const pointer = 8
	fraction := int(t.Scale+1) / 2
	// A decimal takes four bytes for nine digits, and one for two of those left over.
	digits := func(n uint8) int { return int(n/9*4 + (n%9+1)/2) }
	switch t.Kind {
	case types.Int, types.Uint, types.Bit:
		return int(t.Bits+7) / 8
	case types.Decimal:
		return digits(t.Precision-t.Scale) + digits(t.Scale)
	case types.Float32, types.Timestamp:
		return 4 + fraction
	case types.Float64:
		return 8
	case types.Date, types.Time:
		return 3 + fraction
	case types.Datetime:
		return 5 + fraction
	case types.Year:
		return 1
	case types.Enum:
		return 1 + min(len(t.Labels.Names)/256, 1)
	case types.Set:
		return (len(t.Labels.Names) + 7) / 8
	case types.Char, types.Varchar:
		n := int(t.Length) * int(t.Collation.ID.CharacterSet().MaxLength())
		if t.Kind == types.Varchar {
			n += 1 + min(n/256, 1)
		}
		return n
	case types.Text:
		return pointer + 1 + textClass(t)
	}
	return pointer + 4
}

package importer

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/firndb/firn/cmd/firn/internal/render"
	"github.com/firndb/firn/internal/types"
)

// converter turns one column's cells into its values.
type converter struct {
	position int // among the appended columns, or -1 to ignore it
	t        types.Type
	required bool
	mark     byte // the decimal one
	dayFirst bool

	// If the type was inferred from a sample, a value that contradicts it starts the import again from all rows.
	exact     bool // the type was inferred, so no value may be rounded or lose its zeros
	untriedBy readings
	seen      *evidence
}

func (c *converter) value(from cell) (types.Value, error) {
	switch t := c.t; {
	case t.Kind == types.JSON && from.kind == stringCell:
		return types.StringValue(types.JSONOf(types.LongText, types.StringValue(from.text))), nil
	case render.IsBinary(t):
		if digits, ok := strings.CutPrefix(from.text, "0x"); ok {
			if bytes, err := hex.DecodeString(digits); err == nil {
				return c.parsed(string(bytes), from)
			}
		}
		fallthrough
	case t.Class() == types.Bytes || t.IsLabelled():
		if c.exact && t.Kind != types.JSON && c.contradictsText(from) {
			return types.Value{}, errRetry
		}
		return c.parsed(from.text, from)
	}
	s := strings.TrimSpace(from.text)
	if isMissing(s) {
		return types.Value{}, nil
	}
	if c.t.IsNumber() {
		return c.number(s, from)
	}
	return c.temporal(s, from)
}

// contradictsText reports whether a value may change the type of a column that the sample took for text: it is nested
// JSON, or the sample had no value at all.
func (c *converter) contradictsText(from cell) bool {
	return from.kind == nestedCell || c.seen.values == 0 && !isMissing(strings.TrimSpace(from.text))
}

func (c *converter) parsed(s string, from cell) (types.Value, error) {
	if c.t.Kind == types.Varchar && len(s) <= int(c.t.Length) && c.t.Collation == types.Default {
		return types.StringValue(s), nil
	}
	v, fault := types.ParseText(s, c.t)
	if fault != types.OK {
		return v, c.mismatch(from)
	}
	return v, nil
}

func (c *converter) mismatch(from cell) error {
	return fmt.Errorf("%.80q is no value for a column of type %v", from.text, c.t)
}

func (c *converter) number(s string, from cell) (types.Value, error) {
	n, ok := readNumber(s, c.mark)
	if from.kind == literalCell {
		n, ok = readNumber(s, '.')
	}
	if truth, isBool := readBool(s); !ok && isBool && (!c.exact || c.t == types.Bool) {
		return types.BoolValue(truth), nil
	}
	isText := n.padded && from.kind != literalCell || from.kind == stringCell || from.kind == formulaCell
	mayRound := c.t.Class() == types.Exact && (n.exponent || n.fraction > int(c.t.Scale))
	lossy := isText || mayRound || c.t == types.Bool
	if !ok || c.exact && lossy {
		return types.Value{}, c.mismatch(from)
	}
	if c.untriedBy&asNumber != 0 && from.kind != literalCell && (n.fraction == 3 || n.plain != s) {
		if other, ok := readNumber(s, '.'+','-c.mark); ok && other.plain != n.plain {
			return types.Value{}, errRetry
		}
	}
	if c.t.Kind == types.Bit {
		whole, fault := types.ParseText(n.plain, types.BigUint)
		if v, misfit := types.Convert(whole, types.BigUint, c.t); fault == types.OK && misfit == types.OK {
			return v, nil
		}
		return types.Value{}, c.mismatch(from)
	}
	return c.parsed(n.plain, from)
}

func (c *converter) temporal(s string, from cell) (types.Value, error) {
	m, ok := readTime(s)
	read := types.Type{Kind: types.Time, Scale: 6}
	if c.t.HasDate() {
		m, ok = readDate(s, c.dayFirst)
		read.Kind = types.Datetime
	}
	switch {
	case !ok && !c.exact && (c.t.Kind == types.Time || digitsAt(s) >= 4):
		return c.parsed(s, from) // as MySQL would, such as 100:00:00 or 20260131
	case !ok, c.exact && m.digits > int(c.t.Scale),
		c.t.Kind == types.Date && m.hasClock && (c.exact || m.micros%types.Day != 0):
		return types.Value{}, c.mismatch(from)
	case c.untriedBy&asDate != 0 && digitsAt(s) != 4:
		if other, ok := readDate(s, !c.dayFirst); ok && other != m {
			return types.Value{}, errRetry
		}
	}
	if c.t.Kind == types.Date {
		return types.IntValue(m.micros / types.Day), nil
	}
	v, fault := types.Convert(types.IntValue(m.micros), read, c.t)
	if fault != types.OK {
		return v, c.mismatch(from)
	}
	return v, nil
}

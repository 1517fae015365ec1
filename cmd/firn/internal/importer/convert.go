package importer

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/firndb/firn/cmd/firn/internal/render"
	"github.com/firndb/firn/internal/types"
)

// converter turns one column's cells into its values.
type converter struct {
	position int // among the appended columns, or -1 to ignore it
	target   string
	t        types.Type // a TIMESTAMP has the session's zone
	required bool
	reading  readings // of a number or a date
	losses   losses

	// If the type was inferred from a sample, a value that contradicts it starts the import again from all rows.
	exact  bool     // the type was inferred, so no value may be rounded or lose its zeros
	rivals readings // those that the sample has not ruled out, and that must agree
	seen   *evidence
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
		if isNotFinite(s) {
			c.losses.notFinite.Add(1)
		}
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
	if fault != types.OK && fault != types.Zero {
		return v, c.mismatch(from)
	}
	return v, nil
}

func (c *converter) mismatch(from cell) error {
	return fmt.Errorf("%.80q is no value for a column of type %v", from.text, c.t)
}

func (c *converter) number(s string, from cell) (types.Value, error) {
	mark := c.reading.mark()
	if from.kind == literalCell {
		mark = '.'
	}
	n, ok := readNumber(s, mark)
	if !ok {
		if truth, isBool := readBool(s); isBool && (!c.exact || c.t == types.Bool) {
			return types.BoolValue(truth), nil
		}
		return types.Value{}, c.mismatch(from)
	}
	isText := n.padded && from.kind != literalCell || from.kind == stringCell || from.kind == formulaCell
	mayRound := c.t.Class() == types.Exact && n.fraction > int(c.t.Scale)
	switch {
	case c.exact && (isText || mayRound || c.t == types.Bool || n.exponent && !c.seen.has(hasExponent)):
		return types.Value{}, c.mismatch(from)
	case c.t.Kind == types.Float64 && !n.survivesAsDouble():
		if c.exact {
			return types.Value{}, errRetry
		}
		c.losses.rounded.Add(1)
	case mayRound && hasDigitsBeyond(n.plain, int(c.t.Scale)):
		c.losses.rounded.Add(1)
	}
	mayBeThousands := n.fraction == 3
	if c.rivals != 0 && from.kind != literalCell && (mayBeThousands || n.plain != s) {
		if other, ok := readNumber(s, c.rivals.mark()); ok && other.plain != n.plain {
			return types.Value{}, fmt.Errorf("%s may have a decimal point or a decimal comma: give --decimal", s)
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

// hasDigitsBeyond reports whether a number has a digit other than 0 after so many of its fraction.
func hasDigitsBeyond(plain string, scale int) bool {
	n, ok := new(big.Rat).SetString(plain)
	shift := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return ok && !n.Mul(n, new(big.Rat).SetInt(shift)).IsInt()
}

func (c *converter) temporal(s string, from cell) (types.Value, error) {
	m, ok := readTime(s)
	read, to := types.Type{Kind: types.Time, Scale: 6}, c.t
	if to.HasDate() {
		m, ok = readDate(s, c.reading)
		read.Kind = types.Datetime
	}
	switch {
	case !ok && !c.exact && (to.Kind == types.Time || digitsAt(s) >= 4):
		return c.parsed(s, from) // as MySQL would, such as 100:00:00 or 20260131
	case !ok, c.exact && m.digits > int(to.Scale),
		to.Kind == types.Date && m.hasClock && (c.exact || m.micros%types.Day != 0):
		return types.Value{}, c.mismatch(from)
	case c.rivals != 0 && digitsAt(s) != 4 && c.isDoubtful(s, m):
		return types.Value{}, fmt.Errorf("%s is a date in more than one order: give --date-order", s)
	case to.Kind == types.Date:
		return types.IntValue(m.micros / types.Day), nil
	case m.digits > int(to.Scale) && types.CutMicros(m.micros, to) != m.micros:
		c.losses.rounded.Add(1)
	case m.hasNanos:
		c.losses.nanos.Add(1)
	}
	if m.hasOffset {
		to.Zone = 0
	}
	v, fault := types.Convert(types.IntValue(m.micros), read, to)
	if fault != types.OK {
		return v, c.mismatch(from)
	}
	return v, nil
}

// isDoubtful reports whether a rival order takes a date for another.
func (c *converter) isDoubtful(s string, m dateTime) bool {
	return slices.ContainsFunc(dateOrders[:], func(order readings) bool {
		if c.rivals&order == 0 {
			return false
		}
		other, ok := readDate(s, order)
		return ok && other != m
	})
}

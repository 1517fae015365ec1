package partitions

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
)

// ErrOutOfRange is the cause of an error for one of a Table's Ints that its column cannot hold.
//
// For the engine.
var ErrOutOfRange = errors.New("a value is outside the range")

// column checks that v is that many rows of a type, and returns them as a column in v's memory.
func (v *Values) column(t types.Type, rows int) (c encoding.Column, err error) {
	if len(v.Nulls) == rows && !slices.Contains(v.Nulls, false) {
		return encoding.Constant(t, types.Value{}), nil
	}
	if err := v.checkShape(rows); err != nil {
		return nil, err
	}
	switch {
	case len(v.Offsets) > 0 && t.Class() == types.Bytes:
		c, err = v.strings(t)
	case len(v.Offsets) > 0:
		c, err = v.parsed(t)
	case len(v.Floats) > 0 && t.Class() == types.Float:
		c, err = v.floats(t)
	case len(v.Ints) > 0 && t.Class() == types.Exact:
		c, err = v.ints(t)
	default:
		err = fmt.Errorf("its entries are of the wrong kind for %v", t)
	}
	if err != nil {
		return nil, err
	}
	return encoding.WithNulls(c, v.Nulls), nil
}

func (v *Values) checkShape(rows int) error {
	given := len(v.Codes)
	if given == 0 {
		given = v.Entries()
	}
	switch {
	case given != rows || len(v.Nulls) > 0 && len(v.Nulls) != rows:
		return fmt.Errorf("it does not have %d rows", rows)
	case len(v.Text) > math.MaxUint32:
		return errors.New("it has over 4 GB of text")
	case len(v.Offsets) > 0 && (!slices.IsSorted(v.Offsets) || int(v.Offsets[len(v.Offsets)-1]) > len(v.Text)):
		return errors.New("its offsets are not in order within its text")
	case len(v.Codes) == 0:
		return nil
	}
	blankNulls(v.Codes, v.Nulls, 0)
	if _, most := extremes(v.Codes); int(most) >= v.Entries() {
		return fmt.Errorf("it has the code %d, but %d entries", most, v.Entries())
	}
	return nil
}

func blankNulls[T any](values []T, nulls []bool, blank T) {
	for i, isNull := range nulls {
		if isNull {
			values[i] = blank
		}
	}
}

// nullEntries says which entries stand for NULL. None of a dictionary's does.
func (v *Values) nullEntries() []bool {
	if len(v.Codes) > 0 {
		return nil
	}
	return v.Nulls
}

// extremes takes four values at a time, so that the comparisons do not wait for each other.
func extremes[T int64 | uint32](values []T) (least, most T) {
	least, most = values[0], values[0]
	for ; len(values) >= 4; values = values[4:] {
		least = min(least, min(min(values[0], values[1]), min(values[2], values[3])))
		most = max(most, max(max(values[0], values[1]), max(values[2], values[3])))
	}
	for _, n := range values {
		least, most = min(least, n), max(most, n)
	}
	return least, most
}

// intRange returns the least and the greatest int64 that stand for a value of an Exact type.
func intRange(t types.Type) (least, most int64) {
	switch t.Kind {
	case types.Date:
		return types.ZeroDate, types.MaxDate
	case types.Datetime, types.Timestamp:
		return types.ZeroDate * types.Day, (types.MaxDate+1)*types.Day - 1
	case types.Time:
		return -types.MaxTime, types.MaxTime
	case types.Year:
		return 0, 2155
	case types.Enum:
		return 0, int64(len(t.Labels.Names))
	case types.Set:
		return 0, 1<<min(len(t.Labels.Names), 63) - 1
	}
	return t.IntBounds()
}

func (v *Values) ints(t types.Type) (encoding.Column, error) {
	blankNulls(v.Ints, v.nullEntries(), 0)
	least, most := extremes(v.Ints)
	if lo, hi := intRange(t); least < lo || most > hi {
		return nil, fmt.Errorf("%w of %v", ErrOutOfRange, t)
	}
	if t.HasDate() && !isInCalendar(t, v.Ints, least) {
		return nil, fmt.Errorf("%w of %v", ErrOutOfRange, t)
	}
	if t.IsTemporal() && t.Kind != types.Date && t.Scale < 6 {
		unit := types.Rescale(types.IntValue(1), 6-int(t.Scale)).Int()
		if slices.ContainsFunc(v.Ints, func(micros int64) bool { return micros%unit != 0 }) {
			return nil, fmt.Errorf("a value has more digits than %v", t)
		}
	}
	if len(v.Codes) > 0 {
		return encoding.IntDictionary(v.Ints, v.Codes), nil
	}
	return encoding.Ints(v.Ints, least), nil
}

// isInCalendar reports whether no date lies between the zero date and the year 0.
func isInCalendar(t types.Type, dates []int64, least int64) bool {
	unit := types.Day
	if t.Kind == types.Date {
		unit = 1
	}
	isInGap := func(n int64) bool { return n < types.MinDate*unit && n != types.ZeroDate*unit }
	return least >= types.MinDate*unit || !slices.ContainsFunc(dates, isInGap)
}

func (v *Values) floats(t types.Type) (encoding.Column, error) {
	blankNulls(v.Floats, v.nullEntries(), 0)
	for _, x := range v.Floats {
		if !(math.Abs(x) <= math.MaxFloat64) || t.Kind == types.Float32 && float64(float32(x)) != x {
			return nil, fmt.Errorf("%v is no value of %v", x, t)
		}
	}
	if len(v.Codes) == 0 {
		return encoding.Floats(v.Floats), nil
	}
	entries := slices.Clone(v.Floats)
	v.Floats = v.Floats[:0]
	for _, code := range v.Codes {
		v.Floats = append(v.Floats, entries[code])
	}
	return encoding.Floats(v.Floats), nil
}

// eachParsed reads each entry of Text as a value of t. That of a NULL row is NULL.
func (v *Values) eachParsed(t types.Type, use func(types.Value)) error {
	text, nulls := wire.View(v.Text), v.nullEntries()
	for i := range v.Entries() {
		if len(nulls) > 0 && nulls[i] {
			use(types.Value{})
			continue
		}
		entry := text[v.Offsets[i]:v.Offsets[i+1]]
		value, fault := types.ParseText(entry, t)
		isEnumError := t.Kind == types.Enum && entry == ""
		if fault != types.OK && fault != types.Zero && !isEnumError {
			return fmt.Errorf("%.80q is no value of %v", entry, t)
		}
		use(value)
	}
	return nil
}

func (v *Values) strings(t types.Type) (encoding.Column, error) {
	if !v.isStoredAsItIs(t) {
		var parsed Values
		if err := v.eachParsed(t, func(value types.Value) { parsed.AppendText(value.Str()) }); err != nil {
			return nil, err
		}
		v.Text, v.Offsets = parsed.Text, parsed.Offsets
		if len(v.Text) > math.MaxUint32 {
			return nil, errors.New("it has over 4 GB of text")
		}
	}
	if len(v.Codes) > 0 {
		return encoding.StringDictionary(wire.View(v.Text), v.Offsets, v.Codes), nil
	}
	return encoding.Strings(wire.View(v.Text), v.Offsets), nil
}

// isStoredAsItIs is a quick test that all entries of Text are values of t as they stand.
func (v *Values) isStoredAsItIs(t types.Type) bool {
	isBinary := t.Collation == types.Binary
	if t.Kind != types.Varchar && t.Kind != types.Text || !isBinary && t.Collation.Charset != types.Default.Charset {
		return false
	}
	for i := 1; i < len(v.Offsets) && len(v.Text) > int(t.Length); i++ {
		if v.Offsets[i]-v.Offsets[i-1] > t.Length {
			return false
		}
	}
	splitsCharacter := func(at uint32) bool { return int(at) < len(v.Text) && !utf8.RuneStart(v.Text[at]) }
	return isBinary || utf8.Valid(v.Text) && !slices.ContainsFunc(v.Offsets, splitsCharacter)
}

// parsed returns the column of a type other than a string, whose entries are text.
func (v *Values) parsed(t types.Type) (encoding.Column, error) {
	v.Ints, v.Floats = v.Ints[:0], v.Floats[:0]
	var all []types.Value
	if err := v.eachParsed(t, func(value types.Value) { all = append(all, value) }); err != nil {
		return nil, err
	}
	v.Offsets = v.Offsets[:0]
	if slices.ContainsFunc(all, types.Value.IsWide) {
		return encoding.Wides(all, v.Codes), nil
	}
	if t.Class() == types.Float {
		for _, value := range all {
			v.Floats = append(v.Floats, value.Float())
		}
		return v.floats(t)
	}
	for _, value := range all {
		v.Ints = append(v.Ints, value.Int())
	}
	return v.ints(t)
}

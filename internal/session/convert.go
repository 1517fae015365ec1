package session

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// A TIMESTAMP is an instant, and is held in UTC everywhere. Its type in a query has the zone in which it is shown.

// Shifts reports whether values of t differ between a row and the session.
func (p *PlanSettings) Shifts(t *types.Type) bool {
	return t.Kind == types.Timestamp && p.Zone != 0
}

// ShiftsAny reports whether Shifts holds for some column of t.
func (p *PlanSettings) ShiftsAny(t *schema.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return p.Shifts(&c.Type) })
}

// Shown returns the type that a stored value of t has in the session.
func (p *PlanSettings) Shown(t types.Type) types.Type {
	if t.Kind == types.Timestamp {
		t.Zone = p.Zone
	}
	return t
}

// Coerce converts a value for a column or variable, as the session's zone and mode have it.
func (s *Session) Coerce(v types.Typed, to types.Type) (types.Value, types.Fault) {
	if !to.IsTemporal() && to.Kind != types.Year || v.Value.IsNull() {
		return types.Convert(v.Value, v.Type, to)
	}
	settings := &s.Settings
	to = settings.Shown(to)
	switch {
	case v.Type.IsString() && settings.Zone != 0 && to.Kind == types.Timestamp && types.EndsInOffset(v.Value.Str()):
		to.Zone = 0 // the text names an instant
	case v.Type.IsString() && settings.Zone != 0:
		v.Value = types.StringValue(types.Localized(v.Value.Str(), settings.Zone.Location()))
	case v.Type.Kind == types.Time && to.Kind != types.Time:
		today, _ := types.SplitDatetime(settings.Zone.Reading(s.Clock().UnixMicro()))
		v = types.IntValue(today*types.Day + v.Value.Int()).As(types.Datetime6)
	}
	if to.Kind == types.Date && !settings.Mode.CutsFractions && mayRoundToNextDay(v) {
		rounded, fault := types.Convert(v.Value, v.Type, types.Type{Kind: types.Datetime})
		if _, asDate := types.Convert(v.Value, v.Type, to); fault > types.Truncated && asDate == types.OK {
			return types.IntValue(types.ZeroDate), fault // it rounds beyond the last day
		}
		if fault == types.OK {
			v = rounded.As(types.Type{Kind: types.Datetime})
		}
	}
	exact := to
	if settings.Mode.CutsFractions && to.Kind != types.Date && to.Kind != types.Year {
		exact.Scale = 6
	}
	converted, fault := types.Convert(v.Value, v.Type, exact)
	if fault >= types.Zero && to.HasDate() && v.Type.Kind != types.JSON {
		if date, ok := settings.Mode.Leniency.Read(v.Value, v.Type, exact); ok {
			converted, fault = date, types.OK
		}
	}
	if exact.Scale != to.Scale {
		converted = types.IntValue(types.CutMicros(converted.Int(), to))
	}
	return converted, fault
}

func mayRoundToNextDay(v types.Typed) bool {
	return v.Type.HasDate() && v.Type.Scale > 0 ||
		len(v.Value.Str()) > len("2000-01-01") && strings.Contains(v.Value.Str(), "59.")
}

// AdoptArgument gives a client's string the connection's collation, or makes it binary if it is no text.
func (p *Settings) AdoptArgument(arg *types.Typed) {
	switch {
	case arg.Type.Collation != types.Default:
	case utf8.ValidString(arg.Value.Str()):
		arg.Type.Collation = p.Collation
	default:
		arg.Type.Collation = types.Binary
	}
}

// fitsAsItIs is the commonest case of Convert, which needs no work.
func fitsAsItIs(v *types.Typed, to *types.Type) bool {
	if to.Kind != v.Type.Kind {
		return false
	}
	n, unused := v.Value.Int(), 64-to.Bits
	return to.Kind == types.Float64 || to.Kind == types.Int && n<<unused>>unused == n
}

// Convert converts a value for a column or variable. What is lost is an error if strict, and else a warning.
func (s *Session) Convert(v types.Typed, to types.Type, name string, row int64, strict bool) (types.Value, error) {
	if fitsAsItIs(&v, &to) {
		return v.Value, nil
	}
	converted, fault := s.Coerce(v, to)
	if from := v.Type.Collation; from != types.Default && from == s.Settings.Collation && isRecoded(v, to) {
		text, _ := from.Charset.Fit(v.Value.Str())
		converted, _ = types.ParseText(text, to)
		fault = types.Invalid
	}
	if to.Kind == types.JSON && v.Type.Collation == types.Binary && !v.Value.IsNull() {
		return converted, sqlerr.ErrInvalidJSONCharset.New(
			"Cannot create a JSON value from a string with CHARACTER SET 'binary'.")
	}
	if to.Kind == types.JSON && v.Type.Class() != types.Bytes && !v.Type.IsLabelled() && !v.Value.IsNull() {
		return converted, sqlerr.ErrInvalidJSONText.New(
			`Invalid JSON text: "not a JSON text, may need CAST" at position 0 in value for column '%s'.`, name)
	}
	if fault == types.OK {
		return converted, nil
	}
	err := fault.Error(to, v.Text(), name, row)
	if v.Type.Kind == types.JSON && to.Class() != types.Bytes && !to.IsLabelled() && fault != types.OutOfRange {
		err = sqlerr.ErrInvalidJSONValueForCast.New("Invalid JSON value for CAST to %s at column %s at row %d", to,
			name, row)
	}
	isMisfit := fault == types.Invalid && to.IsString() && v.Type.Collation == s.Settings.Collation
	if strict || to.Kind >= types.JSON || isMisfit && s.Settings.MySQLOnly {
		return converted, err
	}
	if fault == types.TooLong && to.Kind != types.Bit {
		err = types.Truncated.Error(to, "", name, row)
	}
	s.Warn(LevelWarning, err)
	return converted, nil
}

// isRecoded reports whether a text of the connection's has what its character set lacks, and is to be text in a column.
func isRecoded(v types.Typed, to types.Type) bool {
	if !to.IsString() || to.Collation == types.Binary || types.IsASCII(v.Value.Str()) {
		return false
	}
	_, whole := v.Type.Collation.Charset.Fit(v.Value.Str())
	return !whole
}

// Text returns a string as a value.
func Text(s string) types.Typed { return types.StringValue(s).As(types.LongText) }

// Int returns an integer as a value.
func Int(n int64) types.Typed { return types.IntValue(n).As(types.BigInt) }

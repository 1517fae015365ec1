package session

import (
	"slices"
	"time"
	"unicode/utf8"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// A TIMESTAMP is in UTC in a table's row, and in the session's zone in a Value and in a query. A session whose zone is
// UTC, as it is unless set, converts nothing.

// Shifts reports whether values of t differ between a row and the session.
func (p *PlanSettings) Shifts(t *types.Type) bool {
	return t.Kind == types.Timestamp && p.Zone != time.UTC
}

// ShiftsAny reports whether Shifts holds for some column of t.
func (p *PlanSettings) ShiftsAny(t *schema.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return p.Shifts(&c.Type) })
}

func isInstant(v types.Value) bool { return !v.IsNull() && v.Int() != types.ZeroDate*types.Day }

// InZone returns a row's TIMESTAMP as the clocks of a zone show it.
func InZone(v types.Value, zone *time.Location) types.Value {
	if !isInstant(v) {
		return v
	}
	return types.IntValue(types.DatetimeOf(time.UnixMicro(v.Int()).In(zone)))
}

// FromRow returns a row's value as the session sees it.
func (p *PlanSettings) FromRow(v types.Value, t types.Type) types.Typed {
	if p.Shifts(&t) {
		v = InZone(v, p.Zone)
	}
	return v.As(t)
}

// ForRow returns v as it is to be converted for a column of type to.
func (p *PlanSettings) ForRow(v types.Typed, to *types.Type) types.Typed {
	if p.Zone == time.UTC {
		return v
	}
	if to.HasDate() && v.Type.IsString() && !v.Value.IsNull() {
		v.Value = types.StringValue(types.Localized(v.Value.Str(), p.Zone))
	}
	if p.Shifts(to) {
		local := types.Datetime6
		if at, fault := types.Convert(v.Value, v.Type, local); fault == types.OK && isInstant(at) {
			return types.IntValue(types.InstantOf(at.Int(), p.Zone).UnixMicro()).As(local)
		}
	}
	return v
}

// AdoptArgument gives a client's string the connection's collation, or makes it binary if it is no text.
func (p *PlanSettings) AdoptArgument(arg *types.Typed) {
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
	converted, fault := types.Convert(v.Value, v.Type, to)
	if to.Kind == types.JSON && v.Type.Class() != types.Bytes && !v.Type.IsLabelled() && !v.Value.IsNull() {
		return converted, sqlerr.ErrInvalidJSONText.New(
			`Invalid JSON text: "not a JSON text, may need CAST" at position 0 in value for column '%s'.`, name)
	}
	if fault == types.OK || fault == types.Zero && !s.Settings.Mode.NoZeroDate {
		return converted, nil
	}
	err := fault.Error(to, v.Text(), name, row)
	if strict || to.Kind >= types.JSON {
		return converted, err
	}
	if fault == types.TooLong && to.Kind != types.Bit {
		err = types.Truncated.Error(to, "", name, row)
	}
	s.Warn(LevelWarning, err)
	return converted, nil
}

// Text returns a string as a value.
func Text(s string) types.Typed { return types.StringValue(s).As(types.LongText) }

// Int returns an integer as a value.
func Int(n int64) types.Typed { return types.IntValue(n).As(types.BigInt) }

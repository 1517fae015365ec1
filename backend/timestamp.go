package backend

import (
	"slices"
	"strings"
	"time"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// A TIMESTAMP is in UTC in a table's row, and in the session's zone in a Value and in a query. A session whose zone is
// UTC, as it is unless set, converts nothing.

// shifts reports whether values of t differ between a row and the session.
func (p *planSettings) shifts(t *types.Type) bool {
	return t.Kind == types.Timestamp && p.zone != time.UTC
}

func (p *planSettings) shiftsAny(t *schema.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return p.shifts(&c.Type) })
}

func isInstant(v types.Value) bool { return !v.IsNull() && v.Int() != types.ZeroDate*types.Day }

func inZone(v types.Value, zone *time.Location) types.Value {
	if !isInstant(v) {
		return v
	}
	return types.IntValue(types.DatetimeOf(time.UnixMicro(v.Int()).In(zone)))
}

// fromRow returns a row's value as the session sees it.
func (p *planSettings) fromRow(v types.Value, t types.Type) types.Typed {
	if p.shifts(&t) {
		v = inZone(v, p.zone)
	}
	return v.As(t)
}

// forRow returns v as it is to be converted for a column of type to.
func (p *planSettings) forRow(v types.Typed, to *types.Type) types.Typed {
	if p.zone != time.UTC && to.HasDate() && v.Type.IsString() && !v.Value.IsNull() {
		v.Value = str(types.Localized(v.Value.Str(), p.zone))
	}
	if p.shifts(to) {
		local := types.Datetime6
		if at, fault := types.Convert(v.Value, v.Type, local); fault == types.OK && isInstant(at) {
			return types.IntValue(types.InstantOf(at.Int(), p.zone).UnixMicro()).As(local)
		}
	}
	return v
}

// stored returns a stored column as a query is to see it.
func (b *binder) stored(column *expr.Expr) *expr.Expr {
	zone := b.x.settings.zone
	if !b.x.settings.shifts(&column.Type) {
		return column
	}
	fn := &expr.Function{
		Name: "in_time_zone",
		Row:  func(_ *expr.Env, v []types.Value) (types.Value, error) { return inZone(v[0], zone), nil },
	}
	// clocks that are never set back keep the order, so filters still prune
	if strings.ContainsAny(zone.String()[:1], "+-") {
		fn.Trend = func([]*expr.Expr, int) int { return 1 }
	}
	return expr.NewCall(fn, column.Type, column)
}

func (s *session) hasOffset(_ int, text types.Value) bool {
	return types.Localized(text.Str(), s.settings.zone) != text.Str()
}

// localize leaves a constant or an argument as it is unless it has an offset, since comparisons know those by their
// form.
func (b *binder) localize(text *expr.Expr) *expr.Expr {
	zone := b.x.settings.zone
	if zone == time.UTC || text.Op == expr.Const && !b.x.hasOffset(0, text.Value) ||
		text.Op == expr.Param && int(text.ID) < len(b.x.args) && !b.assume(int(text.ID), (*session).hasOffset) {
		return text
	}
	return expr.NewCall(&expr.Function{Name: "localized", Row: func(_ *expr.Env, v []types.Value) (types.Value, error) {
		return str(types.Localized(v[0].Str(), zone)), nil
	}}, text.Type, text)
}

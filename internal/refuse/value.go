package refuse

import (
	"strings"

	"github.com/firndb/firn/internal/types"
)

// IsPaddedYear reports whether v is a year with a space after it, which MySQL takes as a constant and refuses as a ?.
func IsPaddedYear(v types.Typed, to types.Type) bool {
	return to.Kind == types.Year && strings.HasSuffix(v.Value.Str(), " ")
}

// Copies reports whether MySQL refuses a query's column for one of a table. It takes a date there as all 14 digits.
func Copies(from, to types.Type) bool {
	return from.IsTemporal() && to.Kind == types.Year || from.HasDate() && to.IsInteger() && to.Bits < 64
}

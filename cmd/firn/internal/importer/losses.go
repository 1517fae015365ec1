package importer

import (
	"sync/atomic"

	"github.com/firndb/firn/cmd/firn/internal/database"
)

// losses counts the values of a column that could not be stored as they were.
type losses struct{ notFinite, nanos, rounded atomic.Int64 }

// report warns of them. where is the column, or the file.
func (j *job) report(where string, l *losses) {
	for _, kind := range []struct {
		count int64
		what  string
	}{
		{l.notFinite.Load(), "NaN or infinite, and became NULL"},
		{l.nanos.Load(), "cut from nanoseconds to microseconds"},
		{l.rounded.Load(), "rounded to fit the column's type"},
	} {
		verb := "were"
		if kind.count == 1 {
			verb = "was"
		}
		if kind.count > 0 {
			j.warn("%s: %s %s %s.", where, database.Count(kind.count, "value"), verb, kind.what)
		}
	}
}

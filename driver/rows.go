package driver

import (
	"context"
	"database/sql/driver"
	"io"
	"time"

	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// rows reads values straight from a query's batches.
type rows struct {
	ctx    context.Context
	conn   *conn
	config *Config
	result *engine.Result
	batch  *vector.Batch // nil at the end
	next   int
	text   []byte // holds the bytes of the row in hand, so that the caller never sees storage
	small  [64]byte

	count int         // of the rows that the result has given
	texts []textBoxes // by column
	dates *dateBoxes

	observation *observation
}

var _ interface {
	driver.RowsNextResultSet
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypeNullable
	driver.RowsColumnTypePrecisionScale
	driver.RowsColumnTypeScanType
} = (*rows)(nil)

// query fetches the first batch, so that most errors come from Query, as they do from a server.
func (c *conn) query(ctx context.Context, q request) (driver.Rows, error) {
	result, o, err := c.run(ctx, q)
	if err != nil {
		return nil, err
	}
	r := c.spareRows
	c.spareRows = nil
	if r == nil {
		r = &rows{conn: c, config: c.config}
	}
	r.ctx, r.result, r.observation = ctx, withRows(result), o
	r.text = r.small[:0]
	if r.result == nil {
		r.result = result // it has no rows
	}
	if err := r.fetch(); err != nil {
		return nil, err
	}
	return r, nil
}

// withRows returns the first result, from r on, that has columns.
func withRows(r *engine.Result) *engine.Result {
	for r != nil && r.Columns == nil {
		r = r.Following
	}
	return r
}

func (r *rows) fetch() (err error) {
	for r.next = 0; ; {
		r.batch, err = r.conn.next(r.ctx, r.result, r.observation)
		if r.batch == nil || r.batch.Len > 0 {
			return err
		}
	}
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.result.Columns))
	for i, c := range r.result.Columns {
		names[i] = c.Name
		if r.config.ColumnsWithAlias && c.Table != "" {
			names[i] = c.Table + "." + c.Name
		}
	}
	return names
}

func (r *rows) Close() error {
	if r.result == closedResult {
		return nil
	}
	if r.batch != nil && r.ctx.Err() != nil { // database/sql closes the rows of a context that has ended
		r.conn.interrupted = true
	}
	for result := r.result; result != nil; result = result.Following {
		result.Close()
	}
	_ = r.observation.end(nil)
	r.ctx = context.Background()
	r.result = closedResult
	r.batch = nil
	r.text = nil
	r.dropBoxes()
	r.conn.spareRows = r
	return nil
}

// closedResult has no rows, and is never written to.
var closedResult = new(engine.Result)

func (r *rows) HasNextResultSet() bool { return withRows(r.result.Following) != nil }

func (r *rows) NextResultSet() error {
	next := withRows(r.result.Following)
	if next == nil {
		return io.EOF
	}
	r.result.Close()
	r.result = next
	r.dropBoxes()
	return r.fetch()
}

func (r *rows) Next(dest []driver.Value) error {
	if r.batch != nil && r.next == r.batch.Len {
		if err := r.fetch(); err != nil {
			return err
		}
	}
	if r.batch == nil {
		return io.EOF
	}
	r.text = r.text[:0]
	for i := range dest {
		dest[i] = r.value(i)
	}
	r.next++
	r.count++
	return nil
}

func (r *rows) value(column int) driver.Value {
	t, v := &r.result.Columns[column].Type, r.batch.Cols[column].Value(r.next)
	if v.IsNull() {
		return nil
	}
	switch t.Kind {
	case types.Int, types.Uint, types.Year:
		if !v.IsWide() {
			return v.Int()
		}
	case types.Float64:
		return t.ShownFloat(v.Float())
	case types.Float32:
		return float32(t.ShownFloat(v.Float()))
	case types.Date:
		if !r.config.TimeAsText {
			return r.date(v.Int())
		}
	case types.Datetime, types.Timestamp:
		if !r.config.TimeAsText {
			return r.time(t.Zone.Reading(v.Int()))
		}
	}
	return r.textOf(column, t, v)
}

func (r *rows) time(micros int64) time.Time {
	t := time.UnixMicro(micros).UTC()
	if micros == types.ZeroDate*types.Day {
		return time.Time{}
	}
	// 1985-00-00, as go-sql-driver/mysql reads it
	if days, clock := types.SplitDatetime(micros); days < types.ZeroDate {
		year, month, day := types.Civil(days)
		t = time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Add(time.Duration(clock) * time.Microsecond)
	}
	if r.config.Loc == time.UTC {
		return t
	}
	year, month, day := t.Date()
	return time.Date(year, month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), r.config.Loc)
}

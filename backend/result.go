package backend

import (
	"context"
	"io"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

func (s *Session) schemaOf(columns []plan.Output) sql.Schema {
	if columns == nil {
		return gms.OkResultSchema
	}
	schema := plan.SchemaOf(columns)
	for i, c := range columns {
		switch {
		case c.Type.Kind == types.Time:
			schema[i].Type = timeType{gms.Time, c.Type}
		case c.Type.Width > 0:
			schema[i].Type = zeroFilledType{schema[i].Type, c.Type}
		case s.isServed && c.Type.HasDate() && c.Type.Scale == 0:
			schema[i].Type = dateType{schema[i].Type.(sql.DatetimeType)}
		}
	}
	return schema
}

// timeType is TIME with a precision, which go-mysql-server's lacks: that always prints six decimals.
type timeType struct {
	gms.TimeType
	own types.Type
}

func (t timeType) SQL(ctx *sql.Context, dst []byte, v any) (sqltypes.Value, error) {
	span, ok := v.(gms.Timespan)
	if !ok {
		return t.TimeType.SQL(ctx, dst, v)
	}
	return sqltypes.MakeTrusted(sqltypes.Time,
		types.AppendText(dst, t.own, types.IntValue(int64(span)))[len(dst):]), nil
}

// zeroFilledType is a number with ZEROFILL, which go-mysql-server's types lack.
type zeroFilledType struct {
	numberType
	own types.Type
}

// numberType lets a struct embed sql.Type, which has a method of its own name.
type numberType = sql.Type

func (t zeroFilledType) SQL(_ *sql.Context, dst []byte, x any) (sqltypes.Value, error) {
	v, err := types.FromGo(t.own, x)
	if err != nil || v.IsNull() {
		return sqltypes.NULL, err
	}
	return sqltypes.MakeTrusted(t.Type(), types.AppendText(dst, t.own, v)[len(dst):]), nil
}

// document is JSON that keeps its text. From the tree alone, go-mysql-server would print 1.0 as 1.
type document struct {
	gms.JSONDocument
	text string
}

func (d document) GetBytes(context.Context) ([]byte, error) { return []byte(d.text), nil }

// dateType prints a year in four digits. go-mysql-server prints 0001-01-01 as 1-01-01, on which its server drops the
// connection of a prepared statement.
//
// That package knows its own date types by their Go type. So this one is given only to the server, and not for a
// column with a fraction, whose precision the server would no longer tell the client.
type dateType struct{ sql.DatetimeType }

func (t dateType) SQL(ctx *sql.Context, dst []byte, v any) (sqltypes.Value, error) {
	at, ok := v.(time.Time)
	if !ok || at.Year() >= 1000 || at.Equal(gms.ZeroTime) {
		return t.DatetimeType.SQL(ctx, dst, v)
	}
	layout := time.DateTime
	if t.Type() == sqltypes.Date {
		layout = time.DateOnly
	}
	return sqltypes.MakeTrusted(t.Type(), at.AppendFormat(dst, layout)[len(dst):]), nil
}

// resultIter boxes a result's rows.
type resultIter struct {
	result *engine.Result
	batch  *vector.Batch
	next   int
}

func (it *resultIter) Next(*sql.Context) (_ sql.Row, err error) {
	for it.batch == nil || it.next == it.batch.Len {
		it.next = 0
		if it.batch, err = it.result.Next(); err != nil {
			return nil, withNumber(err)
		}
		if it.batch == nil {
			return nil, io.EOF
		}
	}
	row := make(sql.Row, len(it.result.Columns))
	for c := range row {
		t, v := it.result.Columns[c].Type, it.batch.Cols[c].Value(it.next)
		if row[c], err = types.ToGo(t, v); err != nil {
			return nil, withNumber(err)
		}
		if tree, isJSON := row[c].(gms.JSONDocument); isJSON {
			row[c] = document{tree, types.ToText(t, v)}
		}
	}
	it.next++
	return row, nil
}

func (it *resultIter) Close(*sql.Context) error {
	it.batch = nil
	it.result.Close()
	return nil
}

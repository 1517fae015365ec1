package compile

import (
	"context"
	"slices"

	"github.com/firndb/firn/internal/charset"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Result is what a statement gave. One that has columns must be closed.
type Result struct {
	Columns            []plan.Output // nil if the statement gives no rows
	Affected, InsertID int64
	Following          *Result // of the next statement, if several were run

	// The rows are all there, or else still to come from a stream.
	rows   *vector.Batch
	stream *Stream
	cancel context.CancelFunc // of the stream's context
	lent   *pointRows         // the memory of rows, which goes back at Close
}

// Tabulate returns rows as a result.
func Tabulate(columns []plan.Column, rows [][]types.Value) *Result {
	r := &Result{rows: plan.BatchOf(columns, rows)}
	for _, c := range columns {
		r.Columns = append(r.Columns, plan.Output{Name: c.Name, Type: c.Type, NotNull: c.NotNull})
	}
	return r
}

// resultOf makes a stream the result of r's statement.
func (r *Run) resultOf(s *Stream, err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	s.histories, r.histories = r.histories, nil
	s.counted = true
	result := &Result{Columns: s.Columns(), stream: s}
	if s.program.usesSession || s.program.query.Locks { // it must hold all its locks by the time that it returns
		return result, result.Buffer()
	}
	return result, nil
}

// Next returns some rows, valid until the next call, or nil at the end. A batch may have more vectors than there are
// columns, and its vectors more than Len values.
func (r *Result) Next() (_ *vector.Batch, err error) {
	if r.stream == nil {
		rows := r.rows
		r.rows = nil
		return rows, nil
	}
	defer sqlerr.Guard(&err)
	rows, err := r.stream.next()
	if rows == nil {
		s := r.stream
		err = session.Numbered(s.ctx, err)
		r.Close()
		if sqlerr.ErrDeadlock.Is(err) { // a scan that began only now has lost one
			s.session.Rollback()
		}
	}
	return rows, err
}

// Close stops the query, and lets go of its snapshot.
func (r *Result) Close() {
	if r.stream != nil {
		r.stream.Close()
		r.stream = nil
	}
	r.end()
	if r.lent != nil {
		r.lent.giveBack()
		r.lent = nil
	}
	r.rows = nil
}

// CancelAtEnd calls cancel as soon as no more rows are to be computed.
func (r *Result) CancelAtEnd(cancel context.CancelFunc) {
	if r == nil || r.stream == nil {
		cancel()
		return
	}
	first := r.cancel
	r.cancel = cancel
	if first != nil {
		r.cancel = func() {
			first()
			cancel()
		}
	}
}

func (r *Result) end() {
	if r.cancel != nil {
		r.cancel()
		r.cancel = nil
	}
}

// Buffer reads the rest of the rows into memory.
func (r *Result) Buffer() (err error) {
	s := r.stream
	if s == nil {
		return nil
	}
	r.stream = nil
	r.rows, err = s.All()
	err = session.Numbered(s.ctx, err)
	r.end()
	return err
}

// ResultList chains the results of several statements.
type ResultList struct {
	First *Result
	last  *Result
	bytes int64
}

// Add appends a result, unless those that have rows would then hold more than some bytes.
func (l *ResultList) Add(r *Result, most int64) error {
	const overhead = 512
	end := r
	for held := r; held != nil; held = held.Following {
		if held.rows != nil {
			l.bytes += int64(held.rows.Size() + overhead*(1+len(held.Columns)))
		}
		end = held
	}
	switch {
	case l.First == nil:
		l.First = r
	case l.bytes > most:
		return tooManyRows(most)
	default:
		l.last.Following = r
	}
	l.last = end
	return nil
}

// RowOf returns row i of a batch.
func RowOf(rows *vector.Batch, i int, columns []plan.Output) []types.Typed {
	row := make([]types.Typed, len(columns))
	for c := range row {
		row[c] = rows.Cols[c].Value(i).As(columns[c].Type)
	}
	return row
}

// Encode respells the text of a buffered result, and of those that follow it, in a character set.
func (r *Result) Encode(set *charset.Set) {
	for ; r != nil; r = r.Following {
		if r.rows == nil || r.Columns == nil {
			continue
		}
		r.Columns = slices.Clone(r.Columns)
		rows := &vector.Batch{Len: r.rows.Len, Cols: slices.Clone(r.rows.Cols)}
		for c := range r.Columns {
			column := &r.Columns[c]
			column.Name = set.Encode(column.Name)
			t := column.Type
			if t.Collation == nil || t.Collation == types.Binary {
				continue
			}
			if t.IsLabelled() {
				column.Type = types.VarcharOf(t.TextLength(), t.Collation)
			}
			encoded := new(vector.Vector)
			encoded.Fill(column.Type, types.Value{}, rows.Len)
			for i := range rows.Len {
				if v := rows.Cols[c].Value(i); !v.IsNull() {
					encoded.Set(i, types.StringValue(set.Encode(types.ToText(t, v))))
				}
			}
			rows.Cols[c] = encoded
		}
		r.rows = rows
	}
}

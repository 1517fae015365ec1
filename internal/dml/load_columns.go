package dml

import (
	"sync"
	"time"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/csv"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// parsedChunk is a chunk of a file on its way to columns.
type parsedChunk struct {
	rows *vector.Batch
	err  error
	done sync.WaitGroup
}

// loadColumns parses chunks into columns on several goroutines, and loads them in the order of the file.
func (p *loadPlan) loadColumns(k *sink, file *loadFileReader) error {
	columns := make([]types.Type, len(p.fields))
	for i, column := range p.fields {
		columns[i] = p.Columns[column].Type
	}
	var queue []*parsedChunk
	defer func() {
		for _, c := range queue {
			c.done.Wait()
		}
	}()
	var spare *vector.Batch // the batch of the chunk loaded last, to be used again
	ended := false
	for {
		for !ended && len(queue) <= k.w.run.Session.Options.Threads {
			r, err := file.next()
			if err != nil {
				return err
			}
			if r == nil {
				ended = true
				break
			}
			c := &parsedChunk{rows: spare}
			if spare == nil {
				c.rows = vector.NewBatch(columns)
			}
			c.done.Go(func() { c.err = p.parse(k.w, r, c.rows) })
			queue, spare = append(queue, c), nil
		}
		if len(queue) == 0 {
			return nil
		}
		c := queue[0]
		c.done.Wait()
		if c.err != nil {
			return c.err
		}
		if err := k.addColumns(c.rows, nil); err != nil {
			return err
		}
		c.rows.Clear()
		queue, spare = queue[1:], c.rows
	}
}

// parse converts the records of a chunk. It only reads w.
func (p *loadPlan) parse(w *RowWriter, r *csv.Reader, rows *vector.Batch) (err error) {
	defer sqlerr.Guard(&err)
	numbers := make([]types.PlainParser, len(p.fields))
	for i, position := range p.fields {
		numbers[i] = types.NewPlainParser(p.Columns[position].Type)
	}
	for {
		record, err := p.record(w, r)
		if record == nil || err != nil {
			return err
		}
		for i, position := range p.fields {
			if column := rows.Cols[i]; i < len(record) && column.Form == vector.Ints && !column.HasNulls() {
				if n, ok := numbers[i].Parse(record[i].Text); ok {
					column.Ints = append(column.Ints, n)
					continue
				}
			}
			c := &p.Columns[position]
			v, fault := types.Value{}, types.OK
			switch {
			case i >= len(record):
				v = c.Default
			case !record[i].Null:
				v, fault = types.ParseText(record[i].Text, c.Type)
				if c.Type.IsTemporal() && (fault != types.OK || len(record[i].Text) > len(time.DateTime)) {
					// the zone or the mode may matter
					v, fault = w.run.Session.Coerce(session.Text(record[i].Text), c.Type)
					w.noteIfLoose(c.Type, v)
				}
			}
			switch {
			case fault != types.OK && c.Type.Kind >= types.JSON: // no mode has a value to put in its place
				return p.atLine(r, fault.Error(c.Type, record[i].Text, c.Name, r.Line()))
			case fault != types.OK:
				if w.strict || w.run.Session.TakesWarnings() { // finding the line takes time
					err = fault.Error(c.Type, record[i].Text, c.Name, r.Line())
				}
			case v.IsNull() && !c.Nullable && !c.AutoIncrement:
				v = schema.Zero(c.Type)
				err = sqlerr.ErrNullToNotNull.New("NULL supplied to NOT NULL column '%s'", c.Name)
			}
			if err != nil {
				if err = p.tolerate(w, r, err); err != nil {
					return err
				}
			}
			rows.Cols[i].Append(v)
		}
		rows.Len++
	}
}

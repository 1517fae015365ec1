// Package parquetfile reads Parquet files as rows of MySQL's types, and writes query results and databases as Parquet.
package parquetfile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/parquet-go/parquet-go"
)

// Column is a column of a file. Its Type is SQL.
type Column struct{ Name, Type string }

// Reader reads one file.
type Reader struct {
	path    string
	source  *os.File
	file    *parquet.File
	columns []Column
	fields  []*field
}

// typesKey names the metadata in which a file that Firn wrote has a JSON array of its columns' SQL types.
const typesKey = "firn.types"

// plainType matches a column's type and nothing more, for it is to become part of a statement.
var plainType = regexp.MustCompile(
	`(?i)^[a-z]+(\((\d+(,\d+)?|('([^'\\]|''|\\.)*',?)+)\))?( unsigned)?( zerofill)?( collate \w+)?$`)

// catchPanic turns the panics with which the library meets some malformed files into errors.
func catchPanic(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return work()
}

// Open reads a file's schema.
func Open(path string) (*Reader, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, source: source}
	if err := catchPanic(r.open); err != nil {
		return nil, errors.Join(fmt.Errorf("%s cannot be read as Parquet: %w", path, err), source.Close())
	}
	return r, nil
}

func (r *Reader) open() error {
	info, err := r.source.Stat()
	if err != nil {
		return err
	}
	r.file, err = parquet.OpenFile(r.source, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	columns := r.file.Root().Columns()
	if len(columns) == 0 {
		return errors.New("it has no columns")
	}
	var declared []string
	text, _ := r.file.Lookup(typesKey)
	if err := json.Unmarshal([]byte(text), &declared); err != nil || len(declared) != len(columns) {
		declared = make([]string, len(columns))
	}
	for i, c := range columns {
		f := newField(c)
		column := Column{c.Name(), "JSON"}
		if f.flat() {
			column.Type = f.sqlType
		}
		if plainType.MatchString(declared[i]) {
			column.Type = declared[i]
		}
		r.fields = append(r.fields, f)
		r.columns = append(r.columns, column)
	}
	return nil
}

// Columns returns the columns. A nested one is JSON.
func (r *Reader) Columns() []Column { return r.columns }

// AsText makes a column text. One of dates may then have any year.
func (r *Reader) AsText(column int) {
	if f := r.fields[column]; f.flat() && f.asText != nil {
		f.convert = f.asText
		r.columns[column].Type = "VARCHAR(255)"
	} else {
		r.columns[column].Type = "LONGTEXT"
	}
}

// FarDateError says that a column has a date which only AsText can give.
type FarDateError struct{ Column string }

func (e FarDateError) Error() string { return "column " + e.Column + ": " + errBeyondCalendar.Error() }

// Rows returns how many rows the file says that it has.
func (r *Reader) Rows() int64 { return r.file.NumRows() }

// Close releases the file.
func (r *Reader) Close() error { return r.source.Close() }

// batchRows is how many rows go to or from the library at a time.
const batchRows = 256

// Each calls use with each row, whose values are as driver.Appender takes them. The row and its bytes are reused.
func (r *Reader) Each(ctx context.Context, use func(row []any) error) error {
	p := pass{Reader: r, use: use, row: make([]any, len(r.fields)), batch: make([]parquet.Row, batchRows)}
	for _, group := range r.file.RowGroups() {
		if err := catchPanic(func() error { return p.read(ctx, group) }); err != nil {
			return fmt.Errorf("%s, row %d: %w", r.path, p.done+1, err)
		}
	}
	return nil
}

type pass struct {
	*Reader
	use    func([]any) error
	done   int64
	batch  []parquet.Row
	leaves [][]parquet.Value
	row    []any
}

func (p *pass) read(ctx context.Context, group parquet.RowGroup) (err error) {
	rows := group.Rows()
	defer func() { err = errors.Join(err, rows.Close()) }()
	for end := p.done + group.NumRows(); p.done < end; {
		if err := ctx.Err(); err != nil {
			return err
		}
		n, err := rows.ReadRows(p.batch)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if n == 0 {
			return errors.New("the file has fewer rows than it says")
		}
		for _, values := range p.batch[:n] {
			if err := p.emitRow(values); err != nil {
				return err
			}
			p.done++
		}
	}
	return nil
}

func (p *pass) emitRow(values parquet.Row) (err error) {
	p.leaves = p.leaves[:0]
	values.Range(func(_ int, leaf []parquet.Value) bool {
		p.leaves = append(p.leaves, leaf)
		return true
	})
	leaves := p.leaves
	for i, f := range p.fields {
		p.row[i], err = f.value(leaves[:f.leaves])
		if errors.Is(err, errBeyondCalendar) && f.flat() && f.asText != nil {
			return FarDateError{f.Name()}
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", f.Name(), err)
		}
		leaves = leaves[f.leaves:]
	}
	return p.use(p.row)
}

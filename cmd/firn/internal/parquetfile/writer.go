package parquetfile

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

const (
	// A row group is as long as a partition, so that its statistics skip as much, unless its rows are very wide.
	groupRows  = 65536
	groupBytes = 128 << 20
	// dictionaryBytes is the size at which a column gives up its dictionary.
	dictionaryBytes = 256 << 10
)

// Write writes the rest of a result as one file, and returns how many rows that was.
func Write(w io.Writer, rows *sql.Rows) (count int64, err error) {
	e, err := newExporter(rows, nil)
	if err != nil {
		return 0, err
	}
	return e.write(w, math.MaxInt64)
}

// exporter writes a result as one file or several.
type exporter struct {
	rows    *sql.Rows
	more    bool // rows stands on one that has not been written
	sinks   []any
	options []parquet.WriterOption

	batch  []parquet.Row
	values []parquet.Value
	bytes  []byte
}

// ordered is a group whose fields keep their order.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (g ordered) Fields() []parquet.Field { return g.fields }

type named struct {
	parquet.Node
	name string
}

func (f named) Name() string { return f.name }

func (named) Value(reflect.Value) reflect.Value { return reflect.Value{} }

// newExporter takes the columns' SQL types from declared, if that is set: a result knows no ENUM's labels, for one.
func newExporter(rows *sql.Rows, declared []string) (*exporter, error) {
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	e := &exporter{rows: rows}
	group := ordered{Group: parquet.Group{}}
	taken := map[string]bool{}
	var sqlTypes []string
	for i, c := range columns {
		name, l := c.Name(), layoutOf(c)
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprint(c.Name(), "_", n)
		}
		node := parquet.Optional(parquet.Encoded(parquet.Leaf(plain{l.node.Type()}), &parquet.RLEDictionary))
		taken[strings.ToLower(name)] = true
		group.Group[name] = node
		group.fields = append(group.fields, named{node, name})
		sqlTypes = append(sqlTypes, l.sqlType)
		e.sinks = append(e.sinks, &sink{e, i, l})
	}
	if len(declared) == len(sqlTypes) {
		sqlTypes = declared
	}
	described, err := json.Marshal(sqlTypes)
	e.options = []parquet.WriterOption{
		parquet.NewSchema("firn", group), parquet.KeyValueMetadata(typesKey, string(described)),
		parquet.DataPageVersion(1),
		parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(groupRows),
		parquet.DictionaryMaxBytes(dictionaryBytes),
	}
	e.more = rows.Next()
	return e, err
}

// sink receives a column's values from Scan.
type sink struct {
	*exporter
	column int
	layout
}

func (s *sink) Scan(src any) (err error) {
	v, defined := parquet.NullValue(), 0
	if text, ok := src.([]byte); ok {
		s.bytes = append(s.bytes, text...)
		v, err = s.fromText(slices.Clip(s.bytes[len(s.bytes)-len(text):]))
		defined = 1
	} else if src != nil {
		v, err = s.fromNumber(src)
		defined = 1
	}
	s.values = append(s.values, v.Level(0, defined, s.column))
	return err
}

// fill reads some rows into the batch.
func (e *exporter) fill(limit int64) error {
	e.batch = e.batch[:0]
	e.values = e.values[:0]
	e.bytes = e.bytes[:0]
	limit = min(limit, batchRows)
	for ; e.more && int64(len(e.batch)) < limit && len(e.bytes) < groupBytes/16; e.more = e.rows.Next() {
		if err := e.rows.Scan(e.sinks...); err != nil {
			return err
		}
		e.batch = append(e.batch, slices.Clip(e.values[len(e.values)-len(e.sinks):]))
	}
	return e.rows.Err()
}

// write writes a file of at most limit rows.
func (e *exporter) write(w io.Writer, limit int64) (count int64, err error) {
	out, buffered := parquet.NewWriter(w, e.options...), 0
	for ; e.more && count < limit; count += int64(len(e.batch)) {
		if err := e.fill(limit - count); err != nil {
			return count, err
		}
		if _, err := out.WriteRows(e.batch); err != nil {
			return count, err
		}
		buffered += len(e.bytes)
		if buffered >= groupBytes || (count+int64(len(e.batch)))%groupRows == 0 {
			buffered = 0
			if err := out.Flush(); err != nil {
				return count, err
			}
		}
	}
	if err := e.rows.Err(); err != nil {
		return count, err
	}
	return count, out.Close()
}

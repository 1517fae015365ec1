package partitions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// maxTextBytes is the most text that one column of a partition can be encoded with.
const maxTextBytes = 1<<32 - 1

// FromRows cuts rows, in their order, into partitions of at most partitionRows rows.
//
// Values have the Go types that go-mysql-server uses for the schema's columns, though any integer type will do for an
// integer. A value that its column cannot hold is an error.
func FromRows(schema sql.Schema, rows []sql.Row, partitionRows int) (*Set, error) {
	if partitionRows < 1 || partitionRows > encoding.MaxRows {
		return nil, fmt.Errorf("a partition has from 1 to %d rows, not %d", encoding.MaxRows, partitionRows)
	}
	fields, err := fieldsOf(schema)
	if err != nil {
		return nil, err
	}
	var sealed []*Partition
	before := int64(0)
	for chunk := range slices.Chunk(rows, partitionRows) {
		vectors, err := vectorsOf(schema, fields, chunk, before)
		if err != nil {
			return nil, err
		}
		sealed = append(sealed, Build(fields, vectors, nil, before))
		before += int64(len(chunk))
	}
	return NewSet(fields, sealed), nil
}

func fieldsOf(schema sql.Schema) ([]Field, error) {
	if len(schema) == 0 {
		return nil, errors.New("the schema has no columns")
	}
	fields := make([]Field, len(schema))
	for i, c := range schema {
		if c == nil || c.Type == nil {
			return nil, fmt.Errorf("column %d of the schema has no type", i+1)
		}
		t, err := types.FromSQL(c.Type)
		if err != nil {
			return nil, err
		}
		fields[i] = Field{ID: uint32(i + 1), Name: c.Name, Type: t}
	}
	return fields, nil
}

// vectorsOf converts rows to columns. before is the number of earlier rows, which errors count.
func vectorsOf(schema sql.Schema, fields []Field, rows []sql.Row, before int64) ([]*vector.Vector, error) {
	vectors := make([]*vector.Vector, len(fields))
	textBytes := make([]int64, len(fields))
	for i, f := range fields {
		vectors[i] = vector.New(f.Type)
	}
	for r, row := range rows {
		number := before + int64(r) + 1
		if len(row) != len(fields) {
			return nil, fmt.Errorf("row %d has %d values, but the schema has %d columns", number, len(row), len(fields))
		}
		for i, f := range fields {
			v, err := types.Unbox(context.Background(), f.Type, row[i], f.Name, number)
			textBytes[i] += int64(len(v.Str()))
			switch {
			case err != nil:
				return nil, err
			case v.IsNull() && !schema[i].Nullable:
				return nil, fmt.Errorf("column '%s' is not Nullable, but is NULL at row %d", f.Name, number)
			case textBytes[i] > maxTextBytes:
				return nil, fmt.Errorf("column '%s' has 4 GB of text in one partition: use fewer rows", f.Name)
			}
			vectors[i].Append(v)
		}
	}
	return vectors, nil
}

// ReadRows decodes the rows of partition i, other than the deleted ones.
func (s *Set) ReadRows(i int) ([]sql.Row, error) {
	columns := make([]encoding.Column, len(s.fields))
	for position := range columns {
		column, err := s.Column(i, position)
		if err != nil {
			return nil, err
		}
		columns[position] = column
	}
	var rows []sql.Row
	deleted := s.Deleted(i)
	for r := range s.Rows(i) {
		if deleted != nil && deleted.ContainsInt(r) {
			continue
		}
		row := make(sql.Row, len(columns))
		for position, column := range columns {
			boxed, err := types.ToGo(s.fields[position].Type, column.Value(r))
			if err != nil {
				return nil, err
			}
			row[position] = boxed
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// ZoneMap is what a partition knows of one column without reading it. Deleted rows count.
type ZoneMap struct {
	Column string
	// Min and Max bound the values other than NULL, in the order of the column's type and collation. Both are nil if
	// there are no such values, or if the type has no order, like JSON. Of long text they may be shortened.
	Min, Max any
	Nulls    int // how many rows are NULL
}

// ZoneMaps returns the zone map of each column of partition i.
func (s *Set) ZoneMaps(i int) []ZoneMap {
	maps := make([]ZoneMap, len(s.fields))
	for position, f := range s.fields {
		zone := s.Zone(i, position)
		m := ZoneMap{Column: f.Name, Nulls: zone.Nulls}
		if f.Type.Class() != types.Bytes || f.Type.IsString() {
			m.Min, _ = types.ToGo(f.Type, zone.Min) // only a geometry can fail
			m.Max, _ = types.ToGo(f.Type, zone.Max)
		}
		maps[position] = m
	}
	return maps
}

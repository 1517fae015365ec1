package parquetfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

const (
	// GroupRows is how long a row group should be: as a partition is, so that its statistics skip as much.
	GroupRows = 65536
	// groupBytes ends a row group of very wide rows.
	groupBytes = 128 << 20
	// dictionaryBytes is the size at which a column gives up its dictionary.
	dictionaryBytes = 256 << 10
)

// Output is a column to write.
type Output struct {
	Name     string
	Type     types.Type
	Declared string // the type as its table spells it, if it has one
}

// Writer writes one file.
type Writer struct {
	out     *parquet.GenericWriter[any]
	columns []Output
	layouts []layout

	rows, bytes int // of the open row group
	values      []parquet.Value
	buffer      []byte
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

// NewWriter starts a file.
func NewWriter(w io.Writer, columns []Output) *Writer {
	writer := &Writer{columns: columns, buffer: make([]byte, 0, 1)} // so that no empty value is nil
	group := ordered{Group: parquet.Group{}}
	taken := map[string]bool{}
	var sqlTypes []string
	for _, c := range columns {
		name, l := c.Name, layoutOf(c.Type)
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprint(c.Name, "_", n)
		}
		node := parquet.Optional(parquet.Encoded(parquet.Leaf(plain{l.node.Type()}), &parquet.RLEDictionary))
		taken[strings.ToLower(name)] = true
		group.Group[name] = node
		group.fields = append(group.fields, named{node, name})
		sqlTypes = append(sqlTypes, cmp.Or(c.Declared, Declare(schema.Storable(c.Type))))
		writer.layouts = append(writer.layouts, l)
	}
	described, _ := json.Marshal(sqlTypes) // strings cannot fail
	writer.out = parquet.NewGenericWriter[any](w,
		parquet.NewSchema(rootName, group), parquet.KeyValueMetadata(typesKey, string(described)),
		parquet.DataPageVersion(1), parquet.Compression(&parquet.Zstd), parquet.DictionaryMaxBytes(dictionaryBytes))
	return writer
}

// Write adds rows to the open row group.
func (w *Writer) Write(rows *vector.Batch) error {
	for c, column := range w.out.ColumnWriters() {
		w.values, w.buffer = w.values[:0], w.buffer[:0]
		for i := range rows.Len {
			v := rows.Cols[c].Value(i)
			if v.IsNull() {
				w.values = append(w.values, parquet.NullValue().Level(0, 0, c))
				continue
			}
			value, fits := w.layouts[c].value(v, &w.buffer)
			if !fits {
				return fmt.Errorf("column %s: Parquet's %s cannot hold %s",
					w.columns[c].Name, w.layouts[c].readsAs, types.ToText(w.columns[c].Type, v))
			}
			w.values = append(w.values, value.Level(0, 1, c))
		}
		if _, err := column.WriteRowValues(w.values); err != nil {
			return err
		}
		w.bytes += len(w.buffer)
	}
	w.rows += rows.Len
	if w.bytes >= groupBytes {
		return w.EndGroup()
	}
	return nil
}

// OpenRows returns how many rows the open row group has.
func (w *Writer) OpenRows() int { return w.rows }

// EndGroup ends the open row group, if it has any rows.
func (w *Writer) EndGroup() error {
	w.rows, w.bytes = 0, 0
	return w.out.Flush()
}

// Close ends the file.
func (w *Writer) Close() error { return w.out.Close() }

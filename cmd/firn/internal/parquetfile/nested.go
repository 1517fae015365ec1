package parquetfile

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// field is a node of a file's schema. Its values in a row are those of its leaves, each with the levels that say how
// much of its path is there, and where along the path it starts a new element.
type field struct {
	*parquet.Column
	scalar   // of a leaf
	children []*field
	leaves   int
	shape    shape
}

type shape uint8

const (
	record  shape = iota
	wrapper       // stands for its only child, as a list's two levels do
	mapping       // has one repeated child, of a key and a value
)

func logicalType(c *parquet.Column) format.LogicalTypeValue {
	if logical := c.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func newField(c *parquet.Column) *field {
	f := &field{Column: c}
	if c.Leaf() {
		f.scalar, f.leaves = scalarOf(c), 1
		return f
	}
	for _, child := range c.Columns() {
		f.children = append(f.children, newField(child))
		f.leaves += f.children[len(f.children)-1].leaves
	}
	if len(f.children) != 1 || !f.children[0].Repeated() {
		return f
	}
	switch entry := f.children[0]; logicalType(c).(type) {
	case *format.ListType:
		// Older writers repeat the element itself, and mark that by its name if it is a record of one field.
		f.shape = wrapper
		if len(entry.children) == 1 && entry.Name() != "array" && !strings.HasSuffix(entry.Name(), "_tuple") {
			entry.shape = wrapper
		}
	case *format.MapType:
		if len(entry.children) == 2 && entry.children[0].flat() {
			f.shape = mapping
		}
	}
	return f
}

func (f *field) flat() bool { return f.Leaf() && !f.Repeated() }

func (f *field) absent(leaves [][]parquet.Value) bool {
	return len(leaves) == 0 || leaves[0][0].DefinitionLevel() < f.MaxDefinitionLevel()
}

func (f *field) value(leaves [][]parquet.Value) (any, error) {
	switch {
	case f.absent(leaves) && !f.Repeated():
		return nil, nil
	case f.flat():
		return f.convert(leaves[0][0])
	}
	return f.appendJSON(nil, leaves)
}

// appendEach appends the elements of a repeated field, with commas between them.
func (f *field) appendEach(
	dst []byte, leaves [][]parquet.Value, appendOne func([]byte, [][]parquet.Value) ([]byte, error),
) (_ []byte, err error) {
	if f.absent(leaves) {
		return dst, nil
	}
	rest := slices.Clone(leaves)
	element := make([][]parquet.Value, len(leaves))
	for len(rest[0]) > 0 && err == nil {
		for i, values := range rest {
			n := 1
			for n < len(values) && values[n].RepetitionLevel() > f.MaxRepetitionLevel() {
				n++
			}
			element[i], rest[i] = values[:n], values[n:]
		}
		dst, err = appendOne(dst, element)
		if len(rest[0]) > 0 {
			dst = append(dst, ',')
		}
	}
	return dst, err
}

func (f *field) appendJSON(dst []byte, leaves [][]parquet.Value) ([]byte, error) {
	if f.Repeated() {
		dst, err := f.appendEach(append(dst, '['), leaves, f.appendOne)
		return append(dst, ']'), err
	}
	if f.absent(leaves) {
		return append(dst, "null"...), nil
	}
	return f.appendOne(dst, leaves)
}

func (f *field) appendOne(dst []byte, leaves [][]parquet.Value) (_ []byte, err error) {
	switch {
	case f.Leaf():
		return f.appendScalar(dst, leaves[0][0])
	case f.shape == wrapper:
		return f.children[0].appendJSON(dst, leaves)
	case f.shape == mapping:
		dst, err = f.children[0].appendEach(append(dst, '{'), leaves, f.children[0].appendEntry)
		return append(dst, '}'), err
	}
	dst = append(dst, '{')
	for i, child := range f.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(appendString(dst, child.Name()), ':')
		if dst, err = child.appendJSON(dst, leaves[:child.leaves]); err != nil {
			return nil, err
		}
		leaves = leaves[child.leaves:]
	}
	return append(dst, '}'), nil
}

func (f *field) appendEntry(dst []byte, leaves [][]parquet.Value) ([]byte, error) {
	key, err := f.children[0].appendJSON(nil, leaves[:1])
	if err != nil {
		return nil, err
	}
	if key[0] != '"' {
		key = appendString(nil, string(key))
	}
	return f.children[1].appendJSON(append(append(dst, key...), ':'), leaves[1:])
}

func (f *field) appendScalar(dst []byte, v parquet.Value) ([]byte, error) {
	value, err := f.convert(v)
	if err != nil {
		return nil, err
	}
	switch value := value.(type) {
	case nil:
		return append(dst, "null"...), nil
	case []byte:
		if f.literal {
			return append(dst, value...), nil
		}
		if !utf8.Valid(value) {
			return appendString(dst, "base64:"+base64.StdEncoding.EncodeToString(value)), nil
		}
		return appendString(dst, string(value)), nil
	}
	return fmt.Append(dst, value), nil
}

func appendString(dst []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return append(dst, quoted...)
}

package parquetfile

import (
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
)

// leafCursor walks the values of one leaf of a nested column.
type leafCursor struct {
	*chunkReader
	values      values
	at, present int // how many levels and how many values it has passed
}

func (c *leafCursor) definition() uint32 {
	if len(c.definitions) == 0 {
		return c.leaf.definition
	}
	return c.definitions[c.at]
}

// repeats reports whether the next value starts a further element of f.
func (c *leafCursor) repeats(f *field) bool {
	return c.at < c.count && c.repetitions[c.at] == f.repetition
}

// assembler writes the rows of a nested column as JSON.
type assembler struct {
	cursors   []leafCursor
	firstLeaf int
	text      []byte // of one value
}

// readNested reads a column as JSON. A page does not say how many rows it has, so the whole row group is decoded.
func (p *part) readNested(source io.ReaderAt, top *field, c *column, dst *values) error {
	if p.from > 0 {
		c = new(column) // the group's first part has counted what is lost
	}
	a := assembler{cursors: make([]leafCursor, top.leaves), firstLeaf: top.firstLeaf}
	for i, leaf := range p.file.leaves[top.firstLeaf:][:top.leaves] {
		cursor, chunk := &a.cursors[i], &p.group.Columns[leaf.firstLeaf].Chunk
		cursor.chunkReader = newChunkReader(source, p.file.info.Size(), leaf, chunk, &cursor.values)
		defer cursor.release()
		if _, err := cursor.read(0, chunk.Values); err != nil {
			return err
		}
		c.convert(leaf, &cursor.values)
	}
	dst.Offsets = append(dst.Offsets, 0)
	for row := range p.to {
		isNull := !top.repeated && a.cursors[0].definition() < top.definition
		dst.Text = a.appendValue(dst.Text, top)
		if row < p.from {
			dst.Text = dst.Text[:0]
			continue
		}
		dst.Nulls = append(dst.Nulls, isNull)
		dst.Offsets = append(dst.Offsets, uint32(len(dst.Text)))
	}
	if p.to == p.group.Rows && slices.ContainsFunc(a.cursors, func(c leafCursor) bool { return c.at != c.count }) {
		return errDamaged
	}
	return nil
}

// skipAbsent passes over a field that is NULL or has no elements, and reports whether it is one.
func (a *assembler) skipAbsent(f *field) bool {
	cursors := a.cursors[f.firstLeaf-a.firstLeaf:][:f.leaves]
	if cursors[0].definition() >= f.definition {
		return false
	}
	for i := range cursors {
		cursors[i].at++
	}
	return true
}

func (a *assembler) appendValue(dst []byte, f *field) []byte {
	if f.repeated {
		return append(a.appendEach(append(dst, '['), f, a.appendOne), ']')
	}
	if a.skipAbsent(f) {
		return append(dst, "null"...)
	}
	return a.appendOne(dst, f)
}

// appendEach appends the elements of a repeated field, with commas between them.
func (a *assembler) appendEach(dst []byte, f *field, appendOne func([]byte, *field) []byte) []byte {
	if a.skipAbsent(f) {
		return dst
	}
	dst = appendOne(dst, f)
	for a.cursors[f.firstLeaf-a.firstLeaf].repeats(f) {
		dst = appendOne(append(dst, ','), f)
	}
	return dst
}

func (a *assembler) appendOne(dst []byte, f *field) []byte {
	switch f.shape {
	case leaf:
		return a.appendScalar(dst, f)
	case wrapper:
		return a.appendValue(dst, f.children[0])
	case mapping:
		return append(a.appendEach(append(dst, '{'), f.children[0], a.appendMember), '}')
	}
	dst = append(dst, '{')
	for i, child := range f.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = a.appendValue(append(types.AppendJSONString(dst, child.name), ':'), child)
	}
	return append(dst, '}')
}

func (a *assembler) appendMember(dst []byte, f *field) []byte {
	start := len(dst)
	dst = a.appendValue(dst, f.children[0])
	if dst[start] != '"' {
		dst = types.AppendJSONString(dst[:start], string(dst[start:]))
	}
	return a.appendValue(append(dst, ':'), f.children[1])
}

func (a *assembler) appendScalar(dst []byte, f *field) []byte {
	c := &a.cursors[f.firstLeaf-a.firstLeaf]
	v, i := &c.values, c.present
	if len(v.Codes) > 0 {
		i = int(v.Codes[i])
	}
	c.at++
	c.present++
	a.text = appendText(a.text[:0], v, i, f.typ)
	text := wire.View(a.text)
	switch {
	case len(v.Floats) > 0 && isNotFinite(v.Floats[i]):
		return append(dst, "null"...)
	case f.sqlType == "BOOLEAN" && text == "0":
		return append(dst, "false"...)
	case f.sqlType == "BOOLEAN":
		return append(dst, "true"...)
	case f.typ.Kind == types.JSON, f.typ.IsNumber() && (f.typ.Kind != types.Decimal || survivesAsDouble(text)):
		return append(dst, text...)
	case !utf8.ValidString(text):
		text = "base64:" + base64.StdEncoding.EncodeToString(a.text)
	}
	return types.AppendJSONString(dst, text)
}

// survivesAsDouble reports whether a decimal keeps its digits as a number in a JSON document.
func survivesAsDouble(decimal string) bool {
	const sureDigits, sureWholeDigits = 15, 18
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(decimal, "-"), ".")
	return len(strings.Trim(whole+fraction, "0")) <= sureDigits || fraction == "" && len(whole) <= sureWholeDigits
}

package store

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// A row that is not yet in a partition is a string: its values end to end, as the log holds them too.

func (s *schema) encodeRow(w *wire.Writer, row []types.Value) (string, error) {
	if len(row) != len(s.fields) {
		return "", fmt.Errorf("a row of %d values for a table of %d columns", len(row), len(s.fields))
	}
	w.Buf = w.Buf[:0]
	for i, v := range row {
		if !v.IsNull() && v.Class() != s.fields[i].Type.Class() {
			return "", s.checkValue(i, v)
		}
		w.Value(v)
	}
	return string(w.Buf), nil
}

func (s *schema) checkValue(col int, v types.Value) error {
	if column := &s.columns[col]; !v.IsNull() && v.Class() != column.Type.Class() {
		return fmt.Errorf("the value for column %s was not converted to %s", column.Name, column.Type)
	}
	return nil
}

// columnSet has a bit for each of a table's first columns, and its last bit for all others together.
type columnSet uint64

const allColumns = ^columnSet(0)

func columnBit(col int) columnSet { return 1 << min(col, 63) }

func (s columnSet) has(col int) bool { return s&columnBit(col) != 0 }

func (s columnSet) hasAll(columns []int) bool {
	return !slices.ContainsFunc(columns, func(col int) bool { return !s.has(col) })
}

// sameColumns returns the columns in which two rows are identical.
func sameColumns(a, b []types.Value) columnSet {
	same := allColumns
	for col := range a {
		if a[col] != b[col] {
			same &^= columnBit(col)
		}
	}
	return same
}

// appendChanged appends an entry's row with NULL in place of the columns that it kept.
func (e *entry) appendChanged(w *wire.Writer) {
	for r, col := wire.NewReader(e.row), 0; r.Left() > 0; col++ {
		v := r.Value()
		if e.kept.has(col) {
			v = types.Value{}
		}
		w.Value(v)
	}
}

// complete fills in a partial entry from the row that it replaces.
func (r *reader) complete(e *entry) error {
	row, err := r.row(e.id)
	if row == nil {
		return cmp.Or(err, fmt.Errorf("the log is %w: it updates row %d, which is not there", wire.ErrDamaged, e.id))
	}
	changed := wire.NewReader(e.row)
	for col := range row {
		v := changed.Value()
		if !e.kept.has(col) {
			row[col] = v
		}
	}
	e.partial = false
	e.row, err = r.layout.schema.encodeRow(new(wire.Writer), row)
	return err
}

// decodeRow fills row with the first values of an encoded one.
func decodeRow(row []types.Value, encoded string) {
	r := wire.NewReader(encoded)
	for i := range row {
		row[i] = r.Value()
	}
}

// valueAt returns one value of an encoded row.
func valueAt(encoded string, col int) types.Value {
	r := wire.NewReader(encoded)
	for range col {
		r.Value()
	}
	return r.Value()
}

// validRow reports whether a row that was read from a file fits the columns.
func (s *schema) validRow(encoded string) bool {
	r := wire.NewReader(encoded)
	for i := range s.fields {
		v := r.Value()
		r.Require(v.IsNull() || v.Class() == s.fields[i].Type.Class())
	}
	return r.Finish() == nil
}

// decodeRows returns the columns of some entries that are not deletions.
func (s *schema) decodeRows(entries []*entry) []*vector.Vector {
	columns := vector.NewBatch(s.typesOf(s.all)).Cols
	for _, v := range columns {
		v.Reset(v.Form, len(entries))
	}
	for i, e := range entries {
		r := wire.NewReader(e.row)
		for _, v := range columns {
			v.Set(i, r.Value())
		}
	}
	return columns
}

func idsOf(entries []*entry) *vector.Vector {
	ids := &vector.Vector{Ints: make([]int64, len(entries))}
	for i, e := range entries {
		ids.Ints[i] = e.id
	}
	return ids
}

// keyPart returns a value of the index's column k, cut to that column's prefix length if it has one.
func (ix *index) keyPart(k int, v types.Value) types.Value {
	n := ix.prefix(k)
	switch {
	case n == 0 || v.Class() != types.Bytes || len(v.Str()) <= n:
		return v
	case ix.types[k].IsString() && ix.types[k].Collation != types.Binary:
		return types.StringValue(types.Prefix(v.Str(), n))
	}
	return types.StringValue(v.Str()[:n])
}

func (ix *index) appendKeyPart(key []byte, k int, v types.Value) []byte {
	return types.AppendKey(key, ix.types[k], ix.keyPart(k, v))
}

// appendKey appends the key of a row.
func (ix *index) appendKey(key []byte, row []types.Value) []byte {
	for k, col := range ix.Columns {
		key = ix.appendKeyPart(key, k, row[col])
	}
	return key
}

// appendEntryKey appends the key of an entry's row, or nothing for a deletion.
func (ix *index) appendEntryKey(key []byte, e *entry) []byte {
	if e.deleted() {
		return key
	}
	for k, col := range ix.Columns {
		key = ix.appendKeyPart(key, k, valueAt(e.row, col))
	}
	return key
}

func (ix *index) isKeyOf(key []byte, e *entry) bool {
	var buf [64]byte
	return bytes.Equal(ix.appendEntryKey(buf[:0], e), key)
}

// appendKeyAt appends the key of row i of some vectors, one for each of the index's columns.
func (ix *index) appendKeyAt(key []byte, columns []*vector.Vector, i int) []byte {
	for k := range ix.Columns {
		if v := columns[k]; v.Form == vector.Ints && !v.IsNull(i) {
			key = types.AppendIntKey(key, v.Ints[i])
		} else {
			key = ix.appendKeyPart(key, k, v.Value(i))
		}
	}
	return key
}

// pick returns the index's columns out of a table's.
func (ix *index) pick(all []*vector.Vector) []*vector.Vector {
	columns := make([]*vector.Vector, len(ix.Columns))
	for k, col := range ix.Columns {
		columns[k] = all[col]
	}
	return columns
}

// enforcesUniqueness reports whether no other row may have a row's key. A key with a NULL may repeat.
func (ix *index) enforcesUniqueness(row []types.Value) bool {
	for _, col := range ix.Columns {
		if row[col].IsNull() {
			return false
		}
	}
	return ix.Unique
}

// checkVector refuses what is not that many values for a column.
func (s *schema) checkVector(col int, v *vector.Vector, rows int) error {
	plain := [...]vector.Form{vector.Ints, vector.Ints, vector.Floats, vector.Strs, vector.Strs}[v.Form]
	if column := &s.columns[col]; rows > 0 && (plain != vector.FormOf(column.Type) || v.Len() != rows) {
		return fmt.Errorf("the values for column %s are not %d of %s", column.Name, rows, column.Type)
	}
	return nil
}

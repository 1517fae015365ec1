package parquetfile

import (
	"bytes"

	"github.com/parquet-go/parquet-go/format"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

// Statistics implements partitions.Table. It gives only what is true of the values as Firn reads and compares them.
func (t *Table) Statistics(partition, column int) (s partitions.Statistics) {
	p, c := &t.parts[partition], t.columns[column]
	source, folder := p.file.sources[column], p.file.folders[column]
	if source == nil || source.isFlat() && source.isUntyped {
		if folder == nil {
			return partitions.Statistics{Nulls: t.Rows(partition), NullsKnown: true}
		}
		return partitions.Statistics{Min: *folder, Max: *folder, Exact: true, NullsKnown: true, Distinct: 1}
	}
	if !source.isFlat() {
		return s
	}
	chunk := &p.group.Columns[source.firstLeaf].Chunk
	s.Nulls, s.NullsKnown = p.nulls(source, &chunk.Statistics)
	s.Min, s.Max, s.Exact = p.file.bounds(c, source, &chunk.Statistics)
	s.Exact = s.Exact && p.isWholeGroup()
	s.Distinct = chunk.distinct(source)
	return s
}

func (p *part) isWholeGroup() bool { return p.to-p.from == p.group.Rows }

func (p *part) nulls(source *field, s *statistics) (_ int, known bool) {
	switch {
	case s.Nulls.Valid && s.Nulls.V == p.group.Rows && source.definition > 0:
		return int(p.to - p.from), true
	case source.typ.Class() == types.Float && !p.file.isFirns: // any value may be NaN, which is read as NULL
		return 0, false
	case source.definition == 0:
		return 0, true
	}
	return int(s.Nulls.V), s.Nulls.Valid && (s.Nulls.V == 0 || p.isWholeGroup())
}

// bounds returns the least and the greatest value of a chunk as those of c, or nil.
func (f *file) bounds(c *column, source *field, s *statistics) (least, most any, exact bool) {
	lo, hi := s.Min, s.Max
	followsType := source.firstLeaf < len(f.ColumnOrders) && f.ColumnOrders[source.firstLeaf].OfType != nil
	switch {
	case source.order == signed && lo == nil && hi == nil:
		lo, hi = s.SignedMin, s.SignedMax
	case source.order != signed && !followsType:
		return nil, nil, false
	}
	if lo == nil || hi == nil {
		return nil, nil, false
	}
	// Where both are the same bytes, so are all values, whatever the order.
	isConstant := bytes.Equal(lo, hi) && source.order != unordered
	if !isConstant && !keepsOrder(source, c.typ) {
		return nil, nil, false
	}
	least, most = c.bound(source, lo), c.bound(source, hi)
	if source.typ.Class() == types.Float {
		// A writer that has met NaN may have both wrong. A zero may have the other sign.
		if least == nil || most == nil {
			return nil, nil, false
		}
		return least, most, least != 0.0 && most != 0.0
	}
	if source.holdsBytes() { // a writer may cut them short
		return least, most, s.IsMinExact.V && s.IsMaxExact.V || isConstant && f.isFirns
	}
	return least, most, (s.IsMinExact.V || !s.IsMinExact.Valid) && (s.IsMaxExact.V || !s.IsMaxExact.Valid)
}

// keepsOrder reports whether values that a writer has put in order are in order as values of t.
func keepsOrder(source *field, t types.Type) bool {
	if source.order == bytewise {
		return (t.Kind == types.Varchar || t.Kind == types.Text) && t.Collation.IsRaw()
	}
	return source.order != unordered && t.Class() != types.Bytes
}

// bound reads a bound as it would a value. It returns nil for one that is none.
func (c *column) bound(source *field, data []byte) any {
	var v values
	switch {
	case source.physical == format.ByteArray:
		v.AppendText(string(data))
	case len(data) != max(source.width, 1):
		return nil
	default:
		if r := (chunkReader{leaf: source, out: &v}); r.appendPlain(data, 1) != nil {
			return nil
		}
	}
	if source.convert != nil {
		source.convert(&v)
	}
	if len(v.Floats) > 0 && isNotFinite(v.Floats[0]) {
		return nil
	}
	c.adapt(&v, source)
	switch {
	case len(v.Ints) > 0:
		return v.Ints[0]
	case len(v.Floats) > 0:
		return v.Floats[0]
	}
	return string(entry(&v, 0))
}

// distinct estimates how many different values a chunk has, or returns 0. Few writers say, but a small dictionary tells
// for text, whose bounds do not.
func (c *chunk) distinct(source *field) int64 {
	const pageHeader, smallDictionary = 14, 16 << 10
	size := c.DataOffset - c.DictionaryOffset - pageHeader
	if c.Statistics.Distinct > 0 || !source.holdsBytes() || c.DictionaryOffset <= 0 || size > smallDictionary {
		return c.Statistics.Distinct
	}
	return max(size/int64(4+(len(c.Statistics.Min)+len(c.Statistics.Max))/2), 1)
}

package store

import (
	"fmt"
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

// schema is the columns and indexes of a table, in the forms that each of their users needs.
type schema struct {
	columns []Column
	indexes []index
	cluster index // has no columns if the table is not clustered
	// interleaved says that rows are in the order of a curve through the cluster key's columns.
	interleaved bool
	// IDs are never used twice, because partitions keep the data of dropped columns.
	lastColumn, lastIndex uint32

	fields      []partitions.Field
	keyWidth    int   // how many columns there are up to the last that is in an index
	all         []int // the position of each column
	planColumns []plan.Column
	planIndexes []plan.Index
}

type index struct {
	Index
	types []types.Type
}

func (ix *Index) clone() Index {
	c := *ix
	c.Columns, c.Prefixes = slices.Clone(ix.Columns), slices.Clone(ix.Prefixes)
	return c
}

// isDistinct reports whether no two rows have one key, unless it has a NULL.
func (ix *Index) isDistinct() bool { return ix.Unique && !ix.HasDuplicates }

func (ix *Index) prefix(k int) int {
	if k < len(ix.Prefixes) {
		return ix.Prefixes[k]
	}
	return 0
}

// newSchema checks a definition whose IDs are all set, and keeps its columns.
func newSchema(d *Definition, lastColumn, lastIndex uint32) (*schema, error) {
	if len(d.Columns) == 0 {
		return nil, sqlerr.ErrTableMustHaveColumns.New("A table must have at least 1 column")
	}
	n := len(d.Columns)
	s := &schema{
		columns: d.Columns, lastColumn: lastColumn, lastIndex: lastIndex,
		fields: make([]partitions.Field, n), all: make([]int, n), planColumns: make([]plan.Column, n),
		indexes: make([]index, 0, len(d.Indexes)), planIndexes: make([]plan.Index, 0, len(d.Indexes)),
	}
	for i, c := range d.Columns {
		if c.ID == 0 || !c.Fill.IsNull() && c.Fill.Class() != c.Type.Class() {
			return nil, fmt.Errorf("column %s of table %s has no id, or a fill value of another type", c.Name, d.Name)
		}
		if c.Searched != 0 && !c.Type.IsString() {
			return nil, fmt.Errorf("column %s of table %s is no text, and cannot be searched", c.Name, d.Name)
		}
		s.fields[i] = partitions.Field{ID: c.ID, Name: c.Name, Type: c.Type, Fill: c.Fill, Searched: c.Searched}
		s.all[i] = i
		s.planColumns[i] = plan.Column{Name: c.Name, Type: c.Type, NotNull: !c.Nullable}
	}
	var err error
	for i := range d.Indexes {
		ix := d.Indexes[i].clone()
		ix.Unique = ix.Unique || ix.Primary
		s.indexes = append(s.indexes, index{})
		if s.indexes[i], err = s.resolve(ix); err != nil || len(ix.Columns) == 0 {
			return nil, sqlerr.ErrUnknownKeyColumn.New("Key '%s' has no column, or one that doesn't exist in table",
				ix.Name)
		}
		s.keyWidth = max(s.keyWidth, slices.Max(ix.Columns)+1)
		s.planIndexes = append(s.planIndexes, plan.Index{Name: ix.Name, Columns: ix.Columns, Unique: ix.isDistinct()})
		if slices.ContainsFunc(ix.Prefixes, func(n int) bool { return n > 0 }) {
			s.planIndexes[i].Columns = nil
			s.planIndexes[i].Unique = false
		}
	}
	s.interleaved = d.Interleaved && len(d.ClusterBy) > 1
	if s.interleaved && len(d.ClusterBy) > MaxInterleaved {
		return nil, sqlerr.ErrTooManyKeyParts.New("CLUSTER BY INTERLEAVED takes at most %d keys", MaxInterleaved)
	}
	s.cluster, err = s.resolve(Index{Columns: slices.Clone(d.ClusterBy)})
	return s, err
}

func (s *schema) resolve(ix Index) (index, error) {
	resolved := index{Index: ix}
	for _, col := range ix.Columns {
		if col < 0 || col >= len(s.columns) {
			return index{}, sqlerr.ErrUnknownKeyColumn.New("Key column %d doesn't exist in table", col+1)
		}
		resolved.types = append(resolved.types, s.columns[col].Type)
	}
	return resolved, nil
}

// revise returns the schema of d, in which what d has kept of s keeps its ID and everything else gets a new one.
// s is the zero schema for a table that has no rows to keep.
func (s *schema) revise(d Definition) (*schema, error) {
	d.Columns, d.Indexes = slices.Clone(d.Columns), slices.Clone(d.Indexes)
	lastColumn, lastIndex := s.lastColumn, s.lastIndex
	for i := range d.Indexes {
		d.Indexes[i].HasDuplicates = false
	}
	unclaimed := make(map[uint32]*Column, len(s.columns))
	for i := range s.columns {
		unclaimed[s.columns[i].ID] = &s.columns[i]
	}
	for i := range d.Columns {
		c := &d.Columns[i]
		old := unclaimed[c.ID]
		delete(unclaimed, c.ID)
		switch {
		case old == nil:
			lastColumn++
			c.ID = lastColumn
		case SameStorage(old.Type, c.Type):
			c.Fill = old.Fill
		default:
			return nil, sqlerr.ErrAlterNotSupported.New(
				"Column '%s' cannot change from %s to %s without rewriting the table", c.Name, old.Type, c.Type)
		}
	}
	revised, err := newSchema(&d, lastColumn, lastIndex)
	if err != nil {
		return nil, err
	}
	for i := range revised.indexes {
		ix := &revised.indexes[i]
		old := s.indexOf(ix.ID)
		hasOldID := old >= 0 && revised.indexOf(ix.ID) == i
		reusable := hasOldID && revised.sameKeys(ix, s, &s.indexes[old]) && (s.indexes[old].Unique || !ix.Unique)
		if !reusable {
			revised.lastIndex++
			ix.ID = revised.lastIndex
		} else if s.indexes[old].HasDuplicates {
			ix.HasDuplicates = true
			revised.planIndexes[i].Unique = false
		}
	}
	return revised, nil
}

func (s *schema) indexOf(id uint32) int {
	return slices.IndexFunc(s.indexes, func(ix index) bool { return ix.ID == id })
}

// sameKeys reports whether an index of s gives each row the key that an index of other does.
func (s *schema) sameKeys(ix *index, other *schema, its *index) bool {
	for k, col := range ix.Columns {
		if k >= len(its.Columns) || s.columns[col].ID != other.columns[its.Columns[k]].ID ||
			ix.prefix(k) != its.prefix(k) {
			return false
		}
	}
	return len(ix.Columns) == len(its.Columns)
}

// sameShape reports whether rows and keys that are laid out for s serve for other as they are.
func (s *schema) sameShape(other *schema) bool {
	return s == other || slices.Equal(s.fields, other.fields) && s.sameClustering(other) &&
		slices.EqualFunc(s.indexes, other.indexes, func(a, b index) bool { return a.ID == b.ID })
}

func (s *schema) sameClustering(other *schema) bool {
	return s.interleaved == other.interleaved && s.sameKeys(&s.cluster, other, &other.cluster)
}

func (s *schema) clustered() bool { return len(s.cluster.Columns) > 0 }

// typesOf returns the types of the columns at some positions, where plan.RowID may be one.
func (s *schema) typesOf(columns []int) []types.Type {
	all := make([]types.Type, len(columns))
	for i, col := range columns {
		all[i] = types.BigInt
		if col != plan.RowID {
			all[i] = s.fields[col].Type
		}
	}
	return all
}

// SameStorage reports whether every value of one type is, as it is stored, the same value of another.
func SameStorage(from, to types.Type) bool {
	switch {
	case from.IsLabelled():
		return from.Kind == to.Kind && len(to.Labels.Names) >= len(from.Labels.Names) &&
			slices.Equal(from.Labels.Names, to.Labels.Names[:len(from.Labels.Names)])
	case from == to:
		return true
	case !from.Alike(to):
		return false
	case from.Kind == types.Uint && to.Kind == types.Int:
		return to.Bits > from.Bits
	case from.Kind == types.Float32:
		return true
	case from.Kind != to.Kind:
		return false
	case from.Kind == types.Vector || from.Kind == types.Char && from.Collation == types.Binary:
		return from.Length == to.Length
	}
	return to.Bits >= from.Bits && to.Precision >= from.Precision && to.Scale >= from.Scale && to.Length >= from.Length
}

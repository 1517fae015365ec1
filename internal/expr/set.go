package expr

import (
	"cmp"
	"slices"
)

// Set is a set of columns. The zero Set is empty.
type Set struct {
	ids map[ID]struct{}
}

// SetOf returns the columns that the expressions read.
func SetOf(list ...*Expr) Set {
	var s Set
	if len(list) > 8 { // which a map would outgrow
		s.ids = make(map[ID]struct{}, len(list))
	}
	s.Add(list...)
	return s
}

// Add adds the columns that the expressions read.
func (s *Set) Add(list ...*Expr) {
	for _, e := range list {
		if e.Op != Column {
			s.Add(e.Args...)
			continue
		}
		if s.ids == nil {
			s.ids = map[ID]struct{}{}
		}
		s.ids[e.ID] = struct{}{}
	}
}

// Has reports whether a column is in s.
func (s Set) Has(column *Expr) bool {
	_, ok := s.ids[column.ID]
	return ok
}

// Len returns the number of columns.
func (s Set) Len() int { return len(s.ids) }

// Covers reports whether every column that e reads is in s.
func (s Set) Covers(e *Expr) bool {
	return !e.Has(func(x *Expr) bool { return x.Op == Column && !s.Has(x) })
}

// Touches reports whether e reads a column of s.
func (s Set) Touches(e *Expr) bool {
	return e.Has(func(x *Expr) bool { return x.Op == Column && s.Has(x) })
}

// Position returns the place of a column in a list of columns, or -1.
func Position(columns []*Expr, id ID) int {
	const few = 16
	if len(columns) > few { // a wide list is mostly a table's, whose IDs ascend
		i, found := slices.BinarySearchFunc(columns, id, func(c *Expr, id ID) int { return cmp.Compare(c.ID, id) })
		if found {
			return i
		}
	}
	for i, c := range columns {
		if c.ID == id {
			return i
		}
	}
	return -1
}

// AppendColumns appends to a list of columns those that the expressions read and it lacks.
func AppendColumns(columns []*Expr, list ...*Expr) []*Expr {
	for _, e := range list {
		if e.Op != Column {
			columns = AppendColumns(columns, e.Args...)
		} else if Position(columns, e.ID) < 0 {
			columns = append(columns, e)
		}
	}
	return columns
}

// SoleColumn returns the one column that e reads, or nil if it reads none or several.
func (e *Expr) SoleColumn() *Expr {
	var sole *Expr
	readsSeveral := e.Has(func(x *Expr) bool {
		if x.Op == Column && sole == nil {
			sole = x
		}
		return x.Op == Column && x.ID != sole.ID
	})
	if readsSeveral {
		return nil
	}
	return sole
}

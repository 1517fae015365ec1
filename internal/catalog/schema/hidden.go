package schema

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// takeHidden removes the hidden columns, which no clause of a statement may meet.
func (t *Table) takeHidden() (hidden []Column) {
	for _, c := range t.Columns {
		if c.Hidden {
			hidden = append(hidden, c)
		}
	}
	remove(&t.Columns, func(c Column) bool { return c.Hidden })
	return hidden
}

var multiValued = regexp.MustCompile(`(?i)\barray\s*\)\s*$`)

// addHidden gives each expression of a unique key or the cluster key its generated column: the one that it had, or a
// new one.
func (t *Table) addHidden(before []Column, ev Evaluator) error {
	for _, index := range t.Indexes {
		for i := range index.Keys {
			key := &index.Keys[i]
			if key.Expr == nil {
				continue
			}
			typ, err := ev.TypeIn(t, key.Expr)
			switch isArray := multiValued.MatchString(key.Expr.Text); {
			case err != nil:
				return err
			case index.Kind == "primary":
				return sqlerr.ErrFunctionalIndexPrimaryKey.New("The primary key cannot be a functional index")
			case isArray && index.IsUnique():
				return sqlerr.ErrNotSupported.New("Firn does not support unique multi-valued indexes")
			case typ.Kind == types.JSON:
				return sqlerr.ErrFunctionalIndexOnJSON.New(
					"Cannot create a functional index on a function that returns a JSON or GEOMETRY value.")
			case !index.IsUnique():
				continue
			}
			t.addHiddenColumn(key, typ, before)
		}
	}
	for i := range t.ClusterBy {
		if key := &t.ClusterBy[i]; key.Expr != nil {
			typ, err := ev.TypeIn(t, key.Expr)
			if err != nil {
				return err
			}
			t.addHiddenColumn(key, typ, before)
		}
	}
	return nil
}

func (t *Table) addHiddenColumn(key *Key, typ types.Type, before []Column) {
	c := ColumnFor(key.Column, typ, true)
	if at := slices.IndexFunc(before, func(old Column) bool { return old.Name == key.Column }); at >= 0 {
		c.ID = before[at].ID
		c.Origin = before[at].Origin
		c.Fill = before[at].Fill
		key.Expr = before[at].Generated
	}
	for n := 1; key.Column == ""; n++ {
		c.Name = fmt.Sprint("!hidden!", n)
		hasName := func(other Column) bool { return other.Name == c.Name }
		if !slices.ContainsFunc(t.Columns, hasName) && !slices.ContainsFunc(before, hasName) {
			key.Column = c.Name
		}
	}
	c.Generated = key.Expr
	c.Virtual = true
	c.Invisible = true
	c.Hidden = true
	t.Columns = append(t.Columns, c)
}

// Invisible says of each column, up to the last such, whether * leaves it out.
func (t *Table) Invisible() (flags []bool) {
	for i := range t.Columns {
		if t.Columns[i].Invisible {
			flags = append(append(flags, make([]bool, i-len(flags))...), true)
		}
	}
	return flags
}

package backend

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/firndb/firn/internal/catalog/schema"
)

// tableColumns is a table's columns as go-mysql-server sees them, made anew for each mention of the table in a query.
type tableColumns struct {
	schema    sql.Schema
	positions []int // of each in the table's definition
}

func columnsOf(t *schema.Table) *tableColumns {
	all, key := &tableColumns{}, t.PrimaryKey()
	if slices.ContainsFunc(key, func(position int) bool { return t.Columns[position].Invisible }) {
		key = nil
	}
	for position, c := range t.Columns {
		if c.Hidden || c.Invisible { // go-mysql-server's * would show them
			continue
		}
		all.positions = append(all.positions, position)
		all.schema = append(all.schema, &sql.Column{
			Name:           c.Name,
			Type:           boxedAnew(c.Type.SQL()),
			Nullable:       c.Nullable,
			PrimaryKey:     slices.Contains(key, position),
			AutoIncrement:  c.AutoIncrement,
			Comment:        c.Comment,
			Source:         t.Name,
			DatabaseSource: t.Database,
		})
	}
	return all
}

// find returns the index of a column, or -1.
func (c *tableColumns) find(name string) int {
	return slices.IndexFunc(c.schema, func(column *sql.Column) bool { return strings.EqualFold(column.Name, name) })
}

// owns reports whether a field of a query is one of these very columns.
//
// In a subquery, the filter above a table may also name an outer table's columns, and those may have the same names,
// even the same table's. go-mysql-server tells a table neither its alias nor its id. All that reaches a field from its
// column is the value of its type, so each column has one at an address of its own. If go-mysql-server ever copied it,
// nothing would be pruned; it cannot come to be shared.
func (c *tableColumns) owns(ctx *sql.Context, field *expression.GetField) bool {
	i := c.find(field.Name())
	return i >= 0 && isBoxed(c.schema[i].Type) && boxOf(field.Type(ctx)) == boxOf(c.schema[i].Type)
}

// isBoxed reports whether an interface holds t at an address, and not in place of one.
func isBoxed(t sql.Type) bool { return reflect.TypeOf(t).Size() > unsafe.Sizeof(uintptr(0)) }

func boxedAnew(t sql.Type) sql.Type {
	v := reflect.New(reflect.TypeOf(t)).Elem()
	v.Set(reflect.ValueOf(t))
	return v.Interface().(sql.Type)
}

// boxOf returns the second word of an interface.
func boxOf(t sql.Type) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&t))[1] }

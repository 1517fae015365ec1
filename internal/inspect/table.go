package inspect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Varchars returns a VARCHAR column for each name.
func Varchars(names ...string) []plan.Column {
	return columnsOf(types.VarcharOf(maxVarchar, types.Default), names)
}

const maxVarchar = 4096

func longTexts(names ...string) []plan.Column { return columnsOf(types.LongText, names) }
func integers(names ...string) []plan.Column  { return columnsOf(types.BigInt, names) }
func unsigneds(names ...string) []plan.Column { return columnsOf(types.BigUint, names) }
func booleans(names ...string) []plan.Column  { return columnsOf(types.Bool, names) }
func doubles(names ...string) []plan.Column   { return columnsOf(types.Double, names) }
func datetimes(names ...string) []plan.Column {
	return columnsOf(types.Type{Kind: types.Datetime}, names)
}
func documents(names ...string) []plan.Column { return columnsOf(types.Type{Kind: types.JSON}, names) }

func columnsOf(t types.Type, names []string) []plan.Column {
	columns := make([]plan.Column, len(names))
	for i, name := range names {
		columns[i] = plan.Column{Name: name, Type: t}
	}
	return columns
}

// columnPosition returns the position of the column that has the name in any case, or -1.
func columnPosition(columns []plan.Column, name string) int {
	return slices.IndexFunc(columns, func(c plan.Column) bool { return strings.EqualFold(c.Name, name) })
}

// cells holds values by the names of their columns. A column that is not named is NULL.
type cells []struct {
	column string
	value  types.Value
}

// rowBuilder makes the rows of one table from cells. Its first error sticks.
type rowBuilder struct {
	positions map[string]int
	rows      [][]types.Value
	err       error
}

func newRowBuilder(columns []plan.Column) rowBuilder {
	positions := make(map[string]int, len(columns))
	for i, c := range columns {
		positions[c.Name] = i
	}
	return rowBuilder{positions: positions}
}

// add appends one row, made of all the parts.
func (b *rowBuilder) add(parts ...cells) {
	row := make([]types.Value, len(b.positions))
	for _, part := range parts {
		for _, cell := range part {
			i, ok := b.positions[cell.column]
			if !ok {
				b.fail(sqlerr.ErrUnknownColumn.New("Unknown column '%s' in a system table", cell.column))
				return
			}
			row[i] = cell.value
		}
	}
	b.rows = append(b.rows, row)
}

func (b *rowBuilder) fail(err error) { b.err = cmp.Or(b.err, err) }

var null types.Value

func text(s string) types.Value { return types.StringValue(s) }

func integer[N int | int64 | uint8 | uint16 | uint32](n N) types.Value {
	return types.IntValue(int64(n))
}

func datetime(t time.Time) types.Value { return types.IntValue(types.DatetimeOf(t)) }

func nullUnless(applies bool, v types.Value) types.Value {
	if applies {
		return v
	}
	return null
}

func textIf(condition bool, then, otherwise string) types.Value {
	if condition {
		return text(then)
	}
	return text(otherwise)
}

func yesOrNo(yes bool) types.Value { return textIf(yes, "YES", "NO") }

// lazyTable returns a table whose rows are made each time that a query reads it.
func lazyTable(name string, columns []plan.Column, makeRows func() ([][]types.Value, error)) *plan.Foreign {
	read := func(*sql.Context, []types.Value) (*vector.Batch, error) {
		rows, err := makeRows()
		return plan.BatchOf(columns, rows), err
	}
	return &plan.Foreign{Name: name, Columns: columns, Read: read}
}

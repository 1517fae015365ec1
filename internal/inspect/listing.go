package inspect

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// This file has the shorthand in which the tables that describe the database are written.

var listedTypes = map[string]types.Type{
	"": types.VarcharOf(4096, types.Default), "text": types.LongText, "int": types.BigInt, "uint": types.BigUint,
	"bool":   types.Bool,
	"double": types.Double, "time": {Kind: types.Datetime}, "json": {Kind: types.JSON},
}

// Columns reads a list of name or name:type. A + in a name stands for a space.
func Columns(list string) (columns []plan.Column) {
	for word := range strings.FieldsSeq(list) {
		name, typ, _ := strings.Cut(word, ":")
		columns = append(columns, plan.Column{Name: strings.ReplaceAll(name, "+", " "), Type: listedTypes[typ]})
	}
	return columns
}

var null types.Value

func str(s string) types.Value { return types.StringValue(s) }

func num[N int | int64 | uint8 | uint16 | uint32](n N) types.Value { return types.IntValue(int64(n)) }

func instant(t time.Time) types.Value { return types.IntValue(types.DatetimeOf(t)) }

// only returns v, or NULL if it does not apply.
func only(applies bool, v types.Value) types.Value {
	if applies {
		return v
	}
	return null
}

func either(condition bool, yes, no string) types.Value {
	if condition {
		return str(yes)
	}
	return str(no)
}

// listed returns a table whose rows are listed when a query reads it.
func listed(name string, columns []plan.Column, list func() ([][]types.Value, error)) *plan.Foreign {
	return &plan.Foreign{Name: name, Columns: columns, Read: func(*sql.Context, []types.Value) (*vector.Batch, error) {
		rows, err := list()
		return plan.BatchOf(columns, rows), err
	}}
}

package bind

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// shop is the schema that testdata/schema.sql makes in MySQL.
func shop(t *testing.T) *fakeCatalog {
	integer := types.Type{Kind: types.Int, Bits: 32}
	primary := []plan.Index{{Name: "PRIMARY", Columns: []int{0}, Unique: true}}
	item := &fakeTable{name: "item", indexes: primary, columns: []plan.Column{
		{Name: "id", Type: integer, NotNull: true},
		{Name: "name", Type: types.VarcharOf(20, types.Default), NotNull: true},
		{Name: "price", Type: types.DecimalOf(8, 2)},
		{Name: "shelf", Type: integer},
	}}
	sale := &fakeTable{name: "sale", invisible: []bool{4: true}, columns: []plan.Column{
		{Name: "id", Type: types.BigUint, NotNull: true},
		{Name: "day", Type: types.Type{Kind: types.Date}},
		{Name: "weight", Type: types.Double},
		{Name: "shelf", Type: integer, NotNull: true},
		{Name: "secret", Type: integer},
	}}
	return &fakeCatalog{t: t, tables: []*fakeTable{item, sale}, views: map[string]string{
		"cheap":  "SELECT id AS No, name FROM item WHERE price < 10",
		"broken": "SELECT a FROM dropped",
	}}
}

// replay holds the binder to a file of MySQL's answers. Each line is a query, " => " and its outcome, or a comment.
func replay(t *testing.T, path string, describe func(plan.Output) string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	catalog := shop(t)
	for i, line := range strings.Split(string(text), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		query, want, _ := strings.Cut(line, " => ")
		if got := catalog.outcome(query, describe); got != want {
			t.Errorf("%s:%d: %s\n got %s\nwant %s", path, i+1, query, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	replay(t, "testdata/names.txt", func(c plan.Output) string { return c.Name })
}

func TestTypes(t *testing.T) {
	replay(t, "testdata/types.txt", func(c plan.Output) string {
		name, _, _ := strings.Cut(c.Type.String(), " COLLATE ")
		if c.NotNull {
			return name + " NOT NULL"
		}
		return name
	})
}

func TestAViewThatReadsItselfIsRefused(t *testing.T) {
	catalog := &fakeCatalog{t: t, views: map[string]string{"a": "SELECT * FROM b", "b": "SELECT (SELECT 1 FROM a)"}}
	if _, err := catalog.bind("SELECT * FROM a"); !sqlerr.ErrViewRecursive.Is(err) {
		t.Error(err)
	}
}

func TestACTEIsBoundOnceWithItsHint(t *testing.T) {
	q, err := shop(t).bind(`WITH a AS MATERIALIZED (SELECT id FROM item), unused AS (SELECT 1),
		b AS (WITH a AS NOT MATERIALIZED (SELECT x.id FROM a x, a y) SELECT x.id FROM a x, a y) SELECT 1 FROM b x, b y`)
	if err != nil {
		t.Fatal(err)
	}
	want := []plan.CTEMode{plan.CTEMaterialize, plan.CTEInline, plan.CTEAuto}
	if len(q.CTEs) != len(want) {
		t.Fatalf("%d CTEs", len(q.CTEs))
	}
	for i, cte := range q.CTEs {
		if cte.Hint != want[i] {
			t.Errorf("CTE %d, %s, has the hint %v", i, cte.Name, cte.Hint)
		}
	}
}

// A cached tree is bound again for other types of arguments, perhaps by several sessions at once.
func TestBindingLeavesTheTreeAlone(t *testing.T) {
	catalog := shop(t)
	for _, text := range []string{
		"(WITH c AS (SELECT 1 a) SELECT a FROM c UNION SELECT 2) UNION SELECT a FROM c",
		"SELECT shelf, SUM(SUM(price)) OVER (w ORDER BY shelf) FROM item GROUP BY shelf WITH ROLLUP WINDOW w AS ()",
		"SELECT * FROM item NATURAL JOIN sale WHERE ADDDATE(day, 1) > ALL (SELECT day FROM sale)",
	} {
		tree := catalog.parse(text)
		before := ast.String(tree)
		if _, err := Query(sql.NewContext(t.Context()), tree, Options{Catalog: catalog}); err != nil {
			t.Errorf("%s: %v", text, err)
		}
		if after := ast.String(tree); after != before {
			t.Errorf("%s\nbecame %s", before, after)
		}
	}
}

func TestBindingHeedsItsContext(t *testing.T) {
	catalog := shop(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Query(sql.NewContext(ctx), catalog.parse("SELECT 1"), Options{Catalog: catalog})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

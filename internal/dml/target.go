// Package dml compiles and runs INSERT, REPLACE, UPDATE, DELETE and LOAD DATA, and the Appender's loads.
//
// Rows are chosen by queries, so a predicate means one thing everywhere. They are written by a [RowWriter] alone, so
// defaults, checks, triggers and keys do too. DDL uses the same writer for the rows that it copies.
package dml

import (
	"sync"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/routine"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// Target is a table that is to be written, with all that must happen to each row. It is part of a cached plan.
type Target struct {
	*schema.Table
	auto     int               // the AUTO_INCREMENT column, or -1
	computed []*compile.Scalar // for each column, its generated or default expression, if any
	checks   []check
	triggers map[moment][]*routine.Routine
	through  *viewPath // the view whose names the statement uses, if any

	// Its foreign keys, and those of other tables to it. They are found when a row first needs them.
	parents, children func() ([]*foreignKey, error)
}

type check struct {
	name         string
	test         *compile.Scalar
	ofPartitions bool
	ofView       bool
}

// moment is when a trigger fires.
type moment struct{ timing, event string }

var (
	beforeInsert, afterInsert = moment{"before", "insert"}, moment{"after", "insert"}
	beforeUpdate, afterUpdate = moment{"before", "update"}, moment{"after", "update"}
	beforeDelete, afterDelete = moment{"before", "delete"}, moment{"after", "delete"}
)

// NewTarget compiles a table's expressions and triggers.
func NewTarget(in *store.Catalog, table *schema.Table) (*Target, error) {
	t := &Target{Table: table, auto: table.AutoIncrement(), computed: make([]*compile.Scalar, len(table.Columns))}
	if err := t.compileExpressions(); err != nil {
		return nil, err
	}
	for _, stored := range table.Triggers {
		d, err := catalog.ParseDefinition(stored)
		if err != nil {
			return nil, err
		}
		trigger, err := routine.Compile(d, in.Database(table.Database), table)
		if err != nil {
			return nil, err
		}
		if t.triggers == nil {
			t.triggers = map[moment][]*routine.Routine{}
		}
		when := moment{d.Program.Timing, d.Program.Event}
		t.triggers[when] = append(t.triggers[when], trigger)
	}
	t.parents = sync.OnceValues(func() ([]*foreignKey, error) { return keysOf(in, table) })
	t.children = sync.OnceValues(func() ([]*foreignKey, error) { return keysTo(in, table) })
	return t, nil
}

func (t *Target) compileExpressions() error {
	definedIn := func(onlyBuiltIns sqlerr.Code) *bind.Namespace {
		return &bind.Namespace{Row: t.row(t.Name), OnlyBuiltIns: onlyBuiltIns}
	}
	for i, c := range t.Columns {
		e, onlyBuiltIns := c.Generated, sqlerr.ErrGeneratedColumnFunction
		if c.DefaultExpr != nil {
			e = c.DefaultExpr
			onlyBuiltIns = sqlerr.ErrDefaultFunction
		}
		if e == nil {
			continue
		}
		parsed, err := e.Parse()
		if err != nil {
			return err
		}
		t.computed[i] = compile.NewScalar(parsed, definedIn(onlyBuiltIns))
	}
	for _, c := range t.Checks {
		parsed, err := c.Expr.Parse()
		if err != nil {
			return err
		}
		if !c.NotEnforced {
			test := compile.NewCondition(parsed, definedIn(sqlerr.ErrCheckFunction))
			t.checks = append(t.checks, check{name: c.Name, test: test})
		}
	}
	if p := t.Partitioning; p != nil && p.Admits != nil {
		parsed, err := p.Admits.Parse()
		if err != nil {
			return err
		}
		test := compile.NewCondition(parsed, &bind.Namespace{Row: t.row(t.Name)})
		t.checks = append(t.checks, check{name: p.Expression, test: test, ofPartitions: true})
	}
	return nil
}

// CheckExpressions binds the expressions in the table's definition, to report what is wrong with them.
func (t *Target) CheckExpressions(c *compile.Context) error {
	for _, e := range t.computed {
		if e == nil {
			continue
		}
		if err := e.Check(c); err != nil {
			return err
		}
	}
	for _, constraint := range t.checks {
		if err := constraint.test.Check(c); err != nil {
			return err
		}
	}
	return nil
}

// row returns the table's row as expressions see it under an alias.
func (t *Target) row(alias string) *bind.Row {
	return &bind.Row{
		Columns: bind.Columns{Position: t.Column, Types: t.ShownTypes()},
		Alias:   alias,
		Table:   t.Stored,
		Default: func(i int) (types.Value, error) { return t.Columns[i].ConstantDefault() },
	}
}

// Column returns the position of the column that the statement means by a name, or -1.
func (t *Target) Column(name string) int {
	if t.through == nil {
		return t.Table.Column(name)
	}
	if c := t.through.Column(name); c != nil && c.Table == t.through.table {
		return c.Column
	}
	return -1
}

// alias returns what an INSERT calls its table.
func (t *Target) alias() string {
	if t.through != nil {
		return t.through.Name.Name
	}
	return t.Name
}

// positions returns the columns that a statement lists; the visible ones, if it lists none.
func (t *Target) positions(names []string) ([]int, error) {
	if len(names) == 0 {
		all := make([]int, 0, len(t.Columns))
		for i := range t.Columns {
			if !t.Columns[i].Invisible {
				all = append(all, i)
			}
		}
		return all, nil
	}
	positions := make([]int, len(names))
	seen := make([]bool, len(t.Columns))
	for i, name := range names {
		p := t.Column(name)
		if p < 0 {
			return nil, sqlerr.UnknownColumn(name, "field list")
		}
		if seen[p] {
			return nil, sqlerr.ErrFieldSpecifiedTwice.New("Column '%s' specified twice", name)
		}
		positions[i] = p
		seen[p] = true
	}
	return positions, nil
}

// checkGiven refuses a value for a generated column.
func (t *Target) checkGiven(columns ...int) error {
	for _, i := range columns {
		if c := &t.Columns[i]; c.Generated != nil {
			return sqlerr.ErrValueForGeneratedColumn.New(
				"The value specified for generated column '%s' in table '%s' is not allowed.", c.Name, t.Name)
		}
	}
	return nil
}

func (t *Target) hasTrigger(event string) bool {
	return t.triggers[moment{"before", event}] != nil || t.triggers[moment{"after", event}] != nil
}

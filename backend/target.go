package backend

import (
	"strings"
	"sync"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

// target is a table that is to be written, with all that must happen to each row. It is part of a cached plan.
type target struct {
	*schema.Table
	auto     int       // the AUTO_INCREMENT column, or -1
	computed []*scalar // for each column, its generated or default expression, if any
	checks   []check
	triggers map[moment][]*routine
	through  *viewPath // the view whose names the statement uses, if any
	// Its foreign keys, and those of other tables to it. Finding them takes a look at the whole catalog.
	parents, children func() ([]*link, error)
}

type check struct {
	name   string
	test   *scalar
	ofView bool
}

type moment struct{ timing, event string }

func newTarget(catalog *store.Catalog, table *schema.Table) (*target, error) {
	t := &target{Table: table, auto: table.AutoIncrement(), computed: make([]*scalar, len(table.Columns))}
	row := func(noRoutines sqlerr.Code) *scope { return (&scope{noRoutines: noRoutines}).withRow(t, table.Name) }
	for i, c := range table.Columns {
		for kind, e := range []*schema.Expression{c.Generated, c.DefaultExpr} {
			if e == nil {
				continue
			}
			parsed, err := e.Parse()
			if err != nil {
				return nil, err
			}
			t.computed[i] = newScalar(parsed,
				row([]sqlerr.Code{sqlerr.ErrGeneratedColumnFunction, sqlerr.ErrDefaultFunction}[kind]))
		}
	}
	for _, c := range table.Checks {
		parsed, err := c.Expr.Parse()
		if err != nil {
			return nil, err
		}
		if !c.NotEnforced {
			t.checks = append(t.checks, check{name: c.Name, test: newCondition(parsed, row(sqlerr.ErrCheckFunction))})
		}
	}
	for _, stored := range table.Triggers {
		d, err := parseDefinition(stored)
		if err != nil {
			return nil, err
		}
		r, err := compileRoutine(d, catalog.Database(table.Database), table)
		if err != nil {
			return nil, err
		}
		if t.triggers == nil {
			t.triggers = map[moment][]*routine{}
		}
		when := moment{d.routine.Timing, d.routine.Event}
		t.triggers[when] = append(t.triggers[when], r)
	}
	t.parents = sync.OnceValues(func() ([]*link, error) { return parentLinks(catalog, table) })
	t.children = sync.OnceValues(func() ([]*link, error) { return childLinks(catalog, table) })
	return t, nil
}

// Column returns the position of the column that the statement means by a name, or -1.
func (t *target) Column(name string) int {
	if t.through == nil {
		return t.Table.Column(name)
	}
	if c := t.through.column(name); c != nil && c.Table == t.through.table {
		return c.Column
	}
	return -1
}

// alias returns what an INSERT calls its table.
func (t *target) alias() string {
	if t.through != nil {
		return t.through.name.Name
	}
	return t.Name
}

// positions returns the columns that a statement lists; the visible ones, if it lists none.
func (t *target) positions(names []string) ([]int, error) {
	if len(names) == 0 {
		all := make([]int, 0, len(t.Columns))
		for i := range t.Columns {
			if !t.Columns[i].Invisible {
				all = append(all, i)
			}
		}
		return all, nil
	}
	positions, seen := make([]int, len(names)), make([]bool, len(t.Columns))
	for i, name := range names {
		p := t.Column(name)
		positions[i] = p
		if p < 0 {
			return nil, unknownColumn(names[i], "field list")
		}
		if seen[p] {
			return nil, sqlerr.ErrFieldSpecifiedTwice.New("Column '%s' specified twice", names[i])
		}
		seen[p] = true
	}
	return positions, nil
}

// checkGiven refuses a value for a generated column.
func (t *target) checkGiven(columns ...int) error {
	for _, i := range columns {
		if t.Columns[i].Generated != nil {
			return sqlerr.ErrValueForGeneratedColumn.New(
				"The value specified for generated column '%s' in table '%s' is not allowed.", t.Columns[i].Name,
				t.Name)
		}
	}
	return nil
}

func (t *target) hasTrigger(event string) bool {
	return t.triggers[moment{"before", event}] != nil || t.triggers[moment{"after", event}] != nil
}

func noDefault(column string) error {
	return sqlerr.ErrNoDefault.New("Field '%s' doesn't have a default value", column)
}

// geometryNames has the names of WKB's type codes.
var geometryNames = strings.Fields(
	"geometry point linestring polygon multipoint multilinestring multipolygon geomcollection")

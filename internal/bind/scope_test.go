package bind

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// In these tests no two columns have one type, so the type of a result tells which column a name was resolved to.

var sharedNames = []string{"a", "b", "c", "d"}

// fillers is how many further columns a table has: enough for a scope to index its fields by name.
const fillers = 40

func randomTables(rng *rand.Rand) (tables []*fakeTable) {
	for i := range 9 {
		table := &fakeTable{name: fmt.Sprint("t", i)}
		for k, name := range sharedNames {
			if rng.IntN(2) == 0 {
				table.columns = append(table.columns, plan.Column{Name: name, Type: types.DecimalOf(10+i, k)})
			}
		}
		for k := range fillers {
			table.columns = append(table.columns, plan.Column{Name: fmt.Sprint("f", i, "_", k), Type: types.Double})
		}
		tables = append(tables, table)
	}
	return tables
}

func (t *fakeTable) column(name string) (plan.Column, bool) {
	i := slices.IndexFunc(t.columns, func(c plan.Column) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return plan.Column{}, false
	}
	return t.columns[i], true
}

// fromList is a FROM clause whose tables are called x, y and z. The first two may be joined with USING.
type fromList struct {
	tables []*fakeTable
	using  string
	right  bool // by a RIGHT JOIN
}

var aliases = []string{"x", "y", "z"}

func randomFrom(rng *rand.Rand, tables []*fakeTable) fromList {
	from := fromList{tables: tables[:1+rng.IntN(len(tables))], right: rng.IntN(2) == 0}
	name := sharedNames[rng.IntN(len(sharedNames))]
	_, inFirst := tables[0].column(name)
	_, inSecond := tables[1].column(name)
	if inFirst && inSecond && len(from.tables) > 1 {
		from.using = name
	}
	return from
}

func (f fromList) String() string {
	text := f.tables[0].name + " x"
	for i, table := range f.tables[1:] {
		switch named := table.name + " " + aliases[i+1]; {
		case i > 0 || f.using == "":
			text += ", " + named
		case f.right:
			text += " RIGHT JOIN " + named + " USING (" + f.using + ")"
		default:
			text += " LEFT JOIN " + named + " USING (" + f.using + ")"
		}
	}
	return text
}

// resolveNaively tries every table of every FROM clause, the innermost first.
func resolveNaively(scopes []fromList, alias, name string) string {
	for _, from := range scopes {
		hidden := 1 // of a USING pair, a bare name means that of the table whose rows are all kept
		if from.right {
			hidden = 0
		}
		var found []plan.Column
		for i, table := range from.tables {
			column, ok := table.column(name)
			isHidden := alias == "" && i == hidden && strings.EqualFold(name, from.using)
			if ok && !isHidden && (alias == "" || alias == aliases[i]) {
				found = append(found, column)
			}
		}
		if len(found) > 1 {
			return fmt.Sprint("error ", uint16(sqlerr.ErrAmbiguousColumn))
		}
		if len(found) == 1 {
			return found[0].Type.String()
		}
	}
	return fmt.Sprint("error ", uint16(sqlerr.ErrUnknownColumn))
}

// randomReference returns a query whose last column is one name, within up to two subqueries, and its outcome.
func randomReference(rng *rand.Rand, tables []*fakeTable) (query, want string) {
	tables = slices.Clone(tables)
	rng.Shuffle(len(tables), func(i, j int) { tables[i], tables[j] = tables[j], tables[i] })
	alias, name := "", sharedNames[rng.IntN(len(sharedNames))]
	if rng.IntN(2) == 0 {
		name = strings.ToUpper(name)
	}
	item := name
	if rng.IntN(2) == 0 {
		alias = aliases[rng.IntN(len(aliases))]
		item = alias + "." + name
	}
	var scopes []fromList
	for depth := rng.IntN(3); depth > 0; depth-- {
		from := randomFrom(rng, tables[3*depth:3*depth+3])
		scopes = append(scopes, from)
		item = fmt.Sprintf("(SELECT %s FROM %s)", item, from)
	}
	from := randomFrom(rng, tables[:3])
	filler := tables[0].columns[len(tables[0].columns)-1].Name
	query = fmt.Sprintf("SELECT %s%s AS last FROM %s", strings.Repeat(filler+", ", rng.IntN(2)*fillers), item, from)
	return query, resolveNaively(append(scopes, from), alias, name)
}

func TestNamesResolveAsANaiveSearchDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	outcomes := map[string]bool{}
	for range 30 {
		catalog := &fakeCatalog{t: t, tables: randomTables(rng)}
		for range 100 {
			query, want := randomReference(rng, catalog.tables)
			got := catalog.outcome(query, func(c plan.Output) string { return c.Type.String() })
			got = strings.ReplaceAll(got, "DOUBLE, ", "")
			if got != want {
				t.Fatalf("%s\n got %s\nwant %s", query, got, want)
			}
			outcomes[want] = true
		}
	}
	if want := 9*len(sharedNames) + 2; len(outcomes) != want {
		t.Errorf("the queries had %d outcomes; every column and both errors make %d", len(outcomes), want)
	}
}

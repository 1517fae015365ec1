// Package sqlgen makes random schemas, data and queries from a seed, and compares two databases' answers to them.
// Each query has one right answer, up to the order of its rows and the spelling of texts that are equal.
package sqlgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// kind is a family of types whose values a query may mix.
type kind int

const (
	small   kind = iota // integers that arithmetic cannot overflow
	extreme             // integers up to the ends of their types
	decimal
	double // multiples of a quarter, whose sums are exact in any order
	text
	date
	datetime
	enum
	kinds
)

// value is a column or an expression.
type value struct {
	sql       string
	kind      kind
	collation string // of text
	blurred   bool   // it is any one of several equal texts, so it may be compared but not looked into
}

type table struct {
	name    string
	columns []value // the first is a unique id
	rows    float64 // at most
}

// Generator makes the statements for one database.
type Generator struct {
	*rand.Rand
	tables  []*table
	ctes    []*table // those in sight
	aliases int
	budget  int     // tables that the current query may still read
	work    float64 // the product of the rows of those that it reads
}

// New returns the generator of a seed.
func New(seed uint64) *Generator { return &Generator{Rand: rand.New(rand.NewPCG(seed, 1))} }

func pick[T any](g *Generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *Generator) chance(percent int) bool { return g.IntN(100) < percent }

var collations = []string{
	"utf8mb4_0900_ai_ci", "utf8mb4_0900_ai_ci", "utf8mb4_bin", "utf8mb4_general_ci", "utf8mb4_0900_as_cs",
}

var typeNames = [kinds][]string{
	small:    {"INT", "SMALLINT", "BIGINT"},
	extreme:  {"BIGINT", "BIGINT UNSIGNED"},
	decimal:  {"DECIMAL(8,2)", "DECIMAL(30,3)", "DECIMAL(6,1)"},
	double:   {"DOUBLE", "FLOAT"},
	text:     {"VARCHAR(12)"},
	date:     {"DATE"},
	datetime: {"DATETIME", "DATETIME(3)"},
	enum:     {"ENUM('pear','apple','fig')"},
}

// Setup returns the statements that make and fill the tables.
func (g *Generator) Setup() (statements []string) {
	collation := pick(g, collations...)
	for i := range 3 {
		t := &table{name: fmt.Sprintf("t%d", i), columns: []value{{sql: "id"}}}
		parts := []string{"id INT NOT NULL"}
		for c := range 4 + g.IntN(4) {
			column := value{sql: fmt.Sprintf("c%d", c), kind: kind(g.IntN(int(kinds)))}
			if c < 2 {
				column.kind = []kind{small, text}[c]
			}
			definition := pick(g, typeNames[column.kind]...)
			if strings.HasSuffix(definition, "UNSIGNED") {
				column.sql = fmt.Sprintf("u%d", c)
			}
			if column.kind == text {
				column.collation = collation
				definition += " COLLATE " + collation
			}
			t.columns = append(t.columns, column)
			parts = append(parts, column.sql+" "+definition)
		}
		if g.chance(40) {
			parts = append(parts, "PRIMARY KEY (id)")
		}
		if g.chance(40) {
			parts = append(parts, fmt.Sprintf("KEY (%s, id)", pick(g, t.columns[1:]...).sql))
		}
		g.tables = append(g.tables, t)
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", t.name, strings.Join(parts, ", ")))
		if rows := pick(g, 0, 1, 7, 13, 24, 24, 40, 90); rows > 0 {
			statements = append(statements, g.insert(t, rows))
		}
	}
	return statements
}

func (g *Generator) insert(t *table, count int) string {
	rows := make([]string, count)
	nulls, ordered := pick(g, 0, 10, 10, 40), g.chance(50)
	for i := range rows {
		t.rows++
		values := []string{fmt.Sprint(t.rows)}
		for c, column := range t.columns[1:] {
			if g.chance(nulls) {
				values = append(values, "NULL")
			} else if c == 0 && ordered {
				values = append(values, fmt.Sprint(int(t.rows)/3+g.IntN(2)))
			} else {
				values = append(values, g.stored(column))
			}
		}
		rows[i] = "(" + strings.Join(values, ", ") + ")"
	}
	return fmt.Sprintf("INSERT INTO %s VALUES %s", t.name, strings.Join(rows, ", "))
}

// stored returns a literal that a column can hold.
func (g *Generator) stored(column value) string {
	for {
		literal := g.literal(column.kind)
		fits := literal != "18446744073709551615" && literal != "9223372036854775808"
		if column.sql[0] == 'u' { // the column is unsigned
			fits = literal[0] != '-'
		}
		if column.kind != extreme || fits {
			return literal
		}
	}
}

func (g *Generator) literal(k kind) string {
	switch k {
	case small:
		return fmt.Sprint(g.IntN(14) - 2)
	case extreme:
		return pick(g, "0", "1", "-1", "5", "9223372036854775807", "9223372036854775806", "-9223372036854775808",
			"9223372036854775808", "18446744073709551615", "4294967296")
	case decimal:
		return fmt.Sprintf("%d.%s", g.IntN(12)-3, pick(g, "0", "5", "00", "2"))
	case double:
		return fmt.Sprintf("%ve0", float64(g.IntN(40)-8)/4)
	case text:
		word := pick(g, "", "a", "A", "ab", "aB", "a ", "b", "é", "e", "E", "bé", "abc", "b_", "z", "10", "9")
		return "'" + word + "'"
	case date:
		return fmt.Sprintf("'%d-%s'", 2023+g.IntN(2), pick(g, "01-01", "01-31", "02-28", "06-15", "12-31"))
	case datetime:
		return fmt.Sprintf("%s %s'", strings.TrimSuffix(g.literal(date), "'"),
			pick(g, "00:00:00", "12:30:00", "23:59:59"))
	}
	return pick(g, "'pear'", "'apple'", "'fig'")
}

// Write returns a statement that changes some rows.
func (g *Generator) Write() string {
	t := pick(g, g.tables...)
	column := pick(g, t.columns[1:]...)
	g.budget = 0
	switch g.IntN(3) {
	case 0:
		return g.insert(t, 1+g.IntN(6))
	case 1:
		return fmt.Sprintf("DELETE FROM %s WHERE id %% 3 = %d AND %s", t.name, g.IntN(3), g.simpleCondition(t.columns))
	}
	return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", t.name, column.sql,
		pick(g, "NULL", g.stored(column), g.stored(column)), g.simpleCondition(t.columns))
}

package sweep

import (
	"fmt"
	"math"
	"strings"
)

// operand is a value of some type. The table v has a column for each, and one row.
type operand struct {
	column, declared, literal string
	argument                  any // what a Go program sends for it; none if that would repeat another's
}

type none struct{}

var operands = []operand{
	{"nul", "INT", "NULL", nil},
	{"i0", "INT", "0", 0},
	{"i1", "TINYINT", "TRUE", true},
	{"i3", "SMALLINT", "3", 3},
	{"ineg", "INT", "-7", -7},
	{"idate", "INT", "20240305", 20240305},
	{"imax", "BIGINT", "9223372036854775807", math.MaxInt64},
	{"imin", "BIGINT", "-9223372036854775808", math.MinInt64},
	{"u12", "INT UNSIGNED", "CAST(12 AS UNSIGNED)", uint64(12)},
	{"umax", "BIGINT UNSIGNED", "18446744073709551615", uint64(math.MaxUint64)},
	{"zerofilled", "INT(5) ZEROFILL", "12", none{}},
	{"dhalf", "DECIMAL(4,2)", "2.50", "2.50"},
	{"dneg", "DECIMAL(8,3)", "-0.049", "-0.049"},
	{"dwide", "DECIMAL(30,6)", "123456789012345678901.654321", none{}},
	{"fhalf", "DOUBLE", "2.5e0", 2.5},
	{"fneg", "DOUBLE", "-1234.5678e0", -1234.5678},
	{"fbig", "DOUBLE", "1.5e30", 1.5e30},
	{"fsingle", "FLOAT", "CAST(4.7 AS FLOAT)", none{}},
	{"ffixed", "FLOAT(7,2)", "19.99", none{}},
	{"sempty", "VARCHAR(10)", "''", ""},
	{"sword", "VARCHAR(10)", "'abc'", "abc"},
	{"sint", "CHAR(5)", "'12'", "12"},
	{"sjunk", "VARCHAR(10)", "' 1.5x'", " 1.5x"},
	{"swide", "TEXT", "'Ünï 東'", "Ünï 東"},
	{"sdate", "VARCHAR(10)", "'2024-03-05'", "2024-03-05"},
	{"sdatetime", "VARCHAR(30)", "'2024-03-05 10:11:12.5'", "2024-03-05 10:11:12.5"},
	{"stime", "VARCHAR(10)", "'10:11:12'", "10:11:12"},
	{"slatin", "VARCHAR(10) CHARSET latin1", "_latin1 x'41E9'", none{}},
	{"bin", "VARBINARY(10)", "_binary 'abc'", none{}},
	{"hex", "BINARY(2)", "x'3132'", none{}},
	{"d", "DATE", "DATE '2024-03-05'", none{}},
	{"dt", "DATETIME", "TIMESTAMP '2024-03-05 10:11:12'", "2024-03-05 10:11:12"},
	{"dt6", "DATETIME(6)", "TIMESTAMP '1999-12-31 23:59:59.654321'", none{}},
	{"ts", "TIMESTAMP(2)", "TIMESTAMP '2024-02-29 00:00:00.25'", none{}},
	{"t", "TIME", "TIME '10:11:12'", none{}},
	{"tneg", "TIME(1)", "TIME '-100:00:59.5'", none{}},
	{"y", "YEAR", "CAST(2024 AS YEAR)", none{}},
	{"label", "ENUM('x', 'abc')", "'abc'", none{}},
	{"labels", "SET('a', 'b', 'c')", "'a,c'", none{}},
	{"bits", "BIT(8)", "b'1100'", none{}},
	{"jobject", "JSON", `CAST('{"a": [1, 2.5]}' AS JSON)`, `{"a": [1, 2.5]}`},
	{"jnumber", "JSON", "CAST('3' AS JSON)", none{}},
	{"jstring", "JSON", `CAST('"abc"' AS JSON)`, none{}},
}

func operandTables() []string {
	var columns, values []string
	for _, o := range operands {
		columns = append(columns, o.column+" "+o.declared)
		values = append(values, o.literal)
	}
	return []string{
		fmt.Sprintf("CREATE TABLE v (%s)", strings.Join(columns, ", ")),
		fmt.Sprintf("INSERT INTO v VALUES (%s)", strings.Join(values, ", ")),
	}
}

// term is SQL with its arguments.
type term struct {
	sql  string
	args []any
}

func (o operand) asColumn() term  { return term{sql: o.column} }
func (o operand) asLiteral() term { return term{sql: o.literal} }

// forms returns o as a column, as a literal, and if it can be one, as an argument.
func (o operand) forms() []term {
	if o.argument == (none{}) {
		return []term{o.asColumn(), o.asLiteral()}
	}
	return []term{o.asColumn(), o.asLiteral(), {"?", []any{o.argument}}}
}

// fill puts terms in the place of $1, $2 and so on.
func fill(template string, terms ...term) (filled term) {
	var text strings.Builder
	for i := 0; i < len(template); i++ {
		n := -1
		if template[i] == '$' && i+1 < len(template) {
			n = int(template[i+1]) - '1'
		}
		if n < 0 || n >= len(terms) {
			text.WriteByte(template[i])
			continue
		}
		text.WriteString(terms[n].sql)
		filled.args = append(filled.args, terms[n].args...)
		i++
	}
	filled.sql = text.String()
	return filled
}

func statement(family, subject, template string, terms ...term) Statement {
	t := fill(template, terms...)
	return Statement{Family: family, Subject: subject, SQL: t.sql, Args: t.args}
}

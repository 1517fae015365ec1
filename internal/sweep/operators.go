package sweep

import "slices"

// operators has all that take two values.
var operators = []string{
	"$1 + $2", "$1 - $2", "$1 * $2", "$1 / $2", "$1 DIV $2", "$1 % $2",
	"$1 & $2", "$1 | $2", "$1 ^ $2", "$1 << $2", "$1 >> $2",
	"$1 = $2", "$1 <=> $2", "$1 <> $2", "$1 < $2", "$1 <= $2", "$1 > $2", "$1 >= $2",
	"$1 AND $2", "$1 OR $2", "$1 XOR $2",
	"$1 IN ($2, $2)", "$1 BETWEEN $2 AND $2", "$1 LIKE $2", "$1 REGEXP $2", "$1 SOUNDS LIKE $2",
	"$1 MEMBER OF (JSON_ARRAY($2))",
}

// mergers has what gives a result of the type in which two values meet.
var mergers = []string{
	"COALESCE($1, $2)", "IF(i0, $1, $2)", "GREATEST($1, $2)", "LEAST($1, $2)", "NULLIF($1, $2)",
	"CASE $1 WHEN $2 THEN 'y' ELSE 'n' END", "$1 FROM v UNION ALL SELECT $2",
}

// typedOperators gives each operator each pair of operands: as two columns, and as two other pairs of forms by turns.
func typedOperators() (all []Statement) {
	turn := 0
	for _, operator := range slices.Concat(operators, mergers) {
		for _, a := range operands {
			for _, b := range operands {
				left, right := a.forms(), b.forms()
				others := len(left)*len(right) - 1
				turn++
				for _, pair := range []int{0, 1 + turn%others, 1 + (turn+others/2)%others} {
					all = append(all, statement("types", operator, "SELECT "+operator+" FROM v",
						left[pair%len(left)], right[pair/len(left)]))
				}
			}
		}
	}
	return all
}

var formTables = []string{
	"CREATE TABLE f (id INT PRIMARY KEY, n INT, m INT)",
	"INSERT INTO f VALUES (1, 2, 0), (2, 1, 0), (3, NULL, 0), (4, 0, 0)",
}

// forms has the ways in which an operand can be written. None has parentheses that it does not need by itself.
var forms = []term{
	{sql: "2"}, {sql: "f.n"}, {"?", []any{2}}, {sql: "@two"}, {sql: "-n"}, {sql: "!n"}, {sql: "n + 1"},
	{sql: "n IS NULL"}, {sql: "n IN (1, 2)"}, {sql: "n BETWEEN 1 AND 2"}, {sql: "NOT n"},
	{sql: "COUNT(*)"}, {sql: "MAX(n)"}, {sql: "COUNT(*) OVER ()"},
	{sql: "(SELECT MAX(id) FROM f x WHERE x.id <= f.n)"}, {sql: "EXISTS (SELECT 1 FROM f x WHERE x.id = f.n)"},
	{sql: "CASE WHEN n THEN 2 END"}, {sql: "CAST(n AS CHAR)"},
}

// clauses has the places of an expression. The last is a write.
var clauses = []string{
	"SELECT $1 FROM f GROUP BY id ORDER BY id",
	"SELECT id FROM f WHERE $1 ORDER BY id",
	"SELECT id, n FROM f GROUP BY id HAVING $1 ORDER BY id",
	"SELECT f.id, k FROM f LEFT JOIN (SELECT 1 AS k) one ON $1 ORDER BY f.id",
	"SELECT id FROM f GROUP BY id ORDER BY $1, id",
	"SELECT MIN(id) FROM f GROUP BY $1 ORDER BY 1",
	"INSERT INTO f SELECT id + 10, 0, $1 FROM f GROUP BY id",
}

// operandForms gives each operator each pair of forms in each clause.
func operandForms() (all []Statement) {
	for _, operator := range operators {
		for _, a := range forms {
			for _, b := range forms {
				for i, clause := range clauses {
					s := statement("forms", operator, clause, fill(operator, a, b))
					if i == len(clauses)-1 {
						s.Check = "SELECT m FROM f WHERE id > 10 ORDER BY id"
					}
					all = append(all, s)
				}
			}
		}
	}
	return all
}

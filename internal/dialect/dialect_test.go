package dialect

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/sqlerr"
)

func tree(t *testing.T, text string, mode Mode) sqlparser.Statement {
	t.Helper()
	q, err := ParseQuery(text, mode)
	if err != nil {
		t.Fatalf("%.80s: %v", text, err)
	}
	parsed, err := q.Tree(t.Context())
	if err != nil {
		t.Fatalf("%.80s: %v", text, err)
	}
	return parsed
}

var respellings = [][2]string{
	{"SELECT a IS NOT UNKNOWN, t.unknown", "SELECT a IS NOT NULL, t.unknown"},
	{"SELECT ROW(1, 2) = ROW(a, b), ROW(3, 4)", "SELECT (1, 2) = (a, b), (3, 4)"},
	{"SELECT 1--1, 0b11, N'a', größe, 1a, t.1b -- no more", "SELECT 1 - -1, b'11', 'a', `größe`, `1a`, t.`1b`"},
	{`SELECT 'a\%\n', "it""s"`, `SELECT 'a\\%\n', 'it"s'`},
	{"SELECT DATE '2024-01-31', TIMESTAMP '2024-01-31 10:00:00.25'",
		"SELECT CAST('2024-01-31' AS DATE), CAST('2024-01-31 10:00:00.25' AS DATETIME(2))"},
	{"SELECT 1 FROM DUAL", "SELECT 1"},
	{"((SELECT 1))", "SELECT 1"},
	{"SELECT 1 FROM (a, b) WHERE c = ?", "SELECT 1 FROM (a JOIN b) WHERE c = :v1"},
	{"SELECT 'WITH ROLLUP', `for share` /* IS UNKNOWN */", "SELECT 'WITH ROLLUP', `for share`"},
}

func TestRespelling(t *testing.T) {
	for _, c := range respellings {
		want, err := sqlparser.Parse(c[1])
		if err != nil {
			t.Fatal(c[1], err)
		}
		if got := sqlparser.String(tree(t, c[0], Mode{})); got != sqlparser.String(want) {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, sqlparser.String(want))
		}
	}
	got := sqlparser.String(tree(t, `SELECT "a", 'b\'`, Mode{AnsiQuotes: true, NoBackslashEscapes: true}))
	if want := `select a, 'b\\'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestColumnsAreNamedAsWritten(t *testing.T) {
	names := []string{
		"a+ 1", "x IS UNKNOWN", "?", "@@version", "COUNT(*)", "ROW(1,2)=ROW(1,2)", "NOT a", "DATE '2024-01-31'", "1",
	}
	items := tree(t, "SELECT 'it''s',"+strings.Join(names, " ,")+" FROM t", Mode{}).(*sqlparser.Select).SelectExprs
	for i, want := range append([]string{"it's"}, names...) {
		if got := items[i].(*sqlparser.AliasedExpr).InputExpression; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLongChainsAreBalancedInOrder(t *testing.T) {
	for _, joint := range []string{" AND ", " OR ", " UNION ALL SELECT ", " UNION SELECT "} {
		var terms []string
		for i := range 2000 {
			terms = append(terms, fmt.Sprint("c", i))
		}
		var seen []string
		var depthOf func(sqlparser.SQLNode) int
		depthOf = func(root sqlparser.SQLNode) (depth int) {
			Walk(root, func(n sqlparser.SQLNode) bool {
				if column, ok := n.(*sqlparser.ColName); ok {
					seen = append(seen, column.Name.String())
				}
				depth = max(depth, depthOf(n)+1)
				return false
			})
			return depth
		}
		if depth := depthOf(tree(t, "SELECT "+strings.Join(terms, joint), Mode{})); depth > 16 ||
			!slices.Equal(seen, terms) {
			t.Errorf("%s: depth %d, in order: %v", joint, depth, slices.Equal(seen, terms))
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text   string
		number sqlerr.Code
		says   string
	}{
		{"SELEC 1", 1064, "near 'SELEC 1' at line 1"},
		{"SELECT 1\nFROM t WHERE a = = b", 1064, "near '= b' at line 2"},
		{"SELECT 'abc", 1064, "near ''abc'"},
		{"SELECT (1", 1064, "near ''"},
		{"CREATE TABLE t (a INTEGRAL)", 1064, "near 'INTEGRAL)'"},
		{"UPDATE t SET a = WHERE b", 1064, "near 'WHERE b'"},
		{"UPDATE t SET a = 1 b", 1064, "near 'b'"},
		{"INSERT INTO t VALUES (1 +)", 1064, "syntax"},
		{"CREATE PROCEDURE p() BEGIN SELECT FROM; END", 1064, "near 'FROM"},
		{"GRANT ALL ON *.* TO x", 1235, "GRANT"},
		{"SELECT 1" + strings.Repeat("+1", 1_000_000), 1436, "2000 operators"},
		{"SELECT " + strings.Repeat("(", 500) + "1" + strings.Repeat(")", 500), 1436, "190 levels"},
		{"SELECT 1" + strings.Repeat(" OR 1", MaxChain+1), 1436, "100000 terms"},
		{"CREATE PROCEDURE p() " + strings.Repeat("BEGIN ", 1000), 1436, "190 levels"},
	} {
		_, err := parseAndCheck(t, c.text)
		if sqlerr.CodeOf(err) != c.number || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.60s: got %v, want %d with %q", c.text, err, c.number, c.says)
		}
	}
}

const routine = "CREATE PROCEDURE p(a INT) l: BEGIN IF a THEN SELECT CASE a WHEN 1 THEN 2 END; END IF; REPEAT DO 1; " +
	"UNTIL a END REPEAT; END l"

func TestScript(t *testing.T) {
	script := NewScript("\uFEFF-- a;\n;; SELECT ';' /* ; */; " + routine +
		";\n/*!40101 SET a=1 */; /*!99999 never */;\n" +
		"DELIMITER $$\nSELECT 1; SELECT '$$', a$$ \nDELIMITER ;\nSELECT 2 ; # end")
	var got []string
	for !script.Done(Mode{}) {
		got = append(got, script.Next(t.Context(), Mode{}))
	}
	want := []string{"SELECT ';' /* ; */", routine, "SET a=1", "SELECT 1; SELECT '$$', a", "SELECT 2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

var templates = [][3]string{
	{"SELECT a = 1 FROM t WHERE b = 'x''y' AND c = ? AND d < 4 ORDER BY 1",
		"SELECT a = 1 FROM t WHERE b = ? AND c = ? AND d < 4 ORDER BY 1", "1: x'y ?0"},
	{"UPDATE t SET n = n + 1 WHERE id = 7", "UPDATE t SET n = n + ? WHERE id = ?", "1: 1 7"},
	{"INSERT INTO t (value) VALUES (1, 'a', NOW()), (-2.5,NULL, NOW()) ON DUPLICATE KEY UPDATE a = 1",
		"INSERT INTO t (value) VALUES (?,?,NOW()) ON DUPLICATE KEY UPDATE a = 1", "2: 1 a -2.5 "},
	{"INSERT t VALUES (?), (?)", "INSERT t VALUES (?)", "2: ?0 ?1"},
	{"INSERT t VALUES (1), (1 + 1)"},
	{"INSERT t VALUES (1), (2, 3)"},
	{"INSERT t VALUES (1, ? + 1)"},
	{"INSERT t VALUES (1), (2) ON DUPLICATE KEY UPDATE a = ?"},
	{"SELECT 1 FROM t WHERE a = 'x' 'y' AND b = 'z' COLLATE utf8mb4_bin"},
	{"SELECT 1 FROM t WHERE a = 1 GROUP BY a = 1"},
}

func TestTemplate(t *testing.T) {
	var template Template
	for _, c := range templates {
		var text, args string
		if differs, _ := template.Read(t.Context(), c[0], Mode{}); differs {
			text = string(template.Text)
			args = fmt.Sprint(template.Rows, ":")
			for _, arg := range template.Args {
				args += " " + arg.Text
				if arg.Kind == Param {
					args += fmt.Sprint("?", arg.Index)
				}
			}
		}
		if text != c[1] || args != c[2] {
			t.Errorf("%s\n got %q, %q", c[0], text, args)
		}
	}
}

var otherStatements = []string{
	"CREATE TABLE t (a INT DEFAULT -1 CHECK (a), KEY k (a(3)), FOREIGN KEY (a) REFERENCES p (b)) CLUSTER BY (a); " +
		"ALTER TABLE t CHANGE a b ENUM('x') FIRST, DROP KEY k",
	"LOAD DATA INFILE 'f' INTO TABLE t FIELDS TERMINATED BY ',' (a, @b) SET c = @b; SET NAMES utf8, @@global.x = " +
		"ON; DESC t a",
	"SELECT t.*, * FROM t WHERE a IS NULL = EXISTS (TABLE u) + 1 AND (b, c) IN (VALUES ROW(1, 2), ROW(3, 4)) GROUP " +
		"BY ROLLUP (a)",
	"SELECT MATCH (a, b) AGAINST ('x' IN NATURAL LANGUAGE MODE WITH QUERY EXPANSION), @v := CASE WHEN a THEN b + " +
		"INTERVAL 1 DAY END FROM ((t))",
	"SELECT JSON_VALUE(j, '$' RETURNING SIGNED), 1 MEMBER OF (j), a SOUNDS LIKE b, SUM(a) OVER (RANGE 1.5 " +
		"PRECEDING) FROM t USE INDEX (k) LOCK IN SHARE MODE",
	"INSERT INTO t (a, b) VALUES (1, DEFAULT), (?, 2) AS n ON DUPLICATE KEY UPDATE a = n.a",
	"WITH c AS (SELECT 1) UPDATE t JOIN c USING (a) SET t.a = 1 WHERE b ORDER BY a LIMIT 2",
	"DELETE t, u.* FROM t, u WHERE t.a = u.a",
	"CREATE OR REPLACE VIEW v (a) AS (SELECT * FROM t) ORDER BY 1 WITH LOCAL CHECK OPTION",
}

// FuzzDialect checks that no text panics or stalls, and that a template is a statement if its source is.
func FuzzDialect(f *testing.F) {
	for _, c := range respellings {
		f.Add(c[0], false)
	}
	for _, c := range additions {
		f.Add(c.text, false)
	}
	for _, c := range templates {
		f.Add(c[0], true)
	}
	f.Add(routine, false)
	for i, text := range otherStatements {
		f.Add(text, i%2 == 1)
	}
	f.Fuzz(func(t *testing.T, text string, ansi bool) {
		mode := Mode{AnsiQuotes: ansi, NoBackslashEscapes: ansi}
		script := NewScript(text)
		for one := script.Next(t.Context(), mode); one != ""; one = script.Next(t.Context(), mode) {
			var template Template
			differs, _ := template.Read(t.Context(), one, mode)
			s, err := Parse(t.Context(), one, mode)
			if err != nil || s.Check(t.Context()) != nil || !differs {
				continue
			}
			if s, err := Parse(t.Context(), string(template.Text), mode); err != nil ||
				s.Params*template.Rows != len(template.Args) {
				t.Errorf("%q became %q with %d arguments: %v", one, template.Text, len(template.Args), err)
			}
		}
	})
}

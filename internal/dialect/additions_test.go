package dialect

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/sqlerr"
)

// Each text has the column x only within its addition, so that Walk must see through the node to find it.
var additions = []struct {
	text, node, printed string
	misplaced           []string
}{
	{"SELECT @V + @@global.y, x", "*dialect.VariableExpr", "select @V + @@global.y, x",
		[]string{"SELECT t.@v", "SELECT 1 AS @v", "SELECT 1 FROM @v", "SELECT @v(1)", "SELECT VALUES(@v)"}},
	{"SELECT @V := x + 1 AS y", "*dialect.AssignExpr", "select (@`v` := x + 1) as y",
		[]string{"SELECT 1 FROM @v := 1", "SELECT t.@v := 1", "SELECT @v := *", "SELECT @v := DISTINCT 1"}},
	{"SELECT 1 > ALL (SELECT x), 2 = SOME (SELECT 2)", "*dialect.QuantifiedExpr",
		"select 1 > all (select x), 2 = any (select 2)",
		[]string{"SELECT 1 = ALL (1)", "SELECT 1 = ANY (SELECT 1) + 1"}},
	{"SELECT 1 MEMBER OF (x) = 0", "*dialect.MemberOfExpr", "select (1 member of (x)) = 0",
		[]string{"SELECT 1 MEMBER OF (a, b)", "SELECT 1 MEMBER OF (*)", "SELECT 1 MEMBER OF (a) + 1"}},
	{"SELECT INTERVAL(1, 2, x), 1 + INTERVAL (2) DAY", "*dialect.IntervalFuncExpr",
		"select interval(1, 2, x), 1 + interval (2) DAY",
		[]string{"SELECT 1 FROM INTERVAL(1, 2)", "SELECT INTERVAL(DISTINCT 1, 2)", "SELECT INTERVAL(1, *)"}},
	{"SELECT MATCH (a, x) AGAINST ('s' IN NATURAL LANGUAGE MODE WITH QUERY EXPANSION)", "*dialect.MatchExpr",
		"select match (a, x) against ('s' with query expansion)",
		[]string{"SELECT 1 FROM MATCH (a) AGAINST ('s')", "SELECT MATCH (*) AGAINST ('s')"}},
	{"SELECT a SOUNDS LIKE x | 1", "*sqlparser.FuncExpr", "select soundex(a) = soundex(x | 1)",
		[]string{"SELECT a SOUNDS LIKE"}},
	{"SELECT SUM(x) OVER (RANGE BETWEEN 1.5 PRECEDING AND ? FOLLOWING)", "*sqlparser.SQLVal",
		"select SUM(x) over (RANGE BETWEEN 1.5 PRECEDING AND :v1 FOLLOWING)",
		[]string{"SELECT a AND 1.5 PRECEDING + 1"}},
	{"SELECT 1 FROM t GROUP BY a, x WITH ROLLUP", "*dialect.RollupExpr", "select 1 from t group by a, x with rollup",
		[]string{"SELECT 1 WITH ROLLUP", "SELECT 1 FROM t WITH ROLLUP", "SELECT 1 FROM t ORDER BY a WITH ROLLUP"}},
	{"SELECT 1 FROM t GROUP BY ROLLUP (x)", "*dialect.RollupExpr", "select 1 from t group by x with rollup",
		[]string{"SELECT 1 FROM t GROUP BY ROLLUP (a), b"}},
	{"SELECT 1 FROM TABLE(GENERATOR(ROWCOUNT => 5 * (x))) g", "*dialect.GeneratorTable",
		"select 1 from table(generator(rowcount => 5 * (x))) as g",
		[]string{"SELECT TABLE(GENERATOR(ROWCOUNT => 5))", "SELECT 1 FROM TABLE(GENERATOR(ROWCOUNT => 5, 6))"}},
	{"(SELECT x FROM t LIMIT 2) ORDER BY 1", "*dialect.UnnamedTable",
		"select * from (select x from t limit 2) order by 1 asc", nil},
	{"SELECT 1 FROM t HAVING a = 1 WINDOW w AS () QUALIFY x = 2 ORDER BY 1", "*dialect.QualifyExpr",
		"select 1 from t having a = 1 qualify x = 2 window w as () order by 1 asc",
		[]string{"SELECT 1 FROM t QUALIFY a, b", "SELECT 1 FROM t ORDER BY a QUALIFY b", "SELECT a QUALIFY b FROM t"}},
	{"SELECT x FROM t GROUP BY ALL", "*dialect.AllKeysExpr", "select x from t group by all",
		[]string{"SELECT 1 FROM t GROUP BY ALL, a", "SELECT 1 FROM t GROUP BY ALL + 1"}},
	{"SELECT 1 FROM t ORDER BY x NULLS LAST, b DESC NULLS FIRST", "*sqlparser.Order",
		"select 1 from t order by x asc nulls last, b desc nulls first",
		[]string{"SELECT a NULLS LAST", "SELECT 1 FROM t ORDER BY a NULLS LAST NULLS FIRST",
			"SELECT 1 FROM t ORDER BY a NULLS LAST DESC"}},
	{"SELECT TRY_CAST(x AS NUMBER)", "*dialect.TryCastExpr", "select try_cast(x as DECIMAL(38))",
		[]string{"SELECT 1 FROM TRY_CAST(a AS DATE)", "SELECT TRY_CAST(a AS)"}},
	{"SELECT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY x DESC)", "*dialect.WithinGroupExpr",
		"select PERCENTILE_CONT(0.5, within group (order by x desc))",
		[]string{"SELECT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY a, b)", "SELECT MEDIAN(*) OVER ()"}},
	{"VALUES ROW(1), ROW(x)", "*dialect.UnnamedTable", "select * from (values row(1), row(x))",
		[]string{"VALUES ROW(1), t", "VALUES ROW(1) JOIN t", "VALUES ROW(1) WHERE 1"}},
	{"WITH c (a) AS NOT MATERIALIZED (SELECT x) SELECT 1", "*dialect.HintedQuery",
		"with c (a) as (/* not materialized */ select x) select 1",
		[]string{"WITH c AS MATERIALIZED SELECT 1", "SELECT 1 FROM t AS NOT MATERIALIZED (SELECT 1)"}},
}

func TestAdditionsBecomeTypedNodes(t *testing.T) {
	for _, c := range additions {
		parsed := tree(t, c.text, Mode{})
		var seen []string
		Walk(parsed, func(node sqlparser.SQLNode) bool {
			switch n := node.(type) {
			case *sqlparser.AliasedExpr:
				n.InputExpression = "" // or vitess prints that
			case *sqlparser.ColName:
				seen = append(seen, n.Name.String())
			}
			seen = append(seen, fmt.Sprintf("%T", node))
			return true
		})
		if !slices.Contains(seen, c.node) || !slices.Contains(seen, "x") || holdsMarker(parsed) {
			t.Errorf("%s: Walk saw %q", c.text, seen)
		}
		if got := sqlparser.String(parsed); got != c.printed {
			t.Errorf("%s\n got %q\nwant %q", c.text, got, c.printed)
		}
	}
}

func TestAMisplacedAdditionIsASyntaxError(t *testing.T) {
	for _, c := range additions {
		for _, text := range c.misplaced {
			if _, err := parseAndCheck(t, text); !sqlerr.ErrSyntax.Is(err) || spellsMarker(err.Error()) {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func spellsMarker(s string) bool {
	return strings.Contains(s, markerNamePrefix) || strings.Contains(s, markerArgumentPrefix)
}

// holdsMarker searches every string in a tree, including those that Walk does not reach.
func holdsMarker(tree sqlparser.SQLNode) bool {
	var search func(v reflect.Value) bool
	search = func(v reflect.Value) (found bool) {
		switch v.Kind() {
		case reflect.String:
			return spellsMarker(v.String())
		case reflect.Pointer, reflect.Interface:
			return search(v.Elem())
		case reflect.Struct:
			for i := range v.NumField() {
				found = found || search(v.Field(i))
			}
		case reflect.Slice:
			if v.Type().Elem().Kind() == reflect.Uint8 {
				return spellsMarker(string(v.Bytes()))
			}
			for i := range v.Len() {
				found = found || search(v.Index(i))
			}
		}
		return found
	}
	return search(reflect.ValueOf(tree))
}

func TestNoStatementSpellsAMarker(t *testing.T) {
	name := markerNamePrefix + "0"
	for _, spelling := range []string{
		name, "`" + name + "`", `"` + name + `"`, "@`" + name + "`", "@'" + name + "'", markerArgumentPrefix + "0",
	} {
		s, err := Parse(t.Context(), "SELECT @a, "+spelling, Mode{AnsiQuotes: true})
		if err == nil {
			err = s.Check(t.Context())
		}
		if !sqlerr.ErrSyntax.Is(err) {
			t.Errorf("%q: %v", spelling, err)
		}
	}
	items := tree(t, `SELECT @a, '\00', ':m0' AS '\00', `+"`:m0`", Mode{}).(*sqlparser.Select).SelectExprs
	for i, want := range []string{"@a", `'\00'`, "':m0'", "`:m0`"} {
		if got := sqlparser.String(items[i].(*sqlparser.AliasedExpr).Expr); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// hintsOf lists the CTEs of a statement by the number that each selects, with + if it is to be materialized and - if
// it is to be inlined.
func hintsOf(t *testing.T, text string) string {
	s, err := Parse(t.Context(), text, Mode{})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	var hints []string
	visit := func(node sqlparser.SQLNode) bool {
		if q, ok := node.(*HintedQuery); ok {
			number := sqlparser.String(q.SelectStatement.(*sqlparser.Select).SelectExprs)
			hints = append(hints, number+map[bool]string{true: "+", false: "-"}[q.Materialize])
		}
		return true
	}
	err = s.EachTree(t.Context(), func(tree sqlparser.SQLNode) error {
		Walk(tree, visit)
		return nil
	})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	slices.Sort(hints)
	return strings.Join(hints, " ")
}

func TestAHintBelongsToTheCTEInSight(t *testing.T) {
	const outer, inner = "WITH c AS (SELECT 1) ", "WITH c AS (SELECT 2) "
	for text, want := range map[string]string{
		"WITH A AS MATERIALIZED (SELECT 1), b (x) AS NOT MATERIALIZED (SELECT 2), c AS (SELECT 3) SELECT 0": "1+ 2-",
		"WITH c AS MATERIALIZED (SELECT 1) SELECT (WITH c AS NOT MATERIALIZED (SELECT 2) SELECT 0)":         "1+ 2-",
		"WITH c AS MATERIALIZED (SELECT 1) SELECT (" + inner + "SELECT 0)":                                  "1+",
		"WITH c AS MATERIALIZED (SELECT 1) SELECT /*+ MERGE(c) */ 0":                                        "1+",
		"WITH a AS (SELECT 1), b AS (SELECT 2) SELECT /*+ NO_MERGE(z, `A`) MERGE(b, a) */ 0":                "1+ 2-",

		outer + "SELECT /*+ NO_MERGE(c) */ (" + inner + "SELECT /*+ MERGE(c) */ 0)":  "1+ 2-",
		outer + "SELECT /*+ NO_MERGE(c) */ (" + inner + "SELECT 0)":                  "1+",
		outer + "SELECT (" + inner + "SELECT /*+ NO_MERGE(c) */ 0)":                  "2+",
		outer + "SELECT (" + inner + "SELECT 0), (SELECT /*+ NO_MERGE(c) */ 0)":      "1+",
		outer + "SELECT (WITH c AS (SELECT /*+ NO_MERGE(c) */ 2 FROM c) SELECT 0)":   "1+",
		outer + "SELECT (WITH RECURSIVE c AS (SELECT /*+ NO_MERGE(c) */ 2) TABLE c)": "2+",
		outer + "UPDATE /*+ NO_MERGE(c) */ t, c SET a = 0":                           "1+",
		"SET @a = (" + outer + "SELECT /*+ NO_MERGE(c) */ 0)":                        "1+",
		"SELECT 0 FROM (SELECT 1) AS materialized (a)":                               "",
	} {
		if got := hintsOf(t, text); got != want {
			t.Errorf("%s\n got %q, want %q", text, got, want)
		}
	}
}

func TestTimeoutHint(t *testing.T) {
	q, err := ParseQuery("SELECT /*+ MERGE(e) MAX_EXECUTION_TIME(5) */ 1", Mode{})
	if err != nil || q.Timeout != 5*time.Millisecond {
		t.Errorf("got %v, %v", q.Timeout, err)
	}
}

func TestStarsAreExpandedWhereTheyStand(t *testing.T) {
	q, err := ParseQuery("SELECT*, d.t . *, 2 * 3, COUNT(*) FROM (TABLE u) t WHERE EXISTS (SELECT * FROM v)", Mode{})
	if err != nil {
		t.Fatal(err)
	}
	stars, err := q.Stars(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	lists := map[*sqlparser.StarExpr]string{}
	Walk(stars.Tree, func(node sqlparser.SQLNode) bool {
		if star, ok := node.(*sqlparser.StarExpr); ok {
			lists[star] = "<" + sqlparser.String(star) + ">"
		}
		return true
	})
	const want = "SELECT <*>, <d.t.*>, 2 * 3, COUNT(*) FROM (SELECT <*> FROM u) t WHERE EXISTS (SELECT * FROM v)"
	if got := stars.Expand(lists); got != want {
		t.Errorf("got %q", got)
	}
}

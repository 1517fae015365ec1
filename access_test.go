package firn_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const accessTables = `
	CREATE TABLE teams (id INT PRIMARY KEY, name VARCHAR(20));
	CREATE TABLE items (id INT PRIMARY KEY, mail VARCHAR(20) UNIQUE, team INT, created INT, n INT,
		KEY by_team (team, created));
	CREATE TABLE pairs (a INT, b INT, v INT, PRIMARY KEY (a, b));
	INSERT INTO teams SELECT seq4(), CONCAT('team ', seq4()) FROM TABLE(GENERATOR(ROWCOUNT => 50));
	INSERT INTO items SELECT i * 7919 % 20000, CONCAT('m', i), i % 50, i, i % 7
		FROM (SELECT seq4() AS i FROM TABLE(GENERATOR(ROWCOUNT => 20000))) g;
	INSERT INTO pairs SELECT i % 200, i DIV 200, i FROM (SELECT seq4() AS i FROM TABLE(GENERATOR(ROWCOUNT => 40000))) g`

// scanOf returns the scan of a table in the last statement's profile.
func (s *session) scanOf(table string) operator {
	s.t.Helper()
	scans := s.profile().named("TableScan")
	at := slices.IndexFunc(scans, func(o operator) bool { return strings.HasPrefix(o.detail, table+" ") })
	if at < 0 {
		s.t.Fatalf("%s is not scanned: %+v", table, scans)
	}
	return scans[at]
}

func TestAccessPathsReadFewRows(t *testing.T) {
	s := connect(t, ":memory:?partition_rows=1000")
	s.exec(accessTables)
	const newest = "SELECT id FROM items i WHERE i.team = t.id ORDER BY created DESC"
	for _, c := range []struct {
		rule, query, table string
		rows               int64
		explained, shown   string
	}{
		{"index_order", "SELECT * FROM items ORDER BY id LIMIT 20 OFFSET 15000", "items", 20,
			"may follow the order of PRIMARY", "PRIMARY, in order, skipping 15000 entries"},
		{"index_order", "SELECT * FROM items WHERE id > 777 ORDER BY id DESC LIMIT 500", "items", 500, "", "in order"},
		{"index_order", "SELECT * FROM items WHERE team IN (3, 30) ORDER BY created LIMIT 5", "items", 10,
			"may follow the order of by_team", "by_team, in order"},
		{"index_order", "SELECT * FROM items ORDER BY team, created, n LIMIT 5", "items", 6, "", "in order"},
		{"index_union", "SELECT * FROM items WHERE (team, created) > (7, 19900) ORDER BY team, created LIMIT 20",
			"items", 20, "may unite ranges of by_team", "by_team, in order"},
		{"index_union", "SELECT * FROM items WHERE id = 5000 OR mail = 'M17'", "items", 2,
			"may unite ranges of PRIMARY, mail", "a union of the indexes PRIMARY, mail"},
		{"index_union", "SELECT v FROM pairs WHERE (a, b) IN ((1, 20), (50, 3), (70, 170))", "pairs", 3, "", "PRIMARY"},
		{"index_union", "UPDATE items SET n = n + 1 WHERE id = 5000 OR mail = 'm17'", "items", 2, "may unite", "union"},
		{"index_union", "DELETE FROM items WHERE (id = 5000 OR mail = 'm17') AND n + id = 1", "items", 2, "may unite",
			"union"},
		{"index_union", "SELECT n FROM items WHERE id = 5000 OR mail = 'm17' FOR UPDATE", "items", 2, "", "union"},
		{"index_extremes", "SELECT MAX(created) FROM items WHERE team = 9", "items", 1, "created DESC LIMIT 1",
			"by_team"},
		{"ordered_joins", "SELECT i.id, t.name FROM items i JOIN teams t ON t.id <=> i.team ORDER BY i.mail LIMIT 20",
			"items", 21, "LIMIT 20 or more", "mail, in order"},
		{"ordered_joins", "SELECT v FROM items i JOIN pairs ON a = i.team AND b = i.n ORDER BY i.id, -v LIMIT 20",
			"pairs", 21, "LIMIT 20 or more", "PRIMARY"},
		{"subquery_seeks", "SELECT t.id, (" + newest + " LIMIT 1) FROM teams t", "items", 50,
			"point access through the index by_team", "point access"},
		{"subquery_seeks", "SELECT t.id, x.id FROM teams t, LATERAL (" + newest + " LIMIT 2) x", "items", 100,
			"point access", "point access"},
		{"subquery_seeks", "SELECT id FROM teams t WHERE EXISTS (SELECT 1 FROM items WHERE team = t.id)", "items", 50,
			"point access", "point access"},
		{"subquery_seeks", "SELECT (SELECT MIN(created) FROM items WHERE team = t.id) FROM teams t", "items", 50,
			"point access", "point access"},
		{"index_seeks", "SELECT SUM(n), COUNT(*) FROM items WHERE team = 3 AND created BETWEEN 0 AND 500", "items", 10,
			"point access through the index by_team", "point access"},
	} {
		if plan := strings.Join(s.query("EXPLAIN "+c.query), "\n"); !strings.Contains(plan, c.explained) {
			t.Errorf("%s has the plan\n%s", c.query, plan)
		}
		s.query(c.query)
		if scan := s.scanOf(c.table); scan.rows > c.rows || !strings.Contains(scan.detail, c.shown) {
			t.Errorf("%s read %d rows, want %d: %s", c.query, scan.rows, c.rows, scan.detail)
		}
		s.exec("SET firn_disabled_rules = 'learned_pruning," + c.rule + "'")
		s.query(c.query)
		if scan := s.scanOf(c.table); scan.rows <= c.rows {
			t.Errorf("%s read only %d rows without %s: %s", c.query, scan.rows, c.rule, scan.detail)
		}
		s.exec("SET firn_disabled_rules = ''")
	}
}

func TestAccessPathsJoinByProbes(t *testing.T) {
	s := connect(t, ":memory:?partition_rows=1000")
	s.exec(accessTables)
	s.expect(`SELECT t.name, p.v FROM teams t JOIN items i ON t.id = i.team LEFT JOIN pairs p ON a = i.team AND b = i.n
		WHERE i.team = 3 ORDER BY created LIMIT 1`, "team 3|603")
	for _, table := range []string{"items", "teams", "pairs"} {
		if scan := s.scanOf(table); scan.rows != 1 || !strings.Contains(scan.detail, "point access") {
			t.Errorf("%d rows of %s were read: %s", scan.rows, table, scan.detail)
		}
	}
}

// TestOrsOfOtherRowsDoNotWait runs in one goroutine, so a wait would end in an error.
func TestOrsOfOtherRowsDoNotWait(t *testing.T) {
	first := connect(t, ":memory:?innodb_lock_wait_timeout=1")
	second := sessionOf(t, first.db)
	first.exec(accessTables, "BEGIN", "UPDATE items SET n = 0 WHERE id = 10 OR mail = 'm20'")
	second.exec("BEGIN", "UPDATE items SET n = 0 WHERE id = 30 OR mail = 'm40'")
	_, err := second.lines("SELECT n FROM items WHERE id = 50 OR mail = 'M20' FOR UPDATE NOWAIT")
	if errorNumber(err) != 3572 {
		t.Errorf("a row that a branch has locked gave %v", err)
	}
	first.exec("ROLLBACK")
	second.exec("ROLLBACK", "SELECT 1")
}

// accessQueries makes queries that indexes can serve in many ways, each with one right answer.
type accessQueries struct{ *rand.Rand }

func (g accessQueries) oneOf(options ...string) string { return options[g.IntN(len(options))] }

func (g accessQueries) value(column string) string {
	switch {
	case g.IntN(25) == 0:
		return "NULL"
	case column == "s":
		return fmt.Sprintf("'%c%d'", "aAbB"[g.IntN(4)], g.IntN(4))
	case column == "id" || column == "u":
		return fmt.Sprint(g.IntN(400))
	}
	return fmt.Sprint(g.IntN(9) - 1)
}

func (g accessQueries) condition(depth int) string {
	column := g.oneOf("a", "a", "b", "b", "c", "s", "id", "u")
	switch kind := g.IntN(9 + 4*depth); {
	case kind < 3:
		return "x." + column + " = " + g.value(column)
	case kind < 5:
		return "x." + column + g.oneOf(" < ", " <= ", " > ", " >= ", " <> ", " <=> ") + g.value(column)
	case kind == 5:
		return fmt.Sprintf("x.%s IN (%s, %s)", column, g.value(column), g.value(column))
	case kind == 6:
		return fmt.Sprintf("x.%s BETWEEN %s AND %s", column, g.value(column), g.value(column))
	case kind == 7:
		return fmt.Sprintf("(x.a, x.b, x.c) %s (%s, %s, %s)", g.oneOf("<", ">", ">="), g.value("a"), g.value("b"),
			g.value("c"))
	case kind == 8:
		return g.oneOf("TRUE", "x.a IS NULL", "x.id % 3 = 0")
	}
	return "(" + g.condition(depth-1) + g.oneOf(" AND ", " OR ") + g.condition(depth-1) + ")"
}

// page returns the columns of an order, which alone are certain where rows tie, and its clauses.
func (g accessQueries) page() (columns, clauses string) {
	keys := strings.Fields(g.oneOf("id", "u", "a", "b", "a b", "a b c", "b c", "c", "a b id", "a id", "u c", "id a"))
	direction := g.oneOf("", " DESC")
	var order []string
	for i, key := range keys {
		keys[i] = "x." + key
		if g.IntN(8) == 0 {
			direction = g.oneOf("", " DESC")
		}
		order = append(order, keys[i]+direction)
	}
	return strings.Join(keys, ", "), fmt.Sprintf(" ORDER BY %s LIMIT %s OFFSET %s", strings.Join(order, ", "),
		g.oneOf("1", "3", "10", "270"), g.oneOf("0", "0", "2", "300"))
}

func (g accessQueries) query() string {
	columns, page := g.page()
	where := " WHERE " + g.condition(2)
	total := g.oneOf("MIN(x.b)", "MAX(x.b)", "MAX(x.c)", "COUNT(*)", "SUM(x.id) + COUNT(DISTINCT x.c)")
	correlated := " FROM t x WHERE x.a = y.k AND " + g.condition(0)
	switch g.IntN(11) {
	case 0:
		return "SELECT x.id, x.s FROM t x" + where + " ORDER BY x.id + 0" + g.oneOf("", " FOR UPDATE")
	case 1:
		return "SELECT " + total + " FROM t x" + where + " AND x.a = " + g.value("a")
	case 2:
		on := g.oneOf("y.k = x.c", "y.k = x.c AND y.v <> x.b", "y.k = x.id % 40", "y.v = x.a")
		return "SELECT " + columns + " FROM t x " + g.oneOf("", "LEFT ") + "JOIN few y ON " + on + where + page
	case 6, 7:
		join := func() string { return g.oneOf(" JOIN ", " LEFT JOIN ") }
		first := g.oneOf("p.id = x.u", "p.u = x.id", "p.id = x.c + 1 AND p.a > x.b", "p.u = x.a AND p.s IS NULL")
		second := g.oneOf("y.k = p.b", "y.k = x.a AND y.v = 2", "y.k = 5")
		return "SELECT x.id, p.id, p.s, y.v FROM t x" + join() + "t p ON " + first + join() + "few y ON " + second +
			where + g.oneOf("", " AND x.a = "+g.value("a"), " AND p.id = 7") + " ORDER BY " +
			g.oneOf("x.id", "x.id DESC", "p.s, x.id", "p.id, x.id") + g.oneOf("", " LIMIT 5", " LIMIT 3 OFFSET 2")
	case 3:
		return "SELECT y.k, x.id FROM few y JOIN t x ON x.a = y.k AND x.b = y.v" + where + " ORDER BY 1, 2"
	case 4:
		return "SELECT y.k, (SELECT " + total + correlated + "), EXISTS (SELECT 1" + correlated +
			") FROM few y ORDER BY 1"
	case 5:
		return "SELECT * FROM few y, LATERAL (SELECT " + columns + correlated + page + ") l ORDER BY y.k, " +
			strings.ReplaceAll(columns, "x.", "l.")
	}
	return "SELECT " + columns + " FROM t x" + where + page + g.oneOf("", "", " FOR SHARE")
}

func (g accessQueries) row(id int) string {
	return fmt.Sprintf("(%d, %s, %s, %s, %s, %s)", id, g.oneOf("NULL", fmt.Sprint(id*7%1009)), g.value("a"),
		g.value("b"), g.value("c"), g.value("s"))
}

// TestAccessPathsChangeNoAnswer reads sealed rows, recent commits and a transaction's own writes through indexes.
func TestAccessPathsChangeNoAnswer(t *testing.T) {
	g := accessQueries{rand.New(rand.NewPCG(1, 5))}
	s := connect(t, ":memory:?partition_rows=128")
	plain := connect(t, ":memory:?firn_disabled_rules=%27all%27")
	both := func(statement string) {
		s.exec(statement)
		plain.exec(statement)
	}
	both(`CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE, a INT, b INT, c INT, s VARCHAR(4),
		KEY (a, b, c), KEY (b, c), KEY (s), KEY (a, id)); CREATE TABLE few (k INT PRIMARY KEY, v INT);
		INSERT INTO few VALUES (1, 2), (5, NULL), (30, 2)`)
	for id := range 800 {
		both("INSERT INTO t VALUES " + g.row(id*37%800))
	}
	for i := range 2500 {
		if i%100 == 99 {
			both(g.oneOf("BEGIN", "COMMIT"))
			both("REPLACE INTO t VALUES " + g.row(g.IntN(1000)))
			both(g.oneOf("UPDATE t x SET c = c + 1", "DELETE x FROM t x") + " WHERE id % 16 = 1 AND " + g.condition(2))
		}
		query := g.query()
		got, want := s.query(query), plain.query(query)
		if !slices.Equal(got, want) {
			t.Fatalf("%s\n got %.200q\nwant %.200q", query, got, want)
		}
	}
}

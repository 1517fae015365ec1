package firn_test

import (
	"slices"
	"strings"
	"testing"
)

// TestPointAccessIsShown checks that EXPLAIN and the profile say "point access" just when that is what runs.
func TestPointAccessIsShown(t *testing.T) {
	s := connect(t, ":memory:?partition_rows=100")
	s.exec("CREATE TABLE t (id INT PRIMARY KEY, mail VARCHAR(30) UNIQUE, team INT, n INT, KEY (team))",
		"INSERT INTO t SELECT seq4(), CONCAT('имя', seq4()), seq4() DIV 4, 0 FROM TABLE(GENERATOR(ROWCOUNT => 5000))")
	isPoint := func(o operator) bool { return strings.Contains(o.detail, "point access") }
	for query, want := range map[string]bool{
		"SELECT n FROM t WHERE id = 7":                           true,
		"SELECT id FROM t WHERE mail = 'ИМЯ7' AND n >= 0":        true,
		"SELECT id FROM t WHERE team = 3 LIMIT 2":                true,
		"UPDATE t SET n = n + 1 WHERE id = 7":                    true,
		"UPDATE t SET n = n + 1 WHERE 'имя8' = mail AND n < 9":   true,
		"DELETE FROM t WHERE id = 9":                             true,
		"SELECT n FROM t WHERE id = n":                           false,
		"SELECT id FROM t WHERE mail = 7":                        false,
		"UPDATE t SET n = 0 WHERE team = 3":                      false,
		"UPDATE t SET n = (SELECT 1) WHERE id = 7":               false,
		"DELETE FROM t WHERE id = 10 AND n IN (SELECT 1 FROM t)": false,
	} {
		if plan := strings.Join(s.query("EXPLAIN "+query), "\n"); strings.Contains(plan, "point access") != want {
			t.Errorf("%s has the plan\n%s", query, plan)
		}
		for run := range 3 { // a statement's later runs take a shorter way
			s.query(query)
			p := s.profile()
			if slices.ContainsFunc(p, isPoint) != want {
				t.Errorf("run %d of %s has the profile %+v", run, query, p)
			}
			if want && p.partitionsRead() > 1 {
				t.Errorf("run %d of %s read %d partitions", run, query, p.partitionsRead())
			}
		}
	}
	s.expect("SELECT n FROM t WHERE id = 8", "3")

	s.exec("UPDATE t SET team = 1 WHERE id < 100")
	s.expect("SELECT COUNT(*) FROM t WHERE team = 1", "99")
	if len(s.query("SELECT id FROM t WHERE team = 1")) != 99 {
		t.Error("a key with many rows lost some")
	}
	if slices.ContainsFunc(s.profile(), isPoint) {
		t.Error("the profile shows point access for a key with many rows")
	}
	s.exec("SET firn_disabled_rules = 'point_access'", "UPDATE t SET n = 5 WHERE id = 7")
	if slices.ContainsFunc(s.profile(), isPoint) {
		t.Error("point access runs though it is off")
	}
}

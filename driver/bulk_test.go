package driver_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/firndb/firn/driver"
)

// bulkSchemas are what the table t may have besides its columns.
var bulkSchemas = []string{
	"PRIMARY KEY (id)",
	"PRIMARY KEY (id), UNIQUE (name), KEY (b, a)",
	"PRIMARY KEY (id), CHECK (a < 100000), FOREIGN KEY (b) REFERENCES parent (id)",
	"twice INT AS (a * 2) STORED, KEY (twice), UNIQUE (id, b)",
	"at DATETIME DEFAULT '2000-01-01' ON UPDATE CURRENT_TIMESTAMP, PRIMARY KEY (id), KEY (at)",
}

// bulkStatements each end with a condition, so that they can be run on a few rows at a time.
var bulkStatements = []string{
	"UPDATE t SET a = a + 1, b = a % 7 WHERE TRUE",
	"UPDATE t SET a = IF(id % 3 = 0, a, 5), note = CONCAT(note, 'я') WHERE b <> 2",
	"UPDATE t SET note = NULL, name = CONCAT(name, IF(id % 50 = 0, '!', '')) WHERE id % 5 > 0",
	"UPDATE t SET a = a / 2, note = DEFAULT WHERE TRUE",
	"UPDATE t JOIN parent p ON p.id = t.b SET a = p.id + a WHERE TRUE",
	"DELETE FROM t WHERE id % 4 > 0",
	"INSERT IGNORE INTO t (id, a, b, name, note) SELECT id, a, b, name, note FROM incoming WHERE TRUE",
	"REPLACE INTO t (id, a, b, name, note) SELECT id, a, b, name, note FROM incoming WHERE TRUE",
	"INSERT INTO t (id, a, b, name) SELECT id, a, b, name FROM incoming i WHERE TRUE " +
		"ON DUPLICATE KEY UPDATE a = t.a + VALUES(a) % 3, note = IF(t.a % 2, i.note, t.note)",
}

// The twin changes the same rows by statements that are too small for any way but the row writer's.
func TestLargeWritesAgreeWithSmallOnes(t *testing.T) {
	const rows, step = 16_000, 4000
	for i, keys := range bulkSchemas {
		for k, statement := range bulkStatements {
			if testing.Short() && (i+k)%5 > 0 {
				continue
			}
			t.Run(fmt.Sprint(i, "/", k), func(t *testing.T) {
				t.Parallel()
				large := bulkTables(t, keys, rows)
				small := bulkTables(t, keys, rows)
				order := "id"
				if strings.Contains(statement, "incoming") {
					order = "seq"
				} else if strings.Contains(statement, "JOIN") {
					order = "t.id"
				}
				var want int64
				for from := 0; from < rows; from += step {
					part := fmt.Sprintf("WHERE %s BETWEEN %d AND %d AND ", order, from, from+step-1)
					want += affectedBy(t, small, strings.Replace(statement, "WHERE ", part, 1))
				}
				if got := affectedBy(t, large, statement); got != want || want < step {
					t.Errorf("%d rows were affected, and in small steps %d", got, want)
				}
				for _, query := range []string{"SELECT * FROM t ORDER BY id, b", "SELECT COUNT(*) FROM t",
					"CHECK TABLE t"} {
					got, err := answer(t.Context(), large, query)
					check(t, err)
					if want, err := answer(t.Context(), small, query); got != want || err != nil {
						t.Errorf("%s differs (%v): %.200s, want %.200s", query, err, got, want)
					}
				}
			})
		}
	}
}

func affectedBy(t *testing.T, db *sql.DB, statement string) int64 {
	t.Helper()
	result, err := db.Exec(statement)
	check(t, err)
	n, err := result.RowsAffected()
	check(t, err)
	return n
}

// bulkTables makes t, a few of whose rows are not sealed, and incoming. Of that, half the keys are new and some repeat,
// some rows are as t has them, and some have the name of one row and the id of another.
func bulkTables(t *testing.T, keys string, rows int) *sql.DB {
	connector, err := driver.NewConnector(driver.Config{
		PartitionRows: 3000, Now: func() time.Time { return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC) },
	})
	check(t, err)
	db := sql.OpenDB(connector)
	t.Cleanup(func() { check(t, db.Close()) })
	run(t, db, fmt.Sprintf(`CREATE TABLE parent (id INT PRIMARY KEY);
		INSERT INTO parent SELECT seq8() FROM TABLE(GENERATOR(ROWCOUNT => 7));
		CREATE TABLE n AS SELECT seq8() AS n FROM TABLE(GENERATOR(ROWCOUNT => %[2]d));
		CREATE TABLE t (id INT NOT NULL, a INT NOT NULL, b INT, name VARCHAR(20), note VARCHAR(20) DEFAULT '-', %[1]s);
		INSERT INTO t (id, a, b, name, note) SELECT n, n %% 100, n %% 7, CONCAT('n', n), NULLIF(n %% 9, 0) FROM n;
		UPDATE t SET a = a + 3 WHERE id %% 400 = 7;
		CREATE TABLE incoming AS SELECT n AS seq, id, IF(n %% 2, id %% 100, n) AS a, id %% 7 AS b,
			IF(n %% 97 = 0, NULL, CONCAT('N', id + (n %% 89 = 0) * 3)) AS name, NULLIF(id %% 9, 0) AS note
		FROM (SELECT n, IF(n %% 61 = 0, n - 5, n) * 3 DIV 2 + 10 AS id FROM n) ids`, keys, rows))
	return db
}

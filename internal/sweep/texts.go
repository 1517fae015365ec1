package sweep

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/firndb/firn/internal/dialect"
)

// scripts has a line for each script: its name, and words that some collation holds equal or orders in its own way.
//
//go:embed scripts.txt
var scripts string

// collations has the name of each collation of MySQL's.
//
//go:embed collations.txt
var collations string

func textTables() []string {
	all := []string{"CREATE TABLE w (id INT AUTO_INCREMENT PRIMARY KEY, script VARCHAR(20), s VARCHAR(20))"}
	for line := range strings.Lines(scripts) {
		words := strings.Split(strings.TrimSuffix(line, "\n"), "|")
		rows := make([]string, len(words)-1)
		for i, word := range words[1:] {
			rows[i] = fmt.Sprintf("('%s', '%s')", words[0], word)
		}
		all = append(all, "INSERT INTO w (script, s) VALUES "+strings.Join(rows, ", "))
	}
	return all
}

// textQueries read t, which has the words of one script under one collation.
var textQueries = []string{
	"SELECT GROUP_CONCAT(r ORDER BY id) FROM (SELECT id, DENSE_RANK() OVER (ORDER BY s) AS r FROM t) x",
	"SELECT COUNT(DISTINCT s), SUM(LENGTH(s)), SUM(CRC32(s)) FROM t",
	"SELECT SUM(a.s = b.s), SUM(a.s < b.s) FROM t a, t b",
	"SELECT SUM(a.s LIKE b.s), SUM(a.s LIKE CONCAT(LEFT(b.s, 1), '%')) FROM t a, t b",
	"SELECT SUM(LOCATE(b.s, a.s)) FROM t a, t b",
	"SELECT GROUP_CONCAT(CONVERT(UPPER(s) USING utf8mb4), CONVERT(LOWER(s) USING utf8mb4) ORDER BY id) FROM t",
}

func texts() (all []Statement) {
	for collation := range strings.FieldsSeq(collations) {
		set, _, _ := strings.Cut(collation, "_")
		for line := range strings.Lines(scripts) {
			script, _, _ := strings.Cut(line, "|")
			with := fmt.Sprintf(
				"WITH t AS (SELECT id, CONVERT(s USING %s) COLLATE %s AS s FROM w WHERE script = '%s') ",
				set, collation, script)
			for _, query := range textQueries {
				all = append(all, statement("texts", query, with+query))
			}
		}
	}
	return all
}

// keywords tries each keyword as a name.
func keywords() (all []Statement) {
	for word := range dialect.Keywords() {
		for _, query := range []string{
			"SELECT 1 AS $1", "SELECT 1 $1, 2", "SELECT $1.id FROM f $1 WHERE $1.id = 1",
			"SELECT $1 + 1 FROM (SELECT 1 AS `$1`) AS x WHERE $1 = 1 GROUP BY $1 ORDER BY $1",
			"WITH $1 AS (SELECT 1) SELECT COUNT(*) FROM $1 JOIN f AS g",
		} {
			all = append(all, statement("keywords", query, query, term{sql: word}))
		}
	}
	return all
}

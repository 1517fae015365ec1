package firn_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var summarySeeds = flag.Int("summary-seeds", 6, "how many histories TestSummariesChangeNoAnswer plays")

// player makes random documents, texts, filters and changes.
type player struct{ *rand.Rand }

func (p player) of(choices ...string) string { return choices[p.IntN(len(choices))] }

// value is mostly of the kind that a number chooses, so that partitions have one kind at a path, or several.
func (p player) value(kind int) string {
	if p.IntN(12) == 0 {
		kind = p.IntN(8)
	}
	switch kind % 8 {
	case 0, 1:
		return fmt.Sprint(p.IntN(40) - 5*kind)
	case 2:
		return p.of("1.5", "2.0", "-0.0", "0.0", "1e30", "7.25", "-3.5", "0.1", "1e-20", "39.0")
	case 3, 4:
		return p.of(`"a"`, `"A"`, `"a "`, `"7"`, `"7x"`, `"é"`, `"null"`, `""`, `"q\\"t"`, `"2024-02-30"`,
			`"2024-01-05"`)
	case 5:
		return p.of("9223372036854775807", "-9223372036854775808", "18446744073709551615", "4294967296")
	case 6:
		return p.of("null", "true", "false", "[]", "[7, 2]", `[{"b": 7}]`)
	}
	return p.of("{}", `{"b": 7}`, `{"b": "a", "c": {"d": 1}}`)
}

func (p player) document(kind int) string {
	switch p.IntN(30) {
	case 0:
		return "NULL"
	case 1:
		return "'" + p.value(p.IntN(8)) + "'"
	case 2:
		return "JSON_OBJECT('a', " + p.of("DATE '2024-01-05'", "7.00", "CAST(7 AS UNSIGNED)", "x'61'") + ")"
	}
	members := []string{`"o": {"b": ` + p.value(kind+3) + "}"}
	for i, key := range []string{"a", "k.k", "ключ"} {
		if p.IntN(2+8*(2-i)) > 0 {
			members = append(members, fmt.Sprintf(`"%s": %s`, key, p.value(kind+i)))
		}
	}
	return "'{" + strings.Join(members, ", ") + "}'"
}

func (p player) word() string {
	return p.of("quota", "QUOTA", "Straße", "strasse", "café", "cafe", "cafe\u0301", "ǆem", "chata", "Chata", "İi",
		"ıI", "ﬁle", "file", "диск", "ДИСК", "ёж", "磁盘已满", "한국어", "a1b2c3d4", "12345", "x_y", "50%", "Kelvin",
		"a\u200bb", "🍣")
}

func (p player) rows(first, count int) string {
	rows := make([]string, count)
	kind := p.IntN(8)
	for i := range rows {
		if p.IntN(10) == 0 {
			kind = p.IntN(8)
		}
		text := "'" + p.word() + p.of(" ", "", "-") + p.word() + "'"
		rows[i] = fmt.Sprintf("(%d, %s, %s, %s, '2024-01-%02d %02d:30:00')", first+i, p.document(kind),
			p.of(text, text, text, text, text, "NULL"), p.of(fmt.Sprint(p.IntN(50)), fmt.Sprint(p.IntN(9)), "NULL"),
			1+p.IntN(9), p.IntN(24))
	}
	return "INSERT INTO t (id, doc, s, n, at) VALUES " + strings.Join(rows, ", ")
}

func (p player) extraction() string {
	path := p.of("$.a", "$.a", "$.o.b", `$."k.k"`, "$.ключ", "$.o", "$.a.b", "$.a[0]", "$.a[*].b", "$.none",
		"$.o.b.c.d")
	value := p.of("doc->'?'", "doc->>'?'", "doc->>'?'", "JSON_VALUE(doc, '?')",
		"JSON_VALUE(doc, '?' RETURNING "+p.of("SIGNED", "UNSIGNED", "DOUBLE", "DECIMAL(3,1)", "DATE")+")",
		"JSON_VALUE(doc, '?' RETURNING SIGNED DEFAULT 7 ON "+p.of("EMPTY", "ERROR")+")",
		"CAST(doc"+p.of("->", "->>")+"'?' AS "+p.of("SIGNED", "UNSIGNED", "DOUBLE", "DECIMAL(4,1)", "CHAR(1)",
			"DATE")+")",
		"doc->>'?' COLLATE utf8mb4_0900_ai_ci")
	return strings.Replace(value, "?", path, 1)
}

func (p player) subject() string {
	if p.IntN(2) == 0 {
		return p.extraction()
	}
	return p.of("LOWER(s)", "s", "LEFT(s, 4)", "n + id", "n * n", "100 DIV n", "CAST(s AS SIGNED)", "HOUR(at) + n",
		"CONCAT(DAYNAME(at), n)", "COALESCE(n, id) % 11", "n + extra", "n / 7e0", "JSON_LENGTH(doc, '$.a')")
}

func (p player) constant() string {
	return p.of("7", "7", "2", "0", "1.5", "39", "-3", "'7'", "'a'", "'null'", "'é'", "'2024-01-05'", "'Friday7'",
		"9223372036854775807", "'"+p.word()+"'", "CAST('null' AS JSON)", "CAST(DATE '2024-01-05' AS JSON)")
}

// filter returns a function that gives one filter with other constants each time.
func (p player) filter() func() string {
	subject := p.subject()
	text := p.of("s", "s", "UPPER(s)", "s COLLATE "+p.of("utf8mb4_bin", "utf8mb4_general_ci", "utf8mb4_tr_0900_ai_ci",
		"utf8mb4_cs_0900_ai_ci", "utf8mb4_0900_as_cs", "utf8mb4_0900_bin"))
	shape := p.of("# = ?", "# = ?", "# IN (?, ?)", "# > ?", "# <= ?", "# <> ?", "# <=> ?", "# IS NULL", "NOT (# < ?)",
		"(# = ? OR # IS NULL)", "(# = ? OR id = 3)", "(# = ? AND n > 3)", "@ LIKE '%~%'", "@ LIKE '~_~%'",
		"@ NOT LIKE '%~%'",
		"@ LIKE '%x|_~%' ESCAPE '|'", "INSTR(@, '~')", "LOCATE('~', @) > 1", "INSTR(@, '~') < 2",
		"@ REGEXP '~ {0,1}(~|~)'",
		"@ REGEXP '(~|.)~'", "@ REGEXP '(~){0,2}[-]~'", "REGEXP_LIKE(@, '~', 'i')", "(@ LIKE '%~%' OR # = ?)")
	return func() string {
		var filter strings.Builder
		for _, r := range shape {
			switch r {
			case '#':
				filter.WriteString(subject)
			case '@':
				filter.WriteString(text)
			case '?':
				filter.WriteString(p.constant())
			case '~':
				filter.WriteString(p.word())
			default:
				filter.WriteRune(r)
			}
		}
		return filter.String()
	}
}

// query is as filter, for a query that reads from a table.
func (p player) query() func(table string) string {
	filter, key, order := p.filter(), p.subject(), p.of("", " DESC")
	shape := p.of("SELECT id FROM $t WHERE $f", "SELECT id FROM $t WHERE $f", "SELECT id, doc, $k FROM $t WHERE $f",
		"SELECT id FROM $t ORDER BY $k"+order+", id LIMIT 3",
		"SELECT id FROM $t WHERE $f ORDER BY $k"+order+", id LIMIT 2",
		"SELECT COUNT($k), COUNT(DISTINCT $k), (SELECT COUNT(*) FROM $t WHERE $k = (SELECT MAX($k) FROM $t)) FROM $t",
		"SELECT id, v FROM $t JOIN (SELECT 7 AS v UNION SELECT 2) k ON $k = v",
		"SELECT v, $k FROM (SELECT 7 AS v UNION SELECT -2) k LEFT JOIN $t ON id = v",
		"SELECT id, $k FROM $t WHERE id IN (3, 20, 50) AND ($f) IS NOT FALSE")
	return func(table string) string {
		return strings.NewReplacer("$t", table, "$f", filter(), "$k", key).Replace(shape)
	}
}

func (p player) change(step int) string {
	where := fmt.Sprintf(" WHERE id %% %d = %d", 7+p.IntN(20), p.IntN(7))
	return p.of(p.rows(1000+20*step, 1+p.IntN(19)), "DELETE FROM t"+where, "OPTIMIZE TABLE t",
		"UPDATE t SET doc = "+p.document(p.IntN(8))+where, "UPDATE t SET n = 7, s = '"+p.word()+"'"+where,
		"ALTER TABLE t MODIFY s VARCHAR(40) COLLATE "+p.of("utf8mb4_bin", "utf8mb4_0900_ai_ci", "utf8mb4_unicode_ci"),
		fmt.Sprint("ALTER TABLE t DROP extra, ADD extra INT DEFAULT ", p.IntN(3)),
		"SET time_zone = '"+p.of("+00:00", "+09:00", "-05:30")+"'", "CREATE OR REPLACE TABLE copy CLONE t",
		"ALTER TABLE t CLUSTER BY INTERLEAVED (n, doc->'$.a')")
}

// TestSummariesChangeNoAnswer holds JSON paths and learned pruning to the answers without any rule.
func TestSummariesChangeNoAnswer(t *testing.T) {
	for seed := range *summarySeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p := player{rand.New(rand.NewPCG(uint64(seed), 18))}
			s := connect(t, fmt.Sprintf("%s?parseTime=false&partition_rows=%d", t.TempDir(), 2+p.IntN(10)))
			s.exec("CREATE TABLE t (id INT PRIMARY KEY, doc JSON, s VARCHAR(40), n INT, at TIMESTAMP, "+
				"extra INT DEFAULT 1)",
				p.rows(0, 120))
			written := s.query("SELECT id, doc, JSON_TYPE(doc->'$.a') FROM t ORDER BY id")
			s.exec("OPTIMIZE TABLE t", "CREATE TABLE copy CLONE t")
			s.expect("SELECT id, doc, JSON_TYPE(doc->'$.a') FROM t ORDER BY id", written...)
			past := time.Now().UnixMicro()
			tables := []string{"t", "t", "t", "copy",
				fmt.Sprintf("t AS OF FROM_UNIXTIME(%d / 1000000 + 0.000001)", past)}
			queries := make([]func(string) string, 40)
			for i := range queries {
				queries[i] = p.query()
			}
			skipped := 0
			for step := range 10 {
				for _, query := range queries {
					text := query(p.of(tables...))
					skipped += s.agreesWithoutRules(text) + s.agreesWithoutRules(text)
				}
				s.exec(p.change(step))
			}
			if skipped == 0 {
				t.Error("nothing was learned")
			}
		})
	}
}

// agreesWithoutRules returns how many partitions the query skipped by what had been learned.
func (s *session) agreesWithoutRules(query string) (skipped int) {
	s.t.Helper()
	got, gotErr := s.lines(query)
	if gotErr == nil {
		for _, fates := range s.query("SELECT partition_map FROM query_profile()") {
			skipped += strings.Count(fates, "l")
		}
	}
	s.exec("SET firn_disabled_rules = 'all'")
	want, wantErr := s.lines(query)
	s.exec("SET firn_disabled_rules = ''")
	if errorNumber(wantErr) == 1064 {
		s.t.Fatalf("%s: %v", query, wantErr)
	}
	slices.Sort(got)
	slices.Sort(want)
	// A row that would fail may be skipped, as by any pruning.
	if wantErr == nil && (gotErr != nil || !slices.Equal(got, want)) {
		s.t.Errorf("%s\n got %.20q %v\nwant %.20q", query, got, gotErr, want)
	}
	return skipped
}

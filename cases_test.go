package firn_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// record is one statement or query of a case file. testdata/README.md gives the format.
type record struct {
	line      int
	kind, sql string
	number    uint16 // of the error, if it is known
	mayRefuse bool   // it is about a rare feature, so error 1235 will do
	args      []any
	want      []string
}

const notSupported = 1235

func readCases(t *testing.T, name string) (records []record) {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	var r record
	answer := false
	for i, line := range strings.Split(string(text)+"\n", "\n") {
		switch {
		case line == "":
			if r.kind != "" {
				records = append(records, r)
			}
			r, answer = record{}, false
		case r.kind == "" && strings.HasPrefix(line, "#"):
			r.mayRefuse = r.mayRefuse || line == "# may be refused"
			if number, err := strconv.Atoi(strings.TrimPrefix(line, "# server error ")); err == nil {
				r.number = uint16(number)
			}
		case r.kind == "":
			r.kind, r.line = line, i+1
		case answer:
			r.want = append(r.want, line)
		case line == "----":
			answer = true
		default:
			r.sql += line + "\n"
		}
	}
	return records
}

func (s *session) check(r record) {
	got, err := s.lines(r.sql, r.args...)
	if r.kind == "query rowsort" {
		slices.Sort(got)
	}
	switch {
	case r.mayRefuse && errorNumber(err) == notSupported:
	case r.kind == "statement error":
		if err == nil || r.number != 0 && errorNumber(err) != r.number {
			s.t.Errorf("line %d: %sgot %v, want error %d", r.line, r.sql, err, r.number)
		}
	case err != nil:
		s.t.Errorf("line %d: %s%v", r.line, r.sql, err)
	case r.kind != "statement ok" && !slices.Equal(got, r.want):
		s.t.Errorf("line %d: %s got %q\nwant %q", r.line, r.sql, got, r.want)
	case r.kind != "statement ok" && slices.ContainsFunc(s.profile(), needlesslyRowByRow):
		s.t.Errorf("line %d: %sit left the vectorized path", r.line, r.sql)
	}
}

// needlesslyRowByRow reports whether an operator computed rows one at a time, though it was no foreign scan and met
// neither a correlated subquery, nor a variable that changes, nor a stored function.
func needlesslyRowByRow(o operator) bool {
	_, cause, _ := strings.Cut(o.detail, "; row by row for ")
	mustBe := cause == "subquery" || cause == "row_by_row" || cause == "order of effects" ||
		cause == "connection_id" || cause == "database" ||
		strings.Contains(cause, ".")
	return !o.vectorized && o.name != "ExternalScan" && !mustBe
}

// mode is a way to run the cases that must not change an answer.
type mode struct {
	name, keys string
	disk       bool // in a folder, which is closed and opened again before the first query after any write
	wire       bool // through a server and go-sql-driver/mysql
	prepared   bool
}

var modes = []mode{
	{name: "four rows", keys: "partition_rows=4&threads=4"},
	{name: "one row", keys: "partition_rows=1&threads=4"},
	{name: "rules off", keys: "partition_rows=4&threads=4&firn_disabled_rules=%27all%27"},
	{name: "default rows"},
	{name: "one thread", keys: "partition_rows=4&threads=1"},
	{name: "materialize", keys: "partition_rows=4&threads=4&firn_cte=%27materialize%27"},
	{name: "inline", keys: "partition_rows=4&threads=4&firn_cte=%27inline%27"},
	{name: "no pruning", keys: "partition_rows=1&threads=1&firn_disabled_rules=%27pruning%27"},
	{name: "reopened", keys: "partition_rows=4&threads=4&sync=off", disk: true},
	{name: "reopened default rows", keys: "sync=off", disk: true},
	{name: "wire", keys: "partition_rows=4&threads=4", wire: true},
	{name: "wire prepared", keys: "partition_rows=4&threads=4", wire: true, prepared: true},
}

func TestCases(t *testing.T) {
	names, err := filepath.Glob("testdata/cases/*.slt")
	if err != nil || len(names) == 0 {
		t.Fatal("no case files", err)
	}
	for i, m := range modes {
		if testing.Short() && i >= 3 {
			break
		}
		for _, name := range names {
			t.Run(m.name+"/"+filepath.Base(name), func(t *testing.T) {
				t.Parallel()
				runCases(t, readCases(t, name), m)
			})
		}
	}
}

func runCases(t *testing.T, records []record, m mode) {
	dsn := ":memory:?parseTime=false&" + m.keys
	if m.disk {
		dsn = t.TempDir() + "?parseTime=false&" + m.keys
	}
	var s *session
	if m.wire {
		s = connectByWire(t, m.keys)
	} else {
		s = connect(t, dsn)
	}
	s.prepares = m.prepared
	var settings []record
	written, inTransaction := false, false
	for _, r := range records {
		switch word := strings.ToUpper(strings.Fields(r.sql)[0]); {
		case word == "BEGIN" || word == "START" || word == "LOCK":
			inTransaction = true
		case word == "COMMIT" || word == "UNLOCK" ||
			word == "ROLLBACK" && !strings.Contains(strings.ToUpper(r.sql), " TO "):
			inTransaction = false
		case word == "SET" || word == "PREPARE":
			settings = append(settings, r)
		case word == "SHOW": // the warnings would go with the connection
		case r.kind == "statement ok":
			written = true
		case m.disk && written && !inTransaction:
			s.close()
			s, written = connect(t, dsn), false
			for _, setting := range settings {
				s.check(setting)
			}
		}
		s.check(r)
	}
}

// TestArgumentsAsInPrepare runs the cases of PREPARE and EXECUTE through the driver's placeholders.
func TestArgumentsAsInPrepare(t *testing.T) {
	s := connect(t, ":memory:?parseTime=false")
	prepare := regexp.MustCompile(`(?s)^PREPARE (\w+) FROM '(.*)'\n$`)
	texts, tried := map[string]string{}, 0
	for _, r := range readCases(t, "testdata/cases/parameters.slt") {
		if m := prepare.FindStringSubmatch(r.sql); m != nil && r.kind == "statement ok" {
			texts[m[1]] = strings.ReplaceAll(m[2], "''", "'")
		}
		if words := strings.Fields(r.sql); words[0] == "EXECUTE" && len(words) > 2 {
			r.sql, r.args = texts[words[1]], s.valuesOf(strings.Join(words[3:], " "))
			tried++
		}
		s.check(r)
	}
	if tried == 0 {
		t.Error("no case has arguments")
	}
}

// valuesOf returns variables as a program would hold them. A decimal is a string, as its libraries send it.
func (s *session) valuesOf(variables string) (values []any) {
	for name := range strings.SplitSeq(variables, ",") {
		var v any
		if err := s.QueryRowContext(s.t.Context(), "SELECT "+name).Scan(&v); err != nil {
			s.t.Fatal(err)
		}
		if text, ok := v.([]byte); ok {
			v = string(text)
		}
		values = append(values, v)
	}
	return values
}

// TestRulesKnowWhereToStop is the part of TestCases that bench/mutants runs.
func TestRulesKnowWhereToStop(t *testing.T) {
	for _, m := range modes[:7] {
		runCases(t, readCases(t, "testdata/cases/rule_limits.slt"), m)
		runCases(t, readCases(t, "testdata/cases/access_paths.slt"), m)
	}
}

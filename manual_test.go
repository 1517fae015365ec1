package firn_test

import (
	"database/sql"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/rules"
)

var update = flag.Bool("update", false, "rewrite the plans in docs/optimizer.md")

func TestOptimizerManual(t *testing.T) {
	const name = "docs/optimizer.md"
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	s := connect(t, ":memory:?partition_rows=100&threads=1")
	manual := string(data)
	example := regexp.MustCompile("(?s)```sql\n(.*?)```\n(```text\n.*?```\n)?")
	times := regexp.MustCompile(` time=[^\]]*`)
	current := example.ReplaceAllStringFunc(manual, func(block string) string {
		parts := example.FindStringSubmatch(block)
		if parts[2] == "" {
			s.exec(parts[1])
			return block
		}
		lines := times.ReplaceAllString(strings.Join(s.query("EXPLAIN ANALYZE "+parts[1]), "\n"), "")
		plan := "```text\n" + lines + "\n```\n"
		if plan != parts[2] && !*update {
			t.Errorf("%sgives\n%s", parts[1], plan)
		}
		return strings.TrimSuffix(block, parts[2]) + plan
	})
	if *update {
		if err := os.WriteFile(name, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, rule := range rules.Names() {
		if !regexp.MustCompile(`(?m)^### .*\b` + rule + `\b`).MatchString(manual) {
			t.Errorf("the rule %s has no section", rule)
		}
	}
}

func examples(t *testing.T, page, language string) (blocks []string) {
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(data), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s", page, language)
	}
	return blocks
}

// TestGoExamplesStandInTests holds each line of the manual's Go to a file that a test runs.
func TestGoExamplesStandInTests(t *testing.T) {
	for page, files := range map[string][]string{
		"README.md":      {"examples/hello/main.go", "firntest/manual_test.go"},
		"docs/server.md": {"server/example_test.go"},
		"docs/dsn.md":    {"driver/manual_test.go", "examples/hello/main.go"},
		"docs/backend.md": {
			"backend/example_test.go", "rules/example_test.go", "driver/example_extensions_test.go",
			"compat/outside/engine_test.go", "parquet/example_test.go",
		},
		"docs/testing.md": {"firntest/manual_test.go", "compat/orm/manual_test.go"},
	} {
		var tested []byte
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			tested = append(tested, data...)
		}
		for line := range strings.Lines(strings.Join(examples(t, page, "go"), "")) {
			code, _, _ := strings.Cut(" "+strings.TrimPrefix(line, "import"), " //")
			code = strings.Trim(code, "…\t\n ")
			if !strings.Contains(string(tested), code) {
				t.Errorf("%s: no test has %s", page, code)
			}
		}
	}
}

func TestSQLManual(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "orders.csv"), []byte("id,item\n1,\"axe, small\"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var minute atomic.Int64
	hour := time.Hour
	connector, err := driver.NewConnector(driver.Config{FileDir: dir, Retention: &hour,
		Now: func() time.Time { return time.Date(2026, 1, 31, 8, 50+int(minute.Load()), 0, 0, time.UTC) }})
	if err != nil {
		t.Fatal(err)
	}
	s := sessionOf(t, sql.OpenDB(connector))
	s.exec("CREATE TABLE orders (id INT, item TEXT)")
	for _, block := range examples(t, "docs/sql.md", "sql") {
		s.exec(block)
		minute.Add(5)
	}
	s.expect("SELECT item, (SELECT COUNT(*) FROM t_before), (SELECT MAX(c1) FROM t) FROM staging.orders",
		"axe, small|1000000|999999")
}

package outside

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	sqle "github.com/dolthub/go-mysql-server"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/rules"
)

// record is one of a case file, whose format testdata/README.md gives.
type record struct {
	kind, query string
	mayRefuse   bool // error 1235 will do
	number      int  // of the error, if it is known
	want        []string
}

var serverError = regexp.MustCompile(`(?m)^# server error (\d+)$`)

// eachCaseFile calls f with a database of its own for each file.
func eachCaseFile(t *testing.T, f func(*testing.T, *backend.Provider, []record)) {
	names, err := filepath.Glob("../../testdata/cases/*.slt")
	if err != nil || len(names) == 0 {
		t.Fatal("no case files", err)
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(name)
			check(t, err)
			f(t, open(t, backend.Options{PartitionRows: 4}), parseRecords(string(text)))
		})
	}
}

func parseRecords(text string) (records []record) {
	for block := range strings.SplitSeq(text, "\n\n") {
		lines := strings.Split(strings.Trim(block, "\n"), "\n")
		head := slices.IndexFunc(lines, func(line string) bool { return line != "" && line[0] != '#' })
		if head < 0 {
			continue
		}
		r, body := record{kind: lines[head]}, lines[head+1:]
		if i := slices.Index(body, "----"); i >= 0 {
			body, r.want = body[:i], body[i+1:]
		}
		r.query = strings.Join(body, "\n")
		if m := serverError.FindStringSubmatch(block); m != nil {
			r.number, _ = strconv.Atoi(m[1]) // it is digits
		}
		r.mayRefuse = strings.Contains(block, "# may be refused\n")
		records = append(records, r)
	}
	return records
}

func (c client) play(r record) {
	got, err := c.lines(r.query)
	if r.kind == "query rowsort" {
		slices.Sort(got)
	}
	const notSupported = 1235
	switch {
	case r.mayRefuse && err != nil && numberOf(err) == notSupported:
	case r.kind == "statement error":
		if err == nil || r.number != 0 && numberOf(err) != r.number {
			c.t.Errorf("%s\ngives %v, want error %d", r.query, err, r.number)
		}
	case err != nil:
		c.t.Errorf("%s\ngives %v", r.query, err)
	case r.kind != "statement ok" && !slices.Equal(got, r.want):
		c.t.Errorf("%s\n got %q\nwant %q", r.query, got, r.want)
	}
}

func TestCasesThroughNewEngine(t *testing.T) {
	eachCaseFile(t, func(t *testing.T, p *backend.Provider, records []record) {
		c := connect(t, p, firnEngine(p))
		for _, r := range records {
			c.play(r)
		}
	})
}

func TestCasesWithoutTheRules(t *testing.T) {
	eachCaseFile(t, func(t *testing.T, p *backend.Provider, records []record) {
		c := connect(t, p, engineWithoutRules(p))
		for _, r := range records {
			c.play(r)
		}
	})
}

// unsteady matches queries whose answers differ from run to run: those with a volatile function, and NOT IN of a row,
// which go-mysql-server gets wrong at random when there are NULLs.
var unsteady = regexp.MustCompile(`(?i)\b(rand|random|uuid|now)\(|\) NOT IN`)

// TestPruningNeverChangesAPlainEnginesAnswer puts each query of the cases to go-mysql-server's own executor. Its
// answers are not always MySQL's, but they must not depend on pruning.
func TestPruningNeverChangesAPlainEnginesAnswer(t *testing.T) {
	var compared atomic.Int64
	t.Cleanup(func() {
		if n := compared.Load(); n < 1000 {
			t.Errorf("only %d answers were compared", n)
		}
	})
	eachCaseFile(t, func(t *testing.T, p *backend.Provider, records []record) {
		c := connect(t, p, firnEngine(p))
		engines := []*sqle.Engine{plainEngine(p), plainEngine(p)}
		rules.Install(engines[1].Analyzer)
		for _, r := range records {
			if !strings.HasPrefix(r.kind, "query") {
				c.play(r)
				continue
			}
			if unsteady.MatchString(r.query) {
				continue
			}
			c.exec("SET firn_disabled_rules = 'pruning'")
			want, err := c.on(engines[0]).linesOrPanic(r.query)
			c.exec("SET firn_disabled_rules = ''")
			if err != nil { // a query that it cannot run has no answer to keep
				continue
			}
			for _, e := range engines {
				if got, err := c.on(e).linesOrPanic(r.query); err != nil || !slices.Equal(got, want) {
					t.Errorf("%s\nwith pruning %q, %v\n     without %q", r.query, got, err, want)
				}
				compared.Add(1)
			}
		}
	})
}

// linesOrPanic returns the sorted rows. go-mysql-server's executor panics on a few of the cases.
func (c client) linesOrPanic(query string) (lines []string, err error) {
	newEngines.RLock()
	defer newEngines.RUnlock()
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	lines, err = c.lines(query)
	slices.Sort(lines)
	return lines, err
}

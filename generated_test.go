package firn_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/firndb/firn/internal/sqlgen"
)

var seeds = flag.Int("seeds", 24, "how many generated databases to query")

// TestRulesChangeNoAnswer runs generated queries, with writes between them, under settings that must all agree.
func TestRulesChangeNoAnswer(t *testing.T) {
	count := *seeds
	if testing.Short() {
		count = 6
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			plain := connect(t, ":memory:?threads=1&firn_disabled_rules=%27all%27")
			var others []*session
			for _, mode := range []string{"auto", "materialize", "inline"} {
				rows := []int{4, 1, 16, 65536}[(seed+len(others))%4]
				others = append(others,
					connect(t, fmt.Sprintf(":memory:?threads=4&partition_rows=%d&firn_cte=%%27%s%%27", rows, mode)))
			}
			g := sqlgen.New(uint64(seed))
			var history []string
			write := func(statements ...string) {
				history = append(history, statements...)
				for _, s := range append(others, plain) {
					s.exec(statements...)
				}
			}
			write(g.Setup()...)
			for i := range 100 {
				if i%10 == 9 {
					write(g.Write())
				}
				q := g.Query()
				want, err := q.Answer(t.Context(), plain.Conn)
				if n := errorNumber(err); n == 1052 || n == 1525 {
					// a name in HAVING may be that of two grouping columns, and a literal beside a date may be none
					continue
				}
				if err != nil {
					t.Fatalf("%s\n%v", q.SQL, err)
				}
				for _, s := range others {
					if got, err := q.Answer(t.Context(), s.Conn); err != nil || !slices.Equal(got, want) {
						t.Fatalf("%s\n got %q, %v\nwant %q\n%s\nafter\n%s", q.SQL, got, err, want,
							strings.Join(s.query("EXPLAIN "+q.SQL), "\n"), strings.Join(history, ";\n"))
					}
				}
			}
		})
	}
}

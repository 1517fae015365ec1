package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

//go:embed testdata/analysts.sql
var analystQueries string

// DuckDB checks the answers of what MySQL lacks: with room to spare, and with so little that operators spill.
func TestAnalystsAdditionsAgreeWithDuckDB(t *testing.T) {
	*dataDir = t.TempDir()
	table := generated{"t", "id INT, k INT, n INT, x DOUBLE, d DECIMAL(10, 2), s VARCHAR(80), ts DATETIME", 40_000,
		func(r *rand.Rand, i int) []any {
			row := []any{i, skewed(r, 30), r.IntN(900) - 300, float64(r.IntN(4000)) / 32, cents(skewed(r, 90_000)),
				anyScript(r).words(r, 1+r.IntN(3), " "), newYear.AddDate(-56, 0,
					i/40).Add(1e9 * 1999 * time.Duration(i%40))}
			if at := 1 + r.IntN(60); at < len(row) {
				row[at] = null{}
			}
			return row
		}}
	p := openGenerated("analysts", func(engine) {}, table)
	defer p.duck.close()
	p.firn.close()
	for _, keys := range []string{"&threads=3", "&threads=3&memory_limit=600KB"} {
		firn := connect("firn", fmt.Sprint(":memory:?partition_rows=4096&file_dir=", p.dir, keys))
		table.loadFirn(firn)
		for line := range strings.SplitSeq(analystQueries, ";\n") {
			own, peer, _ := strings.Cut(line, "-- DuckDB: ")
			if note := difference(firn.table(own), p.duck.table(cmp.Or(peer, own))); note != "" {
				t.Errorf("%s with %s:%s", own, keys, note)
			}
		}
		firn.close()
	}
}

type null struct{}

func (null) String() string { return `\N` }

package main

import (
	"context"
	"time"
)

// cancelling stops long queries at several moments, and reports the longest that each then took to return.
func cancelling(r *report) {
	p, _ := openTPCH(1)
	defer p.close()
	r.printf("| Query | Longest wait, ms |\n| --- | ---: |")
	for _, q := range []query{
		{name: "Sort",
			sql: "SELECT l_orderkey FROM lineitem ORDER BY l_comment, l_extendedprice LIMIT 1 OFFSET 6000000"},
		{name: "Join", sql: "SELECT COUNT(*) FROM lineitem a JOIN lineitem b USING (l_partkey, l_extendedprice)"},
		{name: "Aggregate", sql: "SELECT COUNT(DISTINCT l_comment) FROM lineitem"},
		{name: "Window", sql: `SELECT MAX(s)
			FROM (SELECT SUM(l_tax) OVER (ORDER BY l_partkey ROWS 100 PRECEDING) s FROM lineitem) w`},
	} {
		const moments = 8
		start, longest := time.Now(), time.Duration(0)
		p.firn.read(q.sql, nil)
		whole := time.Since(start)
		for i := range int64(moments) {
			deadline := time.Now().Add(time.Duration(int64(whole) * (i + 1) / (moments + 1)))
			limited, cancel := context.WithDeadline(ctx, deadline)
			_, err := p.firn.ExecContext(limited, q.sql)
			if limited.Err() == nil {
				check(err)
			}
			longest = max(longest, time.Since(deadline))
			cancel()
		}
		r.printf("| %s | %s |", q.name, ms(longest))
	}
}

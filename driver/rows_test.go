package driver_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"
)

// A long result hands over its values in another way than a short one.
func TestLongResultsKeepEachValue(t *testing.T) {
	const count = 9000
	db := open(t, "?cte_max_recursion_depth=10000")
	const query = `WITH RECURSIVE s (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n + 1 < ?)
		SELECT n, REPEAT('ж', n % 80), CONCAT(n, ''), JSON_ARRAY(REPEAT('x', n % 140)), n * 0.25,
			DATE '1965-01-01' + INTERVAL n * 7 % 5000 DAY, IF(n % 3, NULL, '') FROM s ORDER BY n`
	rows, err := db.Query(query+"; "+query, count, count)
	check(t, err)
	defer rows.Close()
	var got, want [][]any
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			var n int
			var letters, digits, document []byte
			var quarter string
			var day time.Time
			var empty sql.NullString
			check(t, rows.Scan(&n, &letters, &digits, &document, &quarter, &day, &empty))
			got = append(got, []any{
				letters, digits, document, quarter, day.Format(time.DateOnly), fmt.Sprint(empty.Valid),
			})
			want = append(want, []any{
				strings.Repeat("ж", n%80), fmt.Sprint(n), `["` + strings.Repeat("x", n%140) + `"]`,
				fmt.Sprintf("%.2f", float64(n)/4),
				time.Date(1965, 1, 1+n*7%5000, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), fmt.Sprint(n%3 == 0),
			})
		}
	}
	check(t, rows.Err())
	if len(got) != 2*count {
		t.Fatalf("got %d rows", len(got))
	}
	for i := range got {
		if got, want := fmt.Sprintf("%q", got[i]), fmt.Sprintf("%q", want[i]); got != want {
			t.Fatalf("row %d is %s, want %s", i, got, want)
		}
	}
}

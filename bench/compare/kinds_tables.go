package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

var newYear = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// inYear returns the time of row i of so many, which spread over a year.
func inYear(r *rand.Rand, i, rows int) time.Time {
	return newYear.Add(time.Duration(i*365*86400/rows+r.IntN(3)) * time.Second)
}

func cents(n int) string { return fmt.Sprintf("%d.%02d", n/100, n%100) }

func email(id int) string {
	r := seeded(kindOfUser, id)
	return fmt.Sprintf("%s.%d@%s.example", anyScript(r).word(r), id, latin.word(r))
}

// kindsTables are a table of keys and values in the shape of H2O's benchmark, a shop, a stock market and documents.
func kindsTables() []generated {
	facts, people, orders := scaled(5_000_000), scaled(200_000), scaled(2_000_000)
	quotes, trades := scaled(200_000), scaled(50_000)
	return []generated{
		{"facts", "id1 VARCHAR(20), id2 VARCHAR(20), id3 VARCHAR(20), id4 INT, id5 INT, id6 INT, v1 INT, v2 INT, " +
			"v3 DOUBLE", facts, func(r *rand.Rand, _ int) []any {
			return []any{
				fmt.Sprintf("id%03d", skewed(r, 100)), fmt.Sprintf("id%03d", r.IntN(100)),
				fmt.Sprintf("id%010d", r.IntN(facts/100+1)), r.IntN(100), skewed(r, 100), r.IntN(facts/100 + 1),
				1 + r.IntN(5), 1 + r.IntN(15), float64(r.IntN(1<<24)) / (1 << 16), // sums of these are exact
			}
		}},
		{"people", "id INT, email VARCHAR(80), phone BIGINT, name VARCHAR(80), country VARCHAR(20)", people,
			func(r *rand.Rand, i int) []any {
				name := capitalized(anyScript(r).words(r, 2, " "))
				return []any{i, email(i), 5550000000 + 7*i, name, latin[skewed(r, len(latin))]}
			}},
		{"leads", "id INT, email VARCHAR(80), phone BIGINT", scaled(5000), func(r *rand.Rand, i int) []any {
			return []any{i, email(r.IntN(2 * people)), 5550000000 + r.IntN(14*people)}
		}},
		{"orders", "id INT, person INT, email VARCHAR(80), placed DATETIME, amount DECIMAL(10, 2), " +
			"status VARCHAR(20), shop INT, code VARCHAR(20)", orders, func(r *rand.Rand, i int) []any {
			person, code := r.IntN(people), fmt.Sprint(r.IntN(100_000))
			if r.IntN(5) == 0 {
				person, code = skewed(r, people), "n/a"
			}
			status := [...]string{"paid", "sent", "open", "returned", "lost"}[skewed(r, 5)]
			return []any{i, person, email(person), inYear(r, i, orders), cents(skewed(r, 100_000)), status,
				skewed(r, 500), code}
		}},
		{"quotes", "symbol INT, quoted DATETIME, price DECIMAL(10, 2)", quotes, func(r *rand.Rand, i int) []any {
			return []any{skewed(r, 500), inYear(r, i, quotes), cents(1000 + r.IntN(9000))}
		}},
		{"trades", "id INT, symbol INT, traded DATETIME, shares INT", trades, func(r *rand.Rand, i int) []any {
			return []any{i, r.IntN(500), inYear(r, i, trades), 1 + skewed(r, 1000)}
		}},
		{"docs", "id INT, doc JSON", scaled(300_000), func(r *rand.Rand, i int) []any { return []any{i, document(r)} }},
	}
}

func document(r *rand.Rand) string {
	items := make([]string, 1+r.IntN(5))
	for i := range items {
		items[i] = fmt.Sprintf(`{"sku": "%s", "qty": %d}`, latin.word(r), 1+skewed(r, 9))
	}
	return fmt.Sprintf(
		`{"kind": "%s", "user": {"id": %d, "name": "%s"}, "tags": ["%s", "%s"], "items": [%s], "ms": %d}`,
		latin[skewed(r, 12)], skewed(r, 50_000), anyScript(r).words(r, 2, " "), latin[r.IntN(20)], latin[r.IntN(20)],
		strings.Join(items, ", "), skewed(r, 5000))
}

// fillTickets fills a table as an application would, by small inserts, and then changes its rows at random.
func fillTickets(e engine) {
	const perInsert = 50
	r, rows := seeded(0, 0), scaled(300_000)/perInsert*perInsert+perInsert
	e.exec("CREATE TABLE tickets (id INT PRIMARY KEY, owner INT, state VARCHAR(20), subject VARCHAR(200), minutes INT)")
	for id := 0; id < rows; {
		values := make([]string, perInsert)
		for i := range values {
			values[i] = fmt.Sprintf("(%d, %d, 'open', '%s', %d)", id, skewed(r, 5000), anyScript(r).words(r, 5, " "),
				skewed(r, 600))
			id++
		}
		e.exec("INSERT INTO tickets VALUES %s", strings.Join(values, ", "))
	}
	for range rows / 50 {
		if id := r.IntN(rows); r.IntN(4) == 0 {
			e.exec("DELETE FROM tickets WHERE id = %d", id)
		} else {
			e.exec("UPDATE tickets SET state = '%s', minutes = minutes + 5 WHERE id = %d", latin[r.IntN(4)], id)
		}
	}
}

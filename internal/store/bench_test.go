package store

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// These show what storage alone costs. The comparisons with peers are in the bench module.

const benchRows = 1 << 20

func benchRow(key int) row {
	return row{num(key), text(fmt.Sprint("user", key)), num(key * 7919 % benchRows)}
}

func benchTable(b *testing.B) (*Store, *Table) {
	s, d := open(b, Options{}), definition("t")
	d.Indexes = []Index{d.Indexes[byKey], {Name: "amount", Columns: []int{colAmount}}}
	table, rows := create(b, s, d), make([]row, benchRows)
	for key := range rows {
		rows[key] = benchRow(key)
	}
	ok(b, bulk(s, table, rows))
	return s, table
}

func BenchmarkSmall(b *testing.B) {
	s, table := benchTable(b)
	rng := rand.New(rand.NewPCG(1, 1))
	out := batchOf(table, nil)
	next := benchRows
	run := func(name string, step func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := step(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	key := make(row, 1)
	lookup := func() error {
		tx := s.Begin(TxOptions{})
		st := tx.Read(background)
		defer st.Close()
		key[0] = num(rng.IntN(benchRows))
		out.Clear()
		must(0, fetchByKey(must(st.Open(table)), table, key, out))
		return tx.Commit()
	}
	run("lookup", lookup)
	run("insert", func() error {
		next++
		return insert(s, table, row{num(next), text("someone"), num(rng.IntN(benchRows))})
	})
	run("update", func() error {
		return transact(s, table, func(w *Writer) error { return add(w, rng.IntN(benchRows), 1) })
	})
	run("lookup after writes", lookup)
}

func BenchmarkCloneOfTwentyTables(b *testing.B) {
	s := open(b, Options{})
	for i := range 20 {
		ok(b, insert(s, create(b, s, definition(fmt.Sprint(i))), series(0, 5000, 0)...))
	}
	b.ReportAllocs()
	for b.Loop() {
		ok(b, must(s.Clone()).Close())
	}
}

func BenchmarkLoad(b *testing.B) {
	const rows = 4 << 20
	for _, kind := range []string{"ascending", "random", "ascending key", "random key"} {
		d := Definition{Database: testDatabase, Name: "t", Columns: []Column{{Name: "k", Type: types.BigInt}}}
		if kind[len(kind)-1] == 'y' {
			d.Indexes = definition("").Indexes[:1]
		}
		all := &vector.Batch{Cols: []*vector.Vector{{Ints: make([]int64, rows)}}, Len: rows}
		for i := range int64(rows) {
			all.Cols[0].Ints[i] = i
			if kind[0] == 'r' {
				all.Cols[0].Ints[i] = int64(uint32(i) * 2654435761)
			}
		}
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				s := must(Open(Options{}))
				ok(b, change(s, func(c *Change) error { return c.CreateDatabase(testDatabase, nil) }))
				ok(b, transact(s, create(b, s, d), func(w *Writer) error {
					l := must(w.Load())
					ok(b, l.Append(all))
					_, err := l.Finish()
					return err
				}))
				ok(b, s.Close())
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
		})
	}
}

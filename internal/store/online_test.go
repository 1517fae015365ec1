package store

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"
)

// writeBeside makes some changes of each kind, which fail if they have to wait.
func writeBeside(s *Store, table *Table, round int) error {
	tx := s.Begin(TxOptions{LockWait: time.Millisecond})
	defer tx.Rollback()
	w, err := tx.Writer(background, table)
	if err == nil {
		err = cmp.Or(add(w, round, 1000), remove(w, 100+round),
			loadRows(w, series(1000+2000*round, 2500+2000*round, 7)))
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

func TestWritersGoOnWhileATableIsRewritten(t *testing.T) {
	eachKind(t, Options{PartitionRows: 64, PartitionBytes: 20_000, longBuffer: 50}, func(t *testing.T, opts Options) {
		s := open(t, opts)
		table := create(t, s, definition("t"))
		ok(t, bulk(s, table, series(0, 300, 1)))
		d := table.Definition()
		d.ClusterBy = []int{colAmount}
		var want []row
		converted, rounds := 0, 0
		ok(t, change(s, func(c *Change) error {
			_, err := c.RewriteTable(table, d, func(old, r row) error {
				copy(r, old)
				r[colAmount] = num(-old[colAmount].Int())
				converted++
				if converted%290 == 0 && rounds < 3 {
					rounds++
					ok(t, writeBeside(s, table, rounds))
					want = must(latest(s, table))
				}
				return nil
			})
			return err
		}))
		for _, r := range want {
			r[colAmount] = num(-r[colAmount].Int())
		}
		wantRows(t, must(latest(s, tableOf(s, "t"))), want...)
		ok(t, s.Check(background, tableOf(s, "t")))
	})
}

// pausingContext calls a function when it is first asked whether it has ended.
type pausingContext struct {
	context.Context
	pause func()
}

func (c *pausingContext) Err() error {
	if pause := c.pause; pause != nil {
		c.pause = nil
		pause()
	}
	return nil
}

func TestWritersGoOnWhileAnIndexIsBuilt(t *testing.T) {
	eachKind(t, Options{PartitionRows: 64, longBuffer: 50}, func(t *testing.T, opts Options) {
		s := open(t, opts)
		rows := series(0, 300, 0)
		for i, r := range rows {
			r[colAmount] = num(i)
		}
		ok(t, bulk(s, create(t, s, keyedOnly()), rows))
		addIndex := func(unique bool, beside func(*Table) error) error {
			table := tableOf(s, "t")
			c := s.Change(&pausingContext{background, func() { ok(t, beside(table)) }}, 0)
			defer c.Rollback()
			d := table.Definition()
			d.Indexes = append(slices.Clip(d.Indexes), Index{Name: "added", Columns: []int{colAmount}, Unique: unique})
			if _, err := c.AlterTable(table, d); err != nil {
				return err
			}
			return c.Commit()
		}
		wantNumber(t, addIndex(true, func(table *Table) error { return insert(s, table, plain(999, 5)) }), 1062)
		ok(t, addIndex(false, func(table *Table) error { return writeBeside(s, table, 1) }))
		ok(t, s.Check(background, tableOf(s, "t")))
		if n := s.RowCount(tableOf(s, "t")); n != 1800 {
			t.Errorf("%d rows", n)
		}
	})
}

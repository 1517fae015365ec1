package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTableListsAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var list, seenList tableList
	model, seen := map[string]*Table{}, map[string]*Table{}
	for step := range 6000 {
		key := fmt.Sprint(random.IntN(500))
		if random.IntN(3000) < step-2500 {
			list = list.with(key)
			delete(model, key)
		} else {
			model[key] = &Table{key: key}
			list = list.with(key, model[key])
		}
		if list.find(key) != model[key] {
			t.Fatalf("step %d: %s is not found as it was put", step, key)
		} else if random.IntN(20) > 0 {
			continue
		}
		list.diff(seenList, func(table *Table, added bool) {
			if added == (seen[table.key] != nil) {
				t.Fatalf("step %d: %s is reported twice", step, table.key)
			} else {
				delete(seen, table.key)
				if added {
					seen[table.key] = table
				}
			}
		})
		inOrder := slices.EqualFunc(slices.Collect(list.all), slices.Sorted(maps.Keys(model)),
			func(t *Table, key string) bool {
				return t == model[key]
			})
		seenList = list
		if !inOrder || !maps.Equal(seen, model) {
			t.Fatalf("step %d: the list or its changes disagree with the map", step)
		}
	}
}

func addToAll(w *Writer, keys int) (err error) {
	for key := 0; key < keys && err == nil; key++ {
		err = add(w, key, 1)
	}
	return err
}

func TestTransactionsShareALimitOnWhatTheyWrite(t *testing.T) {
	const keys = 40_000 // their updates take some 3 MB
	s := open(t, Options{WriteBytes: 4 << 20})
	a := create(t, s, definition("a"))
	b := create(t, s, definition("b"))
	ok(t, errors.Join(bulk(s, a, series(0, keys, 0)), bulk(s, b, series(0, keys, 0))))
	first, second := s.Begin(TxOptions{}), s.Begin(TxOptions{})
	ok(t, addToAll(must(first.Writer(background, a)), keys))
	start := second.Savepoint()
	wantNumber(t, addToAll(must(second.Writer(background, b)), keys), 1038)
	second.RollbackTo(start)
	ok(t, first.Commit())
	ok(t, addToAll(must(second.Writer(background, b)), keys))
	ok(t, second.Commit())
	wantRows(t, must(latest(s, b)), series(0, keys, 1)...)
	if booked := s.reserved.Load(); booked != 0 {
		t.Errorf("%d bytes stay booked", booked)
	}
}

func TestALargeCommitCanBeCancelledOrOvertaken(t *testing.T) {
	s := open(t, Options{PartitionRows: 4, longBuffer: 5, manual: true})
	table := create(t, s, definition("t"))
	ok(t, insert(s, table, series(0, 10, 0)...))
	ended, cancel := context.WithCancel(background)
	cancel()
	tx := s.Begin(TxOptions{})
	ok(t, addToAll(must(tx.Writer(background, table)), 9))
	if err := tx.CommitContext(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled commit gave %v", err)
	}
	wantRows(t, must(latest(s, table)), series(0, 10, 0)...)

	tx = s.Begin(TxOptions{})
	defer tx.Rollback()
	ok(t, addToAll(must(tx.Writer(background, table)), 9))
	ops := tx.takeOps(nil)
	ok(t, ops[0].(*writeOp).prepare(background, s))
	ok(t, transact(s, table, func(w *Writer) error { return add(w, 9, 1) }))
	must(s.stage(ops, nil))
	wantRows(t, must(latest(s, table)), series(0, 10, 1)...)
}

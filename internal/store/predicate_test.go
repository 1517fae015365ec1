package store

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

func between(table *Table, column, lo, hi int) *types.Predicate {
	domain := types.NewDomain(table.fields[column].Type, false, types.Range{Lo: num(lo), Hi: num(hi)})
	return &types.Predicate{Op: types.Within, Column: column, Domain: domain}
}

// randomPredicate returns a predicate on keys and amounts below 60, and a plain function that agrees with it.
func randomPredicate(r *rand.Rand, table *Table, depth int) (*types.Predicate, func(row) bool) {
	if depth == 0 || r.IntN(3) == 0 {
		column := []int{colKey, colAmount}[r.IntN(2)]
		lo := r.IntN(60)
		hi := lo + r.IntN(2)*r.IntN(15)
		return between(table, column, lo, hi), func(row row) bool {
			return int64(lo) <= row[column].Int() && row[column].Int() <= int64(hi)
		}
	}
	p, isP := randomPredicate(r, table, depth-1)
	q, isQ := randomPredicate(r, table, depth-1)
	if r.IntN(3) > 0 {
		return types.Both(p, q), func(row row) bool { return isP(row) && isQ(row) }
	}
	either := &types.Predicate{Op: types.Or, Args: []*types.Predicate{p, q}}
	return either, func(row row) bool { return isP(row) || isQ(row) }
}

func TestTheSearchForACommonRowAgreesWithAScan(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	s := open(t, Options{PartitionRows: 8})
	table := create(t, s, definition("t"))
	for _, key := range r.Perm(60)[:30] {
		ok(t, insert(s, table, plain(key, r.IntN(60))))
	}
	for range 15 {
		ok(t, transact(s, table, func(w *Writer) error { return remove(w, r.IntN(60)) }))
	}
	rows := must(read(s.Begin(TxOptions{Isolation: ReadCommitted}), table))
	committed := s.visible.Load().version(table.id).reader()
	for i := range 2000 {
		p, holds := randomPredicate(r, table, 3)
		if got := must(committed.mayHaveRow(background, p, math.MaxInt64)); got != slices.ContainsFunc(rows, holds) {
			t.Fatalf("predicate %d: got %v", i, got)
		}
		index, keys := table.uniqueKeys(p)
		for _, row := range rows {
			isKey := func(k plan.KeyRange) bool { return table.indexes[index].matches(row, k.Equal) }
			isListed := slices.ContainsFunc(keys, isKey)
			if keys != nil && holds(row) && !isListed {
				t.Fatalf("predicate %d: its keys lack that of %v", i, row)
			}
		}
	}
}

func TestAnOvertakenPredicateHoldsOffOnlyNewcomers(t *testing.T) {
	s, table := filled(t)
	writer := begin(t, s, table, TxOptions{})
	ok(t, add(writer.Writer, 1, 1))
	reader := begin(t, s, table, TxOptions{})
	all := Request{Predicate: between(table, colKey, 0, 99), Mode: Shared, Cover: CoverRows | CoverGaps}
	p := &predicateLock{Request: all, lastRow: math.MaxInt64}
	if must(reader.claim.addPredicate(background, p, true)) == 0 {
		t.Fatal("the predicate passed over a locked row")
	}
	newcomer := begin(t, s, table, TxOptions{LockWait: impatient})
	wantNumber(t, add(newcomer.Writer, 3, 1), 1205)
	ok(t, add(writer.Writer, 2, 1))
	reader.claim.stopWaiting()
	ok(t, add(newcomer.Writer, 3, 1))
}

package store

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// This file finds out whether a predicate holds for some row, which decides whether two locks conflict.

// maxProbedRows bounds that search, since the table's other writers wait for it.
const maxProbedRows = 4096

// maxAlternatives is the most branches of an OR that are each searched for by an index of their own.
const maxAlternatives = 16

// mayHaveRow reports whether p may hold for one of r's rows, up to some id. It says yes if there are too many to test.
func (r *reader) mayHaveRow(ctx context.Context, p *types.Predicate, last RowID) (bool, error) {
	alternatives, _ := p.Alternatives(maxAlternatives)
	for _, domains := range alternatives {
		found, sure, err := r.probeIndexes(domains, p, last)
		if found || err != nil {
			return found, err
		}
		if sure {
			continue
		}
		set, err := r.Partitions()
		if err != nil {
			return false, err
		}
		return probePartitions(ctx, set, p, last, maxProbedRows)
	}
	return false, nil
}

// probeIndexes tests the rows within some domains, if an index leads to few.
func (r *reader) probeIndexes(domains types.Domains, p *types.Predicate, last RowID) (found, sure bool, err error) {
	for i, ix := range r.layout.schema.planIndexes {
		keys := ix.RangesWithin(domains, maxProbedRows)
		if keys.Limited() == 0 {
			continue
		}
		if found, sure, err = r.probeIndex(i, keys.Ranges, p, last); sure || err != nil {
			return found, sure, err
		}
	}
	return false, false, nil
}

func (r *reader) probeIndex(
	index int, ranges []plan.KeyRange, p *types.Predicate, last RowID,
) (found, sure bool, err error) {
	left := maxProbedRows
	for _, keys := range ranges {
		c := cursor{reader: r}
		if err := c.open(index, keys); err != nil {
			return false, false, err
		}
		for ; left > 0; left-- {
			h, ok, err := c.next()
			if err != nil {
				return false, false, err
			}
			if !ok {
				break
			}
			if found, err := r.satisfies(h.id, p); found && h.id <= last || err != nil {
				return found, true, err
			}
		}
	}
	return false, left > 0, nil
}

// anyOf reports whether p may hold for the row of one of some ids.
func (r *reader) anyOf(ids []RowID, p *types.Predicate) (bool, error) {
	for _, id := range ids {
		if found, err := r.satisfies(id, p); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// satisfies reports whether there is a row of an id, and p may hold for it. It reads only the columns that p tests.
func (r *reader) satisfies(id RowID, p *types.Predicate) (bool, error) {
	if e := r.written(id); e != nil {
		return matchesEntry(p, e), nil
	}
	at, found, err := r.layout.locate(id)
	holds := found && p.MayHold(func(col int) (v types.Value) {
		if err == nil {
			v, err = r.layout.value(at, col)
		}
		return v
	})
	return holds, err
}

// mayHoldIn reports whether p may hold for a row of some partitions.
func mayHoldIn(ctx context.Context, set *partitions.Set, p *types.Predicate) (bool, error) {
	return probePartitions(ctx, set, p, math.MaxInt64, math.MaxInt)
}

var errFound = errors.New("a row was found")

// probePartitions tests the rows of the partitions that p does not prune. It says yes if those are more than most.
func probePartitions(ctx context.Context, set *partitions.Set, p *types.Predicate, last RowID, most int) (bool, error) {
	columns := append(p.Columns(), plan.RowID)
	for i, verdict := range set.Prune(p, nil) {
		if verdict == types.None {
			continue
		}
		most -= set.Rows(i)
		if most < 0 {
			return true, nil
		}
		err := scanPartition(ctx, set, i, columns, func(b *vector.Batch) error {
			if holdsForSome(p, columns, b, last) {
				return errFound
			}
			return nil
		})
		if errors.Is(err, errFound) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// holdsForSome tests p on a batch of some of a table's columns, which ends with the row ids.
func holdsForSome(p *types.Predicate, columns []int, b *vector.Batch, last RowID) bool {
	for row, id := range b.Cols[len(columns)-1].Ints {
		value := func(col int) types.Value { return b.Cols[slices.Index(columns, col)].Value(row) }
		if id <= last && p.MayHold(value) {
			return true
		}
	}
	return false
}

package store

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// Check verifies the latest version of a table: every stored byte against its checksum, the zones against the rows,
// and the rows against each index.
func (s *Store) Check(ctx context.Context, t *Table) error {
	if s.closed.Load() {
		return errClosed
	}
	defer s.pin().release()
	v, err := s.visible.Load().current(t)
	if err != nil {
		return err
	}
	for b := range v.layout.blocks {
		if _, err := b.Read(); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	c := checker{ctx, t, v.reader()}
	for i := 0; i < v.layout.len() && err == nil; i++ {
		err = c.partition(i)
	}
	for i := 0; i < len(t.indexes) && err == nil; i++ {
		err = c.index(i)
	}
	if err == nil {
		err = c.count()
	}
	return err
}

type checker struct {
	ctx   context.Context
	table *Table
	reader
}

func (c *checker) corruption(format string, args ...any) error {
	return sqlerr.ErrCorruptTable.New("Table '%s' is %w: %s", c.table.name, wire.ErrDamaged,
		fmt.Sprintf(format, args...))
}

func (c *checker) partition(i int) error {
	l, p := c.layout, c.layout.part(i)
	var v vector.Vector
	for col := plan.RowID; col < len(l.schema.fields); col++ {
		column, err := p.Column(l.schema.fields, col)
		if err != nil {
			return err
		}
		column.Decode(&v, 0, p.Rows(), nil)
		if !zoneHolds(&p.Stats(l.schema.fields, col).Zone, l.schema.typesOf([]int{col})[0], &v) {
			return c.corruption("the zone of column %d of partition %d does not bound its values", col+1, i)
		}
		for row := 0; col == plan.RowID && row < p.Rows(); row++ {
			if here := (rowPosition{i, row}); l.isLive(here) {
				at, found, err := l.locate(v.Ints[row])
				if err != nil {
					return err
				}
				if !found || at != here {
					return c.corruption("row %d of partition %d is not found by its id", row, i)
				}
			}
		}
	}
	return c.ctx.Err()
}

// zoneHolds reports whether a zone is true of a column's values.
func zoneHolds(z *encoding.Zone, t types.Type, v *vector.Vector) bool {
	nulls := 0
	for i := range v.Len() {
		x := v.Value(i)
		switch {
		case x.IsNull():
			nulls++
		case z.Min.IsNull():
			return false
		case t.Kind != types.JSON && (types.Compare(t, x, z.Min) < 0 || types.Compare(t, x, z.Max) > 0):
			return false
		}
	}
	return nulls == z.Nulls
}

// shownRepeats is the most repeats of unique keys that a check names.
const shownRepeats = 20

// index compares an index with the rows by the sum of the hashes of their entries, which needs no sorting.
func (c *checker) index(i int) error {
	ix := &c.table.indexes[i]
	var balance uint64
	hash := func(key []byte, id RowID) uint64 { return encoding.Mix(xxhash.Sum64(key) + uint64(id)) }
	var key []byte
	err := c.scan(c.ctx, append(slices.Clip(ix.Columns), plan.RowID), func(b *vector.Batch) error {
		for row, id := range b.Cols[len(ix.Columns)].Ints {
			key = ix.appendKeyAt(key[:0], b.Cols, row)
			balance += hash(key, id)
		}
		return nil
	})
	if err != nil {
		return err
	}
	m := newMerger(&c.reader, i, "", sorted.End, false)
	repeat := buildHooks(c.table, ix, nil, c.row).Repeat
	key = key[:0]
	var repeats []string
	for n := 0; ; n++ {
		h, ok, err := m.next()
		if err != nil {
			return err
		}
		if !ok {
			break
		}
		if n%vector.BatchRows == 0 && c.ctx.Err() != nil {
			return c.ctx.Err()
		}
		order := bytes.Compare(key, []byte(h.key))
		if order > 0 {
			return c.corruption("index '%s' is out of order", ix.Name)
		}
		if order == 0 && repeat != nil {
			if err := repeat(key, h.id); err != nil && len(repeats) < shownRepeats {
				repeats = append(repeats, err.Error())
			}
		}
		key = append(key[:0], h.key...)
		balance -= hash(key, h.id)
	}
	if balance != 0 {
		return c.corruption("index '%s' does not match the rows", ix.Name)
	}
	if repeats != nil {
		return c.corruption("%s", strings.Join(repeats, "; "))
	}
	return nil
}

func (c *checker) count() error {
	var rows int64
	err := c.scan(c.ctx, []int{plan.RowID}, func(b *vector.Batch) error {
		rows += int64(b.Len)
		return nil
	})
	if err == nil && rows != c.rows {
		return c.corruption("it has %d rows, and its count says %d", rows, c.rows)
	}
	return err
}

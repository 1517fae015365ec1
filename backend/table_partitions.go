package backend

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// Partition is a micro-partition of a Table, as Partitions yields it. It can be read until that iterator is closed.
type Partition struct {
	set    *partitions.Set
	number int
}

// Key implements sql.Partition.
func (p Partition) Key() []byte { return binary.BigEndian.AppendUint32(nil, uint32(p.number)) }

// Number returns the partition's place among all of its table's, from 0.
func (p Partition) Number() int { return p.number }

// ZoneMaps returns what is known of each column without reading it.
func (p Partition) ZoneMaps() []partitions.ZoneMap { return p.set.ZoneMaps(p.number) }

// Partitions implements sql.Table. It yields a [Partition] for each that the table's filters do not exclude.
//
// In a session from NewSession, all calls of one statement see the same commit, and the transaction's own writes. In
// any other session each call sees the latest commit.
func (t *Table) Partitions(ctx *sql.Context) (_ sql.PartitionIter, err error) {
	defer guard(&err)
	snapshot, err := t.provider.snapshotFor(ctx)
	if err != nil {
		return nil, err
	}
	set, err := snapshot.partitionsOf(t.definition.Stored)
	if err != nil {
		snapshot.release()
		return nil, err
	}
	filters := t.pruneBy
	if s := t.provider.sessionOf(ctx); s != nil && !s.prunes() {
		filters = nil
	}
	return &partitionIter{snapshot: snapshot, set: set, left: set.Survivors(filters...)}, nil
}

func (s *Session) prunes() bool {
	return !slices.ContainsFunc(s.state().Settings.ForRules().Disabled, func(name string) bool {
		return name == "partition_pruning" || name == "pruning" || name == "all"
	})
}

type partitionIter struct {
	snapshot *snapshot // nil once it is closed
	set      *partitions.Set
	left     []int
}

func (it *partitionIter) Next(*sql.Context) (sql.Partition, error) {
	if len(it.left) == 0 {
		return nil, io.EOF
	}
	p := Partition{it.set, it.left[0]}
	it.left = it.left[1:]
	return p, nil
}

func (it *partitionIter) Close(*sql.Context) error {
	if it.snapshot != nil {
		it.snapshot.release()
		it.snapshot = nil
	}
	return nil
}

// PartitionRows implements sql.Table.
func (t *Table) PartitionRows(ctx *sql.Context, p sql.Partition) (_ sql.RowIter, err error) {
	defer guard(&err)
	partition, ok := p.(Partition)
	if !ok {
		return nil, fmt.Errorf("firn: a %T is no partition of the table %s", p, t.Name())
	}
	rows := &partitionRows{partition: partition, table: t}
	for _, c := range t.Schema(ctx) {
		rows.add(c.Name)
	}
	rows.width = len(rows.positions)
	for _, filter := range t.filters {
		bound, _, err := transform.Expr(ctx, filter, rows.bindField)
		if err != nil {
			return nil, err
		}
		rows.filters = append(rows.filters, bound)
	}
	return rows, rows.open()
}

// partitionRows decodes a partition's rows, a batch at a time.
type partitionRows struct {
	table     *Table
	partition Partition
	positions []int // of the columns to read: the projected ones, and then any others that the filters need
	width     int   // how many are projected
	filters   []sql.Expression

	columns     []encoding.Column
	batch       []*vector.Vector
	first, next int // the batch's first row, and the next to give
	end         int // the row after the batch
}

// add makes it read a column, and returns where that stands in a row.
func (r *partitionRows) add(name string) int {
	all := r.table.columns()
	r.positions = append(r.positions, all.positions[all.find(name)])
	return len(r.positions) - 1
}

func (r *partitionRows) bindField(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	if field, ok := e.(*expression.GetField); ok {
		return field.WithIndex(r.add(field.Name())), transform.NewTree, nil
	}
	return e, transform.SameTree, nil
}

func (r *partitionRows) open() error {
	for _, position := range r.positions {
		column, err := r.partition.set.Column(r.partition.number, position)
		if err != nil {
			return err
		}
		r.columns = append(r.columns, column)
		r.batch = append(r.batch, vector.New(r.table.definition.Columns[position].Type))
	}
	return nil
}

func (r *partitionRows) Next(ctx *sql.Context) (_ sql.Row, err error) {
	defer guard(&err)
	set, number := r.partition.set, r.partition.number
	for deleted := set.Deleted(number); r.next < set.Rows(number); {
		if r.next == r.end {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			r.decodeBatch()
		}
		at := r.next
		r.next++
		if deleted != nil && deleted.ContainsInt(at) {
			continue
		}
		if row, err := r.rowIfPasses(ctx, at-r.first); row != nil || err != nil {
			return row, err
		}
	}
	return nil, io.EOF
}

func (r *partitionRows) decodeBatch() {
	r.first = r.next
	r.end = min(r.first+vector.BatchRows, r.partition.set.Rows(r.partition.number))
	for i, column := range r.columns {
		column.Decode(r.batch[i], r.first, r.end, nil)
	}
}

func (r *partitionRows) rowIfPasses(ctx *sql.Context, i int) (_ sql.Row, err error) {
	row := make(sql.Row, len(r.positions))
	for c, position := range r.positions {
		if row[c], err = types.ToGo(r.table.definition.Columns[position].Type, r.batch[c].Value(i)); err != nil {
			return nil, err
		}
	}
	for _, filter := range r.filters {
		if v, err := sql.EvaluateCondition(ctx, filter, row); err != nil || !sql.IsTrue(v) {
			return nil, err
		}
	}
	return row[:r.width:r.width], nil
}

func (r *partitionRows) Close(*sql.Context) error { return nil }

package backend

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/partitions"
)

// Table is a stored table, as go-mysql-server's own executor reads it.
type Table struct {
	tableHandle
	provider   *Provider
	definition *schema.Table
}

type tableHandle = catalog.TableHandle

var _ sql.Table = (*Table)(nil)

func newTable(p *Provider, definition *schema.Table) *Table {
	return &Table{tableHandle: catalog.NewTableHandle(definition), provider: p, definition: definition}
}

// Name implements sql.Table.
func (t *Table) Name() string { return t.definition.Name }

// String implements sql.Table.
func (t *Table) String() string { return t.definition.Name }

// Collation implements sql.Table.
func (t *Table) Collation() sql.CollationID { return t.definition.DefaultCollation().ID }

// Schema implements sql.Table.
func (t *Table) Schema(*sql.Context) (columns sql.Schema) {
	for _, c := range t.definition.Columns {
		columns = append(columns, &sql.Column{
			Name:           c.Name,
			Type:           c.Type.SQL(),
			Nullable:       c.Nullable,
			Source:         t.definition.Name,
			DatabaseSource: t.definition.Database,
		})
	}
	return columns
}

// Partitions implements sql.Table. A partition can be read until the iterator is closed.
func (t *Table) Partitions(ctx *sql.Context) (sql.PartitionIter, error) {
	snapshot, err := t.provider.snapshotFor(ctx)
	if err != nil {
		return nil, withNumber(err)
	}
	set, err := snapshot.partitionsOf(t.definition.Stored)
	if err != nil {
		snapshot.release()
		return nil, withNumber(err)
	}
	return &partitionIter{snapshot: snapshot, set: set, left: set.Survivors()}, nil
}

// PartitionRows implements sql.Table.
func (t *Table) PartitionRows(_ *sql.Context, p sql.Partition) (sql.RowIter, error) {
	own, ok := p.(partition)
	if !ok {
		return nil, fmt.Errorf("firn: a %T is no partition of the table %s", p, t.Name())
	}
	rows, err := own.set.ReadRows(own.number)
	return sql.RowsToRowIter(rows...), withNumber(err)
}

type partition struct {
	set    *partitions.Set
	number int
}

func (p partition) Key() []byte { return binary.BigEndian.AppendUint32(nil, uint32(p.number)) }

type partitionIter struct {
	snapshot *snapshot // nil once it is closed
	set      *partitions.Set
	left     []int
}

func (it *partitionIter) Next(*sql.Context) (sql.Partition, error) {
	if len(it.left) == 0 {
		return nil, io.EOF
	}
	p := partition{it.set, it.left[0]}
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

package plan

import (
	"errors"

	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// Columnar is a table that a program's table function has opened. A Scan reads it as it does a stored table. It has
// no indexes, row ids or locks, and unlike a stored table it is its own Reader.
type Columnar struct {
	name    string
	columns []Column
	set     *partitions.Set
	rows    int64
}

var _ interface {
	Table
	Reader
} = (*Columnar)(nil)

// NewColumnar returns a program's table with these columns.
func NewColumnar(name string, columns []Column, t partitions.Table) (*Columnar, error) {
	fields := make([]partitions.Field, len(columns))
	for i, c := range columns {
		fields[i] = partitions.Field{ID: uint32(i + 1), Name: c.Name, Type: c.Type}
	}
	set, err := partitions.External(fields, t)
	if err != nil {
		return nil, err
	}
	c := &Columnar{name: name, columns: columns, set: set}
	for i := range set.Len() {
		c.rows += int64(set.Rows(i))
	}
	return c, nil
}

func (c *Columnar) Name() string                         { return c.name }
func (c *Columnar) Columns() []Column                    { return c.columns }
func (c *Columnar) Indexes() []Index                     { return nil }
func (c *Columnar) Partitions() (*partitions.Set, error) { return c.set, nil }
func (c *Columnar) PartitionCount() int                  { return c.set.Len() }
func (c *Columnar) Rows() int64                          { return c.rows }

var errNoIndexes = errors.New("a table function's rows have no index")

func (c *Columnar) Seek(int, KeyRange, Cursor) (Cursor, error) { return nil, errNoIndexes }

func (c *Columnar) Fetch(*vector.Batch, []int64, []int, []int) ([]int, error) {
	return nil, errNoIndexes
}

// IsStored reports whether the scan reads one of the database's own tables, whose rows can be locked.
func (n *Scan) IsStored() bool {
	_, isColumnar := n.Table.(*Columnar)
	return !isColumnar
}

package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// maxEstimate keeps a wild row count from overflowing the sums that it enters.
const maxEstimate = 1 << 40

// Table adapts a user's table. It reads the schema and the row count now, and rows at each run of the plan.
//
// A TIMESTAMP column comes out in UTC, as a stored one does, so the binder moves it to the session's zone.
func Table(ctx *sql.Context, t sql.Table) (*plan.Foreign, error) {
	name, err := nameOf(t)
	if err != nil {
		return nil, err
	}
	adapted := &table{name: name, source: t}
	rows, err := adapted.describe(ctx)
	if err != nil {
		return nil, err
	}
	return &plan.Foreign{Name: name, Columns: adapted.columns, Stream: adapted, Rows: rows}, nil
}

func nameOf(t sql.Table) (name string, err error) {
	defer Blame("table", fmt.Sprintf("%T", t), &err)
	return t.Name(), nil
}

// table is a plan.Stream.
type table struct {
	name     string
	source   sql.Table
	columns  []plan.Column
	declared []sql.Type // of each column, as the user gave it
}

// describe sets the columns, and returns an estimate of the rows, or 0.
func (t *table) describe(ctx *sql.Context) (rows int64, err error) {
	defer Blame("table", t.name, &err)
	for _, c := range t.source.Schema(ctx) {
		if c.Type == nil {
			return 0, fmt.Errorf("the column '%s' has no type", c.Name)
		}
		columnType, err := types.FromSQL(c.Type)
		if err != nil {
			return 0, err
		}
		if slices.ContainsFunc(t.columns, func(o plan.Column) bool { return strings.EqualFold(o.Name, c.Name) }) {
			return 0, sqlerr.ErrDupColumnName.New("Duplicate column name '%s'", c.Name)
		}
		t.columns = append(t.columns, plan.Column{Name: c.Name, Type: columnType, NotNull: !c.Nullable})
		t.declared = append(t.declared, c.Type)
	}
	if len(t.columns) == 0 {
		return 0, sqlerr.ErrTableMustHaveColumns.New("A table must have at least 1 column")
	}
	statistics, ok := t.source.(sql.StatisticsTable)
	if !ok {
		return 0, nil
	}
	count, exact, err := statistics.RowCount(ctx)
	if exact {
		count = max(count, 1) // 0 would mean that nothing is known
	}
	return int64(min(count, maxEstimate)), err
}

// CanCompare implements plan.Stream.
func (t *table) CanCompare(position int) bool { return t.columns[position].Type.ComparesAlikeInGMS() }

// Open implements plan.Stream. Filters are handed down before the projection, so their fields have the indexes of the
// whole schema.
func (t *table) Open(ctx *sql.Context, request plan.StreamRequest) (_ plan.StreamCursor, err error) {
	defer Blame("table", t.name, &err)
	c := &cursor{table: t, narrowed: t.source, positions: request.Positions}
	if filtered, ok := c.narrowed.(sql.FilteredTable); ok {
		if offered := t.translate(ctx, request); len(offered) > 0 {
			c.filters = filtered.HandledFilters(ctx, offered)
		}
		if len(c.filters) > 0 {
			c.narrowed = filtered.WithFilters(ctx, c.filters)
		}
	}
	names := make([]string, len(request.Positions))
	for i, position := range request.Positions {
		names[i] = t.columns[position].Name
	}
	if projected, ok := c.narrowed.(sql.ProjectedTable); ok {
		c.narrowed, err = projected.WithProjections(ctx, slices.Clone(names))
		if err != nil {
			return nil, err
		}
	}
	if err := c.findColumns(ctx, names); err != nil {
		return nil, err
	}
	c.partitions, err = c.narrowed.Partitions(ctx)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// cursor is a plan.StreamCursor.
type cursor struct {
	*table
	narrowed  sql.Table // with the filters and the projection that it took
	filters   []sql.Expression
	positions []int // of the requested columns in the whole schema
	indexes   []int // of the same in the rows that narrowed gives
	width     int   // of those rows

	partitions sql.PartitionIter
	rows       sql.RowIter // nil between partitions
	rowNumber  int64
}

// findColumns looks the requested columns up by name, since a table may project more than it was asked to.
func (c *cursor) findColumns(ctx *sql.Context, names []string) error {
	schema := c.narrowed.Schema(ctx)
	c.width = len(schema)
	for _, name := range names {
		index := slices.IndexFunc(schema, func(column *sql.Column) bool { return strings.EqualFold(column.Name, name) })
		if index < 0 {
			return fmt.Errorf("its schema no longer has the column '%s'", name)
		}
		c.indexes = append(c.indexes, index)
	}
	return nil
}

// Filters implements plan.StreamCursor.
func (c *cursor) Filters() (_ string, err error) {
	defer Blame("table", c.name, &err)
	texts := make([]string, len(c.filters))
	for i, filter := range c.filters {
		texts[i] = filter.String()
	}
	return strings.Join(texts, " AND "), nil
}

// Next implements plan.StreamCursor.
func (c *cursor) Next(ctx *sql.Context, row []types.Value) (_ bool, err error) {
	defer Blame("table", c.name, &err)
	boxed, found, err := c.nextRow(ctx)
	if !found || err != nil {
		return false, err
	}
	c.rowNumber++
	if len(row) > 0 && len(boxed) != c.width {
		return false, sqlerr.ErrWrongValueCount.New("Row %d has %d values, but the schema has %d columns",
			c.rowNumber, len(boxed), c.width)
	}
	for i, position := range c.positions {
		column := &c.columns[position]
		row[i], err = types.Unbox(ctx, column.Type, boxed[c.indexes[i]], column.Name, c.rowNumber)
		if err != nil {
			return false, err
		}
		if column.NotNull && row[i].IsNull() {
			return false, sqlerr.ErrBadNull.New("Column '%s' is not Nullable, but is NULL at row %d",
				column.Name, c.rowNumber)
		}
	}
	return true, nil
}

func (c *cursor) nextRow(ctx *sql.Context) (row sql.Row, found bool, err error) {
	for {
		if c.rows != nil {
			row, err = c.rows.Next(ctx)
			if !isEnd(err) {
				return row, true, err
			}
			// Partitions without rows may follow each other for long, so the context is heeded here too.
			if err := cmp.Or(c.closeRows(ctx), ctx.Err()); err != nil {
				return nil, false, err
			}
		}
		partition, err := c.partitions.Next(ctx)
		if isEnd(err) {
			return nil, false, nil
		}
		if err != nil {
			return nil, false, err
		}
		rows, err := c.narrowed.PartitionRows(ctx, partition)
		if err != nil {
			return nil, false, err
		}
		if rows == nil {
			return nil, false, errors.New("PartitionRows returned neither an iterator nor an error")
		}
		c.rows = rows
	}
}

// isEnd reports whether an iterator has ended. An error that only wraps io.EOF, as that of a broken connection does,
// is a failure: to take it for the end would drop the remaining rows without a word.
func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // see above

func (c *cursor) closeRows(ctx *sql.Context) error {
	rows := c.rows
	c.rows = nil // first, so that a Close that panics is not called again
	return rows.Close(ctx)
}

// Close implements plan.StreamCursor. It closes the partitions' iterator even if that of the rows fails or panics.
func (c *cursor) Close(ctx *sql.Context) error {
	var rowsErr error
	if c.rows != nil {
		rowsErr = c.guarded(ctx, c.closeRows)
	}
	return cmp.Or(rowsErr, c.guarded(ctx, func(ctx *sql.Context) error { return c.partitions.Close(ctx) }))
}

func (c *cursor) guarded(ctx *sql.Context, call func(*sql.Context) error) (err error) {
	defer Blame("table", c.name, &err)
	return call(ctx)
}

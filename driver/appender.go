package driver

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/types"
)

// Appender loads rows into a table in bulk, all or none. Defaults, checks, keys and triggers apply as in INSERT.
// It has a connection of its own, outside the pool, and serves one goroutine at a time.
type Appender struct {
	conn     *conn
	appender *engine.Appender
	row      []types.Typed
	err      error // what ended it
}

var errAppenderEnded = errors.New("firn: the Appender is closed")

// NewAppender starts to append to some columns of a table, or to all of them. The table is "name" or
// "database.name", without quotes. ctx governs the whole load.
func NewAppender(ctx context.Context, db *sql.DB, table string, columns ...string) (*Appender, error) {
	connector, err := connectorOf(ctx, db)
	if err != nil {
		return nil, err
	}
	c, err := connector.connect(ctx)
	if err != nil {
		return nil, err
	}
	c.session.State().Unlist() // it has no statement for KILL to end
	appender, err := c.session.Append(ctx, table, columns)
	if err != nil {
		return nil, cmp.Or(asMySQL(err), c.Close())
	}
	return &Appender{conn: c, appender: appender}, nil
}

// Append adds a row, whose values are like a statement's arguments. An error ends the load, and nothing is stored.
func (a *Appender) Append(values ...any) error {
	if a.err != nil {
		return a.err
	}
	a.row = slices.Grow(a.row[:0], len(values))[:len(values)]
	for i, value := range values {
		var err error
		if t, ok := value.(time.Time); ok && a.appender.TakesDate(i) {
			err = a.conn.config.convertDate(&a.row[i], t)
		} else {
			err = a.conn.config.convert(&a.row[i], value)
		}
		if err != nil {
			return a.end(fmt.Errorf("firn: converting value %d: %w", i+1, err))
		}
	}
	if err := a.appender.Add(a.row); err != nil {
		return a.end(asMySQL(err))
	}
	return nil
}

// Close commits the rows. Some faults, such as duplicate keys, may show only now. If the load has ended before, Close
// returns why.
func (a *Appender) Close() error {
	if a.err != nil {
		return a.err
	}
	return a.end(asMySQL(a.appender.Commit()))
}

// Abort drops the rows. It does nothing after Close, and so may be deferred.
func (a *Appender) Abort() {
	if a.err == nil {
		_ = a.end(nil) // a session that has only appended closes without fail
	}
}

func (a *Appender) end(cause error) error {
	a.appender.Abort()
	a.err = cmp.Or(cause, errAppenderEnded)
	return cmp.Or(cause, a.conn.Close())
}

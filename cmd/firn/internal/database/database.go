// Package database opens a database for the firn command, and gives it one connection with typed rows.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/parquet"
)

// Database is one session with typed rows, and a pool of ordinary connections beside it.
type Database struct {
	*engine.Session
	Pool   *sql.DB
	config driver.Config
}

// Access says what a command may do to a database.
type Access int

// The kinds of access.
const (
	Read   Access = iota // it must exist, and is not changed
	Create               // it is made if it is missing
)

// ParseDSN returns the settings of a DSN, with what the command has built in.
func ParseDSN(dsn string) (driver.Config, error) {
	config, err := driver.ParseDSN(dsn)
	config.TableFunctions = []backend.TableFunction{parquet.Function()}
	return config, err
}

// With calls use with the database of a DSN, and closes it afterwards.
func With(ctx context.Context, dsn string, access Access, use func(*Database) error) (err error) {
	config, err := ParseDSN(dsn)
	if err != nil {
		return err
	}
	config.TimeAsText = true
	if access == Read && config.Dir != "" {
		if _, err := os.Stat(config.Dir); err != nil {
			return fmt.Errorf("there is no database at %s: %w", config.Dir, errors.Unwrap(err))
		}
		config.ReadOnly = true
	}
	provider, err := backend.Open(config.Options())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, provider.Close()) }()
	config = config.WithProvider(provider)
	connector, err := driver.NewConnector(config)
	if err != nil {
		return err
	}
	pool := sql.OpenDB(connector)
	defer func() { err = errors.Join(err, pool.Close()) }()
	return (&Database{Pool: pool, config: config}).Beside(ctx, use)
}

// Beside calls use with another session on the same database.
func (db *Database) Beside(ctx context.Context, use func(*Database) error) error {
	c := &db.config
	s, err := engine.Connect(ctx, c.Provider, session.Options{
		Database:        c.Database,
		Threads:         c.Threads,
		ReadOnly:        c.ReadOnly,
		FileDir:         c.FileDir,
		FoundRows:       c.ClientFoundRows,
		SingleStatement: c.SingleStatement,
		Variables:       c.Variables,
	}, catalog.Extensions{})
	if err != nil {
		return err
	}
	err = use(&Database{Session: s, Pool: db.Pool, config: db.config})
	return errors.Join(err, s.Close())
}

// Each passes a result's rows to use, which may not keep the slice. It closes the result.
func Each(result *engine.Result, use func(row []types.Value) error) error {
	if result.Columns == nil {
		return nil
	}
	defer result.Close()
	row := make([]types.Value, len(result.Columns))
	for {
		b, err := result.Next()
		if b == nil || err != nil {
			return err
		}
		for i := range b.Len {
			for c := range row {
				row[c] = b.Cols[c].Value(i)
			}
			if err := use(row); err != nil {
				return err
			}
		}
	}
}

// Texts returns a query's rows, with "" for NULL.
func (db *Database) Texts(ctx context.Context, query string, args ...string) (rows [][]string, err error) {
	values := make([]types.Typed, len(args))
	for i, arg := range args {
		values[i] = types.Typed{Value: types.StringValue(arg), Type: types.LongText}
	}
	result, err := db.Run(ctx, query, values)
	if err != nil {
		return nil, err
	}
	err = Each(result, func(row []types.Value) error {
		texts := make([]string, len(row))
		for i, v := range row {
			if !v.IsNull() {
				texts[i] = types.ToText(result.Columns[i].Type, v)
			}
		}
		rows = append(rows, texts)
		return nil
	})
	return rows, err
}

// PartitionsRead returns how many partitions the last statement read, and how many its scans had.
func (db *Database) PartitionsRead() (read, total int64) {
	for _, m := range db.Profile() {
		read += m.PartitionsScanned
		total += m.PartitionsTotal
	}
	return read, total
}

// Column is a column of a table.
type Column struct {
	Name      string
	Required  bool // a row must have a value for it
	Generated bool
}

// Columns returns the columns of a table in the current database, or none if there is no such table.
func (db *Database) Columns(ctx context.Context, table string) (columns []Column, err error) {
	rows, err := db.Texts(ctx,
		`SELECT column_name, is_nullable = 'NO' AND extra NOT LIKE '%auto_increment%', extra LIKE '% GENERATED%'
		FROM information_schema.columns
		WHERE table_schema = DATABASE() AND LOWER(table_name) = LOWER(?) COLLATE utf8mb4_bin
		ORDER BY ordinal_position`, table)
	for _, row := range rows {
		columns = append(columns, Column{Name: row[0], Required: row[1] == "1", Generated: row[2] == "1"})
	}
	return columns, err
}

// Name quotes the parts of a name, and joins them with dots.
func Name(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = dialect.QuoteName(part)
	}
	return strings.Join(quoted, ".")
}

// Count returns a number of things, as in "1,526 partitions".
func Count(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Number(n) + " " + thing
}

// Number returns n with commas.
func Number(n int64) string { return message.NewPrinter(language.English).Sprint(n) }

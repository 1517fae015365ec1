package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/parquetfile"
	"github.com/firndb/firn/cmd/firn/internal/render"
)

type exportCommand struct {
	Database string `arg:""`
	Source   string `arg:"" optional:"" help:"A table's name, or a query. Without one, the whole database as folders of Parquet files."`
	Output   string `short:"o" placeholder:"PATH" help:"The file, or for a database the new folder. Standard output by default."`
	Format   string `enum:",csv,spreadsheet,json,parquet" default:"" help:"csv, spreadsheet, json (JSON Lines) or parquet. By default the file's name tells, or else csv."`
}

var formatsByExtension = map[string]string{".json": "json", ".jsonl": "json", ".ndjson": "json", ".parquet": "parquet"}

func (e *exportCommand) Run(ctx context.Context, c console) error {
	extension := strings.ToLower(filepath.Ext(strings.TrimSuffix(e.Output, ".gz")))
	format := cmp.Or(e.Format, formatsByExtension[extension], "csv")
	return database.With(ctx, e.Database, database.Read, func(db *database.Database) error {
		if e.Source == "" {
			if format != "parquet" || e.Output == "" {
				return errors.New(
					"name a table or a query; or, for the whole database, give --format parquet and -o FOLDER")
			}
			return parquetfile.WriteDatabase(ctx, db.Pool, e.Output)
		}
		query, err := e.query(ctx, db)
		if err != nil {
			return err
		}
		return c.writeTo(e.Output, func(w io.Writer) error {
			if format == "parquet" {
				return e.writeParquet(ctx, db, query, w)
			}
			result, err := db.Run(ctx, query, nil)
			if err != nil {
				return err
			}
			if result.Columns == nil {
				return errors.New("the statement gives no rows")
			}
			_, err = render.Write(w, render.Format(format), result)
			return err
		})
	})
}

// query returns the query of Source: a table of the current database, a name with its database, or else SQL.
func (e *exportCommand) query(ctx context.Context, db *database.Database) (string, error) {
	if columns, err := db.Columns(ctx, e.Source); err != nil || len(columns) > 0 {
		return "SELECT * FROM " + database.Name(e.Source), err
	}
	if !strings.ContainsAny(e.Source, " \t\n(") {
		return "SELECT * FROM " + database.Name(strings.Split(e.Source, ".")...), nil
	}
	return e.Source, nil
}

func (e *exportCommand) writeParquet(ctx context.Context, db *database.Database, query string, w io.Writer) error {
	if isTerminal(w) {
		return errors.New("a Parquet file is not for a terminal: give -o FILE")
	}
	if query == "SELECT * FROM "+database.Name(e.Source) {
		return parquetfile.WriteTable(ctx, db.Pool, e.Source, w)
	}
	rows, err := db.Pool.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	_, err = parquetfile.Write(w, rows)
	return cmp.Or(err, rows.Err())
}

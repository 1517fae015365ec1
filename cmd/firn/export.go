package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/lake"
	"github.com/firndb/firn/cmd/firn/internal/render"
)

type exportCommand struct {
	Database string `arg:""`
	Source   string `arg:"" optional:"" help:"A table's name, or a query. Without one, the whole database as folders of Parquet files."`
	Output   string `short:"o" placeholder:"PATH" help:"The file, or for a database the folder. Standard output by default."`
	Format   string `enum:",csv,tsv,spreadsheet,json,parquet" default:"" help:"csv, tsv, spreadsheet, json (JSON Lines) or parquet. By default the file's name tells; without an extension it is csv."`
}

// formatsByExtension has the formats that a file of some name may be in, the usual one first.
var formatsByExtension = map[string][]string{
	".csv": {"csv", "spreadsheet"}, ".tsv": {"tsv"}, ".tab": {"tsv"}, ".parquet": {"parquet"},
	".json": {"json"}, ".jsonl": {"json"}, ".ndjson": {"json"},
	".xlsx": {}, ".xls": {}, ".ods": {}, ".zip": {}, ".bz2": {}, ".xz": {},
}

// format returns the format that the flag and the file's name agree on.
func (e *exportCommand) format() (string, error) {
	name := e.Output
	if compressors[extension(name)] != nil {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	switch formats, isKnown := formatsByExtension[extension(name)]; {
	case isKnown && len(formats) == 0:
		return "", fmt.Errorf("%s files cannot be written; for a spreadsheet, give --format spreadsheet and a name "+
			"that ends in .csv", extension(name))
	case isKnown && e.Format == "":
		return formats[0], nil
	case isKnown && !slices.Contains(formats, e.Format):
		return "", fmt.Errorf("the name %s says %s, but --format says %s", e.Output, formats[0], e.Format)
	case e.Format == "" && extension(name) != "":
		return "", fmt.Errorf("the name %s tells no format: end it in .csv, .tsv, .jsonl or .parquet, or give --format",
			e.Output)
	}
	return cmp.Or(e.Format, "csv"), nil
}

func (e *exportCommand) Run(ctx context.Context, c console) error {
	if e.Source == "" {
		return e.exportDatabase(ctx, c)
	}
	format, err := e.format()
	if err != nil {
		return err
	}
	return database.With(ctx, e.Database, database.Read, func(db *database.Database) error {
		query, err := e.query(ctx, db)
		if err != nil {
			return err
		}
		return c.writeTo(e.Output, func(w io.Writer) error {
			if format == "parquet" && isTerminal(w) {
				return errors.New("a Parquet file is not for a terminal: give -o FILE")
			}
			result, err := db.Run(ctx, query, nil)
			switch {
			case err != nil:
				return err
			case result.Columns == nil:
				return errors.New("the statement gives no rows")
			case format == "parquet":
				return lake.WriteResult(w, result)
			}
			_, err = render.Write(w, render.Format(format), result)
			return err
		})
	})
}

func (e *exportCommand) exportDatabase(ctx context.Context, c console) error {
	isParquet := e.Format == "parquet" || e.Format == "" && extension(e.Output) == ".parquet"
	if !isParquet || e.Output == "" {
		return errors.New("name a table or a query; or, for the whole database, give --format parquet and -o FOLDER")
	}
	return database.With(ctx, e.Database, database.Read, func(db *database.Database) error {
		counts, err := lake.Export(ctx, db.State(), e.Output)
		if err == nil {
			c.tell("Wrote %s, and kept %s.", database.Count(counts.Written, "file"), database.Number(counts.Kept))
		}
		return err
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

package main

import (
	"context"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/importer"
)

type importCommand struct {
	Database string   `arg:""`
	Table    string   `arg:"" help:"The table, which is created if it is missing."`
	Files    []string `arg:"" optional:"" help:"Files, folders or patterns; plain, gzip, zstd or bzip2. Standard input if there are none, or for -."`

	Format    string   `enum:",csv,json,parquet" default:"" help:"csv, json (lines or an array) or parquet. By default the content tells."`
	Delimiter string   `placeholder:"CHAR" help:"What separates fields; 'tab' for a tab. By default the content tells."`
	Encoding  string   `placeholder:"NAME" help:"Of files without a byte-order mark, such as windows-1252 or shift_jis. UTF-8 by default."`
	Quote     string   `enum:",double,backslash,none" default:"" help:"Whether a quote within a quoted field is doubled (double) or follows a backslash, or quotes are text like any other (none)."`
	Pad       bool     `help:"Fill rows that have too few fields with NULL."`
	Header    string   `enum:"auto,yes,no" default:"auto" help:"Whether a row names the columns: ${enum}."`
	Skip      *int     `placeholder:"N" help:"Lines above the header. By default titles are found."`
	Decimal   string   `enum:",point,comma" default:"" help:"Whether 1.234 is about one (point) or over a thousand (comma)."`
	DateOrder string   `enum:",dmy,mdy,ymd" default:"" help:"Whether 03/04/05 is 3 April 2005 (dmy), 4 March 2005 (mdy) or 5 April 2003 (ymd)."`
	Null      []string `placeholder:"TEXT" help:"More texts that mean NULL."`
	Text      []string `placeholder:"COLUMN" help:"Columns of a new table to keep as text, whatever they look like."`
}

func (i *importCommand) Run(ctx context.Context, c console) error {
	options := importer.Options{
		Table:     i.Table,
		Files:     i.Files,
		Format:    i.Format,
		Delimiter: i.Delimiter,
		Encoding:  i.Encoding,
		Quote:     i.Quote,
		Pad:       i.Pad,
		Header:    i.Header,
		Skip:      i.Skip,
		Decimal:   i.Decimal,
		DateOrder: i.DateOrder,
		Nulls:     i.Null,
		Texts:     i.Text,
		Stdin:     c.in,
		Warn:      func(message string) { c.tell("Warning: %s", message) },
	}
	if isTerminal(c.err) {
		options.Progress = c.progressBar
	}
	return database.With(ctx, i.Database, database.Create, func(db *database.Database) error {
		rows, err := importer.Import(ctx, db, options)
		if err == nil {
			c.tell("Imported %s into %s.", database.Count(rows, "row"), i.Table)
		}
		return err
	})
}

func (c console) progressBar(work string, bytes int64) importer.Meter {
	return progressbar.NewOptions64(bytes,
		progressbar.OptionSetWriter(c.err),
		progressbar.OptionSetDescription(work),
		progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionSetRenderBlankState(true),
	)
}

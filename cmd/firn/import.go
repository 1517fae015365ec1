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
	Files    []string `arg:"" optional:"" help:"Files or patterns, plain or gzip. Standard input if there are none, or for -."`

	Format    string   `enum:",csv,json,parquet" default:"" help:"csv, json (JSON Lines) or parquet. By default the content tells."`
	Delimiter string   `placeholder:"CHAR" help:"What separates fields; 'tab' for a tab. By default the content tells."`
	Encoding  string   `placeholder:"NAME" help:"Such as utf-8, windows-1250 or shift_jis. By default UTF-8, UTF-16 or Windows-1252, as the content tells."`
	Header    string   `enum:"auto,yes,no" default:"auto" help:"Whether a row names the columns: ${enum}."`
	Skip      *int     `placeholder:"N" help:"Lines above the header. By default titles are found."`
	Decimal   string   `enum:",point,comma" default:"" help:"Whether 1.234 is about one (point) or over a thousand (comma), where the files do not tell."`
	DateOrder string   `enum:",dmy,mdy" default:"" help:"Whether 03/04/2026 is in April (dmy) or March (mdy), where the files do not tell."`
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

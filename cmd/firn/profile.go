package main

import (
	"context"
	"io"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/picture"
)

type profileCommand struct {
	Database string `arg:""`
	Query    string `arg:"" help:"The query. Statements before it, such as SET, run first."`
	Output   string `short:"o" placeholder:"FILE" help:"Write the page to this file, and not to standard output."`
}

func (p *profileCommand) Run(ctx context.Context, c console) error {
	return database.With(ctx, p.Database, database.Read, func(db *database.Database) error {
		return c.writeTo(p.Output, func(w io.Writer) error { return picture.Draw(ctx, db, p.Query, w) })
	})
}

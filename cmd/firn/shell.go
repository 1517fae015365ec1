package main

import (
	"context"
	"errors"
	"strings"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/render"
	"github.com/firndb/firn/cmd/firn/internal/shell"
	"github.com/firndb/firn/internal/vfs"
)

type shellCommand struct {
	Database string        `arg:"" optional:"" help:"The database, which is created if it is missing. Without one, a database in memory."`
	Execute  *string       `short:"e" placeholder:"SQL" help:"Run these statements, and exit."`
	Format   render.Format `enum:"table,csv,tsv,json,spreadsheet" default:"table" help:"How to show rows: ${enum}."`
	Force    bool          `help:"Go on after a statement fails. The exit code is still 1."`
	Encoding string        `placeholder:"NAME" help:"Of a script without a byte-order mark, such as windows-1250. UTF-8 by default."`
}

func (s *shellCommand) Run(ctx context.Context, c console) error {
	err := s.open(ctx, c, database.Create)
	if errors.Is(err, vfs.ErrLocked) {
		c.tell("Another process is writing this database, so it is open for reading only.")
		return s.open(ctx, c, database.Read)
	}
	return err
}

func (s *shellCommand) open(ctx context.Context, c console, access database.Access) error {
	return database.With(ctx, s.Database, access, func(db *database.Database) error {
		sh := shell.Shell{DB: db, Out: c.out, Err: c.err, Format: s.Format, Force: s.Force}
		switch {
		case s.Execute != nil:
			return sh.Script(ctx, strings.NewReader(*s.Execute))
		case isTerminal(c.in) && isTerminal(c.out):
			return sh.Interact(context.WithoutCancel(ctx)) // there, Ctrl-C ends a statement and not the program
		}
		sh.Encoding = s.Encoding
		return sh.Script(ctx, c.in)
	})
}

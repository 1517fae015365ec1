package main

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/dump"
	"github.com/firndb/firn/driver"
)

type checkCommand struct {
	Database string `arg:""`
}

func (k *checkCommand) Run(ctx context.Context, c console) error {
	return database.With(ctx, k.Database, database.Read, func(db *database.Database) error {
		tables, err := db.Texts(ctx,
			`SELECT table_schema, table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE'
			ORDER BY 1, 2`)
		if err != nil {
			return err
		}
		const table, message = 0, 3 // columns of CHECK TABLE
		damaged := 0
		for _, t := range tables {
			findings, err := db.Texts(ctx, "CHECK TABLE "+database.Name(t...))
			if err != nil {
				return err
			}
			for _, f := range findings {
				if _, err := fmt.Fprintf(c.out, "%s: %s\n", f[table], f[message]); err != nil {
					return err
				}
			}
			if findings[len(findings)-1][message] != "OK" {
				damaged++
			}
		}
		if damaged > 0 {
			return fmt.Errorf("%d of %d tables are damaged", damaged, len(tables))
		}
		return nil
	})
}

type backupCommand struct {
	Database string `arg:""`
	Folder   string `arg:"" help:"A folder that is new or empty."`
}

func (b *backupCommand) Run(ctx context.Context) error {
	return database.With(ctx, b.Database, database.Read, func(db *database.Database) error {
		return driver.Backup(ctx, db.Pool, b.Folder)
	})
}

type dumpCommand struct {
	Database     string `arg:""`
	Output       string `short:"o" placeholder:"FILE" help:"Write to this file, and not to standard output."`
	AllDatabases bool   `help:"Dump every database in the folder, each after CREATE DATABASE and USE."`
}

func (d *dumpCommand) Run(ctx context.Context, c console) error {
	return database.With(ctx, d.Database, database.Read, func(db *database.Database) error {
		return c.writeTo(d.Output, func(w io.Writer) error {
			out := bufio.NewWriter(w)
			left, err := dump.Write(ctx, db, out, d.AllDatabases)
			if err != nil {
				return err
			}
			if len(left) > 0 {
				c.tell("The databases %q are not in the dump; --all-databases adds them.", left)
			}
			return out.Flush()
		})
	})
}

package firntest

import (
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/internal/textfile"
)

// Template is a database that is built once, when a test first needs it, and that tests get copies of.
// It is safe for concurrent use, and needs no closing.
type Template struct {
	options []Option
	built   func() (*backend.Provider, error)
}

// FromFunc returns a template that build fills. The options hold for it and for its copies.
func FromFunc(build func(*sql.DB) error, options ...Option) *Template {
	return &Template{options, sync.OnceValues(func() (*backend.Provider, error) {
		config, err := configure(options)
		if err != nil {
			return nil, err
		}
		provider, err := backend.Open(config.Options())
		if err != nil {
			return nil, err
		}
		connector, err := driver.NewConnector(config.WithProvider(provider))
		if err != nil {
			return nil, err
		}
		db := sql.OpenDB(connector)
		defer db.Close() //nolint:errcheck // it only rolls back what build left open
		return provider, build(db)
	})}
}

// FromFiles returns a template made by running the SQL files that match a pattern, in the order of their names, in
// which numbers count by their value. Files named *.down.sql are left out, and so is what follows the line with which
// goose, sql-migrate or dbmate begins to undo a migration.
func FromFiles(pattern string, options ...Option) *Template {
	return fromScripts(pattern, filepath.Glob, os.ReadFile, options)
}

// FromFS is FromFiles for a file system, such as an embed.FS.
func FromFS(files fs.FS, pattern string, options ...Option) *Template {
	return fromScripts(pattern,
		func(pattern string) ([]string, error) { return fs.Glob(files, pattern) },
		func(name string) ([]byte, error) { return fs.ReadFile(files, name) }, options)
}

var downMarker = regexp.MustCompile(`(?im)^--\s*(\+goose\s+|\+migrate\s+|migrate:)down\b`)

func fromScripts(
	pattern string, glob func(string) ([]string, error), read func(string) ([]byte, error), options []Option,
) *Template {
	return FromFunc(func(db *sql.DB) error {
		names, err := glob(pattern)
		if err != nil {
			return err
		}
		if len(names) == 0 {
			return fmt.Errorf("no file matches %s", pattern)
		}
		slices.SortFunc(names, compareNames)
		db.SetMaxOpenConns(1) // what one file sets holds for the next
		for _, name := range names {
			script, err := read(name)
			if err == nil {
				script, err = io.ReadAll(textfile.Decode(bytes.NewReader(script), textfile.UTF8))
			}
			up := downMarker.Split(string(script), 2)[0]
			if err == nil && !strings.HasSuffix(name, ".down.sql") && strings.TrimSpace(up) != "" {
				_, err = db.Exec(up)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	}, options...)
}

// New returns a copy of the template, which is closed when the test ends. It copies no rows.
// Options that belong to a database as a whole, such as partition_rows, stay the template's.
func (tp *Template) New(t testing.TB, options ...Option) *sql.DB {
	t.Helper()
	return open(t, tp.clone(t, options))
}

// clone returns the settings of a new copy, which is their Provider.
func (tp *Template) clone(t testing.TB, options []Option) driver.Config {
	t.Helper()
	source, err := tp.built()
	if err != nil {
		t.Fatalf("building the template: %v", err)
	}
	config, err := configure(slices.Concat(tp.options, options))
	if err != nil {
		t.Fatal(err)
	}
	clone, err := source.Clone(config.Now)
	if err != nil {
		t.Fatalf("copying the template: %v", err)
	}
	closeAtEnd(t, clone, "copy of the template")
	return config.WithProvider(clone)
}

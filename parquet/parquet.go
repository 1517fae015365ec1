// Package parquet lets queries read Parquet files where they are, without loading them:
//
//	SELECT kind, COUNT(*) FROM read_parquet('events/**/*.parquet') WHERE day = '2026-01-02' GROUP BY kind
//
// Each row group is a partition, which filters, Top-K and joins skip by its statistics and by the key=value folders of
// its path. docs/parquet.md has the types. The driver does not import this package, so only a program that does links
// in a Parquet library.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/internal/fileset"
	"github.com/firndb/firn/internal/parquetfile"
	"github.com/firndb/firn/partitions"
)

// Function returns read_parquet(path [, collation]), for the TableFunctions of a driver.Config or of backend.Options.
//
// The path names a file, a folder or a pattern within the session's file_dir. The collation is that of text whose file
// names none: utf8mb4_0900_ai_ci unless it is given. Statistics compare bytes, so text prunes best as utf8mb4_0900_bin.
func Function() backend.TableFunction { return backend.TableFunction{Name: "read_parquet", Open: open} }

// table is the files that a pattern matched.
type table struct {
	*parquetfile.Table
	root    *os.Root
	pattern string
}

var (
	errArguments  = errors.New("it takes a path, and perhaps the name of a collation")
	collationName = regexp.MustCompile(`^\w*$`)
)

func open(ctx context.Context, call backend.Call) (partitions.Table, error) {
	var args [2]string
	if len(call.Args) == 0 || len(call.Args) > len(args) {
		return nil, errArguments
	}
	for i, arg := range call.Args {
		switch text := arg.(type) {
		case string:
			args[i] = text
		case []byte:
			args[i] = string(text)
		default:
			return nil, errArguments
		}
	}
	if !collationName.MatchString(args[1]) {
		return nil, errArguments
	}
	root, pattern, err := call.FileRoot(args[0])
	if err != nil {
		return nil, err
	}
	t := &table{root: root, pattern: filepath.ToSlash(pattern)}
	if err := t.openFiles(ctx, parquetfile.Options{Collation: args[1]}); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return t, nil
}

func (t *table) find() ([]string, error) {
	names, err := fileset.Find(t.root.FS(), t.pattern, "*.parquet")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.pattern, err)
	}
	return names, nil
}

// openFiles tries again after a failure, if the files are others by then: an export has replaced them meanwhile.
func (t *table) openFiles(ctx context.Context, o parquetfile.Options) error {
	const tries = 20
	names, err := t.find()
	for range tries {
		if err == nil {
			if t.Table, err = parquetfile.Open(ctx, t.root, names, o); err == nil {
				return nil
			}
		}
		now, findErr := t.find()
		if findErr != nil || slices.Equal(now, names) {
			break
		}
		names, err = now, nil
	}
	if err == nil {
		return errors.New("the files keep changing")
	}
	return err
}

// Changed reports whether the pattern now matches other files. See backend.TableFunction.
func (t *table) Changed() bool {
	names, err := t.find()
	return err != nil || !t.IsOf(names)
}

// Close releases the files.
func (t *table) Close() error { return errors.Join(t.Table.Close(), t.root.Close()) }

package parquetfile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/firndb/firn/internal/dialect"
)

// fileRows is the most rows in one file of a table's folder.
var fileRows int64 = 16 * groupRows

// snapshot is a transaction that reads tables of the current database.
type snapshot struct {
	ctx context.Context
	tx  *sql.Tx
}

func inSnapshot(ctx context.Context, db *sql.DB, work func(snapshot) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	if err := work(snapshot{ctx, tx}); err != nil {
		_ = tx.Rollback() // the context may have done that already
		return err
	}
	return tx.Commit()
}

// texts returns one column of a result.
func (s snapshot) texts(column int, query string, args ...any) (all []string, _ error) {
	rows, err := s.tx.QueryContext(s.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	texts, targets := make([]string, len(names)), make([]any, len(names))
	for i := range texts {
		targets[i] = &texts[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, texts[column])
	}
	return all, rows.Err()
}

var clusterClause = regexp.MustCompile("\n\\)[^\n]* CLUSTER BY \\(((`([^`]|``)*`,? ?)+)\\)[^'\n]*$")

// export hands write an exporter of a table's rows, in the order of its cluster key.
func (s snapshot) export(table string, write func(*exporter) error) error {
	const columnTypes = `
		SELECT CONCAT(column_type, IF(collation_name <> 'utf8mb4_0900_ai_ci', CONCAT(' COLLATE ', collation_name), ''))
		FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ? ORDER BY ordinal_position`
	declared, err := s.texts(0, columnTypes, table)
	if err != nil {
		return err
	}
	definition, err := s.texts(1, "SHOW CREATE TABLE "+dialect.QuoteName(table))
	if err != nil {
		return err
	}
	query := "SELECT * FROM " + dialect.QuoteName(table)
	if key := clusterClause.FindStringSubmatch(strings.Join(definition, "")); key != nil {
		query += " ORDER BY " + key[1]
	}
	rows, err := s.tx.QueryContext(s.ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	e, err := newExporter(rows, declared)
	if err == nil {
		err = write(e)
	}
	return errors.Join(err, rows.Err())
}

// WriteTable writes a table or view of the current database as one file. Unlike Write, it records each type as
// declared.
func WriteTable(ctx context.Context, db *sql.DB, table string, w io.Writer) error {
	return inSnapshot(ctx, db, func(s snapshot) error {
		return s.export(table, func(e *exporter) error {
			_, err := e.write(w, math.MaxInt64)
			return err
		})
	})
}

// WriteDatabase writes one snapshot of the current database's tables, each as a folder of files, into a folder that is
// new or empty. If it fails it leaves none of them.
func WriteDatabase(ctx context.Context, db *sql.DB, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty: it holds %s", dir, entries[0].Name())
	}
	var made []string
	err = inSnapshot(ctx, db, func(s snapshot) error {
		tables, err := s.texts(0, `SELECT table_name FROM information_schema.tables
			WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE' ORDER BY 1`)
		if err != nil {
			return err
		}
		for _, table := range tables {
			folder := filepath.Join(dir, folderName(table))
			if err := os.Mkdir(folder, 0o777); err != nil {
				return err
			}
			made = append(made, folder)
			if err := s.export(table, func(e *exporter) error { return e.writeFolder(folder) }); err != nil {
				return fmt.Errorf("table %s: %w", table, err)
			}
		}
		return nil
	})
	for _, folder := range made {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(folder))
		}
	}
	return err
}

// folderName escapes as a URL does, and the dots too, so that no name leads out of the folder.
func folderName(table string) string {
	return strings.NewReplacer(".", "%2E", "+", "%20").Replace(url.QueryEscape(table))
}

// writeFolder writes one file at least, which tells an empty table's columns.
func (e *exporter) writeFolder(folder string) error {
	for part := 0; part == 0 || e.more; part++ {
		f, err := os.Create(filepath.Join(folder, fmt.Sprintf("part-%05d.parquet", part)))
		if err != nil {
			return err
		}
		_, err = e.write(f, fileRows)
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

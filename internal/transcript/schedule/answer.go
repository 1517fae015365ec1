package schedule

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// answer runs a statement, and returns its rows, its rows affected or its error's number.
func answer(ctx context.Context, conn *sql.Conn, text string) (string, error) {
	run := affected
	if strings.HasPrefix(text, "select") {
		run = sortedRows
	}
	result, err := run(ctx, conn, text)
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return fmt.Sprint("error ", e.Number), nil
	}
	return result, err
}

func affected(ctx context.Context, conn *sql.Conn, text string) (string, error) {
	result, err := conn.ExecContext(ctx, text)
	if err != nil {
		return "", err
	}
	n, err := result.RowsAffected()
	return fmt.Sprint(n), err
}

// sortedRows returns rows as "[[1 10] [2 20]]". Whole numbers that are not negative sort by value, as shorter texts
// come first.
func sortedRows(ctx context.Context, conn *sql.Conn, text string) (string, error) {
	rows, err := conn.QueryContext(ctx, text)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	names, err := rows.Columns()
	var all [][]string
	for err == nil && rows.Next() {
		var row []string
		row, err = scan(rows, len(names))
		all = append(all, row)
	}
	slices.SortFunc(all, func(a, b []string) int { return slices.CompareFunc(a, b, compareCells) })
	return fmt.Sprint(all), errors.Join(err, rows.Err())
}

func compareCells(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

func scan(rows *sql.Rows, width int) ([]string, error) {
	values, targets := make([]sql.NullString, width), make([]any, width)
	for i := range values {
		targets[i] = &values[i]
	}
	err := rows.Scan(targets...)
	cells := make([]string, width)
	for i, v := range values {
		cells[i] = v.String
		if !v.Valid {
			cells[i] = "NULL"
		}
	}
	return cells, err
}

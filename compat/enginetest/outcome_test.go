package enginetest_test

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/go-sql-driver/mysql"
)

// outcome is what a statement gave, in a form that does not depend on Go's types.
type outcome struct {
	err      error
	rows     []string
	affected int64 // -1 if it is no INSERT, REPLACE, UPDATE or DELETE
}

var (
	changesRows = regexp.MustCompile(
		`(?is)^\s*(/\*.*?\*/\s*)?(insert|replace|update|delete|with\b.*\)\s*(update|delete))\b`)
	ordersRows = regexp.MustCompile(`(?i)order\s+by[^)]*$`)
	fraction   = regexp.MustCompile(`^-?\d+(\.\d+|(\.\d+)?e[-+]?\d+)$`)
)

func run(ctx context.Context, c *sql.Conn, text string, prepared bool, args ...any) (o outcome) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	exec := func() (sql.Result, error) { return c.ExecContext(ctx, text) }
	query := func() (*sql.Rows, error) { return c.QueryContext(ctx, text) }
	if prepared {
		st, err := c.PrepareContext(ctx, text)
		if err != nil {
			return outcome{err: err}
		}
		defer st.Close()
		exec = func() (sql.Result, error) { return st.ExecContext(ctx, args...) }
		query = func() (*sql.Rows, error) { return st.QueryContext(ctx, args...) }
	}
	if changesRows.MatchString(text) {
		r, err := exec()
		o.err = err
		if err == nil {
			o.affected, o.err = r.RowsAffected()
		}
		return o
	}
	o.affected = -1
	o.rows, o.err = read(query())
	if !ordersRows.MatchString(text) {
		slices.Sort(o.rows)
	}
	return o
}

// read returns the last result set, which is the one that the suites know of a CALL.
func read(rows *sql.Rows, err error) (lines []string, _ error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for more := true; more && err == nil; more = rows.NextResultSet() {
		var names []string
		names, err = rows.Columns()
		for lines = nil; err == nil && rows.Next(); {
			values, targets := make([]any, len(names)), make([]any, len(names))
			for i := range values {
				targets[i] = &values[i]
			}
			err = rows.Scan(targets...)
			lines = append(lines, line(values))
		}
	}
	return lines, errors.Join(err, rows.Err())
}

func line(values []any) string {
	cells := make([]string, len(values))
	for i, v := range values {
		cells[i] = cell(v)
		if fraction.MatchString(cells[i]) { // the suites are loose about scale and floating point
			f, _ := strconv.ParseFloat(cells[i], 64)
			f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'e', 11, 64), 64)
			cells[i] = strconv.FormatFloat(f, 'f', -1, 64)
			// it differs from run to run
		} else if t, ok := v.(time.Time); ok && min(time.Since(t).Abs(), recordedAt.Sub(t).Abs()) < 24*time.Hour {
			cells[i] = "recently"
		}
	}
	return strings.Join(cells, "|")
}

func cell(value any) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case bool:
		return map[bool]string{false: "0", true: "1"}[v]
	case []byte:
		return string(v)
	case time.Time:
		if v.IsZero() || v.Year() < 0 {
			return "0000-00-00"
		}
		return v.UTC().Format("2006-01-02 15:04:05.999999")
	case interface{ JSONString() (string, error) }:
		text, _ := v.JSONString()
		return text
	}
	return fmt.Sprint(value)
}

func (o outcome) String() string {
	if o.err != nil {
		return o.err.Error()
	}
	return fmt.Sprintf("%d %q", o.affected, o.rows)
}

// digest stands for an outcome in the record of MySQL's. An error goes by its number.
func (o outcome) digest() string {
	if o.err != nil {
		return fmt.Sprint("error ", number(o.err))
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(o.String())))
}

// expected returns what the suite asserts, given an outcome to say what kind of statement it is.
func (a assertion) expected(like outcome) outcome {
	want := outcome{affected: like.affected}
	if a.fails {
		return outcome{err: &mysql.MySQLError{Number: a.number}}
	}
	if a.unchecked {
		return outcome{affected: like.affected, rows: like.rows}
	}
	for _, row := range a.rows {
		if len(row) > 0 && types.IsOkResult(row) {
			if like.affected >= 0 {
				want.affected = int64(types.GetOkResult(row).RowsAffected)
			}
		} else if len(row) > 0 {
			want.rows = append(want.rows, line(row))
		}
	}
	if !ordersRows.MatchString(a.text) {
		slices.Sort(want.rows)
	}
	return want
}

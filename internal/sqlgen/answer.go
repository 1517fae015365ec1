package sqlgen

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"
)

var blur = strings.NewReplacer("é", "e", " ", "")

// Answer runs q, and returns a line for each row, in a form that is the same for all right answers.
func (q Query) Answer(ctx context.Context, conn *sql.Conn) (lines []string, err error) {
	rows, err := conn.QueryContext(ctx, q.SQL)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	row := make([]sql.NullString, len(q.columns))
	targets := make([]any, len(q.columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		values := make([]string, len(row))
		for i, v := range row {
			values[i] = q.columns[i].canonical(v)
			// Under some plans MySQL shows the decimals of the branch that is taken, not those of the column.
			if q.columns[i].kind == decimal && strings.Contains(values[i], ".") && strings.Contains(q.SQL, "CASE") {
				values[i] = strings.TrimSuffix(strings.TrimRight(values[i], "0"), ".")
			}
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	if !q.ordered {
		slices.Sort(lines)
	}
	return lines, rows.Err()
}

func (v value) canonical(s sql.NullString) string {
	switch {
	case !s.Valid:
		return "NULL"
	case v.kind == text && v.blurred:
		return blur.Replace(strings.ToLower(s.String))
	case v.kind == double:
		if x, err := strconv.ParseFloat(s.String, 64); err == nil {
			return strconv.FormatFloat(x+0, 'g', -1, 64) // adding zero makes -0 into 0
		}
	}
	return s.String
}

// Package transcript replays sessions that are kept as text, so that Firn and a real MySQL can be held to the same
// file.
//
// A statement begins with "> ", and goes on over lines that begin with a tab. Its outcome follows: a heading and rows
// for each result set, counts, or an error's number and SQLSTATE. Before the > may stand a digit, which names another
// connection, and then "exec" for counts, "types" for column types and Go values, or "message" for an error's text.
// " <- " at a statement's end lists arguments by their names in this package. Lines that begin with # are comments.
package transcript

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"
)

// Step is a statement with its outcome.
type Step struct {
	Line      int
	Text      string // as in the file, with the comments before it
	Want, Got string
}

var prompt = regexp.MustCompile(`(?m)^(\d?)(exec|types|message|)> (.*(?:\n\t.*)*)\n`)

// Replay runs the statements of a transcript.
func Replay(ctx context.Context, db *sql.DB, text string) (steps []Step, err error) {
	connections := map[string]*sql.Conn{}
	defer func() {
		for _, c := range connections {
			err = errors.Join(err, c.Close())
		}
	}()
	from := 0
	for _, m := range prompt.FindAllStringSubmatchIndex(text, -1) {
		name, mode, statement := text[m[2]:m[3]], text[m[4]:m[5]], text[m[6]:m[7]]
		if connections[name] == nil {
			c, err := db.Conn(ctx)
			if err != nil {
				return nil, err
			}
			connections[name] = c
		}
		want := outcomeAt(text[m[1]:])
		steps = append(steps, Step{
			1 + strings.Count(text[:m[0]], "\n"), text[from:m[1]], want, run(ctx, connections[name], mode, statement),
		})
		from = m[1] + len(want)
	}
	return steps, nil
}

func outcomeAt(text string) string {
	end := 0
	for line := range strings.Lines(text) {
		if line == "\n" || line[0] == '#' || prompt.MatchString(line) {
			break
		}
		end += len(line)
	}
	return text[:end]
}

func run(ctx context.Context, c *sql.Conn, mode, statement string) string {
	statement, names, _ := strings.Cut(statement, " <- ")
	var args []any
	for name := range strings.FieldsSeq(names) {
		arg, ok := arguments[name]
		if !ok {
			return "no argument is called " + name + "\n"
		}
		args = append(args, arg)
	}
	out, err := query(ctx, c, mode, statement, args)
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if ok && mode == "message" {
		return fmt.Sprintf("error %d %s %s\n", e.Number, e.SQLState[:], e.Message)
	}
	if ok {
		return fmt.Sprintf("error %d %s\n", e.Number, e.SQLState[:])
	}
	if err != nil {
		return "error in the driver\n"
	}
	return out
}

func query(ctx context.Context, c *sql.Conn, mode, statement string, args []any) (string, error) {
	if mode == "exec" {
		r, err := c.ExecContext(ctx, statement, args...)
		if err != nil {
			return "", err
		}
		affected, err := r.RowsAffected()
		id, idErr := r.LastInsertId()
		return fmt.Sprintf("affected %d, id %d\n", affected, id), errors.Join(err, idErr)
	}
	rows, err := c.QueryContext(ctx, statement, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var out strings.Builder
	for more := true; more; more = rows.NextResultSet() {
		if err := printRows(&out, rows, mode == "types"); err != nil {
			return "", err
		}
	}
	return out.String(), rows.Err()
}

func printRows(out *strings.Builder, rows *sql.Rows, typed bool) error {
	columns, err := rows.ColumnTypes()
	cells := make([]string, len(columns))
	values := make([]any, len(columns))
	targets := make([]any, len(columns))
	for i, c := range columns {
		cells[i] = c.Name()
		targets[i] = &values[i]
		if typed {
			cells[i] += " " + c.DatabaseTypeName() + " " + c.ScanType().String()
			if precision, scale, ok := c.DecimalSize(); ok && precision < 100 {
				cells[i] += fmt.Sprintf("(%d,%d)", precision, scale)
			}
		}
	}
	if len(columns) > 0 {
		fmt.Fprintf(out, "[%s]\n", strings.Join(cells, "|"))
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		for i, v := range values {
			cells[i] = cell(v)
			if typed && v != nil {
				cells[i] += fmt.Sprintf(" %T", v)
			}
		}
		fmt.Fprintln(out, strings.Join(cells, "|"))
	}
	return errors.Join(err, rows.Err())
}

func cell(value any) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case time.Time:
		return v.Format("2006-01-02 15:04:05.999999")
	case []byte:
		if len(v) == 0 || !utf8.Valid(v) || strings.ContainsFunc(string(v), unicode.IsControl) {
			return strconv.Quote(string(v))
		}
		return string(v)
	}
	return fmt.Sprint(value)
}

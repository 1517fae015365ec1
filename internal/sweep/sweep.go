// Package sweep makes statements from tables, so that what is tried does not depend on anyone's taste: each operator
// with each type and form of operand in each clause, each function with each type in each place, each conversion in a
// write, and texts under each collation. bench/sweep puts all of them to Firn and to MySQL, and records MySQL's answers
// to a seeded part, to which the driver's tests hold Firn.
package sweep

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// Statement is one probe.
type Statement struct {
	Family, Subject string // such as "function" and "ROUND"
	SQL             string
	Args            []any
	// Check is set for a write. It reads what was written, which is then rolled back.
	Check string
}

func (s Statement) String() string {
	if len(s.Args) == 0 {
		return s.SQL
	}
	return fmt.Sprintf("%s <- %s", s.SQL, strings.TrimPrefix(fmt.Sprintf("%#v", s.Args), "[]interface {}"))
}

// Key names a statement in a file of answers.
func (s Statement) Key() uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(s.String())) // it cannot fail
	return h.Sum64()
}

// IsSampled reports whether s is in the part that the driver's tests run.
func (s Statement) IsSampled() bool {
	const seed, oneIn = 7, 23
	return s.Key()%oneIn == seed
}

// All yields every statement.
func All() iter.Seq[Statement] {
	return func(yield func(Statement) bool) {
		for _, family := range []func() []Statement{typedOperators, operandForms, functions, writes, texts, keywords} {
			for _, s := range family() {
				if !yield(s) {
					return
				}
			}
		}
	}
}

// Setup returns the statements that make the tables and the session which All needs, in an empty database.
func Setup() []string {
	return slices.Concat([]string{
		"SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci", "SET time_zone = '+00:00', timestamp = 1718000000, @two = 2",
	}, operandTables(), formTables, sinkTables(), textTables())
}

// Outcome is what a statement gave.
type Outcome struct {
	Error    uint16
	Warnings string // their numbers, each once, without the notes
	Rows     string // quoted values, or NULL, with a tab between two of them
}

// Run runs a statement. The error is of the connection, not of the statement.
func (s Statement) Run(ctx context.Context, c *sql.Conn) (o Outcome, err error) {
	if s.Check != "" {
		if _, err := c.ExecContext(ctx, "BEGIN"); err != nil {
			return o, err
		}
		defer func() {
			_, undone := c.ExecContext(ctx, "ROLLBACK")
			err = errors.Join(err, undone)
		}()
	}
	values, err := read(ctx, c, s.SQL, s.Args)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return Outcome{Error: refusal.Number}, nil
	}
	if err != nil {
		return o, err
	}
	conditions, err := read(ctx, c, "SHOW WARNINGS", nil)
	var numbers []string
	for condition := range slices.Chunk(conditions, 3) {
		if condition[0] != `"Note"` {
			numbers = append(numbers, strings.Trim(condition[1], `"`))
		}
	}
	slices.Sort(numbers)
	if s.Check != "" && err == nil {
		values, err = read(ctx, c, s.Check, nil)
	}
	return Outcome{Warnings: strings.Join(slices.Compact(numbers), ","), Rows: strings.Join(values, "\t")}, err
}

func read(ctx context.Context, c *sql.Conn, query string, args []any) (values []string, err error) {
	rows, err := c.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	columns, err := rows.Columns()
	row, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		for _, v := range row {
			values = append(values, show(v))
		}
	}
	return values, errors.Join(err, rows.Err())
}

func show(v sql.NullString) string {
	const longest = 300
	switch {
	case !v.Valid:
		return "NULL"
	case len(v.String) > longest:
		return fmt.Sprintf("%q…%d:%x", v.String[:longest/3], len(v.String), Statement{SQL: v.String}.Key())
	}
	return strconv.Quote(v.String)
}

// Answers holds outcomes by their statements' keys.
type Answers map[uint64]Outcome

// AppendAnswer appends a line of a file of answers.
func AppendAnswer(dst []byte, key uint64, o Outcome) []byte {
	return fmt.Appendf(dst, "%x\t%d\t%s\t%s\n", key, o.Error, o.Warnings, o.Rows)
}

// ParseAnswers reads a file of answers.
func ParseAnswers(text string) (Answers, error) {
	all := Answers{}
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 4)
		if len(fields) != 4 {
			return nil, fmt.Errorf("a malformed answer: %q", line)
		}
		key, errKey := strconv.ParseUint(fields[0], 16, 64)
		number, errNumber := strconv.ParseUint(fields[1], 10, 16)
		if err := errors.Join(errKey, errNumber); err != nil {
			return nil, err
		}
		all[key] = Outcome{uint16(number), fields[2], fields[3]}
	}
	return all, nil
}

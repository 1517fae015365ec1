package schema

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

var volatileFunctions = strings.Fields(
	`now sysdate curdate curtime current_timestamp current_date current_time localtime localtimestamp utc_date utc_time
	utc_timestamp rand random uuid uuid_short random_bytes connection_id user current_user database schema
	last_insert_id found_rows row_count sleep get_lock release_lock release_all_locks is_free_lock is_used_lock
	load_file version`)

// disallowedKind is a kind of thing that the expressions of a table may not have.
type disallowedKind int

const (
	volatileFunction disallowedKind = iota
	variable
	subqueryOrParameter
)

// code returns MySQL's error for it, in an expression where a volatile function gives volatileError.
func (k disallowedKind) code(volatileError sqlerr.Code) sqlerr.Code {
	isCheck := volatileError == sqlerr.ErrCheckFunction
	switch {
	case k == variable && isCheck:
		return sqlerr.ErrCheckVariable
	case k == variable:
		return sqlerr.ErrDefaultVariable
	case k == subqueryOrParameter && isCheck:
		return sqlerr.ErrCheckSubquery
	}
	return cmp.Or(volatileError, sqlerr.ErrDefaultSubquery)
}

// newExpression records e, which is for what. If volatileError is not 0, e must give one answer for one row.
func newExpression(e *dialect.Expr, volatileError sqlerr.Code, what string) (*Expression, error) {
	tree, err := e.Tree(context.Background())
	if err != nil {
		return nil, err
	}
	out := &Expression{Text: e.Text(), Mode: e.Mode()}
	var disallowed string
	var kind disallowedKind
	dialect.Walk(&sqlparser.ParenExpr{Expr: tree}, func(node sqlparser.SQLNode) bool {
		switch n := node.(type) {
		case *dialect.VariableExpr:
			disallowed, kind = n.Text, variable
		case *dialect.AssignExpr:
			disallowed, kind = "@"+n.Name, variable
		case *sqlparser.ColName:
			if name := n.Name.String(); !containsName(out.Columns, name) {
				out.Columns = append(out.Columns, name)
			}
		case *sqlparser.Subquery:
			disallowed, kind = "a subquery", subqueryOrParameter
		case *sqlparser.SQLVal:
			if n.Type == sqlparser.ValArg {
				disallowed, kind = "a parameter", subqueryOrParameter
			}
		case *sqlparser.FuncExpr:
			if volatileError != 0 && slices.Contains(volatileFunctions, n.Name.Lowered()) {
				disallowed = n.Name.Lowered()
				kind = volatileFunction
			}
		}
		return true
	})
	if disallowed != "" {
		code := kind.code(volatileError)
		return nil, code.New("Expression of %s contains a disallowed function: %s.", what, disallowed)
	}
	return out, nil
}

// Parse returns the expression.
func (e *Expression) Parse() (*dialect.Expr, error) { return dialect.ParseExpr(e.Text, e.Mode) }

func (e *Expression) reads(column string) bool { return e != nil && containsName(e.Columns, column) }

// Package bind turns a parsed SELECT into a plan: it resolves names and types by MySQL's rules, and leaves every
// choice of how to run it to the rules. It takes time in proportion to the statement, and does not change the tree.
package bind

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// ErrUnsupported is in the chain of an error for valid SQL that Firn's operators cannot run.
var ErrUnsupported = errors.New("not supported")

// Limits on one statement.
const (
	MaxJoinedTables = 64
	MaxViewNesting  = 64
	MaxCTEs         = 5000      // each use of one that reads an outer row counts
	MaxParts        = 2_000_000 // of an expression, once an operand is repeated for each comparison that it is in
)

// Catalog tells the binder what names mean.
type Catalog interface {
	// Lookup finds a table or view. An empty database is the current one.
	Lookup(database, name string, asOf *ast.AsOf) (Relation, error)
	// Stock returns a table function, or a JSON_TABLE whose document is the argument :v1, as Foreign or Columnar.
	Stock(source ast.TableExpr) (Relation, error)
}

// Relation is what a table's name stands for: one of Stored, View and Foreign.
type Relation struct {
	Database string
	Stored   plan.Table
	View     ast.SelectStatement
	Columns  []string // the view's, if it names them
	Foreign  *plan.Foreign
	Columnar *plan.Columnar // only of a table function

	Invisible []bool                 // by column of Stored, if * leaves some out
	HasIndex  func(name string) bool // of Stored, for a hint
	Shown     []types.Type           // by column of Stored: its type, with ZEROFILL and the decimals of FLOAT(M,D)

	ViewDatabase string              // of the tables that View names without one, if that is not Database
	Sees         map[string][]string // as in schema.Routine; may be nil
	CheckOption  string              // of the view: "LOCAL", "CASCADED" or empty
	Opaque       bool                // the view is ALGORITHM=TEMPTABLE, so its rows are not its tables'
}

// Extra says which values follow a query's own columns in its result.
type Extra uint8

// The kinds of extra values.
const (
	NoExtra Extra = iota
	RowIDs        // of the outermost SELECT's stored tables
)

// Modes has the settings that change what an expression means. Its zero value is the default of each.
type Modes struct {
	SignedSubtraction bool // NO_UNSIGNED_SUBTRACTION
	NoLikeEscape      bool // NO_BACKSLASH_ESCAPES
	CutsFractions     bool // TIME_TRUNCATE_FRACTIONAL
	RealAsFloat       bool
	MySQLOnly         bool // firn_mysql_only
	MoreDivision      int  // div_precision_increment, less its default
}

// Options is what binding depends on besides the statement.
type Options struct {
	Catalog     Catalog
	Params      []types.Type     // of :v1, :v2, …
	Collation   *types.Collation // of literals; nil for the default
	Database    string           // of tables that are named without one; empty for the current one
	Extra       Extra
	Changes     []string // with RowIDs: the aliases of the tables that the statement updates or deletes from
	FullGroupBy bool     // ONLY_FULL_GROUP_BY
	Strict      bool     // a text that is read as a number or date must be one

	Modes
	// Namespace has the names that are no table's columns, and Slot returns the value of one.
	Namespace *Namespace
	Slot      func(Slot) *expr.Expr
	// SessionVariable, if set, binds @name and @@name.
	SessionVariable func(dialect.Variable) (*expr.Expr, error)
	// Assign, if set, binds @name := value.
	Assign func(name string, value *expr.Expr) (*expr.Expr, error)
	// Stored, if set, returns what a query sees of a stored table's column: mostly, the column itself.
	Stored func(column *expr.Expr) *expr.Expr
	// SessionFunction, if set, binds a built-in function that needs the session. Its arguments have been counted.
	SessionFunction func(f function.Entry, args []*expr.Expr) (*expr.Expr, error)
	// Call, if set, binds a function that is not built in: a stored one, or a user's. It returns nil if there is none.
	Call func(database, name string, args []*expr.Expr) (*expr.Expr, error)
	// HasFunction, if set, reports whether Call would find a function of that name.
	HasFunction func(name string) bool
	// IsColumn, if set, reports whether a parameter stands for a column of a row.
	IsColumn func(param int) bool
	// Argument, if set, returns one of the statement's arguments as the type that it has in a place.
	Argument func(param *expr.Expr, p Place) (*expr.Expr, error)
	// ArgumentFits, which is set with it, reports whether a collation's character set has all of a string argument.
	ArgumentFits func(param int, c *types.Collation) bool
	// Default, if set, returns the default of a stored column.
	Default func(column plan.Origin) (types.Value, error)
	// CheckDate, if set, may refuse a constant or parameter that is compared with a date of type t.
	CheckDate func(text *expr.Expr, t types.Type) error
	// Table, if set, is told of each table or view that the query itself names, with its columns.
	Table func(name string, columns []string)
	// Star, if set, is told what a * stands for, as a select list.
	Star func(star *ast.StarExpr, list string)
	// LockAhead, if set, locks the rows of an inner SELECT, which the query rows gives in a database. It may return
	// nil if the query will not be run.
	LockAhead func(block, rows *ast.Select, database string) (RowFilter, error)
	// Match returns the relevance of a row, given its id, in a full-text search of some columns of a table.
	Match func(t plan.Table, columns []int, mode dialect.SearchMode, id, search *expr.Expr) (*expr.Expr, error)
}

type binder struct {
	Options
	ctx *sql.Context
	q   *plan.Query

	correlation       *correlation // of the subquery being bound; nil in the outermost query
	ctes              *cteBinding  // the last that is in sight
	cteCount          int          // the bodies bound so far
	minDepth          int          // the least depth of a scope that a name was found in
	views             []string     // those being expanded, as database.name
	database          string       // of the innermost of them
	rowIDSource       *ast.Select  // whose tables give their row ids
	baseTables        []*baseTable // those to which columns can still be traced
	infoSchemaColumns expr.Set
	quotients         []*expr.Expr              // each ? / ? of two integers
	sees              map[string][]string       // of the innermost view
	selectedArguments map[expr.ID]*expr.Expr    // by the columns that are just an argument
	operands          []*expr.Expr              // under MySQLOnly: those of the expressions that are being bound
	blocks            map[*ast.Select]blockInfo // nil unless they are asked for

	lockedByCaller *ast.Select // the outermost, if its row ids are asked for
	unionLocks     map[*ast.Select]*ast.Lock
}

func newBinder(ctx *sql.Context, o Options) *binder {
	if o.Collation == nil {
		o.Collation = types.Default
	}
	return &binder{Options: o, ctx: ctx, database: o.Database, q: &plan.Query{}}
}

// failure carries an error up the binder's recursion, which is too deep and wide to check at each call.
// It never leaves the package.
type failure struct{ err error }

func fail(number sqlerr.Code, format string, args ...any) {
	panic(failure{number.New(format, args...)})
}

func unsupported(what string) {
	panic(failure{sqlerr.ErrNotSupported.New("%s is %w", what, ErrUnsupported)})
}

func check[T any](v T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return v
}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.err
	default:
		*err = sqlerr.ErrInternal.New("Internal error while binding: %v", r)
	}
}

// Query binds a SELECT. It ignores INTO.
func Query(ctx *sql.Context, s ast.SelectStatement, o Options) (_ *plan.Query, err error) {
	defer catch(&err)
	b := newBinder(ctx, o)
	if o.Extra == RowIDs {
		b.rowIDSource, _ = unwrap(s).(*ast.Select)
		b.lockedByCaller = b.rowIDSource
	}
	r := b.roundResults(b.query(s, nil))
	b.q.Root, b.q.Results = r.node, r.columns()
	for _, f := range r.fields {
		out := plan.Output{Name: f.name, Table: f.table, Type: f.e.Type, NotNull: f.notNull, Computed: f.computed}
		out.Origin = f.origin
		out.ShortInteger = f.isShortInteger
		if f.isCondition {
			out.Type = types.BigInt
		}
		b.q.Columns = append(b.q.Columns, out)
	}
	for _, ids := range r.rowIDs {
		if slices.ContainsFunc(o.Changes, func(alias string) bool { return strings.EqualFold(alias, ids.Alias) }) {
			ids.of.scan.Lock = plan.Lock{Mode: plan.ForUpdate}
		}
		ids.ScanAlias = ids.of.scan.Alias
		ids.Lock = ids.of.scan.Lock
		b.q.RowIDs = append(b.q.RowIDs, ids.RowIDs)
		b.q.Results = append(b.q.Results, ids.column)
	}
	if o.Strict {
		b.makeStrict()
	}
	return b.q, nil
}

// Scalar binds an expression that reads no table's column. If it has a subquery, only Query can run it.
func Scalar(ctx *sql.Context, e ast.Expr, o Options) (_ *expr.Expr, err error) {
	defer catch(&err)
	b := newBinder(ctx, o)
	bound := b.scalar(e, b.newScope(nil, nil, fieldList))
	if o.Strict {
		var none expr.Set
		bound = b.strictExpr(bound, none)
	}
	return expr.Fold(expr.Retype(bound, bound.Type.Shown()), nil), nil
}

// unwrap returns s without its parentheses and its hint.
func unwrap(s ast.SelectStatement) ast.SelectStatement {
	for {
		switch wrapper := s.(type) {
		case *ast.ParenSelect:
			s = wrapper.Select
		case *dialect.HintedQuery:
			s = wrapper.SelectStatement
		default:
			return s
		}
	}
}

// query binds a query whose names may reach outer, which may be nil. Each field of the result is a column.
func (b *binder) query(s ast.SelectStatement, outer *scope) relation {
	if err := b.ctx.Err(); err != nil {
		panic(failure{err})
	}
	defer func(ctes *cteBinding) { b.ctes = ctes }(b.ctes)
	switch s := unwrap(s).(type) {
	case *ast.Select:
		b.declareCTEs(s.With, outer)
		return b.queryBlock(s, outer)
	case *ast.SetOp:
		b.noteUnionLock(s)
		b.declareCTEs(s.With, outer)
		return b.setOperation(s, outer)
	}
	unsupported(ast.String(s))
	return relation{}
}

// roundResults rounds away the hidden digits of averages, as storing a row does, and gives each field a column
// of its own.
func (b *binder) roundResults(r relation) relation {
	columns, p := r.columns(), &plan.Project{Input: r.node}
	var seen expr.Set
	for i, c := range columns {
		if value := expr.Retype(c, c.Type.Shown()); value != c || seen.Has(c) {
			columns[i] = b.q.ColumnFor(c.Name, value)
			b.recordCopy(columns[i], c)
			p.Cols = append(p.Cols, columns[i])
			p.Values = append(p.Values, value)
		}
		seen.Add(c)
	}
	if len(p.Cols) > 0 {
		r.node = p
	}
	return r.withColumns(columns)
}

// project returns r with its fields' values replaced by columns that hold values.
func (b *binder) project(r relation, values []*expr.Expr) relation {
	r.node, values = b.q.Compute(r.node, values)
	return r.withColumns(values)
}

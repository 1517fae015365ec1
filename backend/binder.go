package backend

import (
	"slices"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// binder answers package bind's questions while it compiles one program, and notes what the program depends on.
type binder struct {
	x          *execution
	scope      *scope
	program    *program
	inSubquery map[*sqlparser.ColName]bool
	views      int
	source     plan.Source // what the program will read, if it is a query
	// the user variables that the statement sets, and a type that holds all their values
	changing map[string]types.Type
	widened  bool // changing has changed since names were read by it
}

func (x *execution) newBinder(in *scope, tree sqlparser.SQLNode) *binder {
	b := &binder{x: x, scope: in, program: &program{key: x.key(), strict: x.strict, args: x.argumentTypes()}}
	if in != nil && in.column != nil && tree != nil {
		b.inSubquery = map[*sqlparser.ColName]bool{}
		visit(tree, func(node sqlparser.SQLNode) bool {
			subquery, ok := node.(*sqlparser.Subquery)
			if ok {
				visit(subquery, func(node sqlparser.SQLNode) bool {
					if column, ok := node.(*sqlparser.ColName); ok {
						b.inSubquery[column] = true
					}
					return true
				})
			}
			return !ok
		})
	}
	return b
}

func (b *binder) options() bind.Options {
	return bind.Options{
		Catalog: b, Params: b.program.args, Collation: b.x.settings.collation,
		FullGroupBy: b.x.settings.mode.fullGroupBy, Variable: b.variable, Special: b.special, Call: b.call,
		Stored: b.stored, Match: b.match, SessionVariable: b.sessionVariable, Assign: b.assignment,
		Localize: b.localize, SpellsInteger: b.spellsInteger, SpellsDate: b.spellsDate, CheckDate: b.checkDate,
		Strict: b.x.strict, IsColumn: b.isColumn,
	}
}

// isColumn reports whether a parameter is a column of a row, or a routine's variable, which MySQL holds as one.
func (b *binder) isColumn(param int) bool {
	return param >= len(b.x.args) && b.program.places[param-len(b.x.args)].kind != inVariable
}

func (b *binder) variable(column *sqlparser.ColName) (*expr.Expr, error) {
	p, found, err := b.scope.find(column, b.inSubquery[column])
	if !found || err != nil {
		return nil, err
	}
	return b.param(p)
}

func (b *binder) sessionVariable(v dialect.Variable) (*expr.Expr, error) {
	if t, ok := b.changing[v.Name]; ok && v.Scope == dialect.User {
		return changingVariable(v.Name, t), nil
	}
	return b.param(place{variable: v})
}

func (b *binder) param(p place) (*expr.Expr, error) {
	if p.kind == inVariable {
		v, err := b.x.variable(p.variable)
		p.typ = v.Type
		if err != nil {
			return nil, err
		}
	}
	i := slices.Index(b.program.places, p)
	if i < 0 {
		i = len(b.program.places)
		b.program.places = append(b.program.places, p)
	}
	e := expr.NewParam(len(b.x.args)+i, p.typ)
	if p.kind != inVariable || p.variable.Scope == dialect.User {
		e.Origin = expr.Implicit
	}
	return e, nil
}

func (b *binder) special(node sqlparser.Expr) (*expr.Expr, error) {
	if b.scope == nil || b.scope.column == nil {
		return nil, nil
	}
	switch n := node.(type) {
	case *sqlparser.ValuesFuncExpr:
		if p, ok := b.scope.column("", n.Name.Name.String(), true); ok {
			return b.param(p)
		}
		return nil, unknownColumn(n.Name.Name.String(), "field list")
	case *sqlparser.Default:
		if b.scope.table == nil {
			return nil, nil
		}
		i := b.scope.table.Column(n.ColName)
		if i < 0 {
			return nil, unknownColumn(n.ColName, "field list")
		}
		c := &b.scope.table.Columns[i]
		if c.DefaultExpr != nil || c.DefaultNow || c.Generated != nil {
			return nil, sqlerr.ErrDefaultOfExpression.New(
				"DEFAULT function cannot be used with default value expressions")
		}
		if !c.HasDefault() {
			return nil, noDefault(c.Name)
		}
		return expr.NewConst(b.x.settings.fromRow(c.Default, c.Type).Value, c.Type), nil
	}
	return nil, nil
}

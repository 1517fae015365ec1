package bind

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Namespace says what names mean besides the columns of the tables that a query reads: a routine's variables, a
// trigger's rows, and the row that a statement is writing. Nil has none of them. A copy may be changed freely.
type Namespace struct {
	Locals     *Local // innermost first
	Conditions *NamedCondition
	Trigger    *Trigger
	Row        *Row
	// OnlyBuiltIns, if not 0, is the error for calling any other function, as a table's definition may not.
	OnlyBuiltIns sqlerr.Code
}

// SlotKind says which storage of a running statement a Slot is in.
type SlotKind uint8

// The kinds of slot.
const (
	InSession SlotKind = iota // a user or system variable
	InLocals
	InNewRow
	InOldRow
	InRow
)

// Slot is where a name's value is found when a statement runs.
type Slot struct {
	Kind     SlotKind
	Index    int
	Type     types.Type
	Variable dialect.Variable // its name, for all but a column
}

// Local is a routine's parameter or variable.
type Local struct {
	Slot  Slot
	Outer *Local
}

// NamedCondition is what DECLARE … CONDITION declares.
type NamedCondition struct {
	Name      string
	Condition dialect.Condition
	Outer     *NamedCondition
}

// Columns is a table's columns by name.
type Columns struct {
	Position func(name string) int // -1 if there is none
	Types    []types.Type
}

// Trigger says what NEW and OLD are.
type Trigger struct {
	Columns
	Timing, Event string
}

// Row is the row that a statement has in hand.
type Row struct {
	Columns
	Alias string
	Table plan.Table // that it is of; may be nil
	// Default, if set, returns what DEFAULT(column) is.
	Default func(position int) (types.Value, error)
	Upsert  *Upsert
}

// Upsert is what ON DUPLICATE KEY UPDATE sees beyond the row that is in the way. In the statement's row, the values
// that were to be inserted follow those of that row, and the columns of the source follow these.
type Upsert struct {
	Alias        string   // of the inserted row
	AliasColumns []string // its names for Given
	Given        []int    // the columns that the INSERT lists
	Source       []SourceColumn
}

// WithRow returns n with a row in hand.
func (n *Namespace) WithRow(row *Row) *Namespace {
	var out Namespace
	if n != nil {
		out = *n
	}
	out.Row = row
	return &out
}

// Local finds a routine's variable by its lower-case name.
func (n *Namespace) Local(name string) (Slot, bool) {
	if n == nil {
		return Slot{}, false
	}
	for l := n.Locals; l != nil; l = l.Outer {
		if l.Slot.Variable.Name == name {
			return l.Slot, true
		}
	}
	return Slot{}, false
}

// Condition returns the number or state that a condition stands for.
func (n *Namespace) Condition(c dialect.Condition) (dialect.Condition, error) {
	if c.Name == "" {
		return c, nil
	}
	if n != nil {
		for named := n.Conditions; named != nil; named = named.Outer {
			if named.Name == c.Name {
				return named.Condition, nil
			}
		}
	}
	return c, sqlerr.ErrSPCondMismatch.New("Undefined CONDITION: %s", c.Name)
}

// routineSlot finds a routine's variable or a trigger's column. Those hide the columns of any table.
func (n *Namespace) routineSlot(table, column string) (_ Slot, found bool, err error) {
	if table == "" {
		slot, found := n.Local(strings.ToLower(column))
		return slot, found, nil
	}
	row := strings.ToUpper(table)
	if n == nil || n.Trigger == nil || row != "NEW" && row != "OLD" {
		return Slot{}, false, nil
	}
	slot, err := n.Trigger.slot(row, column)
	return slot, true, err
}

func (t *Trigger) slot(row, column string) (Slot, error) {
	if row == "OLD" && t.Event == "insert" || row == "NEW" && t.Event == "delete" {
		return Slot{}, sqlerr.ErrTriggerNoSuchRowInTrigger.New(
			"There is no %s row in on %s trigger", row, strings.ToUpper(t.Event))
	}
	i := t.Position(column)
	switch {
	case i < 0:
		return Slot{}, sqlerr.UnknownColumn(column, row)
	case row == "OLD":
		return Slot{Kind: InOldRow, Index: i, Type: t.Types[i]}, nil
	}
	return Slot{Kind: InNewRow, Index: i, Type: t.Types[i]}, nil
}

// rowSlot finds a column of the row in hand. The columns of a subquery's tables hide those.
func (n *Namespace) rowSlot(table, column string) (Slot, bool) {
	if n == nil || n.Row == nil {
		return Slot{}, false
	}
	row := n.Row
	i := row.Position(column)
	if i >= 0 && table == "" && row.Upsert.hasInserted(column, i) {
		fail(sqlerr.ErrAmbiguousColumn, "Column '%s' in field list is ambiguous", column)
	}
	if i >= 0 && (table == "" || strings.EqualFold(table, row.Alias)) {
		return row.slot(i), true
	}
	u := row.Upsert
	if u == nil {
		return Slot{}, false
	}
	hasAlias := u.Alias != "" && strings.EqualFold(table, u.Alias)
	switch {
	case u.AliasColumns != nil && (hasAlias || table == ""):
		k := slices.IndexFunc(u.AliasColumns, func(name string) bool { return strings.EqualFold(name, column) })
		if k >= 0 {
			return row.insertedSlot(u.Given[k]), true
		}
	case hasAlias && i >= 0:
		return row.insertedSlot(i), true
	}
	for k, c := range u.Source {
		if strings.EqualFold(c.table, table) && strings.EqualFold(c.column, column) {
			return Slot{Kind: InRow, Index: 2*len(row.Types) + k, Type: c.Type}, true
		}
	}
	return Slot{}, false
}

func (r *Row) slot(i int) Slot { return Slot{Kind: InRow, Index: i, Type: r.Types[i]} }

func (r *Row) insertedSlot(i int) Slot {
	return Slot{Kind: InRow, Index: len(r.Types) + i, Type: r.Types[i]}
}

// Target resolves the target of an assignment. A bare name may be a system variable only in SET.
func (n *Namespace) Target(v dialect.Variable, inSet bool) (Slot, error) {
	switch v.Scope {
	case dialect.Bare:
		if slot, ok := n.Local(v.Name); ok {
			return slot, nil
		}
		if !inSet {
			return Slot{}, sqlerr.ErrSPUndeclaredVar.New("Undeclared variable: %s", v.Name)
		}
	case dialect.NewRow:
		if n == nil || n.Trigger == nil {
			return Slot{}, sqlerr.UnknownVariable("new." + v.Name)
		}
		if n.Trigger.Timing == "after" {
			return Slot{}, sqlerr.ErrTriggerCannotChangeRow.New("Updating of NEW row is not allowed in after trigger")
		}
		slot, err := n.Trigger.slot("NEW", v.Name)
		slot.Variable = v
		return slot, err
	}
	return Slot{Kind: InSession, Variable: v}, nil
}

// Targets is Target for a list.
func (n *Namespace) Targets(variables []dialect.Variable, inSet bool) (slots []Slot, err error) {
	slots = make([]Slot, len(variables))
	for i, v := range variables {
		if slots[i], err = n.Target(v, inSet); err != nil {
			return nil, err
		}
	}
	return slots, nil
}

// CheckTriggerColumns reports a column of NEW or OLD that does not exist. It looks at no table, since those that a
// trigger names need not exist before it fires.
func (n *Namespace) CheckTriggerColumns(tree ast.SQLNode) (err error) {
	visit(tree, func(node ast.SQLNode) bool {
		if c, ok := node.(*ast.ColName); ok && err == nil {
			_, _, err = n.routineSlot(c.Qualifier.Name.String(), c.Name.String())
		}
		return err == nil
	})
	return err
}

// namespace returns the one that applies where the binder is. A view means the same everywhere, and so has none.
func (b *binder) namespace() *Namespace {
	if len(b.views) > 0 {
		return nil
	}
	return b.Namespace
}

// rowExpression binds what only a row in hand gives a meaning to. It returns nil for anything else.
func (b *binder) rowExpression(e ast.Expr) *expr.Expr {
	n := b.namespace()
	if n == nil || n.Row == nil {
		return nil
	}
	row := n.Row
	position := func(name string) int {
		i := row.Position(name)
		if i < 0 {
			panic(failure{sqlerr.UnknownColumn(name, string(fieldList))})
		}
		return i
	}
	switch e := e.(type) {
	case *rowColumn:
		return b.Slot(row.slot(e.position))
	case *ast.ValuesFuncExpr:
		if row.Upsert == nil {
			return expr.Retype(expr.Null, row.Types[position(e.Name.Name.String())])
		}
		return b.Slot(row.insertedSlot(position(e.Name.Name.String())))
	case *ast.Default:
		if row.Default != nil {
			i := position(e.ColName)
			return expr.NewConst(check(row.Default(i)), row.Types[i])
		}
	}
	return nil
}

// hasInserted reports whether the alias of the inserted row has a name that the table has at a position too. u may be
// nil.
func (u *Upsert) hasInserted(name string, position int) bool {
	if u == nil || u.Alias == "" {
		return false
	}
	if u.AliasColumns == nil {
		return slices.Contains(u.Given, position)
	}
	return slices.ContainsFunc(u.AliasColumns, func(other string) bool { return strings.EqualFold(name, other) })
}

// InRoutine reports whether n, which may be nil, is that of a routine's or a trigger's statement.
func (n *Namespace) InRoutine() bool {
	return n != nil && (n.Row == nil || n.Locals != nil || n.Trigger != nil)
}

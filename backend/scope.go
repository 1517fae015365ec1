package backend

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// scope says what names mean in an expression, besides the columns of the tables that it reads.
// A nil scope has user and system variables only.
type scope struct {
	locals     *local // innermost first
	conditions *namedCondition
	trigger    *triggerScope
	// column finds a name in the execution's row. If inserted is set, it is asked for VALUES(name).
	column func(qualifier, name string, inserted bool) (place, bool)
	// noRoutines, if not 0, is the error for calling a stored function, as a table's definition may not.
	noRoutines sqlerr.Code
	table      *target // whose columns DEFAULT(name) may name
}

type local struct {
	name  string
	place place
	outer *local
}

type triggerScope struct {
	table         *schema.Table
	timing, event string
}

type placeKind uint8

const (
	inVariable placeKind = iota // a user or system variable
	inLocals
	inNewRow
	inOldRow
	inRow
)

// place is where a name's value is found when a statement runs.
type place struct {
	kind     placeKind
	index    int
	typ      types.Type // of all but a variable
	variable dialect.Variable
}

// withRow returns in, with the columns of t, called alias, as the execution's row.
func (in *scope) withRow(t *target, alias string) *scope {
	var out scope
	if in != nil {
		out = *in
	}
	out.table = t
	out.column = func(qualifier, name string, inserted bool) (place, bool) {
		i := t.Column(name)
		if i < 0 || inserted || qualifier != "" && !strings.EqualFold(qualifier, alias) {
			return place{}, false
		}
		return place{kind: inRow, index: i, typ: t.Columns[i].Type}, true
	}
	return &out
}

func (in *scope) local(name string) (place, bool) {
	if in != nil {
		for l := in.locals; l != nil; l = l.outer {
			if l.name == name {
				return l.place, true
			}
		}
	}
	return place{}, false
}

// find resolves a name. Within a subquery a bare name is never the row's, as the subquery's tables come first.
func (in *scope) find(column *sqlparser.ColName, inSubquery bool) (_ place, found bool, err error) {
	qualifier := column.Qualifier.Name.String()
	name := column.Name.String()
	if in == nil {
		return place{}, false, nil
	}
	if p, ok := in.local(strings.ToLower(name)); ok && qualifier == "" {
		return p, true, nil
	}
	if row := strings.ToUpper(qualifier); in.trigger != nil && (row == "NEW" || row == "OLD") {
		p, err := in.trigger.find(row, name)
		return p, true, err
	}
	if in.column == nil || inSubquery && qualifier == "" {
		return place{}, false, nil
	}
	p, found := in.column(qualifier, name, false)
	return p, found, nil
}

func (t *triggerScope) find(row, name string) (place, error) {
	p := place{kind: inNewRow, index: t.table.Column(name)}
	if row == "OLD" {
		p.kind = inOldRow
	}
	if row == "OLD" && t.event == "insert" || row == "NEW" && t.event == "delete" {
		return p, sqlerr.ErrTriggerNoSuchRowInTrigger.New("There is no %s row in on %s trigger", row,
			strings.ToUpper(t.event))
	}
	if p.index < 0 {
		return p, unknownColumn(name, row)
	}
	p.typ = t.table.Columns[p.index].Type
	return p, nil
}

// assignable resolves the target of an assignment. A bare name may be a system variable only in SET.
func (in *scope) assignable(v dialect.Variable, inSet bool) (place, error) {
	switch v.Scope {
	case dialect.Bare:
		p, ok := in.local(v.Name)
		if ok {
			return p, nil
		}
		if !inSet {
			return p, sqlerr.ErrSPUndeclaredVar.New("Undeclared variable: %s", v.Name)
		}
	case dialect.NewRow:
		if in == nil || in.trigger == nil {
			return place{}, unknownVariable("new." + v.Name)
		}
		if in.trigger.timing == "after" {
			return place{}, sqlerr.ErrTriggerCannotChangeRow.New("Updating of NEW row is not allowed in after trigger")
		}
		p, err := in.trigger.find("NEW", v.Name)
		p.variable = v
		return p, err
	}
	return place{variable: v}, nil
}

func (in *scope) assignables(variables []dialect.Variable, inSet bool) (places []place, err error) {
	places = make([]place, len(variables))
	for i, v := range variables {
		if places[i], err = in.assignable(v, inSet); err != nil {
			return nil, err
		}
	}
	return places, nil
}

func (x *execution) slot(p *place) *types.Value {
	switch p.kind {
	case inLocals:
		return &x.frame.locals[p.index]
	case inNewRow:
		return &x.frame.newRow[p.index]
	case inOldRow:
		return &x.frame.oldRow[p.index]
	}
	return &x.row[p.index]
}

func (x *execution) load(p *place) (types.Typed, error) {
	if p.kind == inVariable {
		return x.variable(p.variable)
	}
	if p.kind == inLocals {
		return x.slot(p).As(p.typ), nil
	}
	return x.settings.fromRow(*x.slot(p), p.typ), nil
}

func (x *execution) assign(p *place, v types.Typed) error {
	if p.kind == inVariable {
		return x.setVariable(p.variable, &v)
	}
	if p.kind != inLocals {
		v = x.settings.forRow(v, &p.typ)
	}
	converted, err := x.convert(v, p.typ, p.variable.Name, 1, x.settings.mode.strict)
	if err == nil {
		*x.slot(p) = converted
	}
	if p.kind == inNewRow {
		*x.frame.awaited = slices.DeleteFunc(*x.frame.awaited, func(i int) bool { return i == p.index })
	}
	return err
}

// convert converts a value for a column or variable. What is lost is an error if strict, and else a warning.
func (s *session) convert(v types.Typed, to types.Type, name string, row int64, strict bool) (types.Value, error) {
	if to.Kind == types.Int && v.Type.Kind == types.Int && v.Value.Int()<<(64-to.Bits)>>(64-to.Bits) == v.Value.Int() ||
		to.Kind == types.Float64 && v.Type.Kind == types.Float64 {
		return v.Value, nil
	}
	converted, fault := types.Convert(v.Value, v.Type, to)
	if to.Kind == types.JSON && v.Type.Class() != types.Bytes && !v.Type.IsLabelled() && !v.Value.IsNull() {
		return converted,
			sqlerr.ErrInvalidJSONText.New(
				"Invalid JSON text: \"not a JSON text, may need CAST\" at position 0 in value for column '%s'.", name)
	}
	if fault == types.OK || fault == types.Zero && !s.settings.mode.noZeroDate {
		return converted, nil
	}
	err := fault.Error(to, v.Text(), name, row)
	if strict || to.Kind >= types.JSON {
		return converted, err
	}
	if fault == types.TooLong && to.Kind != types.Bit {
		err = types.Truncated.Error(to, "", name, row)
	}
	s.warn("Warning", err)
	return converted, nil
}

func compileSet(c *dialect.Set, in *scope) (action, error) {
	places, err := in.assignables(c.Targets, true)
	if err != nil {
		return nil, err
	}
	values := make([]*scalar, len(places))
	for i, e := range c.Values {
		system := places[i].kind == inVariable && places[i].variable.Scope != dialect.User
		word, isWord := e.Variable()
		switch _, isLocal := in.local(word.Name); {
		case system && e.IsDefault():
		case system && isWord && word.Scope == dialect.Bare && !isLocal:
			values[i] = &scalar{constant: new(textValue(word.Name))}
		default:
			values[i] = newScalar(e, in)
		}
	}
	return func(x *execution) (*outcome, error) {
		// A routine assigns one by one. Elsewhere all values are computed first.
		step := len(places)
		if in != nil {
			step = 1
		}
		for from := 0; from < len(places); from += step {
			if err := x.assignAll(places[from:from+step], values[from:from+step]); err != nil {
				return nil, err
			}
		}
		return nil, nil
	}, nil
}

// assignAll takes a nil value as DEFAULT.
func (x *execution) assignAll(places []place, values []*scalar) (err error) {
	computed := make([]types.Typed, len(values))
	for i, value := range values {
		if value != nil {
			// only a routine's variable or a trigger's column counts as written
			x.setStrictness(places[i].kind == inVariable)
			if computed[i], err = value.eval(x); err != nil {
				return err
			}
		}
	}
	for i := 0; i < len(places) && err == nil; i++ {
		if values[i] == nil {
			err = x.setVariable(places[i].variable, nil)
		} else {
			err = x.assign(&places[i], computed[i])
		}
	}
	return err
}

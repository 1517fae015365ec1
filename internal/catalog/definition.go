package catalog

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

// The kinds of definition. A trigger is kept with its table, and each other as a store.Object that holds a
// schema.Routine as JSON.
const (
	View      = "view"
	Procedure = "procedure"
	Function  = "function"
	Trigger   = "trigger"
)

// Definition is a stored view, procedure, function or trigger, parsed.
type Definition struct {
	schema.Routine
	Mode SQLMode
	// One of these is set.
	View    *dialect.CreateView
	Program *dialect.CreateRoutine
}

// ParseDefinition parses a definition in the mode in which it was written.
func ParseDefinition(r schema.Routine) (*Definition, error) {
	mode, err := ParseSQLMode(r.SQLMode)
	if err != nil {
		return nil, err
	}
	parsed, err := dialect.Parse(context.Background(), r.Text, mode.Mode)
	if err != nil {
		return nil, err
	}
	d := &Definition{Routine: r, Mode: mode}
	d.View, _ = parsed.Command.(*dialect.CreateView)
	d.Program, _ = parsed.Command.(*dialect.CreateRoutine)
	return d, nil
}

// DefinitionOf reads a stored view, procedure or function.
func DefinitionOf(o store.Object) (*Definition, error) {
	var r schema.Routine
	if err := json.Unmarshal(o.Data, &r); err != nil {
		return nil, sqlerr.ErrBadDefinition.New("The definition of %s '%s' cannot be read: %v", o.Kind, o.Name, err)
	}
	r.Name = o.Name
	return ParseDefinition(r)
}

// ViewQuery returns the query of a view. A * in it keeps to the columns that there were when the view was made.
func (d *Definition) ViewQuery(ctx context.Context) (sqlparser.SelectStatement, error) {
	q := d.View.Query
	if d.Expanded != "" {
		expanded, err := dialect.ParseQuery(d.Expanded, d.Mode.Mode)
		if err != nil {
			return nil, err
		}
		q = expanded
	}
	return q.Select(ctx)
}

// ViewText returns the statement that makes a view of a query.
func ViewText(name string, c *dialect.CreateView, query string) string {
	text := fmt.Sprintf("CREATE ALGORITHM=%s %s SQL SECURITY %s VIEW %s",
		c.Algorithm, DefinerClause(c.Definer), Security(c.Invoker), dialect.QuoteName(name))
	if c.Columns != nil {
		text += " " + schema.NameList(c.Columns)
	}
	text += " AS " + query
	if c.Check != "" {
		text += " WITH " + c.Check + " CHECK OPTION"
	}
	return text
}

// DefinerClause returns DEFINER=user@host.
func DefinerClause(a dialect.Account) string {
	return "DEFINER=" + dialect.QuoteName(a.User) + "@" + dialect.QuoteName(a.Host)
}

// Security returns the word that follows SQL SECURITY.
func Security(invoker bool) string {
	if invoker {
		return "INVOKER"
	}
	return "DEFINER"
}

// ErrNoTrigger is the error for a trigger that does not exist.
var ErrNoTrigger = sqlerr.ErrTriggerDoesNotExist.New("Trigger does not exist")

// FindTrigger returns the table that has a trigger, and the trigger's position in it. The table is nil if none has.
func FindTrigger(db *store.Database, name string) (*schema.Table, int, error) {
	for _, stored := range db.Tables() {
		t, err := schema.Of(stored)
		if err != nil {
			return nil, 0, err
		}
		if i := t.Trigger(name); i >= 0 {
			return t, i, nil
		}
	}
	return nil, 0, nil
}

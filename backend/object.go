package backend

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

func (d *ddl) record(name, text string) schema.Routine {
	return schema.Routine{Name: name, Text: text, SQLMode: d.settings.mode.text, Created: d.created()}
}

func (d *ddl) put(database, kind string, r schema.Routine) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return d.change.PutObject(database, store.Object{Kind: kind, Name: r.Name, Data: data})
}

func wrongObject(name dialect.Name, want string) error {
	return sqlerr.ErrWrongObject.New("'%s.%s' is not %s", name.Database, name.Name, want)
}

func (d *ddl) dropObject(kind string, name dialect.Name, ifExists bool) error {
	name, err := d.qualify(name)
	if err != nil {
		return err
	}
	if db := d.catalog.Database(name.Database); db != nil {
		if _, ok := db.Object(kind, name.Name); ok {
			return d.change.DropObject(db.Name, kind, name.Name)
		}
		if kind == viewKind && db.Table(name.Name) != nil {
			return wrongObject(name, "VIEW")
		}
	}
	if kind == viewKind {
		return d.excuse(ifExists, sqlerr.ErrBadTable.New("Unknown table '%s.%s'", name.Database, name.Name))
	}
	return d.excuse(ifExists, noSuchRoutine(kind, name))
}

func (d *ddl) createRoutine(c *dialect.CreateRoutine) error {
	db, name, err := d.databaseIn(d.catalog, c.Name)
	if err != nil {
		return err
	}
	if len(d.args) > 0 {
		return sqlerr.ErrSyntax.New("You have an error in your SQL syntax: a stored routine cannot have ? in it")
	}
	r := d.record(name.Name, c.Text)
	if c.Kind == "trigger" {
		return d.createTrigger(c, db, r)
	}
	if err := d.checkText(c, nil); err != nil {
		return err
	}
	if _, exists := db.Object(c.Kind, name.Name); exists {
		return d.excuse(c.IfNotExists,
			sqlerr.ErrSPAlreadyExists.New("%s %s already exists", strings.ToUpper(c.Kind), name.Name))
	}
	if _, err := compileRoutine(&definition{Routine: r, mode: d.settings.mode, routine: c}, db, nil); err != nil {
		return err
	}
	return d.put(db.Name, c.Kind, r)
}

// checkText checks the grammar of a routine's queries, and that the NEW and OLD columns in them exist.
func (d *ddl) checkText(c *dialect.CreateRoutine, trigger *triggerScope) error {
	parsed, err := dialect.Parse(d.ctx, c.Text, d.settings.mode.Mode)
	if err != nil {
		return err
	}
	in := &scope{trigger: trigger}
	return parsed.EachTree(d.ctx, func(tree sqlparser.SQLNode) (err error) {
		visit(tree, func(node sqlparser.SQLNode) bool {
			if column, ok := node.(*sqlparser.ColName); ok && err == nil {
				_, _, err = in.find(column, false)
			}
			return err == nil
		})
		return err
	})
}

var errTriggerSchema = sqlerr.ErrTriggerInWrongSchema.New("Trigger in wrong schema")

// findTrigger returns the table that has a trigger, and the trigger's place in it. The table is nil if none has.
func findTrigger(db *store.Database, name string) (*schema.Table, int, error) {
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

func (d *ddl) createTrigger(c *dialect.CreateRoutine, db *store.Database, r schema.Routine) error {
	old, err := d.tableIn(d.catalog, dialect.Name{Database: cmp.Or(c.Table.Database, db.Name), Name: c.Table.Name})
	if err != nil {
		return err
	}
	if old.Temporary {
		return sqlerr.ErrTriggerOnViewOrTempTable.New("Trigger's '%s' is view or temporary table", old.Name)
	}
	if old.Database != db.Name {
		return errTriggerSchema
	}
	if err := d.checkText(c, &triggerScope{old, c.Timing, c.Event}); err != nil {
		return err
	}
	if owner, _, err := findTrigger(db, r.Name); err != nil {
		return err
	} else if owner != nil {
		return d.excuse(c.IfNotExists, sqlerr.ErrTriggerAlreadyExists.New("Trigger already exists"))
	}
	t, at := old.Draft(), len(old.Triggers)
	if c.Order != "" {
		missing := sqlerr.ErrReferencedTriggerDoesNotExist.New(
			"Referenced trigger '%s' for the given action time and event type does not exist.", c.Neighbour)
		at = t.Trigger(c.Neighbour)
		if at < 0 {
			return missing
		}
		if other, err := parseDefinition(t.Triggers[at]); err != nil || other.routine.Timing != c.Timing ||
			other.routine.Event != c.Event {
			return cmp.Or[error](err, missing)
		}
		if c.Order == "follows" {
			at++
		}
	}
	t.Triggers = slices.Insert(t.Triggers, at, r)
	if _, err := newTarget(d.catalog, t); err != nil {
		return err
	}
	_, err = d.redefine(t)
	return err
}

var errNoTrigger = sqlerr.ErrTriggerDoesNotExist.New("Trigger does not exist")

func (d *ddl) dropTrigger(name dialect.Name, ifExists bool) error {
	db, name, err := d.databaseIn(d.catalog, name)
	if err != nil {
		return d.excuse(ifExists && sqlerr.ErrUnknownDB.Is(err), err)
	}
	t, i, err := findTrigger(db, name.Name)
	if err != nil {
		return err
	}
	if t == nil {
		return d.excuse(ifExists, errNoTrigger)
	}
	t = t.Draft()
	t.Triggers = slices.Delete(t.Triggers, i, i+1)
	_, err = d.redefine(t)
	return err
}

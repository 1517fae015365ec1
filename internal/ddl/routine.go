package ddl

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/dml"
	"github.com/firndb/firn/internal/routine"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

// record returns what is stored of a view, a routine or a trigger that is made now.
func (d *ddl) record(name, text string) schema.Routine {
	return schema.Routine{Name: name, Text: text, SQLMode: d.Settings.Mode.Text, Created: d.created()}
}

func (d *ddl) put(database, kind string, r schema.Routine) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return d.change.PutObject(database, store.Object{Kind: kind, Name: r.Name, Data: data})
}

func (d *ddl) createRoutine(c *dialect.CreateRoutine) error {
	db, name, err := d.Names().Database(c.Name)
	if err != nil {
		return err
	}
	if len(d.Args) > 0 {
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
	definition := &catalog.Definition{Routine: r, Mode: d.Settings.Mode, Program: c}
	if _, err := routine.Compile(definition, db, nil); err != nil {
		return err
	}
	return d.put(db.Name, c.Kind, r)
}

// checkText checks the grammar of a routine's queries, and that the NEW and OLD columns in them exist.
func (d *ddl) checkText(c *dialect.CreateRoutine, table *schema.Table) error {
	parsed, err := dialect.Parse(d.Ctx, c.Text, d.Settings.Mode.Mode)
	if err != nil {
		return err
	}
	return parsed.EachTree(d.Ctx, routine.Namespace(c, table).CheckTriggerColumns)
}

var errTriggerSchema = sqlerr.ErrTriggerInWrongSchema.New("Trigger in wrong schema")

func (d *ddl) createTrigger(c *dialect.CreateRoutine, db *store.Database, r schema.Routine) error {
	old, err := d.Names().Table(dialect.Name{Database: cmp.Or(c.Table.Database, db.Name), Name: c.Table.Name})
	if err != nil {
		return err
	}
	if old.Temporary {
		return sqlerr.ErrTriggerOnViewOrTempTable.New("Trigger's '%s' is view or temporary table", old.Name)
	}
	if old.Database != db.Name {
		return errTriggerSchema
	}
	if err := d.checkText(c, old); err != nil {
		return err
	}
	owner, _, err := catalog.FindTrigger(db, r.Name)
	if err != nil {
		return err
	}
	if owner != nil {
		return d.excuse(c.IfNotExists, sqlerr.ErrTriggerAlreadyExists.New("Trigger already exists"))
	}
	at, err := triggerPosition(old, c)
	if err != nil {
		return err
	}
	t := old.Draft()
	t.Triggers = slices.Insert(t.Triggers, at, r)
	if _, err := dml.NewTarget(d.Catalog, t); err != nil {
		return err
	}
	_, err = d.redefine(t)
	return err
}

// triggerPosition returns where a new trigger goes among those of t: last, unless it FOLLOWS or PRECEDES another.
func triggerPosition(t *schema.Table, c *dialect.CreateRoutine) (int, error) {
	if c.Order == "" {
		return len(t.Triggers), nil
	}
	missing := sqlerr.ErrReferencedTriggerDoesNotExist.New(
		"Referenced trigger '%s' for the given action time and event type does not exist.", c.Neighbour)
	at := t.Trigger(c.Neighbour)
	if at < 0 {
		return 0, missing
	}
	other, err := catalog.ParseDefinition(t.Triggers[at])
	switch {
	case err != nil:
		return 0, err
	case other.Program.Timing != c.Timing || other.Program.Event != c.Event:
		return 0, missing
	case c.Order == "follows":
		return at + 1, nil
	}
	return at, nil
}

func (d *ddl) dropTrigger(name dialect.Name, ifExists bool) error {
	db, name, err := d.Names().Database(name)
	if err != nil {
		return d.excuse(ifExists && sqlerr.ErrUnknownDB.Is(err), err)
	}
	t, i, err := catalog.FindTrigger(db, name.Name)
	if err != nil {
		return err
	}
	if t == nil {
		return d.excuse(ifExists, catalog.ErrNoTrigger)
	}
	t = t.Draft()
	t.Triggers = slices.Delete(t.Triggers, i, i+1)
	_, err = d.redefine(t)
	return err
}

// alterRoutine puts the new characteristics after the old ones, which they then override.
func (d *ddl) alterRoutine(c *dialect.AlterRoutine) error {
	old, db, err := d.Names().Definition(c.Kind, c.Name)
	if err != nil {
		return err
	}
	if old == nil {
		return sqlerr.ErrNoSuchRoutine.New("%s %s does not exist", strings.ToUpper(c.Kind), c.Name.Name)
	}
	r, body := old.Routine, old.Program.BodyText
	r.Text = strings.TrimSuffix(old.Program.Text, body) + " " + c.Characteristics + " " + body
	return d.put(db.Name, c.Kind, r)
}

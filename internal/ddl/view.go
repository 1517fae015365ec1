package ddl

import (
	"cmp"
	"strings"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

func (d *ddl) createView(c *dialect.CreateView) error {
	db, name, err := d.Names().Database(c.Name)
	if err = cmp.Or(err, schema.CheckName(name.Name, "table", sqlerr.ErrWrongTableName)); err != nil {
		return err
	}
	switch taken, replaces := isTaken(db, name.Name), c.OrReplace || c.Alter; {
	case taken && !replaces:
		return d.excuse(c.IfNotExists, tableExists(name.Name))
	case db.Table(name.Name) != nil:
		return catalog.WrongObject(name, "VIEW")
	case !taken && c.Alter:
		return catalog.NoSuchTable(name)
	}
	if err := compile.CheckViewQuery(&d.Context, c.Query); err != nil {
		return err
	}
	r := d.record(name.Name, catalog.ViewText(name.Name, c, c.Query.Text()))
	r.Expanded = compile.ExpandStars(&d.Context, c.Query, d.Settings.Mode.Mode, d.Settings.Database)
	if r.Sees, err = compile.SeenColumns(&d.Context, c.Query); err != nil {
		return err
	}
	r.Database = d.Settings.Database
	if strings.EqualFold(r.Database, db.Name) {
		r.Database = "" // so that a clone of the database reads its own tables
	}
	if err := d.put(db.Name, catalog.View, r); err != nil {
		return err
	}
	return checkView(d.In(d.change.Catalog()), name, c.Check != "")
}

// checkView checks a view that has been put in the catalog of c.
func checkView(c *compile.Context, name dialect.Name, hasCheckOption bool) error {
	columns, err := compile.ViewColumns(c, name)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, column := range columns {
		if seen[strings.ToLower(column.Name)] {
			return sqlerr.ErrDupColumnName.New("Duplicate column name '%s'", column.Name)
		}
		seen[strings.ToLower(column.Name)] = true
	}
	if !hasCheckOption {
		return nil
	}
	v, err := bind.TraceView(c.Ctx, name, name.Name, c.BindOptions(nil))
	if err == nil && len(v.Tables) == 0 {
		return sqlerr.ErrViewNotUpdatableCheck.New(
			"CHECK OPTION on non-updatable view '%s.%s'", name.Database, name.Name)
	}
	return err
}

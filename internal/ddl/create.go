package ddl

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/dml"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

func (d *ddl) createTable(c *dialect.CreateTable) error {
	db, name, err := d.Names().Database(c.Table)
	if err != nil {
		return err
	}
	old, taken := db.Table(name.Name), isTaken(db, name.Name)
	if c.Temporary {
		old = d.temporaries.Find(name)
		taken = old != nil
	}
	if taken && (!c.OrReplace || old == nil) {
		return d.excuse(c.IfNotExists, tableExists(name.Name))
	}
	if c.Clone != nil {
		return d.cloneTable(c, name, old)
	}
	t := &schema.Table{Database: name.Database, Name: name.Name, Collation: catalog.DatabaseCollation(db).ID.Name()}
	if c.Like != nil {
		like, err := d.Names().Table(*c.Like)
		if err != nil {
			return err
		}
		t = like.Like(name)
	}
	t.Temporary, t.Created = c.Temporary, d.created()
	c = new(*c)
	c.Parts = *d.withImplicitTimestamps(t, d.withParentKeys(t, &c.Parts))
	if err := d.checkEngine(c.Options); err != nil {
		return err
	}
	if c.Source != nil {
		return d.createFrom(c, t, old)
	}
	if err := t.Apply([]dialect.Alteration{&c.Parts}, c.Options, d); err != nil {
		return err
	}
	_, err = d.add(t, old, c.Options)
	return err
}

func (d *ddl) created() time.Time { return d.Ctx.QueryTime().UTC().Truncate(time.Second) }

// TypeIn implements schema.Evaluator.
func (d *ddl) TypeIn(t *schema.Table, e *schema.Expression) (types.Type, error) {
	parsed, err := e.Parse()
	if err != nil {
		return types.Type{}, err
	}
	row := &bind.Row{Columns: bind.Columns{Position: t.Column, Types: t.Types()}, Alias: t.Name}
	return compile.NewScalar(parsed, &bind.Namespace{Row: row}).Type(&d.Context)
}

// Convert implements schema.Evaluator.
func (d *ddl) Convert(e *dialect.Expr, t types.Type) (_ types.Value, fits bool, err error) {
	v, err := compile.NewScalar(e, nil).EvalFor(d.Run, t)
	converted, fault := d.Session.Coerce(v, t)
	fits = fault == types.OK || fault == types.Zero && !d.refusesZeroDates()
	return converted, fits, err
}

// add stores a new table in place of old, which may be nil.
func (d *ddl) add(t *schema.Table, old *store.Table, o dialect.TableOptions) (*schema.Table, error) {
	if err := d.checkPrimaryKey(t); err != nil {
		return nil, err
	}
	if old != nil {
		if err := d.dropTable(old); err != nil {
			return nil, err
		}
	}
	definition, err := t.Definition()
	if err != nil {
		return nil, err
	}
	stored, err := d.change.CreateTable(definition)
	if err == nil && o.AutoIncrement != nil {
		err = d.change.SetAutoIncrement(stored, *o.AutoIncrement)
	}
	if err != nil {
		return nil, err
	}
	if t.Temporary {
		d.temporaries = d.temporaries.With(t.FullName(), stored)
	}
	t = t.Adopt(stored)
	return t, d.checkDefinition(t, nil)
}

// createFrom is CREATE TABLE ... AS.
func (d *ddl) createFrom(c *dialect.CreateTable, t *schema.Table, old *store.Table) error {
	q, err := compile.NewQuery(d.Ctx, c.Source, d.in)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(c.Columns, func(declared *dialect.Column) bool { return declared.AutoIncrement }) {
		q.InKeyOrder()
	}
	d.SetStrict(c.Ignore)
	s, err := q.Open(d.Run, d.Session.Tx().ReadLatest(d.Ctx))
	if err != nil {
		return err
	}
	defer s.Close()
	described := slices.Clone(s.Columns())
	for i, c := range described {
		if c.Origin.Merged { // MySQL takes such a column for an expression, which has no default
			described[i].Origin = plan.Origin{}
		}
	}
	outputs, err := compile.ColumnsFor(described)
	if err != nil {
		return err
	}
	columns, err := d.mergeColumns(t, c, outputs)
	if err != nil {
		return err
	}
	if t, err = d.add(t, old, c.Options); err != nil {
		return err
	}
	unlinked := t.Draft() // the keys are verified afterwards, all at once
	unlinked.ForeignKeys = nil
	target, err := dml.NewTarget(d.change.Catalog(), unlinked)
	if err != nil {
		return err
	}
	load := func() (*store.Loader, error) { return d.change.Load(t.Stored) }
	loaded, err := dml.Fill(d.Run, target, columns, s, load, c.Ignore)
	if err != nil {
		return err
	}
	for i := range t.ForeignKeys {
		if err := d.verifyForeignKey(t, &t.ForeignKeys[i]); err != nil {
			return err
		}
	}
	d.result = *loaded
	return nil
}

// mergeColumns gives t the declared columns and those of the query, and returns where each of the query's goes.
func (d *ddl) mergeColumns(t *schema.Table, c *dialect.CreateTable, outputs []schema.Column) ([]int, error) {
	names := make([]string, len(outputs))
	byPosition := c.OrReplace && len(c.Columns) > 0
	if byPosition && len(c.Columns) != len(outputs) {
		return nil, dml.WrongCount(1)
	}
	for i, o := range outputs {
		names[i] = o.Name
		if byPosition {
			names[i] = c.Columns[i].Name
			continue
		}
		isDeclared := slices.ContainsFunc(c.Columns, func(declared *dialect.Column) bool {
			return strings.EqualFold(declared.Name, o.Name)
		})
		isRepeated := catalog.ContainsName(names[:i], o.Name) // which Apply will refuse
		if !isDeclared || isRepeated {
			t.Columns = append(t.Columns, o)
		}
	}
	if err := t.Apply([]dialect.Alteration{&c.Parts}, c.Options, d); err != nil {
		return nil, err
	}
	order := make(map[string]int, len(names)) // columns that are only declared come first
	for i, name := range names {
		order[strings.ToLower(name)] = i + 1
	}
	slices.SortStableFunc(t.Columns, func(a, b schema.Column) int {
		return order[strings.ToLower(a.Name)] - order[strings.ToLower(b.Name)]
	})
	return t.Positions(names), nil
}

// cloneTable is CREATE TABLE ... CLONE. As with LIKE, the clone has no foreign keys or triggers.
func (d *ddl) cloneTable(c *dialect.CreateTable, name dialect.Name, old *store.Table) error {
	if c.Temporary {
		return sqlerr.Unsupported("a temporary clone")
	}
	from, err := d.source(c.AsOf)
	if err != nil {
		return err
	}
	source, err := d.Names().In(from).Table(*c.Clone)
	if err != nil {
		return err
	}
	t := source.Like(name)
	t.Created = d.created()
	meta, err := json.Marshal(t)
	if err != nil || old == source.Stored && c.AsOf == nil {
		return err
	}
	if old != nil {
		err = d.change.DropTable(old)
	}
	if err == nil {
		_, err = d.change.CloneTable(source.Stored, name.Database, name.Name, meta)
	}
	return cmp.Or(err, schema.CheckName(name.Name, "table", sqlerr.ErrWrongTableName))
}

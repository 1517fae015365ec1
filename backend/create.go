package backend

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

func (d *ddl) createTable(c *dialect.CreateTable) error {
	db, name, err := d.databaseIn(d.catalog, c.Table)
	if err != nil {
		return err
	}
	old, taken := db.Table(name.Name), isTaken(db, name.Name)
	if c.Temporary {
		old = d.temporaries.find(name)
		taken = old != nil
	}
	if taken && (!c.OrReplace || old == nil) {
		return d.excuse(c.IfNotExists, tableExists(name.Name))
	}
	if c.Clone != nil {
		return d.cloneTable(c, name, old)
	}
	t := &schema.Table{Database: name.Database, Name: name.Name, Collation: databaseCollation(db).ID.Name()}
	if c.Like != nil {
		like, err := d.tableIn(d.catalog, *c.Like)
		if err != nil {
			return err
		}
		t = like.Like(name)
	}
	t.Temporary, t.Created = c.Temporary, d.created()
	c = new(*c)
	c.Parts = *d.withParentKeys(t, &c.Parts)
	if c.Source != nil {
		return d.createFrom(c, t, old)
	}
	if err := t.Apply([]dialect.Alteration{&c.Parts}, c.Options, d); err != nil {
		return err
	}
	_, err = d.add(t, old, c.Options)
	return err
}

func (d *ddl) created() time.Time { return d.ctx.QueryTime().UTC().Truncate(time.Second) }

// TypeIn implements schema.Evaluator.
func (d *ddl) TypeIn(t *schema.Table, e *schema.Expression) (types.Type, error) {
	parsed, err := e.Parse()
	if err != nil {
		return types.Type{}, err
	}
	tree, err := parsed.Tree(d.ctx)
	if err != nil {
		return types.Type{}, err
	}
	p, err := (&scalar{scope: (*scope)(nil).withRow(&target{Table: t}, t.Name)}).compile(d.execution, tree)
	if err != nil {
		return types.Type{}, err
	}
	return p.scalar.Type, nil
}

// Convert implements schema.Evaluator.
func (d *ddl) Convert(e *dialect.Expr, t types.Type) (_ types.Value, fits bool, err error) {
	v, err := newScalar(e, nil).evalFor(d.execution, t)
	v = d.settings.forRow(v, &t)
	converted, fault := types.Convert(v.Value, v.Type, t)
	return converted, fault == types.OK ||
		fault == types.Zero && (!d.settings.mode.noZeroDate || !d.settings.mode.strict), err
}

// add stores a new table in place of old, which may be nil.
func (d *ddl) add(t *schema.Table, old *store.Table, o dialect.TableOptions) (*schema.Table, error) {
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
		d.temporaries = d.temporaries.with(t.FullName(), stored)
	}
	t = t.Adopt(stored)
	return t, d.checkDefinition(t, nil)
}

// createFrom is CREATE TABLE ... AS.
func (d *ddl) createFrom(c *dialect.CreateTable, t *schema.Table, old *store.Table) error {
	q, err := newQuery(d.ctx, c.Source, d.scope)
	if err != nil {
		return err
	}
	d.setStrictness(false)
	s, err := d.open(q, d.begun().ReadLatest(d.ctx))
	if err != nil {
		return err
	}
	defer s.close()
	columns, err := d.shape(t, c, d.columnsFor(q.tree, s.columns()))
	if err != nil {
		return err
	}
	if t, err = d.add(t, old, c.Options); err != nil {
		return err
	}
	unlinked := t.Draft() // the keys are verified afterwards, all at once
	unlinked.ForeignKeys = nil
	target, err := newTarget(d.change.Catalog(), unlinked)
	if err != nil {
		return err
	}
	if err := target.checkGiven(columns...); err != nil {
		return err
	}
	sink, err := target.insertInto(columns).newSink(new(d.newRowWriter(target, false)), func() (*store.Loader, error) {
		return d.change.Load(t.Stored)
	})
	if err != nil {
		return err
	}
	loaded, err := sink.drain(s)
	for i := 0; i < len(t.ForeignKeys) && err == nil; i++ {
		err = d.verifyForeignKey(t, &t.ForeignKeys[i])
	}
	if err == nil {
		d.result = *loaded
	}
	return err
}

// longestComputed is the length beyond which MySQL makes a TEXT or BLOB column for a computed string.
const longestComputed = 512

// columnsFor returns a column for each output of a query. One that only copies a table's column inherits its default.
func (x *execution) columnsFor(tree sqlparser.SelectStatement, outputs []plan.Output) []schema.Column {
	columns, original := make([]schema.Column, len(outputs)), map[string]string{}
	small := map[string]bool{} // the names of integer constants for which MySQL makes an INT
	var refs []tableRef
	if s, ok := tree.(*sqlparser.Select); ok && s.With == nil {
		refs = tableRefs(s.From)
		for _, item := range s.SelectExprs {
			if e, ok := item.(*sqlparser.AliasedExpr); ok {
				if column, ok := e.Expr.(*sqlparser.ColName); ok {
					original[e.As.String()] = column.Name.String()
				} else if n, ok := e.Expr.(*sqlparser.SQLVal); ok && n.Type == sqlparser.IntVal && len(n.Val) < 9 {
					small[cmp.Or(e.As.String(), string(n.Val))] = true
				}
			}
		}
	}
	for i, o := range outputs {
		if small[o.Name] && o.Type == types.BigInt {
			o.Type.Bits = 32
		} else if o.Computed && o.Type.Kind == types.Varchar && o.Type.Length > longestComputed {
			o.Type.Kind, o.Type.Length = types.Text,
				o.Type.Length*uint32(o.Type.Collation.ID.CharacterSet().MaxLength())
		}
		columns[i] = schema.ColumnFor(o.Name, o.Type, !o.NotNull)
		if at := slices.IndexFunc(refs, func(ref tableRef) bool { return ref.alias == o.Table }); at >= 0 {
			if t, err := x.tableIn(x.catalog, refs[at].name); err == nil {
				if from := t.Column(cmp.Or(original[o.Name], o.Name)); from >= 0 {
					columns[i].Inherit(&t.Columns[from])
				}
			}
		}
	}
	return columns
}

// shape gives t the columns that are declared and those of the query, and returns where each of the query's goes.
func (d *ddl) shape(t *schema.Table, c *dialect.CreateTable, outputs []schema.Column) ([]int, error) {
	names := make([]string, len(outputs))
	byPosition := c.OrReplace && len(c.Columns) > 0
	if byPosition && len(c.Columns) != len(outputs) {
		return nil, wrongCount(1)
	}
	for i, o := range outputs {
		names[i] = o.Name
		if byPosition {
			names[i] = c.Columns[i].Name
		} else if containsName(names[:i], o.Name) || !slices.ContainsFunc(c.Columns,
			func(c *dialect.Column) bool { return strings.EqualFold(c.Name, o.Name) }) {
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
		return unsupported("a temporary clone")
	}
	from, err := d.source(c.AsOf)
	if err != nil {
		return err
	}
	source, err := d.tableIn(from, *c.Clone)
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

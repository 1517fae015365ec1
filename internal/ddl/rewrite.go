package ddl

import (
	"cmp"
	"slices"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dml"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// needsRewrite reports whether the rows of old must be written again to become those of its draft t.
func (d *ddl) needsRewrite(old, t *schema.Table) bool {
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Origin < 0 && variesByRow(c) {
			return true
		}
		if c.Origin >= 0 && d.changesValues(&old.Columns[c.Origin], c) {
			return true
		}
	}
	return false
}

// variesByRow reports whether a new column may have another value in each row that exists.
func variesByRow(c *schema.Column) bool {
	return c.DefaultExpr != nil || c.Generated != nil || c.AutoIncrement
}

// changesValues reports whether a column's new definition may change or refuse a stored value.
func (d *ddl) changesValues(was, is *schema.Column) bool {
	converted := !store.SameStorage(was.Type, is.Type) || d.Settings.Shifts(&was.Type) != d.Settings.Shifts(&is.Type)
	losesNull := was.Nullable && !is.Nullable
	numbered := is.AutoIncrement && !was.AutoIncrement
	regenerated := is.Generated != nil && is.Generated != was.Generated
	narrowed := is.IsNarrower() && (is.Declared != was.Declared || is.SRID != was.SRID)
	return converted || losesNull || numbered || regenerated || narrowed
}

// fillColumns sets the one value that each new column of t reads as in the rows that exist, where there is one.
func (d *ddl) fillColumns(old, t *schema.Table) error {
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Origin >= 0 || variesByRow(c) {
			continue
		}
		switch {
		case c.DefaultNow:
			c.Fill = d.Now(c.Type)
		case c.Default.IsNull() && !c.Nullable:
			c.Fill = schema.Zero(c.Type)
			if c.Type.HasDate() && d.refusesZeroDates() && d.Store.RowCount(old.Stored) > 0 {
				return types.Zero.Error(c.Type, types.ToText(c.Type, c.Fill), c.Name, 1)
			}
		default:
			c.Fill = c.Default
		}
	}
	return nil
}

func (d *ddl) refusesZeroDates() bool {
	return d.Settings.Mode.Strict && !d.Settings.Mode.Leniency.Zero
}

// rewrite stores a draft, and passes each row through a RowWriter.
func (d *ddl) rewrite(old, t *schema.Table) (*schema.Table, error) {
	converter, err := d.newRowConverter(old, t)
	if err != nil {
		return nil, err
	}
	if converter.auto >= 0 && t.Columns[converter.auto].Origin < 0 {
		if err := converter.rankKeys(d); err != nil {
			return nil, err
		}
	}
	definition, err := freshDefinition(t)
	if err != nil {
		return nil, err
	}
	rewritten, err := d.altered(d.change.RewriteTable(old.Stored, definition, converter.convert))
	if sqlerr.ErrBadNull.Is(err) {
		return nil, sqlerr.ErrInvalidUseOfNull.New("Invalid use of NULL value: %w", err)
	}
	d.result.Affected = converter.w.Number
	if err != nil || converter.auto < 0 {
		return rewritten, err
	}
	return rewritten, d.change.SetAutoIncrement(rewritten.Stored,
		max(converter.nextAuto, d.Store.AutoIncrement(old.Stored)))
}

// freshDefinition returns t in the store's terms, with columns and indexes that the store will take for new ones.
func freshDefinition(t *schema.Table) (store.Definition, error) {
	fresh, err := t.Like(t.FullName()).Definition()
	if err != nil {
		return fresh, err
	}
	whole, err := t.Definition()
	fresh.Meta = whole.Meta // with the foreign keys and triggers that Like leaves out
	return fresh, err
}

// rowConverter makes the rows of an altered table from those that it had.
type rowConverter struct {
	run      *compile.Run
	w        *dml.RowWriter
	old      *schema.Table
	given    []bool // the columns that have no default to compute
	auto     int    // the position of the AUTO_INCREMENT column, or -1
	nextAuto uint64

	keys []string // of all rows, in order, if a new column numbers them and there is a key
}

func (d *ddl) newRowConverter(old, t *schema.Table) (*rowConverter, error) {
	target, err := dml.NewTarget(d.Catalog, t)
	if err != nil {
		return nil, err
	}
	given := make([]bool, len(t.Columns))
	for i, c := range t.Columns {
		given[i] = c.Origin >= 0 || c.DefaultExpr == nil
	}
	return &rowConverter{
		run:      d.Run,
		w:        dml.NewRowWriter(d.Run, target, false),
		old:      old,
		given:    given,
		auto:     t.AutoIncrement(),
		nextAuto: d.Store.AutoIncrement(old.Stored),
	}, nil
}

func (r *rowConverter) convert(was, row []types.Value) error {
	r.w.Number++
	if err := cmp.Or(r.carryOver(was, row), r.w.SetDefaults(row, r.given)); err != nil {
		return err
	}
	if r.keys != nil {
		rank, _ := slices.BinarySearch(r.keys, r.keyOf(was))
		if err := r.w.Set(row, r.auto, session.Int(int64(rank)+1)); err != nil {
			return err
		}
	}
	if r.auto >= 0 {
		if err := r.fillAutoIncrement(row); err != nil {
			return err
		}
	}
	return r.w.Validate(row)
}

// carryOver fills row from a row of the table as it was.
func (r *rowConverter) carryOver(was, row []types.Value) error {
	noLabel := types.IntValue(0) // what a lenient mode stores in an ENUM for a wrong value
	for i := range r.w.Columns {
		c := &r.w.Columns[i]
		if c.Origin < 0 {
			row[i] = c.Fill
			continue
		}
		v, from := was[c.Origin], r.old.Columns[c.Origin].Type
		switch {
		case from == c.Type && !c.IsNarrower():
			row[i] = v
		case from.Kind == types.Enum && c.Type.Kind == types.Enum && v == noLabel:
			row[i] = noLabel
		case c.Generated == nil:
			old := v.As(r.run.Settings.Shown(r.old.Columns[c.Origin].ShownType()))
			if old.Type.Width > 0 && c.Type.IsString() && !v.IsNull() { // here alone, the zeros stay
				old = session.Text(old.Text())
			}
			if err := r.w.Set(row, i, old); err != nil {
				return err
			}
		}
	}
	return nil
}

// fillAutoIncrement numbers a row that has no number, and keeps the counter above those that rows have.
func (r *rowConverter) fillAutoIncrement(row []types.Value) error {
	origin := r.w.Columns[r.auto].Origin
	wasAuto := origin >= 0 && r.old.Columns[origin].AutoIncrement
	zeroIsMissing := !wasAuto && !r.run.Settings.Mode.NoAutoValueOnZero
	if v := row[r.auto]; v.IsNull() || v == types.IntValue(0) && zeroIsMissing {
		if err := r.w.Set(row, r.auto, types.UintValue(r.nextAuto).As(types.BigUint)); err != nil {
			return err
		}
	}
	if v := row[r.auto]; !v.Wide().Negative() {
		r.nextAuto = max(r.nextAuto, v.Uint()+1)
	}
	return nil
}

// rankKeys reads the table's keys, by which InnoDB numbers its rows.
func (r *rowConverter) rankKeys(d *ddl) error {
	if len(r.old.Stored.ClusteredColumns()) == 0 {
		return nil
	}
	snapshot := d.change.Read(d.Ctx)
	defer snapshot.Close()
	err := snapshot.Scan(r.old.Stored, nil, func(_ store.RowID, row []types.Value) error {
		r.keys = append(r.keys, r.keyOf(row))
		return nil
	})
	slices.Sort(r.keys)
	return err
}

func (r *rowConverter) keyOf(row []types.Value) string {
	var key []byte
	for _, i := range r.old.Stored.ClusteredColumns() {
		key = types.AppendKey(key, r.old.Columns[i].Type, row[i])
	}
	return string(key)
}

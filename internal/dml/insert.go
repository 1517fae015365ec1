package dml

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// insertPlan says how new rows go into a table, wherever they come from.
type insertPlan struct {
	*Target
	skipsRepeats    bool // it fills a new table, and leaves out a row whose key an earlier one has
	columns         []int
	given           []bool // by position in the table
	ignore, replace bool
	// onDuplicate reads the row that is in the way, then the new row, then the source's columns beyond the given ones.
	onDuplicate *assignments

	rows     [][]*compile.Scalar // of VALUES; nil stands for DEFAULT
	readsRow bool                // a value is an expression, which may name a column
}

func newInsertPlan(c *compile.Context, table dialect.Name, columns []string) (*insertPlan, error) {
	var t *Target
	definition, err := c.Names().Table(table)
	if sqlerr.ErrWrongObject.Is(err) {
		t, columns, err = insertedView(c, table, columns)
	} else if err == nil {
		t, err = NewTarget(c.Catalog, definition)
	}
	if err != nil {
		return nil, err
	}
	positions, err := t.positions(columns)
	return t.insertInto(positions), err
}

func (t *Target) insertInto(columns []int) *insertPlan {
	p := &insertPlan{Target: t, columns: columns, given: make([]bool, len(t.Columns))}
	for _, i := range columns {
		p.given[i] = true
	}
	return p
}

// WrongCount is the error for a row with more or fewer values than there are columns.
func WrongCount(row int) error {
	return sqlerr.ErrWrongValueCount.New("Column count doesn't match value count at row %d", row)
}

// Insert compiles an INSERT or REPLACE.
func Insert(c *compile.Context, command *dialect.Insert, in *bind.Namespace) (compile.Compiled, error) {
	c.SetStrict(command.Ignore)
	p, err := newInsertPlan(c, command.Table, command.Columns)
	if err != nil {
		return compile.Compiled{}, err
	}
	p.ignore, p.replace = command.Ignore, command.Replace
	if !in.InRoutine() && p.through == nil {
		if err := c.Settings.Locked.Check(p.Table); err != nil {
			return compile.Compiled{}, err
		}
	}
	switch {
	case strings.EqualFold(command.Alias, command.Table.Name):
		return compile.Compiled{}, sqlerr.ErrDupAlias.New("Not unique table/alias: '%s'", command.Alias)
	case p.replace && p.through != nil && p.through.joined():
		return compile.Compiled{}, p.through.cannotDelete()
	case command.AliasColumns != nil && len(command.AliasColumns) != len(p.columns) && command.OnDuplicate != nil:
		return compile.Compiled{}, sqlerr.ErrViewWrongList.New("In definition of view, derived table or common " +
			"table expression, SELECT list and column names list have different column counts")
	case command.Source != nil:
		return p.compileSource(c, command, in)
	}
	if err := p.compileValues(c, command, in.WithRow(p.row(p.alias()))); err != nil {
		return compile.Compiled{}, err
	}
	if command.OnDuplicate != nil {
		p.onDuplicate, err = compileAssignments(c, p.Target, command.OnDuplicate, p.upsertNames(c, command, in))
	}
	return compile.Compiled{Action: p.insertValues}, err
}

func (p *insertPlan) compileValues(c *compile.Context, command *dialect.Insert, in *bind.Namespace) error {
	for n, cells := range command.Rows {
		allDefaults := len(cells) == 0 && len(command.Columns) == 0
		if len(cells) != len(p.columns) && !allDefaults {
			return WrongCount(n + 1)
		}
		if err := c.Ctx.Err(); err != nil {
			return err
		}
		values := make([]*compile.Scalar, len(p.columns))
		for i, cell := range cells {
			if cell.IsDefault() {
				continue
			}
			if err := p.checkGiven(p.columns[i]); err != nil {
				return err
			}
			values[i] = compile.NewScalar(cell, in)
			p.readsRow = p.readsRow || !values[i].IsSimple()
		}
		p.rows = append(p.rows, values)
	}
	return nil
}

// upsertNames returns what names mean in ON DUPLICATE KEY UPDATE.
func (p *insertPlan) upsertNames(c *compile.Context, command *dialect.Insert, in *bind.Namespace) *bind.Namespace {
	row := p.row(p.alias())
	row.Upsert = &bind.Upsert{Alias: command.Alias, AliasColumns: command.AliasColumns, Given: p.columns}
	return in.WithRow(row)
}

func (p *insertPlan) insertValues(r *compile.Run) (*compile.Result, error) {
	w, err := openWriter(r, p.Target, p.ignore)
	if err != nil {
		return nil, err
	}
	defer w.release()
	repeats := 1
	if len(r.MoreArgs) > 0 {
		repeats += len(r.MoreArgs) / len(r.Args)
	}
	w.ids.rows = int64(repeats * len(p.rows))
	w.strictNull = w.strict || w.ids.rows == 1 && !p.ignore
	r.Session.InsertIDSet = false
	r.Scratch = vector.Resize(r.Scratch, len(p.Columns))
	row, given := r.Scratch, make([]bool, len(p.Columns))
	var affected int64
	for repeat := range repeats {
		n := len(r.Args)
		if repeat > 0 {
			r.Args, r.MoreArgs = r.MoreArgs[:n], r.MoreArgs[n:]
		}
		for _, values := range p.rows {
			w.Number++
			if err := p.evaluate(w, values, row, given); err != nil {
				return nil, err
			}
			n, err := p.put(w, row, nil)
			if err != nil {
				return nil, err
			}
			affected += n
		}
	}
	return w.result(affected), nil
}

// evaluate computes a row of VALUES. Until a column has its value, an expression reads its default.
func (p *insertPlan) evaluate(w *RowWriter, values []*compile.Scalar, row []types.Value, given []bool) error {
	for i := 0; p.readsRow && i < len(row); i++ {
		row[i] = p.Columns[i].Default
		if row[i].IsNull() && !p.Columns[i].Nullable {
			row[i] = schema.Zero(p.Columns[i].Type)
		}
	}
	w.run.Row = row
	for k, value := range values {
		i := p.columns[k]
		given[i] = value != nil
		if given[i] {
			if err := w.compute(row, i, value); err != nil {
				return err
			}
		}
	}
	return w.SetDefaults(row, given)
}

// put inserts, replaces or updates with a row that has its values and defaults, and returns MySQL's count.
func (p *insertPlan) put(w *RowWriter, row, source []types.Value) (affected int64, err error) {
	done, err := w.attempt(func() (err error) {
		if err := w.complete(row); err != nil {
			return err
		}
		switch {
		case p.replace:
			affected, err = w.replace(row)
		case p.onDuplicate != nil:
			affected, err = p.upsert(w, row, source)
		default:
			affected, err = 1, w.insert(row)
		}
		return err
	})
	if !done {
		return 0, err
	}
	return affected, nil
}

func (p *insertPlan) upsert(w *RowWriter, row, source []types.Value) (affected int64, err error) {
	id, old, err := w.stored.Conflict(row)
	if err != nil {
		return 0, err
	}
	if old == nil {
		return 1, w.insert(row)
	}
	return p.updateDuplicate(w, id, old, row, source)
}

// updateDuplicate applies ON DUPLICATE KEY UPDATE to the locked row that is in the way of a new one.
func (p *insertPlan) updateDuplicate(
	w *RowWriter, id store.RowID, old, row, source []types.Value,
) (affected int64, err error) {
	all := slices.Concat(old, row, source)
	if err := p.onDuplicate.apply(w, all); err != nil {
		return 0, err
	}
	changed, err := w.update(id, old, all[:len(old)], p.onDuplicate.assigned)
	if changed && w.auto >= 0 {
		w.ids.last = all[w.auto].Uint()
	}
	switch {
	case changed:
		return 2, err
	case w.run.Session.Options.FoundRows:
		return 1, err
	}
	return 0, err
}

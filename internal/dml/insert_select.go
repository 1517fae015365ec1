package dml

import (
	"cmp"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// compileSource compiles INSERT … SELECT.
func (p *insertPlan) compileSource(
	c *compile.Context, command *dialect.Insert, in *bind.Namespace,
) (compile.Compiled, error) {
	tree, err := command.Source.Select(c.Ctx)
	if err = cmp.Or(err, p.checkGiven(p.columns...)); err != nil {
		return compile.Compiled{}, err
	}
	width := len(p.columns)
	if command.OnDuplicate != nil {
		names := p.upsertNames(c, command, in)
		if err := addSourceColumns(c, tree, command.OnDuplicate, names); err != nil {
			return compile.Compiled{}, err
		}
		width += len(names.Row.Upsert.Source)
		if p.onDuplicate, err = compileAssignments(c, p.Target, command.OnDuplicate, names); err != nil {
			return compile.Compiled{}, err
		}
	}
	source := compile.QueryOf(tree, in)
	if p.auto >= 0 && !p.given[p.auto] {
		source.InKeyOrder()
	}
	act := func(r *compile.Run) (*compile.Result, error) { return p.insertRows(r, source, width) }
	return compile.Compiled{Action: act, Query: source}, nil
}

// addSourceColumns makes the source give the columns of its tables that ON DUPLICATE KEY UPDATE reads.
func addSourceColumns(
	c *compile.Context, source sqlparser.SelectStatement, list []dialect.Assignment, in *bind.Namespace,
) (err error) {
	var values []sqlparser.Expr
	for _, a := range list {
		if a.Value.IsDefault() {
			continue
		}
		tree, err := a.Value.Tree(c.Ctx)
		if err != nil {
			return err
		}
		values = append(values, tree)
	}
	in.Row.Upsert.Source, err = bind.AddSourceColumns(c.Ctx, source, values, c.BindOptions(in))
	return err
}

func (p *insertPlan) insertRows(r *compile.Run, source *compile.Query, width int) (*compile.Result, error) {
	w, err := openWriter(r, p.Target, p.ignore)
	if err != nil {
		return nil, err
	}
	s, err := source.Read(r)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if len(s.Columns()) != width {
		return nil, WrongCount(1)
	}
	r.Session.InsertIDSet = false
	return p.drain(w, s, w.stored.Load)
}

// Fill puts the rows of a query in some columns of a table that DDL is making, through the loader that load gives.
func Fill(
	r *compile.Run, t *Target, columns []int, s *compile.Stream, load func() (*store.Loader, error), ignore bool,
) (*compile.Result, error) {
	if err := t.checkGiven(columns...); err != nil {
		return nil, err
	}
	p := t.insertInto(columns)
	p.skipsRepeats = ignore
	return p.drain(NewRowWriter(r, t, ignore), s, load)
}

// drain writes all rows of a query.
func (p *insertPlan) drain(
	w *RowWriter, s *compile.Stream, load func() (*store.Loader, error),
) (*compile.Result, error) {
	k, err := p.newSink(w, load)
	if err != nil {
		return nil, err
	}
	defer k.abort()
	from := make([]types.Type, len(s.Columns()))
	for i, c := range s.Columns() {
		from[i] = c.Type
	}
	if err := s.Each(func(rows *vector.Batch) error { return k.addBatch(rows, from) }); err != nil {
		return nil, err
	}
	return k.finish()
}

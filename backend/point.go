package backend

import (
	"slices"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// pointLookup finds the row of an UPDATE or DELETE whose WHERE gives all of a unique key, with one locking probe.
type pointLookup struct {
	index   int
	columns []int
	key     []*scalar
	where   *scalar // nil if the key is all that WHERE says
}

func conjuncts(dst []sqlparser.Expr, e sqlparser.Expr) []sqlparser.Expr {
	switch n := e.(type) {
	case *sqlparser.AndExpr:
		return conjuncts(conjuncts(dst, n.Left), n.Right)
	case *sqlparser.ParenExpr:
		return conjuncts(dst, n.Expr)
	}
	return append(dst, e)
}

func (p *changePlan) findPointLookup(x *execution, s *sqlparser.Select, in *scope) *pointLookup {
	if p.joined || p.tables[0].through != nil || s.Where == nil || s.Limit != nil || s.OrderBy != nil ||
		x.settings.disabledRules != "" || hasSubquery(s.Where.Expr) {
		return nil
	}
	t := p.tables[0]
	row := in.withRow(t.target, t.alias)
	kindOf := func(e sqlparser.Expr) (at place, isValue bool) {
		switch n := e.(type) {
		case *sqlparser.SQLVal:
			return at, n.Type == sqlparser.ValArg || n.Type == sqlparser.IntVal || n.Type == sqlparser.StrVal
		case *sqlparser.ColName:
			at, found, err := row.find(n, false)
			return at, found && err == nil && at.kind != inRow && at.typ.IsInteger()
		}
		return at, false
	}
	terms := conjuncts(nil, s.Where.Expr)
	values := map[int]sqlparser.Expr{}
	for _, term := range terms {
		if c, ok := term.(*sqlparser.ComparisonExpr); ok && c.Operator == sqlparser.EqualStr {
			column, _ := kindOf(c.Left)
			if _, isValue := kindOf(c.Right); isValue && column.kind == inRow {
				values[column.index] = c.Right
			}
		}
	}
	for _, index := range t.Indexes {
		if !index.IsUnique() || slices.ContainsFunc(index.Keys,
			func(k schema.Key) bool { return k.Prefix > 0 || values[t.Column(k.Column)] == nil }) {
			continue
		}
		lookup := &pointLookup{index: index.Position}
		for _, k := range index.Keys {
			i := t.Column(k.Column)
			lookup.columns, lookup.key = append(lookup.columns, i),
				append(lookup.key, scalarOfTree(values[i], row, false))
		}
		if len(terms) > len(index.Keys) {
			lookup.where = scalarOfTree(s.Where.Expr, row, true)
			if lookup.where.check(x) != nil {
				return nil // the query will say why
			}
		}
		return lookup
	}
	return nil
}

// find locks and returns the row, or nil. It is not usable if a value would be compared in another type than the key's.
func (l *pointLookup) find(w *rowWriter) (id store.RowID, row []types.Value, usable bool, err error) {
	key := w.x.keyed.key[:0]
	for k, e := range l.key {
		v, err := e.eval(w.x)
		t := &w.Columns[l.columns[k]].Type
		integers := (t.Kind == types.Int || t.Kind == types.Uint) && v.Type.IsInteger()
		if err != nil || v.Value.IsNull() || !integers &&
			(!t.IsString() || !v.Type.IsString() || v.Type.Collation == types.Binary && t.Collation != types.Binary) {
			return 0, nil, false, err
		}
		if converted, fault := types.Convert(v.Value, v.Type, *t); fault != types.OK || converted != v.Value {
			return 0, nil, false, nil
		}
		key = append(key, v.Value)
	}
	w.x.keyed.key = key
	id, row, err = w.stored.LockKey(l.index, key, store.Exclusive, w.x.found[:0])
	if row == nil {
		return 0, nil, true, err
	}
	w.x.found = row
	if l.where != nil {
		w.x.row = row
		if holds, err := l.where.holds(w.x); !holds {
			return 0, nil, true, err
		}
	}
	return id, row, true, nil
}

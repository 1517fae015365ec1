package inspect

import (
	"cmp"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/types"
)

func (s *collector) statistics() {
	s.eachTable(func(t *schema.Table) {
		for _, index := range t.Indexes {
			ordered := index.Kind != "fulltext"
			method := either(ordered && index.Kind != "spatial", "BTREE", strings.ToUpper(index.Kind))
			for i, key := range index.Keys {
				column, expression, nullable := str(key.Column), null, true
				if key.Expr != nil {
					column = null
					expression = str(t.Listed(key.Expr))
				} else {
					nullable = t.Columns[t.Column(key.Column)].Nullable
				}
				s.add(catalogName, str(t.Database), str(t.Name), types.BoolValue(!index.IsUnique()), str(t.Database),
					str(index.Name), num(i+1), column,
					only(ordered, either(key.Descending, "D", "A")), num(s.c.Store.RowCount(t.Stored)),
					only(key.Prefix > 0, num(key.Prefix)), null, either(nullable, "YES", ""),
					method, str(""), str(index.Comment), str("YES"), expression)
			}
		}
	})
}

func (s *collector) tableConstraints() {
	s.eachTable(func(t *schema.Table) {
		add := func(name string, kind types.Value, enforced bool) {
			s.add(catalogName, str(t.Database), str(name), str(t.Database), str(t.Name), kind,
				either(enforced, "YES", "NO"))
		}
		for _, index := range t.Indexes {
			if index.IsUnique() {
				add(index.Name, either(index.Kind == "primary", "PRIMARY KEY", "UNIQUE"), true)
			}
		}
		for _, key := range t.ForeignKeys {
			add(key.Name, str("FOREIGN KEY"), true)
		}
		for _, check := range t.Checks {
			add(check.Name, str("CHECK"), !check.NotEnforced)
		}
	})
}

func (s *collector) checkConstraints() {
	s.eachTable(func(t *schema.Table) {
		for _, check := range t.Checks {
			s.add(catalogName, str(t.Database), str(check.Name), str(t.Listed(&check.Expr)))
		}
	})
}

func (s *collector) keyColumns() {
	s.eachTable(func(t *schema.Table) {
		add := func(name, column string, i int, referenced ...types.Value) {
			s.add(append([]types.Value{catalogName, str(t.Database), str(name), catalogName, str(t.Database),
				str(t.Name), str(column), num(i + 1)}, referenced...)...)
		}
		for _, index := range t.Indexes {
			for i := 0; index.IsUnique() && i < len(index.Keys); i++ {
				if index.Keys[i].Expr == nil {
					add(index.Name, index.Keys[i].Column, i, null, null, null, null)
				}
			}
		}
		for _, key := range t.ForeignKeys {
			for i, column := range key.Columns {
				add(key.Name, column, i, num(i+1), str(t.ParentOf(&key).Database), str(key.Parent.Name),
					str(key.ParentColumns[i]))
			}
		}
	})
}

func (s *collector) references() {
	s.eachTable(func(t *schema.Table) {
		for _, key := range t.ForeignKeys {
			name, index := t.ParentOf(&key), null
			if parent, err := catalog.Permanent(s.c.Catalog, name); s.ok(err) && parent != nil {
				if found := parent.IndexOn(key.ParentColumns); found != nil && found.IsUnique() {
					index = str(found.Name)
				}
			}
			s.add(catalogName, str(t.Database), str(key.Name), catalogName, str(name.Database), index, str("NONE"),
				str(cmp.Or(key.OnUpdate, "NO ACTION")), str(cmp.Or(key.OnDelete, "NO ACTION")), str(t.Name),
				str(name.Name))
		}
	})
}

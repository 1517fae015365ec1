package inspect

import (
	"cmp"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/types"
)

func (s *collector) statistics() {
	s.eachTable(func(t *schema.Table) {
		for _, index := range t.Indexes {
			ordered := index.Kind != "fulltext"
			method := textIf(ordered && index.Kind != "spatial", "BTREE", strings.ToUpper(index.Kind))
			for i, key := range index.Keys {
				column, expression, nullable := text(key.Column), null, true
				if key.Expr != nil {
					column = null
					expression = text(t.Listed(key.Expr))
				} else {
					nullable = t.Columns[t.Column(key.Column)].Nullable
				}
				s.add(tableName(t.Database, t.Name), cells{
					{"NON_UNIQUE", types.BoolValue(!index.IsUnique())},
					{"INDEX_SCHEMA", text(t.Database)},
					{"INDEX_NAME", text(index.Name)},
					{"SEQ_IN_INDEX", integer(i + 1)},
					{"COLUMN_NAME", column},
					{"COLLATION", nullUnless(ordered, textIf(key.Descending, "D", "A"))},
					{"CARDINALITY", integer(s.c.Store.RowCount(t.Stored))},
					{"SUB_PART", nullUnless(key.Prefix > 0, integer(key.Prefix))},
					{"NULLABLE", textIf(nullable, "YES", "")},
					{"INDEX_TYPE", method},
					{"COMMENT", text("")},
					{"INDEX_COMMENT", text(index.Comment)},
					{"IS_VISIBLE", yesOrNo(!index.Invisible)},
					{"EXPRESSION", expression},
				})
			}
		}
	})
}

func constraintName(t *schema.Table, name string) cells {
	return cells{
		{"CONSTRAINT_CATALOG", catalogName},
		{"CONSTRAINT_SCHEMA", text(t.Database)},
		{"CONSTRAINT_NAME", text(name)},
	}
}

func (s *collector) tableConstraints() {
	s.eachTable(func(t *schema.Table) {
		add := func(name string, kind types.Value, enforced bool) {
			s.add(constraintName(t, name), cells{
				{"TABLE_SCHEMA", text(t.Database)},
				{"TABLE_NAME", text(t.Name)},
				{"CONSTRAINT_TYPE", kind},
				{"ENFORCED", yesOrNo(enforced)},
			})
		}
		for _, index := range t.Indexes {
			if index.IsUnique() {
				add(index.Name, textIf(index.Kind == "primary", "PRIMARY KEY", "UNIQUE"), true)
			}
		}
		for _, key := range t.ForeignKeys {
			add(key.Name, text("FOREIGN KEY"), true)
		}
		for _, check := range t.Checks {
			add(check.Name, text("CHECK"), !check.NotEnforced)
		}
	})
}

func (s *collector) checkConstraints() {
	s.eachTable(func(t *schema.Table) {
		for _, check := range t.Checks {
			s.add(constraintName(t, check.Name), cells{{"CHECK_CLAUSE", text(t.Listed(&check.Expr))}})
		}
	})
}

func (s *collector) keyColumns() {
	s.eachTable(func(t *schema.Table) {
		table := tableName(t.Database, t.Name)
		for _, index := range t.Indexes {
			for i, key := range index.Keys {
				if index.IsUnique() && key.Expr == nil {
					s.add(constraintName(t, index.Name), table, cells{
						{"COLUMN_NAME", text(key.Column)},
						{"ORDINAL_POSITION", integer(i + 1)},
					})
				}
			}
		}
		for _, key := range t.ForeignKeys {
			for i, column := range key.Columns {
				s.add(constraintName(t, key.Name), table, cells{
					{"COLUMN_NAME", text(column)},
					{"ORDINAL_POSITION", integer(i + 1)},
					{"POSITION_IN_UNIQUE_CONSTRAINT", integer(i + 1)},
					{"REFERENCED_TABLE_SCHEMA", text(t.ParentOf(&key).Database)},
					{"REFERENCED_TABLE_NAME", text(key.Parent.Name)},
					{"REFERENCED_COLUMN_NAME", text(key.ParentColumns[i])},
				})
			}
		}
	})
}

func (s *collector) references() {
	s.eachTable(func(t *schema.Table) {
		for _, key := range t.ForeignKeys {
			parent := t.ParentOf(&key)
			s.add(constraintName(t, key.Name), cells{
				{"UNIQUE_CONSTRAINT_CATALOG", catalogName},
				{"UNIQUE_CONSTRAINT_SCHEMA", text(parent.Database)},
				{"UNIQUE_CONSTRAINT_NAME", s.uniqueIndexName(parent, key.ParentColumns)},
				{"MATCH_OPTION", text("NONE")},
				{"UPDATE_RULE", text(cmp.Or(key.OnUpdate, "NO ACTION"))},
				{"DELETE_RULE", text(cmp.Or(key.OnDelete, "NO ACTION"))},
				{"TABLE_NAME", text(t.Name)},
				{"REFERENCED_TABLE_NAME", text(parent.Name)},
			})
		}
	})
}

// uniqueIndexName returns the name of a table's index on the columns, or NULL if it is missing or not unique.
func (s *collector) uniqueIndexName(table dialect.Name, columns []string) types.Value {
	t, err := catalog.Permanent(s.c.Catalog, table)
	if err != nil || t == nil {
		s.fail(err)
		return null
	}
	if index := t.IndexOn(columns); index != nil && index.IsUnique() {
		return text(index.Name)
	}
	return null
}

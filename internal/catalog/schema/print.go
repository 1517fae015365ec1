package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/types"
)

// Create returns the table's CREATE statement, laid out as MySQL's. next is its next AUTO_INCREMENT value.
func (t *Table) Create(next uint64) string {
	var lines []string
	for i := range t.Columns {
		if !t.Columns[i].Hidden {
			lines = append(lines, t.Columns[i].definition(t))
		}
	}
	for i := range t.Indexes {
		lines = append(lines, t.Indexes[i].definition(t))
	}
	keys := slices.Clone(t.ForeignKeys)
	slices.SortFunc(keys, func(a, b ForeignKey) int { return strings.Compare(a.Name, b.Name) })
	for _, key := range keys {
		lines = append(lines, key.String())
	}
	checks := slices.Clone(t.Checks)
	slices.SortFunc(checks, func(a, b Check) int { return strings.Compare(a.Name, b.Name) })
	for _, check := range checks {
		lines = append(lines, check.definition(t))
	}
	return fmt.Sprintf("CREATE %sTABLE %s (\n  %s\n) %s",
		when(t.Temporary, "TEMPORARY "), dialect.QuoteName(t.Name), strings.Join(lines, ",\n  "), t.options(next))
}

// options returns what follows the parentheses of CREATE TABLE.
func (t *Table) options(next uint64) string {
	text := "ENGINE=InnoDB"
	if auto := t.AutoIncrement(); auto >= 0 {
		_, most := t.Columns[auto].Type.Bounds()
		next = min(next, most.Uint())
		text += when(next > 1, fmt.Sprint(" AUTO_INCREMENT=", next))
	}
	collation := t.DefaultCollation()
	text += " DEFAULT CHARSET=" + collation.ID.CharacterSet().Name() + CollateClause(collation, "=")
	for _, option := range t.OptionList(false) {
		text += " " + option
	}
	text += when(t.Comment != "", " COMMENT="+dialect.QuoteString(t.Comment))
	text += t.clusterClause()
	if t.Partitioning != nil {
		text += "\n/*!50100 " + t.Partitioning.Text + " */"
	}
	return text
}

func (c *Check) definition(t *Table) string {
	text := fmt.Sprintf("CONSTRAINT %s CHECK (%s)", dialect.QuoteName(c.Name), t.Shown(&c.Expr))
	return text + when(c.NotEnforced, " /*!80016 NOT ENFORCED */")
}

// isCharsetDefault reports whether naming a character set is enough to get the collation.
func isCharsetDefault(c *types.Collation) bool {
	implied, err := Collation(dialect.Charset{Name: c.ID.CharacterSet().Name()}, nil)
	return err == nil && implied == c
}

// CollateClause returns what MySQL prints after the character set of a table or database.
func CollateClause(c *types.Collation, separator string) string {
	return when(!isCharsetDefault(c) || c == types.Default, " COLLATE"+separator+c.ID.Name())
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// NameList returns quoted names in parentheses.
func NameList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = dialect.QuoteName(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

func (c *Column) now() string {
	return "CURRENT_TIMESTAMP" + when(c.Type.Scale > 0, fmt.Sprintf("(%d)", c.Type.Scale))
}

// ShownDefault returns the default as information_schema shows it, if there is one.
func (c *Column) ShownDefault(t *Table) (text string, ok bool) {
	switch {
	case c.DefaultNow:
		return c.now(), true
	case c.DefaultExpr != nil:
		return t.Listed(c.DefaultExpr), true
	case c.Default.IsNull():
		return "", false
	case c.Type.Kind == types.Bit:
		return fmt.Sprintf("b'%b'", c.Default.Uint()), true
	case c.Type.Collation == types.Binary && c.Type.IsString() && c.Default.Str() != "":
		return fmt.Sprintf("0x%X", c.Default.Str()), true
	}
	return types.ToText(c.Type, c.Default), true
}

// Extra returns information_schema's EXTRA.
func (c *Column) Extra() string {
	return strings.TrimSpace(when(c.AutoIncrement, "auto_increment") +
		when(c.DefaultNow || c.DefaultExpr != nil, "DEFAULT_GENERATED") +
		when(c.UpdateNow, " on update "+c.now()) + when(c.Generated != nil, c.storage()+" GENERATED") +
		when(c.Invisible, " INVISIBLE"))
}

func (c *Column) storage() string { return when(c.Virtual, "VIRTUAL") + when(!c.Virtual, "STORED") }

func (c *Column) definition(t *Table) string {
	text := dialect.QuoteName(c.Name) + " " + c.Declared
	if own := c.Type.Collation; own != nil && (own != types.Binary || c.Type.IsLabelled()) {
		named := c.NamesCharset || own != t.DefaultCollation()
		text += when(named, " CHARACTER SET "+own.ID.CharacterSet().Name()) +
			when(named || !isCharsetDefault(own), " COLLATE "+own.ID.Name())
	}
	if c.Generated != nil {
		text += fmt.Sprintf(" GENERATED ALWAYS AS (%s) %s", t.Shown(c.Generated), c.storage())
	}
	text += when(!c.Nullable, " NOT NULL") + when(c.Nullable && c.Type.Kind == types.Timestamp, " NULL")
	if c.SRID != nil {
		text += fmt.Sprintf(" /*!80003 SRID %d */", *c.SRID)
	}
	switch shown, ok := c.ShownDefault(t); {
	case !ok:
		text += when(c.DefaultsToNull() && c.Generated == nil && c.Type.Kind != types.Text, " DEFAULT NULL")
	case c.DefaultExpr != nil:
		text += " DEFAULT (" + t.Shown(c.DefaultExpr) + ")"
	case c.DefaultNow || shown != types.ToText(c.Type, c.Default):
		text += " DEFAULT " + shown
	default:
		text += " DEFAULT " + dialect.QuoteString(shown)
	}
	return text + when(c.UpdateNow, " ON UPDATE "+c.now()) + when(c.AutoIncrement, " AUTO_INCREMENT") +
		when(c.Invisible, " /*!80023 INVISIBLE */") +
		when(c.Comment != "", " COMMENT "+dialect.QuoteString(c.Comment))
}

func (index *Index) definition(t *Table) string {
	keys := make([]string, len(index.Keys))
	for i, key := range index.Keys {
		keys[i] = dialect.QuoteName(key.Column)
		if key.Expr != nil {
			keys[i] = "(" + t.Shown(key.Expr) + ")"
		}
		keys[i] += when(key.Prefix > 0, fmt.Sprintf("(%d)", key.Prefix)) + when(key.Descending, " DESC")
	}
	return when(index.Kind != "index", strings.ToUpper(index.Kind)+" ") + "KEY " +
		when(index.Kind != "primary", dialect.QuoteName(index.Name)+" ") +
		"(" + strings.Join(keys, ",") + ")" +
		when(index.Parser != "", " /*!50100 WITH PARSER "+dialect.QuoteName(index.Parser)+" */ ") +
		when(index.Comment != "", " COMMENT "+dialect.QuoteString(index.Comment)) +
		when(index.Invisible, " /*!80000 INVISIBLE */")
}

// String returns the key as CREATE TABLE and MySQL's errors spell it.
func (key *ForeignKey) String() string {
	parent := dialect.QuoteName(key.Parent.Name)
	if key.Parent.Database != "" {
		parent = dialect.QuoteName(key.Parent.Database) + "." + parent
	}
	text := fmt.Sprintf("CONSTRAINT %s FOREIGN KEY %s REFERENCES %s %s",
		dialect.QuoteName(key.Name), NameList(key.Columns), parent, NameList(key.ParentColumns))
	text += when(key.OnDelete != "" && key.OnDelete != "NO ACTION", " ON DELETE "+key.OnDelete)
	return text + when(key.OnUpdate != "" && key.OnUpdate != "NO ACTION", " ON UPDATE "+key.OnUpdate)
}

// KeyOf returns information_schema's COLUMN_KEY. Without a primary key, the first unique key of NOT NULL columns is
// one.
func (t *Table) KeyOf(column string) (key string) {
	for i, index := range t.Indexes {
		primary := i == 0 && index.IsUnique() && !t.hasNullableKey(&index)
		switch {
		case primary && containsName(index.ColumnNames(), column):
			return "PRI"
		case !strings.EqualFold(index.Keys[0].Column, column):
		case index.IsUnique() && len(index.Keys) == 1:
			return "UNI"
		default:
			key = "MUL"
		}
	}
	return key
}

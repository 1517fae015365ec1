package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// MySQL's limits.
const (
	maxColumns  = 4096
	maxIndexes  = 64
	maxKeyParts = 16
	maxKeyBytes = 3072
)

// CheckName refuses a name that MySQL would, with the error number for its kind.
func CheckName(name, kind string, number sqlerr.Code) error {
	if name == "" || strings.HasSuffix(name, " ") || strings.Contains(name, "\x00") || len([]rune(name)) > 64 {
		return number.New("Incorrect %s name '%s'", kind, name)
	}
	return nil
}

// repeated returns a name that occurs twice, or "".
func repeated[T any](items []T, name func(*T) string) string {
	seen := make(map[string]bool, len(items))
	for i := range items {
		lower := strings.ToLower(name(&items[i]))
		if seen[lower] && lower != "" {
			return name(&items[i])
		}
		seen[lower] = true
	}
	return ""
}

func (t *Table) validate() error {
	switch {
	case len(t.Columns) == 0:
		return sqlerr.ErrCannotRemoveAllFields.New(
			"You can't delete all columns with ALTER TABLE; use DROP TABLE instead")
	case !slices.ContainsFunc(t.Columns, func(c Column) bool { return !c.Invisible }):
		return sqlerr.ErrNoVisibleColumn.New("A table must have at least one visible column.")
	case len(t.Columns) > maxColumns:
		return sqlerr.ErrTooManyColumns.New("Too many columns: the limit is %d", maxColumns)
	case len(t.Indexes) > maxIndexes:
		return sqlerr.ErrTooManyKeys.New("Too many keys specified; max %d keys allowed", maxIndexes)
	case t.Temporary && len(t.ForeignKeys) > 0:
		return sqlerr.ErrCannotAddForeign.New("Cannot add foreign key constraint to a temporary table")
	}
	if name := repeated(t.Columns, func(c *Column) string { return c.Name }); name != "" {
		return sqlerr.ErrDupColumnName.New("Duplicate column name '%s'", name)
	}
	if name := repeated(t.Indexes, func(i *Index) string { return i.Name }); name != "" {
		return sqlerr.ErrDupKeyName.New("Duplicate key name '%s'", name)
	}
	if name := repeated(t.Checks, func(c *Check) string { return c.Name }); name != "" {
		return sqlerr.ErrCheckDupName.New("Duplicate check constraint name '%s'.", name)
	}
	if name := repeated(t.ForeignKeys, func(k *ForeignKey) string { return k.Name }); name != "" {
		return sqlerr.ErrFKDupName.New("Duplicate foreign key constraint name '%s'", name)
	}
	for i := range t.Indexes {
		if err := t.validateIndex(&t.Indexes[i]); err != nil {
			return err
		}
	}
	t.sortIndexes()
	for i := range t.Columns {
		if err := t.validateColumn(i); err != nil {
			return err
		}
	}
	for _, check := range t.Checks {
		for _, name := range check.Expr.Columns {
			i := t.Column(name)
			if i < 0 {
				return sqlerr.ErrCheckUnknownColumn.New("Check constraint '%s' refers to non-existing column '%s'.",
					check.Name, name)
			}
			if t.Columns[i].AutoIncrement {
				return sqlerr.ErrCheckOnAutoIncrement.New(
					"Check constraint '%s' cannot refer to an auto-increment column.", check.Name)
			}
		}
	}
	for _, name := range t.ClusterBy {
		if t.Column(name) < 0 {
			return sqlerr.ErrUnknownColumn.New("Unknown column '%s' in 'CLUSTER BY'", name)
		}
	}
	return cmp.Or(t.checkRowSize(), CheckName(t.Name, "table", sqlerr.ErrWrongTableName))
}

// sortIndexes puts the keys in the order in which MySQL lists and checks them.
func (t *Table) sortIndexes() {
	rank := func(index Index) int {
		rank := 2 * slices.Index([]string{"primary", "unique", "spatial", "index", "fulltext"}, index.Kind)
		if index.Kind == "unique" &&
			slices.ContainsFunc(index.Keys, func(k Key) bool { return t.Columns[t.Column(k.Column)].Nullable }) {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(t.Indexes, func(a, b Index) int { return rank(a) - rank(b) })
}

func (t *Table) validateIndex(index *Index) error {
	if index.Kind != "primary" && strings.EqualFold(index.Name, "primary") {
		return sqlerr.ErrWrongNameForIndex.New("Incorrect index name '%s'", index.Name)
	}
	if len(index.Keys) > maxKeyParts {
		return sqlerr.ErrTooManyKeyParts.New("Too many key parts specified; max %d parts allowed", maxKeyParts)
	}
	if name := repeated(index.Keys, func(k *Key) string { return k.Column }); name != "" {
		return sqlerr.ErrDupColumnName.New("Duplicate column name '%s'", name)
	}
	length := int64(0)
	for i := range index.Keys {
		key := &index.Keys[i]
		if key.Expr != nil {
			continue
		}
		c := &t.Columns[t.Column(key.Column)]
		if sized := c.Type.Kind == types.Char || c.Type.Kind == types.Varchar; key.Prefix > 0 &&
			(sized && key.Prefix == int(c.Type.Length) ||
				index.ID != 0 && (!c.Type.IsString() || key.Prefix > int(c.Type.Length))) {
			key.Prefix, index.ID = 0, 0
		}
		switch {
		case index.Kind == "fulltext" && (!c.Type.IsString() || c.Type.Collation == types.Binary ||
			c.Type.Collation != t.Columns[max(t.Column(index.Keys[0].Column), 0)].Type.Collation):
			return sqlerr.ErrBadFTColumn.New("Column '%s' cannot be part of FULLTEXT index", c.Name)
		case index.Kind == "fulltext" && t.Temporary:
			return sqlerr.ErrNoFTTempTable.New("Cannot create FULLTEXT index on temporary InnoDB table")
		case index.Kind == "spatial" && c.Type.Kind != types.Geometry:
			return sqlerr.ErrSpatialMustHaveGeomCol.New("A SPATIAL index may only contain a geometrical type column")
		case !index.IsStored():
		case c.Type.Kind == types.JSON:
			return sqlerr.ErrJSONUsedAsKey.New(
				"JSON column '%s' supports indexing only via generated columns on a specified JSON path.", c.Name)
		case c.Type.Kind == types.Text && key.Prefix == 0:
			return sqlerr.ErrBlobKeyWithoutLength.New(
				"BLOB/TEXT column '%s' used in key specification without a key length", c.Name)
		case key.Prefix > 0 && (!c.Type.IsString() || int64(key.Prefix) > int64(c.Type.Length)):
			return sqlerr.ErrWrongSubKey.New("Incorrect prefix key; the used key part isn't a string, or the used " +
				"length is longer than the key part")
		case index.Kind == "primary" && c.Virtual:
			return sqlerr.ErrGeneratedColumnAction.New(
				"'Defining a virtual generated column as primary key' is not supported for generated columns.")
		case index.Kind == "primary":
			c.Nullable = false
		}
		if c.Type.IsString() && index.IsStored() {
			length += int64(cmp.Or(key.Prefix, int(c.Type.Length))) * c.Type.Collation.ID.CharacterSet().MaxLength()
		}
		if length > maxKeyBytes {
			return sqlerr.ErrTooLongKey.New("Specified key was too long; max key length is %d bytes", maxKeyBytes)
		}
	}
	return nil
}

func (t *Table) validateColumn(at int) error {
	c := &t.Columns[at]
	if c.AutoIncrement && (t.AutoIncrement() != at || t.IndexOn([]string{c.Name}) == nil) {
		return sqlerr.ErrWrongAutoKey.New(
			"Incorrect table definition; there can be only one auto column and it must be defined as a key")
	}
	e := c.Generated
	if e == nil {
		e = c.DefaultExpr
	}
	for i := 0; e != nil && i < len(e.Columns); i++ {
		switch other := t.Column(e.Columns[i]); {
		case other < 0:
			return sqlerr.ErrUnknownColumn.New("Unknown column '%s' in the expression of column '%s'", e.Columns[i],
				c.Name)
		case t.Columns[other].AutoIncrement:
			return sqlerr.ErrGeneratedColumnRefAutoInc.New(
				"The expression of column '%s' cannot refer to an auto-increment column.", c.Name)
		case other >= at &&
			(t.Columns[other].Generated != nil || c.Generated == nil && t.Columns[other].DefaultExpr != nil):
			if c.Generated == nil {
				return sqlerr.ErrDefaultNonPrior.New(
					"Default value expression of column '%s' cannot refer to a column defined after it that has an "+
						"expression.", c.Name)
			}
			return sqlerr.ErrGeneratedColumnNonPrior.New(
				"Generated column '%s' can refer only to generated columns defined prior to it.", c.Name)
		}
	}
	return CheckName(c.Name, "column", sqlerr.ErrWrongColumnName)
}

// CheckForeignKey checks a key of t against its parent. A nil parent is one that does not exist yet.
func (t *Table) CheckForeignKey(key *ForeignKey, parent *Table) error {
	if t.IndexOn(key.Columns) == nil {
		return t.neededIndex(key, key.Columns)
	}
	for i, name := range key.Columns {
		c := &t.Columns[t.Column(name)]
		if !c.Nullable && (key.OnDelete == "SET NULL" || key.OnUpdate == "SET NULL") {
			return sqlerr.ErrFKColumnNotNull.New(
				"Column '%s' cannot be NOT NULL: needed in a foreign key constraint '%s' SET NULL", name, key.Name)
		}
		if key.changesChild() &&
			slices.ContainsFunc(t.Columns, func(g Column) bool { return !g.Virtual && g.Generated.reads(name) }) {
			return sqlerr.ErrCannotAddForeign.New(
				"Cannot add foreign key constraint '%s': a stored generated column reads '%s', so it may not cascade",
				key.Name, name)
		}
		if parent == nil {
			continue
		}
		at := parent.Column(key.ParentColumns[i])
		if at < 0 {
			return sqlerr.ErrFKNoColumnParent.New(
				"Failed to add the foreign key constraint. Missing column '%s' for constraint '%s' in the "+
					"referenced table '%s'", key.ParentColumns[i], key.Name, parent.Name)
		}
		if p := parent.Columns[at].Type; !c.Type.Alike(p) &&
			(!p.IsLabelled() && p.Kind != types.Decimal || p.Kind != c.Type.Kind) || p.IsInteger() && c.Type != p {
			return sqlerr.ErrFKIncompatibleColumns.New(
				"Referencing column '%s' and referenced column '%s' in foreign key constraint '%s' are incompatible.",
				name, key.ParentColumns[i], key.Name)
		}
	}
	if parent != nil && parent.IndexOn(key.ParentColumns) == nil {
		return parent.neededIndex(key, key.ParentColumns)
	}
	return nil
}

// CanMatch reports whether any row of t can have a parent. InnoDB compares a key's bytes, so a number or a time never
// equals one that is stored in another form, or with more of them.
func (t *Table) CanMatch(key *ForeignKey, parent *Table) bool {
	for i, name := range key.Columns {
		own := t.Columns[t.Column(name)].Type
		its := parent.Columns[parent.Column(key.ParentColumns[i])].Type
		if own.Kind == types.Decimal && own.Scale != its.Scale ||
			own.HasDate() && (own.Kind != its.Kind || storedBytes(own) < storedBytes(its)) {
			return false
		}
	}
	return true
}

func (key *ForeignKey) changesChild() bool {
	return slices.ContainsFunc([]string{key.OnDelete, key.OnUpdate}, func(action string) bool {
		return action == "CASCADE" || action == "SET NULL"
	})
}

// neededIndex is the error for a draft that has no index on the columns of a foreign key.
func (t *Table) neededIndex(key *ForeignKey, columns []string) error {
	if t.Stored != nil {
		if old, err := Of(t.Stored); err == nil && old.IndexOn(columns) != nil {
			return sqlerr.ErrDropIndexFK.New("Cannot drop index '%s': needed in a foreign key constraint",
				old.IndexOn(columns).Name)
		}
	}
	return sqlerr.ErrFKNoIndexParent.New(
		"Failed to add the foreign key constraint. Missing index for constraint '%s' in the referenced table '%s'",
		key.Name, t.Name)
}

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
	maxColumns    = 4096
	maxIndexes    = 64
	maxKeyParts   = 16
	maxKeyBytes   = 3072
	maxNameLength = 64
)

// CheckName refuses a name that MySQL would, with the error number for its kind.
func CheckName(name, kind string, number sqlerr.Code) error {
	tooLong := len([]rune(name)) > maxNameLength
	if name == "" || tooLong || strings.HasSuffix(name, " ") || strings.Contains(name, "\x00") {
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
	if err := t.checkDistinctNames(); err != nil {
		return err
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
		if err := t.validateCheck(&check); err != nil {
			return err
		}
	}
	return cmp.Or(t.checkRowSize(), CheckName(t.Name, "table", sqlerr.ErrWrongTableName))
}

func (t *Table) checkDistinctNames() error {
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
	return nil
}

func (t *Table) validateCheck(check *Check) error {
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
	return nil
}

// sortIndexes puts the keys in the order in which MySQL lists and checks them.
func (t *Table) sortIndexes() {
	rank := func(index Index) int {
		rank := 2 * slices.Index([]string{"primary", "unique", "spatial", "index", "fulltext"}, index.Kind)
		if index.Kind == "unique" && t.hasNullableKey(&index) {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(t.Indexes, func(a, b Index) int { return rank(a) - rank(b) })
}

func (t *Table) hasNullableKey(index *Index) bool {
	return slices.ContainsFunc(index.Keys, func(k Key) bool { return t.Columns[t.Column(k.Column)].Nullable })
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
		if index.hasNeedlessPrefix(key, c.Type) {
			key.Prefix, index.ID = 0, 0
		}
		if err := t.checkKey(index, key, c); err != nil {
			return err
		}
		if index.Kind == "primary" && index.IsStored() {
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

// hasNeedlessPrefix reports whether a key's prefix is all of its column, or belongs to an index that exists and no
// longer fits its column. MySQL drops such a prefix.
func (index *Index) hasNeedlessPrefix(key *Key, t types.Type) bool {
	isWhole := (t.Kind == types.Char || t.Kind == types.Varchar) && key.Prefix == int(t.Length)
	isOutdated := index.ID != 0 && (!t.IsString() || key.Prefix > int(t.Length))
	return key.Prefix > 0 && (isWhole || isOutdated)
}

// suitsFullText reports whether c is text, with the collation of the index's first column.
func (t *Table) suitsFullText(index *Index, c *Column) bool {
	first := &t.Columns[max(t.Column(index.Keys[0].Column), 0)]
	return c.Type.IsString() && c.Type.Collation != types.Binary && c.Type.Collation == first.Type.Collation
}

// checkKey checks that column c may be a part of the index.
func (t *Table) checkKey(index *Index, key *Key, c *Column) error {
	switch {
	case index.Kind == "fulltext" && !t.suitsFullText(index, c):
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
	if e != nil {
		for _, name := range e.Columns {
			if err := t.checkDependency(at, name); err != nil {
				return err
			}
		}
	}
	return CheckName(c.Name, "column", sqlerr.ErrWrongColumnName)
}

// checkDependency checks that the expression of the column at a position may read the named column.
func (t *Table) checkDependency(at int, name string) error {
	c, i := &t.Columns[at], t.Column(name)
	if i < 0 {
		return sqlerr.ErrUnknownColumn.New("Unknown column '%s' in the expression of column '%s'", name, c.Name)
	}
	switch other := &t.Columns[i]; {
	case other.AutoIncrement:
		return sqlerr.ErrGeneratedColumnRefAutoInc.New(
			"The expression of column '%s' cannot refer to an auto-increment column.", c.Name)
	case i < at: // it has its value by then
	case c.Generated != nil && other.Generated != nil:
		return sqlerr.ErrGeneratedColumnNonPrior.New(
			"Generated column '%s' can refer only to generated columns defined prior to it.", c.Name)
	case c.Generated == nil && (other.Generated != nil || other.DefaultExpr != nil):
		return sqlerr.ErrDefaultNonPrior.New("Default value expression of column '%s' cannot refer to a column "+
			"defined after it that has an expression.", c.Name)
	}
	return nil
}

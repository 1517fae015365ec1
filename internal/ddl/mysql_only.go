package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// This file has the part of firn_mysql_only that needs a table's whole definition: limits of InnoDB's that Firn lacks.

// checkAsMySQL refuses a definition that MySQL would. A table that was made without the setting, and that MySQL would
// have refused already, may still be altered. old is nil for a new table.
func (d *ddl) checkAsMySQL(t, old *schema.Table) error {
	if !d.Settings.MySQLOnly {
		return nil
	}
	err := d.checkInnoDBLimits(t)
	wasRefusable := err != nil && old != nil && d.checkInnoDBLimits(old) != nil
	if wasRefusable {
		return nil
	}
	return err
}

func (d *ddl) checkInnoDBLimits(t *schema.Table) error {
	for _, index := range t.Indexes {
		for _, key := range index.Keys {
			if err := d.checkKeyPart(t, index.Kind, key); err != nil {
				return err
			}
		}
	}
	for i := range t.ForeignKeys {
		if err := cmp.Or(d.checkUnpartitioned(t, &t.ForeignKeys[i]), checkActions(t, &t.ForeignKeys[i])); err != nil {
			return err
		}
	}
	return d.checkPartitioning(t)
}

func (d *ddl) checkKeyPart(t *schema.Table, kind string, key schema.Key) error {
	const maxCompactBytes = 767
	if key.Expr != nil {
		// Firn takes some functions of a VARCHAR for a TEXT, where MySQL knows a length.
		isLong := func(i int) bool {
			return t.Columns[i].Type.Kind == types.Text || t.Columns[i].Type.Kind == types.JSON
		}
		typ, err := d.TypeIn(t, key.Expr)
		if err == nil && typ.Kind == types.Text && slices.ContainsFunc(t.Positions(key.Expr.Columns), isLong) {
			return sqlerr.ErrFunctionalIndexOnLOB.New("Cannot create a functional index on an expression that " +
				"returns a BLOB or TEXT. Please consider using CAST.")
		}
		return err
	}
	column := &t.Columns[t.Column(key.Column)]
	if kind == "spatial" && column.Nullable {
		return sqlerr.ErrSpatialCannotHaveNull.New("All parts of a SPATIAL index must be NOT NULL")
	}
	isCompact := t.RowFormat() == "Compact" || t.RowFormat() == "Redundant"
	if !isCompact || kind == "fulltext" || !column.Type.IsString() {
		return nil
	}
	length := int64(cmp.Or(key.Prefix, int(column.Type.Length)))
	if length*column.Type.Collation.ID.CharacterSet().MaxLength() > maxCompactBytes {
		return sqlerr.ErrTooLongKey.New("Specified key was too long; max key length is %d bytes", maxCompactBytes)
	}
	return nil
}

// checkActions refuses a foreign key whose action could change a column that a check reads.
func checkActions(t *schema.Table, key *schema.ForeignKey) error {
	if key.OnUpdate != "CASCADE" && key.OnUpdate != "SET NULL" && key.OnDelete != "SET NULL" {
		return nil
	}
	for _, check := range t.Checks {
		for _, column := range key.Columns {
			if catalog.ContainsName(check.Expr.Columns, column) {
				return sqlerr.ErrCheckUsesFKActionColumn.New("Column '%s' cannot be used in a check constraint '%s': "+
					"needed in a foreign key constraint '%s' referential action.", column, check.Name, key.Name)
			}
		}
	}
	return nil
}

func (d *ddl) checkUnpartitioned(t *schema.Table, key *schema.ForeignKey) error {
	parent, err := catalog.Permanent(d.change.Catalog(), t.ParentOf(key))
	if t.Partitioning != nil || parent != nil && parent.Partitioning != nil {
		return sqlerr.ErrFKOnPartitioned.New("Foreign keys are not yet supported in conjunction with partitioning")
	}
	return err
}

// checkPartitioning refuses a key that could not be kept within each partition.
func (d *ddl) checkPartitioning(t *schema.Table) error {
	if t.Partitioning == nil {
		return nil
	}
	columns, err := d.partitionColumns(t)
	if err != nil {
		return err
	}
	for _, index := range t.Indexes {
		if index.Kind == "fulltext" {
			return sqlerr.ErrTableCannotHandleFullText.New("The used table type doesn't support FULLTEXT indexes")
		}
		isLacking := func(column string) bool { return !catalog.ContainsName(index.ColumnNames(), column) }
		if index.IsUnique() && slices.ContainsFunc(columns, isLacking) {
			return sqlerr.ErrKeyLacksPartitionColumn.New(
				"The key '%s' must include all columns in the table's partitioning function", index.Name)
		}
	}
	return nil
}

// partitionColumns returns the columns that choose a row's partition.
func (d *ddl) partitionColumns(t *schema.Table) (columns []string, err error) {
	if t.Partitioning.Expression == "" { // KEY ()
		if len(t.Indexes) == 0 || !t.Indexes[0].IsUnique() {
			return nil, sqlerr.ErrPartitionFieldNotFound.New(
				"Field in list of fields for partition function not found in table")
		}
		return t.Indexes[0].ColumnNames(), nil
	}
	e, err := dialect.ParseExpr("("+t.Partitioning.Expression+")", d.Settings.Mode.Mode)
	if err != nil {
		return nil, err
	}
	tree, err := e.Tree(d.Ctx)
	if err != nil {
		return nil, err
	}
	dialect.Walk(tree, func(node sqlparser.SQLNode) bool {
		if column, ok := node.(*sqlparser.ColName); ok {
			columns = append(columns, column.Name.String())
		}
		return true
	})
	_, isBare := dialect.Unparen(tree).(*sqlparser.ColName)
	listsColumns := strings.HasSuffix(t.Partitioning.Method, "KEY") ||
		strings.HasSuffix(t.Partitioning.Method, "COLUMNS")
	for _, column := range columns {
		switch at := t.Column(column); {
		case at >= 0 && isBare && !listsColumns && !t.Columns[at].Type.IsInteger():
			return nil, sqlerr.ErrPartitionFieldType.New(
				"Field '%s' is of a not allowed type for this type of partitioning", column)
		case at >= 0:
		case listsColumns:
			return nil, sqlerr.ErrPartitionFieldNotFound.New("Field '%s' of the partition function not found", column)
		default:
			return nil, sqlerr.UnknownColumn(column, "partition function")
		}
	}
	return columns, nil
}

// checkCopiedDates refuses a change for which MySQL would copy the table, if that has a date that sql_mode now forbids.
// Firn itself leaves such a column alone. t is old after the change.
func (d *ddl) checkCopiedDates(old, t *schema.Table, c *dialect.AlterTable) error {
	if !d.Settings.MySQLOnly || !d.Settings.Mode.Strict || !d.isCopied(old, t, c) {
		return nil
	}
	var dates []*schema.Column
	var origins []int
	for i := range t.Columns {
		if column := &t.Columns[i]; column.Origin >= 0 && column.Type.HasDate() &&
			column.Type == old.Columns[column.Origin].Type {
			dates = append(dates, column)
			origins = append(origins, column.Origin)
		}
	}
	if dates == nil {
		return nil
	}
	snapshot := d.change.Read(d.Ctx)
	defer snapshot.Close()
	var number int64
	return snapshot.Scan(old.Stored, origins, func(_ store.RowID, row []types.Value) error {
		number++
		for i, column := range dates {
			if row[i].IsNull() {
				continue
			}
			shown := d.Settings.Shown(column.Type)
			text := session.Text(types.ToText(shown, row[i]))
			if _, err := d.Session.Convert(text, shown, column.Name, number, true); err != nil {
				return err
			}
		}
		return nil
	})
}

package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

func (s *collector) schemata() {
	add := func(name, charset, collation string) {
		s.add(cells{
			{"CATALOG_NAME", catalogName},
			{"SCHEMA_NAME", text(name)},
			{"DEFAULT_CHARACTER_SET_NAME", text(charset)},
			{"DEFAULT_COLLATION_NAME", text(collation)},
			{"DEFAULT_ENCRYPTION", text("NO")},
		})
	}
	add("information_schema", "utf8mb3", "utf8mb3_general_ci")
	for _, db := range s.databases() {
		collation := catalog.DatabaseCollation(db)
		add(db.Name, charsetOf(collation), collation.ID.Name())
	}
	for _, name := range s.c.Settings.Extensions.DatabaseNames() {
		if s.c.Catalog.Database(name) == nil {
			add(name, charsetOf(types.Default), types.Default.ID.Name())
		}
	}
}

// tableVersion is what MySQL reports for every table, since it gave up .frm files.
const tableVersion = 10

func (s *collector) tables() {
	s.eachTable(func(t *schema.Table) {
		next := s.c.Store.AutoIncrement(t.Stored)
		s.add(tableName(t.Database, t.Name), s.sizes(t), cells{
			{"TABLE_TYPE", text("BASE TABLE")},
			{"ENGINE", text("InnoDB")},
			{"VERSION", integer(tableVersion)},
			{"ROW_FORMAT", text(t.RowFormat())},
			{"AUTO_INCREMENT", nullUnless(t.AutoIncrement() >= 0 && next > 1, types.UintValue(next))},
			{"CREATE_TIME", datetime(t.Created)},
			{"TABLE_COLLATION", text(t.Collation)},
			{"CREATE_OPTIONS", text(strings.Join(t.OptionList(true), " "))},
			{"TABLE_COMMENT", text(t.Comment)},
		})
	})
	s.eachOwnTable(func(t *schema.Table) {
		s.add(tableName(t.Database, t.Name), cells{{"TABLE_TYPE", text("SYSTEM VIEW")}, {"TABLE_COMMENT", text("")}})
	})
	s.eachForeignTable(func(name dialect.Name) {
		s.add(tableName(name.Database, name.Name), cells{
			{"TABLE_TYPE", text("SYSTEM VIEW")},
			{"TABLE_COMMENT", text("Provided by the program")},
		})
	})
	s.eachDefinition(catalog.View, func(db *store.Database, d *catalog.Definition) {
		s.add(tableName(db.Name, d.Name), cells{
			{"TABLE_TYPE", text("VIEW")},
			{"CREATE_TIME", datetime(d.Created)},
			{"TABLE_COMMENT", text("VIEW")},
		})
	})
}

func (s *collector) sizes(t *schema.Table) cells {
	rows := s.c.Store.RowCount(t.Stored)
	data, indexes := s.c.Store.Bytes(t.Stored)
	return cells{
		{"TABLE_ROWS", integer(rows)},
		{"AVG_ROW_LENGTH", integer(min(data/max(rows, 1), data*rows))},
		{"DATA_LENGTH", integer(data)},
		{"MAX_DATA_LENGTH", integer(0)},
		{"INDEX_LENGTH", integer(indexes)},
		{"DATA_FREE", integer(0)},
	}
}

func (s *collector) columns() {
	s.eachTable(s.addColumns)
	s.eachOwnTable(s.addColumns)
	s.eachForeignTable(func(name dialect.Name) {
		t, _, err := compile.TableOrView(s.c, name)
		if err != nil {
			s.fail(err)
			return
		}
		s.addColumns(t)
	})
	s.eachDefinition(catalog.View, func(db *store.Database, d *catalog.Definition) {
		t, _, err := compile.TableOrView(s.c, dialect.Name{Database: db.Name, Name: d.Name})
		if err == nil { // a broken view has no columns
			s.addColumns(t)
		}
	})
}

func (s *collector) addColumns(t *schema.Table) {
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Hidden {
			continue
		}
		generated, srid := "", null
		if c.Generated != nil {
			generated = t.Listed(c.Generated)
		}
		if c.SRID != nil {
			srid = integer(*c.SRID)
		}
		shownDefault, hasDefault := c.ShownDefault(t)
		s.add(tableName(t.Database, t.Name), describeType(c.Type, c.Declared), cells{
			{"COLUMN_NAME", text(c.Name)},
			{"ORDINAL_POSITION", integer(i + 1)},
			{"COLUMN_DEFAULT", nullUnless(hasDefault, text(shownDefault))},
			{"IS_NULLABLE", yesOrNo(c.Nullable)},
			{"COLUMN_TYPE", text(c.Declared)},
			{"COLUMN_KEY", text(t.KeyOf(c.Name))},
			{"EXTRA", text(c.Extra())},
			{"PRIVILEGES", text("select,insert,update,references")},
			{"COLUMN_COMMENT", text(c.Comment)},
			{"GENERATION_EXPRESSION", text(generated)},
			{"SRS_ID", srid},
		})
	}
}

// describeType returns the cells of dataTypeColumns.
func describeType(t types.Type, declared string) cells {
	name := declared
	if end := strings.IndexAny(declared, "( "); end >= 0 {
		name = declared[:end]
	}
	var characters, bytes, charset, collation, precision, scale types.Value
	if t.IsString() || t.IsLabelled() {
		length := int64(t.TextLength())
		characters = integer(length)
		bytes = integer(length * t.Collation.ID.CharacterSet().MaxLength())
		if t.Kind == types.Text {
			characters = integer(t.Length)
			bytes = integer(t.Length)
		}
		if t.Collation != types.Binary {
			charset = text(charsetOf(t.Collation))
			collation = text(t.Collation.ID.Name())
		}
	} else {
		precision, scale = precisionAndScale(t, declared[len(name):])
	}
	return cells{
		{"DATA_TYPE", text(name)},
		{"CHARACTER_MAXIMUM_LENGTH", characters},
		{"CHARACTER_OCTET_LENGTH", bytes},
		{"NUMERIC_PRECISION", precision},
		{"NUMERIC_SCALE", scale},
		{"DATETIME_PRECISION", nullUnless(t.IsTemporal() && t.Kind != types.Date, integer(t.Scale))},
		{"CHARACTER_SET_NAME", charset},
		{"COLLATION_NAME", collation},
	}
}

// precisionAndScale describes a numeric type. suffix is what follows the type's name in its declaration.
func precisionAndScale(t types.Type, suffix string) (precision, scale types.Value) {
	const (
		floatDigits, doubleDigits      = 12, 22
		mediumIntBits, mediumIntDigits = 24, 7
	)
	switch {
	case t.Kind == types.Bit:
		return integer(t.Bits), null
	case t.Class() == types.Float && strings.Contains(suffix, "("):
		var digits, decimals int
		_, _ = fmt.Sscanf(suffix, "(%d,%d)", &digits, &decimals) // as schema.TypeOf wrote it
		return integer(digits), integer(decimals)
	case t.Kind == types.Float32:
		return integer(floatDigits), null
	case t.Kind == types.Float64:
		return integer(doubleDigits), null
	case t.Bits == mediumIntBits:
		return integer(mediumIntDigits), integer(0)
	case t.Kind == types.Int || t.Kind == types.Uint || t.Kind == types.Decimal:
		whole, fraction := t.Digits()
		return integer(whole + fraction), integer(fraction)
	}
	return null, null
}

func (s *collector) views() {
	s.eachDefinition(catalog.View, func(db *store.Database, d *catalog.Definition) {
		name := dialect.Name{Database: db.Name, Name: d.Name}
		v, err := bind.TraceView(s.c.Ctx, name, d.Name, s.c.BindOptions(nil))
		updatable := err == nil && len(v.Tables) > 0 // a broken view cannot be written
		s.add(tableName(db.Name, d.Name), cells{
			{"VIEW_DEFINITION", text(d.View.Query.Text())},
			{"CHECK_OPTION", text(cmp.Or(d.View.Check, "NONE"))},
			{"IS_UPDATABLE", yesOrNo(updatable)},
			{"DEFINER", accountName(d.View.Definer)},
			{"SECURITY_TYPE", text(catalog.Security(d.View.Invoker))},
			{"CHARACTER_SET_CLIENT", text(clientCharset)},
			{"COLLATION_CONNECTION", text(types.Default.ID.Name())},
		})
	})
}

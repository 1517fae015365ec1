package ddl

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// algorithm is a way in which InnoDB alters a table. Each can do all that those before it can.
type algorithm int

const (
	instant algorithm = iota
	inPlace
	byCopy
	byCopyOfValues // to compute or check each row, for which MySQL has another error
)

var algorithms = map[string]algorithm{"INSTANT": instant, "INPLACE": inPlace, "COPY": byCopy}

// checkAlgorithm refuses an ALGORITHM with which MySQL could not change a column's type. With firn_mysql_only it
// refuses any ALGORITHM or LOCK that MySQL would. t is old after the change.
func (d *ddl) checkAlgorithm(old, t *schema.Table, c *dialect.AlterTable) error {
	name, lock := strings.ToUpper(c.Options.Others["algorithm"]), strings.ToUpper(c.Options.Others["lock"])
	asked, isAsked := algorithms[name]
	isTypeChanged := changesType(old, t)
	if isAsked && asked < byCopy && isTypeChanged {
		return sqlerr.ErrAlterNotSupported.New("ALGORITHM=%s is not supported. Reason: Need to rebuild the table to "+
			"change column type. Try ALGORITHM=COPY.", name)
	}
	if !d.Settings.MySQLOnly {
		return nil
	}
	needed := d.algorithmFor(old, t, c)
	switch {
	case name == "INSTANT" && lock != "" && lock != "DEFAULT":
		return sqlerr.ErrWrongUsage.New("Incorrect usage of ALGORITHM=INSTANT and LOCK=NONE/SHARED/EXCLUSIVE")
	case name == "INSTANT" && needed > instant, name == "INPLACE" && needed == byCopyOfValues:
		return sqlerr.ErrAlterAlgorithmNotSupported.New(
			"ALGORITHM=%s is not supported for this operation. Try ALGORITHM=COPY.", name)
	case name == "INPLACE" && needed > inPlace:
		return sqlerr.ErrAlterNotSupported.New(
			"ALGORITHM=INPLACE is not supported. Reason: The table must be copied. Try ALGORITHM=COPY.")
	case lock == "NONE" && (d.isCopied(old, t, c) || needsLock(c)):
		return sqlerr.ErrAlterNotSupported.New("LOCK=NONE is not supported. Reason: The change requires a lock. " +
			"Try LOCK=SHARED.")
	}
	return nil
}

// isCopied reports whether MySQL would copy the table, row by row.
func (d *ddl) isCopied(old, t *schema.Table, c *dialect.AlterTable) bool {
	isAsked := strings.EqualFold(c.Options.Others["algorithm"], "COPY")
	movesRows := c.Options.Ordered || c.Options.Partitioning != nil || c.Options.Unpartitioned
	return isAsked || movesRows || changesType(old, t) || d.algorithmFor(old, t, c) >= byCopy
}

func changesType(old, t *schema.Table) bool {
	return slices.ContainsFunc(t.Columns, func(column schema.Column) bool {
		return column.Origin >= 0 && !column.Hidden && isRetyped(old.Columns[column.Origin].Type, column.Type)
	})
}

func isRetyped(was, is types.Type) bool {
	isLonger := is.Kind == types.Varchar && is.Length > was.Length
	isResized := was.Bits != is.Bits || was.Precision != is.Precision || was.Scale != is.Scale
	return was.Kind != is.Kind || isResized || was.Length != is.Length && !isLonger
}

// algorithmFor returns the least that InnoDB needs for a change.
func (d *ddl) algorithmFor(old, t *schema.Table, c *dialect.AlterTable) (needed algorithm) {
	isRebuilt := c.Options.Others["row_format"] != "" || c.Options.Others["engine"] != ""
	if isRebuilt || c.Options.AutoIncrement != nil || c.Options.Charset != (dialect.Charset{}) {
		needed = inPlace
	}
	if old.PrimaryKey() != nil && t.PrimaryKey() == nil {
		return byCopy
	}
	last := -1 // of the old columns that have been met
	for i := range t.Columns {
		column := &t.Columns[i]
		if column.Origin < 0 {
			needed = max(needed, algorithmToAdd(column, old))
			continue
		}
		needed = max(needed, algorithmToModify(&old.Columns[column.Origin], column))
		if column.Origin < last {
			needed = max(needed, inPlace)
		}
		last = column.Origin
	}
	if len(t.Indexes) != len(old.Indexes) {
		needed = max(needed, inPlace)
	}
	for _, change := range c.Changes {
		needed = max(needed, d.algorithmForParts(change))
	}
	return needed
}

func (d *ddl) algorithmForParts(change dialect.Alteration) algorithm {
	switch change := change.(type) {
	case *dialect.Parts:
		isEnforced := func(c *dialect.Check) bool { return !c.NotEnforced }
		switch {
		case slices.ContainsFunc(change.Checks, isEnforced):
			return byCopyOfValues
		case len(change.ForeignKeys) > 0 && d.Settings.ForeignKeyChecks:
			return byCopy
		case len(change.Indexes)+len(change.ForeignKeys) > 0:
			return inPlace
		}
	case *dialect.DropPart:
		if change.Kind == "index" || change.Kind == "foreign" {
			return inPlace
		}
	case *dialect.RenamePart:
		if change.Kind == "index" {
			return inPlace
		}
	}
	return instant
}

func algorithmToAdd(c *schema.Column, to *schema.Table) algorithm {
	isFullText := func(index schema.Index) bool { return index.Kind == "fulltext" }
	switch {
	case c.Hidden || c.Virtual:
		return instant
	case c.Generated != nil || c.DefaultExpr != nil:
		return byCopyOfValues
	case c.AutoIncrement || slices.ContainsFunc(to.Indexes, isFullText):
		return inPlace
	}
	return instant
}

func algorithmToModify(was, is *schema.Column) algorithm {
	const maxShort = 255 // the bytes whose length fits in one
	isShort := func(t types.Type) bool { return int64(t.Length)*t.Collation.ID.CharacterSet().MaxLength() <= maxShort }
	isText := was.Type.IsString() && is.Type.IsString()
	switch {
	case isText && was.Type.Collation.Charset != is.Type.Collation.Charset,
		isText && isShort(was.Type) != isShort(is.Type),
		was.Type.Labels != nil && is.Type.Labels != nil && !isPrefix(was.Type.Labels.Names, is.Type.Labels.Names),
		is.AutoIncrement && !was.AutoIncrement:
		return byCopy
	case was.Nullable != is.Nullable, isText && was.Type != is.Type:
		return inPlace
	}
	return instant
}

func isPrefix(short, long []string) bool {
	return len(short) <= len(long) && slices.Equal(short, long[:len(short)])
}

// needsLock reports whether a change that is made in place still keeps writers out.
func needsLock(c *dialect.AlterTable) bool {
	return slices.ContainsFunc(c.Changes, func(change dialect.Alteration) bool {
		parts, ok := change.(*dialect.Parts)
		isSpecial := func(index *dialect.Index) bool { return index.Kind == "fulltext" || index.Kind == "spatial" }
		return ok && slices.ContainsFunc(parts.Indexes, isSpecial)
	})
}

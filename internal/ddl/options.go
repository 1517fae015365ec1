package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// engines has those that a MySQL server is built with. Each table is stored alike, whichever it names.
var engines = strings.Fields("innodb myisam memory heap csv archive blackhole merge mrg_myisam")

func (d *ddl) checkEngine(o dialect.TableOptions) error {
	engine, named := o.Others["engine"]
	if !named || slices.Contains(engines, strings.ToLower(engine)) {
		return nil
	}
	err := sqlerr.ErrUnknownStorageEngine.New("Unknown storage engine '%s'", engine)
	if d.Settings.Mode.NoEngineSubstitution {
		return err
	}
	d.Session.Warn(session.LevelWarning, err)
	return nil
}

func (d *ddl) isOn(variable string) bool {
	return d.Session.SystemVariable(variable).Value != types.IntValue(0)
}

// checkPrimaryKey heeds sql_require_primary_key.
func (d *ddl) checkPrimaryKey(t *schema.Table) error {
	if d.isOn("sql_require_primary_key") && t.PrimaryKey() == nil {
		return sqlerr.ErrTableWithoutPrimaryKey.New("Unable to create or change a table without a primary key, when " +
			"the system variable 'sql_require_primary_key' is set.")
	}
	return nil
}

// withImplicitTimestamps gives TIMESTAMP columns what they have where explicit_defaults_for_timestamp is off: they are
// NOT NULL, and the table's first follows the clock.
func (d *ddl) withImplicitTimestamps(t *schema.Table, parts *dialect.Parts) *dialect.Parts {
	if d.isOn("explicit_defaults_for_timestamp") {
		return parts
	}
	parts = new(*parts)
	parts.Columns = slices.Clone(parts.Columns)
	isFirst := !slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return c.Type.Kind == types.Timestamp })
	for i, declared := range parts.Columns {
		if declared.Type.Name != "timestamp" || declared.Generated != nil {
			continue
		}
		c := *declared
		c.NotNull = c.NotNull || !c.Null
		switch digits := append(slices.Clone(c.Type.Size), 0)[0]; {
		case c.Null || c.Default != nil:
		case isFirst && c.OnUpdate == nil:
			c.Default, _ = dialect.ParseExpr(fmt.Sprintf("CURRENT_TIMESTAMP(%d)", digits), dialect.Mode{})
			c.OnUpdate = c.Default
		default:
			c.Default, _ = dialect.ParseExpr("'0000-00-00 00:00:00'", dialect.Mode{})
		}
		parts.Columns[i], isFirst = &c, false
	}
	return parts
}

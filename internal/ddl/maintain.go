package ddl

import (
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/inspect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/types"
)

var maintenanceColumns = inspect.Varchars("Table", "Op", "Msg_type", "Msg_text")

// Maintain runs CHECK, OPTIMIZE, ANALYZE or REPAIR TABLE. As in MySQL, a table's fault is a row of the result.
// Statistics are always current, which leaves ANALYZE nothing to do.
func Maintain(r *compile.Run, c *dialect.Maintain) (*compile.Result, error) {
	if err := r.Session.CommitImplicitly(); err != nil {
		return nil, err
	}
	r.Share()
	var rows [][]types.Value
	for _, name := range c.Tables {
		name, err := r.Names().Qualify(name)
		if err != nil {
			return nil, err
		}
		report := func(kind, text string) {
			rows = append(rows, []types.Value{
				types.StringValue(name.Database + "." + name.Name), types.StringValue(c.Verb), types.StringValue(kind),
				types.StringValue(text),
			})
		}
		t, err := r.Names().Table(name)
		switch {
		case err != nil:
			report("Error", session.AsSQLError(err).Message)
			report("status", "Operation failed")
			continue
		case c.Verb == "repair":
			report("note", "The storage engine for the table doesn't support repair")
			continue
		case c.Verb == "check":
			err = r.Store.Check(r.Ctx, t.Stored)
		case c.Verb == "optimize":
			if err = r.Session.CheckWritable(); err == nil {
				err = r.Store.Optimize(r.Ctx, t.Stored)
			}
		}
		switch {
		case err == nil:
			report("status", "OK")
		case c.Verb != "check" || r.Ctx.Err() != nil:
			return nil, err
		default:
			report("Warning", session.AsSQLError(err).Message)
			report("error", "Corrupt")
		}
	}
	return compile.Tabulate(maintenanceColumns, rows), nil
}

// PurgeHistory gives up all past states at once, and with them the space of deleted rows and dropped tables.
func PurgeHistory(r *compile.Run) error {
	if err := r.Session.CheckWritable(); err != nil {
		return err
	}
	if err := r.Session.CommitImplicitly(); err != nil {
		return err
	}
	return r.Store.PurgeHistory(r.Ctx)
}

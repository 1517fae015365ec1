package backend

import (
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/types"
)

var maintenanceColumns = columnsOf("Table Op Msg_type Msg_text")

// maintain runs CHECK, OPTIMIZE, ANALYZE or REPAIR TABLE. As in MySQL, a table's fault is a row of the result.
// Statistics are always current, which leaves ANALYZE nothing to do.
func (x *execution) maintain(c *dialect.Maintain) (*outcome, error) {
	if err := x.commitImplicitly(); err != nil {
		return nil, err
	}
	x.shared = true
	var rows [][]types.Value
	for _, name := range c.Tables {
		name, err := x.qualify(name)
		if err != nil {
			return nil, err
		}
		report := func(kind, text string) {
			rows = append(rows, []types.Value{str(name.Database + "." + name.Name), str(c.Verb), str(kind), str(text)})
		}
		t, err := x.tableIn(x.catalog, name)
		switch {
		case err != nil:
			report("Error", asSQLError(err).Message)
			report("status", "Operation failed")
			continue
		case c.Verb == "repair":
			report("note", "The storage engine for the table doesn't support repair")
			continue
		case c.Verb == "check":
			err = x.engine.store.Check(x.ctx, t.Stored)
		case c.Verb == "optimize":
			if err = x.checkWritable(); err == nil {
				err = x.engine.store.Optimize(x.ctx, t.Stored)
			}
		}
		if err == nil {
			report("status", "OK")
		} else if c.Verb != "check" || x.ctx.Err() != nil {
			return nil, err
		} else {
			report("Warning", asSQLError(err).Message)
			report("error", "Corrupt")
		}
	}
	return tabulate(maintenanceColumns, rows), nil
}

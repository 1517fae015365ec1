package routine

import (
	"slices"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/vector"
)

type declaredCursor struct {
	name  string
	index int // in the frame
	query *compile.Query
}

type cursor struct {
	columns []plan.Output
	rows    *vector.Batch
	next    int
}

func (b body) useCursor(c *dialect.Cursor) (step, error) {
	if c.Verb == "declare" {
		return nil, errLateDeclaration
	}
	for _, d := range slices.Backward(b.visibleCursors) {
		if d.name == c.Name {
			slots, err := b.names.Targets(c.Into, false)
			return b.leaf(func(r *compile.Run, f *frame) error { return d.use(r, f, c.Verb, slots) }), err
		}
	}
	return nil, sqlerr.ErrSPCursorMismatch.New("Undefined CURSOR: %s", c.Name)
}

func (d *declaredCursor) use(r *compile.Run, f *frame, verb string, into []bind.Slot) error {
	switch c := f.cursors[d.index]; {
	case verb == "open" && c != nil:
		return sqlerr.ErrSPCursorAlreadyOpen.New("Cursor is already open")
	case verb == "open":
		columns, rows, err := d.query.AllAsSelect(r)
		if err == nil {
			f.cursors[d.index] = &cursor{columns: columns, rows: rows}
		}
		return err
	case c == nil:
		return sqlerr.ErrSPCursorNotOpen.New("Cursor is not open")
	case verb == "close":
		f.cursors[d.index] = nil
		return nil
	case len(into) != len(c.columns):
		return sqlerr.ErrSPWrongNoOfFetchArgs.New("Incorrect number of FETCH variables")
	case c.next == c.rows.Len:
		return compile.ErrNoData
	default:
		c.next++
		return r.AssignAll(into, compile.RowOf(c.rows, c.next-1, c.columns))
	}
}

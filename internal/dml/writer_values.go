package dml

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/refuse"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// judgesDates reports whether a date that was stored under another sql_mode must pass this one to be copied.
func (w *RowWriter) judgesDates(from, to types.Type) bool {
	return w.run.Settings.MySQLOnly && w.strict && from.HasDate() && to.HasDate()
}

// Set converts v, and puts it in column i of row.
func (w *RowWriter) Set(row []types.Value, i int, v types.Typed) (err error) {
	c := &w.Columns[i]
	if w.strict {
		fault := roundingFault(v, c)
		if w.run.Settings.MySQLOnly && refuse.IsPaddedYear(v, c.Type) {
			fault = types.Truncated
		}
		if fault != types.OK {
			return fault.Error(c.Type, v.Text(), c.Name, w.Number)
		}
		if w.judgesDates(v.Type, c.Type) && !v.Value.IsNull() && types.IsOffCalendar(v.Type, v.Value.Int()) {
			v = session.Text(v.Text())
		}
	}
	row[i], err = w.run.Session.Convert(v, c.Type, c.Name, w.Number, w.strict)
	w.noteIfLoose(c.Type, row[i])
	if err != nil || !c.IsNarrower() || row[i].IsNull() {
		return err
	}
	if c.Type.Kind == types.Geometry {
		return checkGeometry(c, []byte(row[i].Str()[:geometryHeadBytes]))
	}
	narrowed, inRange := c.Narrow(row[i])
	row[i] = narrowed
	if inRange {
		return nil
	}
	err = types.OutOfRange.Error(c.Type, "", c.Name, w.Number)
	if w.strict {
		return err
	}
	w.run.Session.Warn(session.LevelWarning, err)
	return nil
}

func (w *RowWriter) noteIfLoose(t types.Type, v types.Value) {
	if types.IsLooseDate(t, v.Int()) {
		w.Stored.NoteLooseDate()
	}
}

// A stored geometry begins with its SRID, a byte for the byte order, and WKB's type code in that order.
const (
	geometryTypeOffset = 5
	geometryHeadBytes  = 9
	wkbMultiPoint      = 4 // this type and those after it are collections
)

// checkGeometry checks the SRID and the shape with which a geometry begins.
func checkGeometry(c *schema.Column, head []byte) error {
	if srid := binary.LittleEndian.Uint32(head); c.SRID != nil && *c.SRID != srid {
		return sqlerr.ErrWrongSRIDForColumn.New("The SRID of the geometry does not match the SRID of the column "+
			"'%s'. The SRID of the geometry is %d, but the SRID of the column is %d.", c.Name, srid, *c.SRID)
	}
	shape := int(head[geometryTypeOffset] | head[geometryHeadBytes-1]) // the low byte is at one end, and the rest are 0
	want := slices.Index(geometryNames, c.Declared)
	isCollection := c.Declared == "geomcollection" && shape >= wkbMultiPoint
	if want > 0 && shape != want && !isCollection {
		return types.Invalid.Error(c.Type, "", c.Name, 0)
	}
	return nil
}

func (w *RowWriter) compute(row []types.Value, i int, e *compile.Scalar) error {
	v, err := e.EvalFor(w.run, w.Columns[i].Type)
	if err != nil {
		return err
	}
	return w.Set(row, i, v)
}

// setDefault puts column i's default in row. A generated column gets its value later.
func (w *RowWriter) setDefault(row []types.Value, i int) error {
	switch c := &w.Columns[i]; {
	case c.DefaultExpr != nil:
		defer w.run.SetRow(w.run.SetRow(row))
		return w.compute(row, i, w.computed[i])
	case c.DefaultNow:
		row[i] = w.run.Now(c.Type)
	case !c.Default.IsNull() || c.DefaultsToNull():
		row[i] = c.Default
	case c.AutoIncrement || c.Generated != nil: // NULL for now
		row[i] = c.Default
	case c.Type.Kind == types.Enum:
		row[i] = schema.Zero(c.Type)
	case w.triggers[beforeInsert] != nil: // it may yet give one
		row[i] = types.Value{}
		w.unset = append(w.unset, i)
	case w.strict:
		return sqlerr.NoDefault(c.Name)
	default:
		w.run.Session.Warn(session.LevelWarning, sqlerr.NoDefault(c.Name))
		row[i] = schema.Zero(c.Type)
	}
	return nil
}

// SetDefaults fills in the columns that were not given: constants first, as expressions may read them.
func (w *RowWriter) SetDefaults(row []types.Value, given []bool) error {
	for _, expressions := range [...]bool{false, true} {
		for i := range row {
			if !given[i] && expressions == (w.Columns[i].DefaultExpr != nil) {
				if err := w.setDefault(row, i); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// generate computes the generated columns of row.
func (w *RowWriter) generate(row []types.Value) error {
	defer w.run.SetRow(w.run.SetRow(row))
	for i, e := range w.computed {
		if e != nil && w.Columns[i].Generated != nil {
			if err := w.compute(row, i, e); err != nil {
				return err
			}
		}
	}
	return nil
}

// notNull returns what stands for NULL in a column that may not have it.
func (w *RowWriter) notNull(c *schema.Column) (types.Value, error) {
	if c.Type.Kind == types.Timestamp && w.run.Settings.ImplicitTimestamps {
		return w.run.Now(c.Type), nil
	}
	err := sqlerr.ErrBadNull.New("Column '%s' cannot be null", c.Name)
	if w.strictNull {
		return types.Value{}, err
	}
	w.run.Session.Warn(session.LevelWarning, err)
	return schema.Zero(c.Type), nil
}

// Validate computes the generated columns of a row that is otherwise final, and checks it.
func (w *RowWriter) Validate(row []types.Value) (err error) {
	if err := w.generate(row); err != nil {
		return err
	}
	for i := range row {
		if row[i].IsNull() && !w.Columns[i].Nullable {
			if row[i], err = w.notNull(&w.Columns[i]); err != nil {
				return err
			}
		}
	}
	return w.RunChecks(row)
}

// RunChecks tests a row against the CHECK constraints.
func (w *RowWriter) RunChecks(row []types.Value) error {
	defer w.run.SetRow(w.run.SetRow(row))
	for _, c := range w.checks {
		v, err := c.test.Eval(w.run)
		if err != nil {
			return err
		}
		if v.Value != types.BoolValue(false) { // NULL passes too
			continue
		}
		if c.ofPartitions {
			return sqlerr.ErrNoPartitionForValue.New("Table has no partition for this value of %s", c.name)
		}
		if c.ofView {
			return sqlerr.ErrViewCheckFailed.New("CHECK OPTION failed '%s'", c.name)
		}
		return sqlerr.ErrCheckViolated.New("Check constraint '%s' is violated.", c.name)
	}
	return nil
}

// geometryNames has the names of WKB's type codes.
var geometryNames = strings.Fields(
	"geometry point linestring polygon multipoint multilinestring multipolygon geomcollection")

// isColumnar reports whether a column needs no more than conversion to its type, whatever the rest of the row holds.
func (w *RowWriter) isColumnar() bool {
	computes := slices.ContainsFunc(w.computed, func(e *compile.Scalar) bool { return e != nil })
	narrows := slices.ContainsFunc(w.Columns, func(c schema.Column) bool { return c.IsNarrower() })
	return len(w.checks) == 0 && !computes && !narrows && !w.run.Settings.ShiftsAny(w.Table)
}

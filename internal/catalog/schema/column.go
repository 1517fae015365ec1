package schema

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// Evaluator works out the expressions in a definition.
type Evaluator interface {
	// Convert evaluates a constant and converts it to a column's type, or reports that it does not fit.
	Convert(*dialect.Expr, types.Type) (v types.Value, fits bool, err error)
	// TypeIn returns the type of an expression over a table's row.
	TypeIn(*Table, *Expression) (types.Type, error)
}

// ColumnFor returns a new column for the values of a query.
func ColumnFor(name string, t types.Type, nullable bool) Column {
	t = Storable(t)
	return Column{Column: store.Column{Name: name, Type: t, Nullable: nullable}, Origin: -1, Declared: Declare(t)}
}

// DefaultToZero gives a column that cannot be NULL the default that MySQL gives a computed one.
func (c *Column) DefaultToZero() {
	if !c.Nullable && c.Type.Kind < types.Text && !c.Type.HasDate() && !c.Type.IsLabelled() {
		c.Default = Zero(c.Type)
		c.DefaultText = new(append([]byte{}, types.ToText(c.Type, c.Default)...))
	}
}

// Inherit takes what CREATE TABLE ... AS keeps of the column that c is copied from.
func (c *Column) Inherit(from *Column) {
	if c.Type == from.Type {
		c.Declared = from.Declared
		c.Comment = from.Comment
		c.SRID = from.SRID
		c.NamesCharset = from.NamesCharset
		c.Unsigned, c.Digits = from.Unsigned, from.Digits
		c.Default = from.Default
		c.DefaultText = from.DefaultText
		c.DefaultNow = from.DefaultNow
		c.UpdateNow = from.UpdateNow
		if from.DefaultExpr != nil && from.DefaultExpr.Columns == nil {
			c.DefaultExpr = from.DefaultExpr
		}
	}
}

// IsNarrower reports whether the column takes fewer values than its Type does.
func (c *Column) IsNarrower() bool {
	return c.Unsigned || c.Digits != nil || c.Type.Kind == types.Geometry
}

// Narrow rounds and bounds a number of the column's Type as UNSIGNED and (M,D) ask, and reports whether it was in
// range.
func (c *Column) Narrow(v types.Value) (_ types.Value, inRange bool) {
	switch {
	case c.Unsigned && types.Compare(c.Type, v, Zero(c.Type)) < 0:
		return Zero(c.Type), false
	case c.Digits == nil:
		return v, true
	}
	precision, scale := c.Digits[0], c.Digits[1]
	unit := math.Pow10(min(scale, types.MaxScale))
	whole, fraction := math.Modf(v.Float())
	rounded := whole + math.RoundToEven(fraction*unit)/unit + 0 // never -0
	most := math.Pow10(precision-scale) - 1/unit
	return types.Cast(types.FloatValue(min(max(rounded, -most), most)), types.Double, c.Type), math.Abs(rounded) <= most
}

// HasDefault reports whether a row may leave the column out.
func (c *Column) HasDefault() bool {
	hasConstant := c.DefaultsToNull() || !c.Default.IsNull() || c.Type.Kind == types.Enum
	isComputed := c.DefaultExpr != nil || c.DefaultNow || c.AutoIncrement || c.Generated != nil
	return hasConstant || isComputed
}

// ConstantDefault returns what DEFAULT(c) gives.
func (c *Column) ConstantDefault() (types.Value, error) {
	switch {
	case c.DefaultExpr != nil || c.DefaultNow || c.Generated != nil:
		return types.Value{}, sqlerr.ErrDefaultOfExpression.New(
			"DEFAULT function cannot be used with default value expressions")
	case !c.HasDefault():
		return types.Value{}, sqlerr.NoDefault(c.Name)
	}
	return c.Default, nil
}

// ShownType returns the column's type with what only changes how its values are shown and compared.
func (c *Column) ShownType() types.Type {
	t := c.Type
	if c.Digits != nil {
		t = t.WithDecimals(c.Digits[1])
	}
	if !t.IsNumber() || !strings.HasSuffix(c.Declared, " zerofill") {
		return t
	}
	whole, fraction := t.Digits()
	width := whole + fraction + min(fraction, 1)
	switch _, size, sized := strings.Cut(c.Declared, "("); {
	case sized && t.Kind != types.Decimal:
		width, _ = strconv.Atoi(size[:strings.IndexAny(size, ",)")])
	case t.Kind == types.Float32:
		width = 12
	case t.Kind == types.Float64:
		width = 22
	}
	t.Width = uint8(width)
	return t
}

// ShownTypes returns the ShownType of each column.
func (t *Table) ShownTypes() []types.Type {
	all := make([]types.Type, len(t.Columns))
	for i := range t.Columns {
		all[i] = t.Columns[i].ShownType()
	}
	return all
}

// DefaultsToNull reports whether the column is NULL where nothing else gives it a value.
func (c *Column) DefaultsToNull() bool { return c.Nullable && !c.NoDefault }

func (t *Table) newColumn(d *dialect.Column, ev Evaluator) (c Column, err error) {
	c = Column{
		Origin:        -1,
		AutoIncrement: d.AutoIncrement,
		Invisible:     d.Invisible,
		Comment:       d.Comment,
		SRID:          d.Type.SRID,
		NamesCharset:  d.Type.Charset != dialect.Charset{},
	}
	c.Name = d.Name
	c.Nullable = !d.NotNull && !d.AutoIncrement
	if c.Type, c.Declared, err = TypeOf(d.Type, d.Name, t.DefaultCollation()); err != nil {
		return c, err
	}
	c.Unsigned = d.Type.Unsigned && c.Type.IsNumber() && !c.Type.IsInteger()
	if c.Type.Class() == types.Float && len(d.Type.Size) == 2 {
		c.Digits = d.Type.Size
	}
	switch {
	case d.AutoIncrement && c.Type.Kind != types.Int && c.Type.Kind != types.Uint:
		return c, sqlerr.ErrWrongFieldSpec.New("Incorrect column specifier for column '%s'", c.Name)
	case d.OnUpdate != nil && !isNow(d.OnUpdate, c.Type):
		return c, sqlerr.ErrInvalidOnUpdate.New("Invalid ON UPDATE clause for '%s' column", c.Name)
	case d.Generated != nil && (d.Default != nil || d.OnUpdate != nil || d.AutoIncrement):
		return c, sqlerr.ErrWrongUsage.New(
			"Incorrect usage of DEFAULT, ON UPDATE or AUTO_INCREMENT and generated column")
	case d.Generated != nil:
		c.Virtual = !d.Stored
		c.Generated, err = newExpression(d.Generated, sqlerr.ErrGeneratedColumnFunction,
			"generated column '"+c.Name+"'")
		return c, err
	}
	c.UpdateNow = d.OnUpdate != nil
	return c, c.setDefault(d.Default, ev)
}

var namesClock = regexp.MustCompile(`(?i)^(current_timestamp|now|localtime)`).MatchString

var nowSynonyms = []string{"current_timestamp", "now", "localtime", "localtimestamp"}

// isNow reports whether e is the current time, with the precision of type t.
func isNow(e *dialect.Expr, t types.Type) bool {
	name, precision, _ := strings.Cut(strings.ToLower(e.Text()), "(")
	precision = strings.TrimLeft(strings.Trim(precision, " )"), "0")
	isTimestamp := t.Kind == types.Datetime || t.Kind == types.Timestamp
	samePrecision := cmp.Or(precision, "0") == strconv.Itoa(int(t.Scale))
	return slices.Contains(nowSynonyms, strings.TrimSpace(name)) && isTimestamp && samePrecision
}

func (c *Column) setDefault(e *dialect.Expr, ev Evaluator) (err error) {
	c.Default = types.Value{}
	c.DefaultText = nil
	c.DefaultExpr = nil
	c.DefaultNow = false
	if e == nil {
		return nil
	}
	invalid := sqlerr.ErrInvalidDefault.New("Invalid default value for '%s'", c.Name)
	switch {
	case e.Text()[0] == '(':
		if c.DefaultExpr, err = newExpression(e, 0, "default value expression of column '"+c.Name+"'"); err == nil {
			c.DefaultExpr.Text = strings.TrimSuffix(c.DefaultExpr.Text[1:], ")")
		}
		return err
	case isNow(e, c.Type):
		c.DefaultNow = true
		return nil
	case namesClock(e.Text()):
		return invalid
	}
	v, fits, err := ev.Convert(e, c.Type)
	switch {
	case err != nil:
		return err
	case v.IsNull() && fits && (c.Nullable || c.AutoIncrement):
		return nil
	case !v.IsNull() && c.Type.Kind >= types.Text:
		return sqlerr.ErrBlobCannotHaveDefault.New(
			"BLOB, TEXT, GEOMETRY or JSON column '%s' can't have a default value", c.Name)
	case v.IsNull() || !fits || c.AutoIncrement:
		return invalid
	case c.Type.Kind == types.Enum && !isLabel(e, c.Type, v):
		return invalid
	}
	c.Default, c.DefaultText = v, new([]byte(types.ToText(c.Type, v)))
	if *c.DefaultText == nil {
		*c.DefaultText = []byte{}
	}
	return nil
}

// isLabel reports whether a default that became v names its label. MySQL takes no position there.
func isLabel(e *dialect.Expr, t types.Type, v types.Value) bool {
	literal, ok := e.Literal()
	if !ok {
		return true
	}
	return literal.Kind != dialect.Number && t.Collation.Compare(strings.TrimRight(literal.Text, " "), t.Label(v)) == 0
}

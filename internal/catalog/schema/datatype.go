package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Collation resolves a character set and a collation. With neither it returns otherwise.
func Collation(c dialect.Charset, otherwise *types.Collation) (*types.Collation, error) {
	if c == (dialect.Charset{}) {
		return otherwise, nil
	}
	charset, err := sql.ParseCharacterSet(c.Name)
	if err != nil {
		return nil, sqlerr.ErrUnknownCharacterSet.New("Unknown character set: '%s'", c.Name)
	}
	id := charset.DefaultCollation()
	if c.Collation != "" {
		if id, err = sql.ParseCollation("", c.Collation, false); err != nil {
			return nil, sqlerr.ErrUnknownCollation.New("Unknown collation: '%s'", c.Collation)
		}
		if c.Name != "" && id.CharacterSet() != charset {
			return nil, sqlerr.ErrCollationCharsetMismatch.New("COLLATION '%s' is not valid for CHARACTER SET '%s'",
				c.Collation, c.Name)
		}
	} else if charset == sql.CharacterSet_utf8mb4 {
		return types.Default, nil
	}
	if !types.HasCollation(id) {
		return nil, sqlerr.ErrNotSupported.New("Firn does not support the collation '%s'", id.Name())
	}
	return types.CollationOf(id), nil
}

// DefaultCollation returns the collation of columns that name none.
func (t *Table) DefaultCollation() *types.Collation {
	if c, err := Collation(dialect.Charset{Collation: t.Collation}, types.Default); err == nil {
		return c
	}
	return types.Default
}

// MySQL's limits and defaults for the sizes of types.
const (
	maxDisplayWidth   = 255
	maxBits           = 64
	maxFractionDigits = 6  // of a second
	maxFloatBits      = 24 // a FLOAT(p) with more is a DOUBLE
	maxCharLength     = 255
	maxEnumLabels     = 65535
	maxSetLabels      = 64
	maxDimensions     = 16383

	defaultPrecision  = 10
	defaultDimensions = 2048
)

var (
	integerBits = map[string]uint8{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
	timeKinds   = map[string]types.Kind{"datetime": types.Datetime, "timestamp": types.Timestamp, "time": types.Time}
	textSizes   = []string{"tiny", "", "medium", "long"}
)

// textBytes returns the capacity of a class of TEXT or BLOB, which is a position in textSizes.
func textBytes(class int) uint32 { return uint32(1<<(8*(class+1)) - 1) }

// TypeOf resolves the type of a column or variable called name, and returns it as MySQL prints it too.
func TypeOf(d dialect.DataType, name string, otherwise *types.Collation) (t types.Type, declared string, err error) {
	size := func(i, otherwise int) int {
		if i < len(d.Size) {
			return d.Size[i]
		}
		return otherwise
	}
	tooBig := func(number sqlerr.Code, what string, got, most int) {
		if got > most && err == nil {
			err = number.New("Too big %s %d specified for column '%s'. Maximum is %d.", what, got, name, most)
		}
	}
	switch d.Name {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		tooBig(sqlerr.ErrTooBigDisplayWidth, "display width", size(0, 0), maxDisplayWidth)
		t = types.Type{Kind: types.Int, Bits: integerBits[d.Name]}
		if d.Unsigned {
			t.Kind = types.Uint
			width, _ := t.Digits()
			if d.Zerofill {
				declared = fmt.Sprintf("%s(%d) unsigned", d.Name, size(0, width))
			}
		} else if d.Name == "tinyint" && size(0, 0) == 1 {
			declared = "tinyint(1)"
		}
	case "decimal":
		precision := cmp.Or(size(0, 0), defaultPrecision)
		scale := size(1, 0)
		tooBig(sqlerr.ErrTooBigScale, "scale", scale, types.MaxScale)
		tooBig(sqlerr.ErrTooBigPrecision, "precision", precision, types.MaxPrecision)
		t = types.DecimalOf(precision, scale)
	case "float", "double":
		t = types.Double
		if d.Name == "float" && (len(d.Size) != 1 || d.Size[0] <= maxFloatBits) {
			t.Kind = types.Float32
		}
		if len(d.Size) == 2 {
			declared = fmt.Sprintf("%s(%d,%d)", d.Name, d.Size[0], d.Size[1])
		}
	case "bit":
		tooBig(sqlerr.ErrTooBigDisplayWidth, "display width", size(0, 1), maxBits)
		t = types.Type{Kind: types.Bit, Bits: uint8(max(size(0, 1), 1))}
	case "datetime", "timestamp", "time":
		tooBig(sqlerr.ErrTooBigPrecision, "precision", size(0, 0), maxFractionDigits)
		t = types.Type{Kind: timeKinds[d.Name], Scale: uint8(size(0, 0))}
	case "date":
		t.Kind = types.Date
	case "year":
		t.Kind = types.Year
	case "json":
		t.Kind = types.JSON
	case "vector":
		tooBig(sqlerr.ErrExceedsVectorMaxDimensions, "dimension", size(0, 0), maxDimensions)
		t = types.Type{Kind: types.Vector, Length: uint32(size(0, defaultDimensions))}
	case "geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon",
		"geometrycollection":
		return types.Type{Kind: types.Geometry}, strings.Replace(d.Name, "geometryc", "geomc", 1), nil
	default:
		t, err = stringType(d, size(0, -1), name, otherwise)
	}
	if d.Charset.Name != "" && t.Collation == nil && err == nil {
		err = sqlerr.ErrSyntax.New("You have an error in your SQL syntax: '%s' is no text, and so has no character set",
			name)
	} else if len(d.Size) == 2 && d.Size[0] < d.Size[1] && err == nil {
		err = sqlerr.ErrScaleAbovePrecision.New(
			"For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column '%s').", name)
	}
	if err != nil {
		return t, "", err
	}
	declared = cmp.Or(declared, Declare(t))
	if d.Unsigned && t.Kind != types.Uint && t.IsNumber() {
		declared += " unsigned"
	}
	if d.Zerofill {
		declared += " zerofill"
	}
	return t, declared, nil
}

func stringType(d dialect.DataType, size int, name string, otherwise *types.Collation) (t types.Type, err error) {
	if t.Collation, err = Collation(d.Charset, otherwise); err != nil {
		return t, err
	}
	if strings.HasSuffix(d.Name, "binary") || strings.HasSuffix(d.Name, "blob") {
		if d.Charset.Name != "" || d.Binary {
			return t, sqlerr.ErrSyntax.New(
				"You have an error in your SQL syntax: '%s' is binary, and so has no character set", name)
		}
		if d.Charset.Collation != "" && t.Collation != types.Binary {
			return t, sqlerr.ErrCollationCharsetMismatch.New("COLLATION '%s' is not valid for CHARACTER SET 'binary'",
				d.Charset.Collation)
		}
		t.Collation = types.Binary
	} else if d.Binary {
		t.Collation = types.CollationOf(t.Collation.ID.CharacterSet().BinaryCollation())
		if t.Collation.ID.CharacterSet() == sql.CharacterSet_utf8mb4 {
			t.Collation = types.CollationOf(sql.Collation_utf8mb4_bin)
		}
	}
	width := int(t.Collation.ID.CharacterSet().MaxLength())
	most := maxCharLength
	switch d.Name {
	case "enum", "set":
		return labelledType(d, t, name)
	case "char", "binary":
		t.Kind = types.Char
		if size < 0 {
			size = 1
		}
	case "varchar", "varbinary":
		t.Kind, most = types.Varchar, maxRowBytes/width
	case "text", "blob", "tinytext", "tinyblob", "mediumtext", "mediumblob", "longtext", "longblob":
		class := slices.Index(textSizes, d.Name[:len(d.Name)-len("text")])
		if size > 0 {
			class = 0 // TEXT(n) is the smallest class that holds n characters
			for class < len(textSizes)-1 && int64(textBytes(class)) < int64(size)*int64(width) {
				class++
			}
		}
		t.Kind, t.Length = types.Text, textBytes(class)
		return t, nil
	default:
		return t, sqlerr.ErrSyntax.New("You have an error in your SQL syntax: '%s' cannot have the type %s", name,
			d.Name)
	}
	if size > most {
		return t, sqlerr.ErrTooBigColumnLength.New(
			"Column length too big for column '%s' (max = %d); use BLOB or TEXT instead", name, most)
	}
	t.Length = uint32(size)
	return t, nil
}

func labelledType(d dialect.DataType, t types.Type, name string) (types.Type, error) {
	t.Kind, t.Labels = types.Enum, &types.Labels{}
	if d.Name == "set" {
		t.Kind = types.Set
	}
	if len(d.Labels) > maxEnumLabels || t.Kind == types.Set && len(d.Labels) > maxSetLabels {
		return t, sqlerr.ErrTooBigSet.New("Too many strings for column %s and %s", name, strings.ToUpper(d.Name))
	}
	seen := map[string]bool{}
	for _, label := range d.Labels {
		if t.Collation != types.Binary {
			label = strings.TrimRight(label, " ")
		}
		key := string(t.Collation.AppendKey(nil, label))
		if seen[key] {
			return t, sqlerr.ErrDuplicatedValueInType.New("Column '%s' has duplicated value '%s' in %s", name, label,
				strings.ToUpper(d.Name))
		}
		if t.Kind == types.Set && strings.Contains(label, ",") {
			return t, sqlerr.ErrIllegalValueForType.New("Illegal set '%s' value found during parsing", label)
		}
		seen[key] = true
		t.Labels.Names = append(t.Labels.Names, label)
	}
	return t, nil
}

// ParseType resolves a type as CREATE TABLE spells it, for a column called name.
func ParseType(text, name string) (types.Type, error) {
	d, err := dialect.ParseType(text)
	if err != nil {
		return types.Type{}, err
	}
	t, _, err := TypeOf(d, name, types.Default)
	return t, err
}

// Storable returns the type of a column that is made for the values of an expression.
func Storable(t types.Type) types.Type {
	t = t.Shown().Bare()
	switch {
	case t.Kind == types.Null:
		return types.Type{Kind: types.Varchar, Collation: types.Binary}
	case t.Kind == types.Text:
		t.Length = textBytes(textClass(t))
	}
	return t
}

func textClass(t types.Type) (class int) {
	for textBytes(class) < t.Length {
		class++
	}
	return class
}

// Declare returns a type as MySQL prints it.
func Declare(t types.Type) string {
	name := BaseName(t)
	switch t.Kind {
	case types.Uint:
		return name + " unsigned"
	case types.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Shown().Scale)
	case types.Bit:
		return fmt.Sprintf("bit(%d)", t.Bits)
	case types.Char, types.Varchar, types.Vector:
		return fmt.Sprintf("%s(%d)", name, t.Length)
	case types.Enum, types.Set:
		labels := make([]string, len(t.Labels.Names))
		for i, label := range t.Labels.Names {
			labels[i] = dialect.QuoteString(label)
		}
		return name + "(" + strings.Join(labels, ",") + ")"
	}
	if t.IsTemporal() && t.Scale > 0 {
		return fmt.Sprintf("%s(%d)", name, t.Scale)
	}
	return name
}

var kindNames = [...]string{
	types.Null: "null", types.Decimal: "decimal", types.Float32: "float", types.Float64: "double", types.Date: "date",
	types.Datetime: "datetime", types.Timestamp: "timestamp", types.Time: "time", types.Year: "year", types.Bit: "bit",
	types.Enum: "enum", types.Set: "set", types.Char: "char", types.Varchar: "varchar", types.JSON: "json",
	types.Geometry: "geometry", types.Vector: "vector",
}

// BaseName returns a type's name without its size or sign.
func BaseName(t types.Type) string {
	binary := t.Collation == types.Binary
	switch {
	case t.Kind == types.Int || t.Kind == types.Uint:
		return [...]string{1: "tinyint", 2: "smallint", 3: "mediumint", 4: "int", 8: "bigint"}[t.Bits/8]
	case t.Kind == types.Text && binary:
		return textSizes[textClass(t)] + "blob"
	case t.Kind == types.Text:
		return textSizes[textClass(t)] + "text"
	case t.IsString() && binary:
		return strings.Replace(kindNames[t.Kind], "char", "binary", 1)
	}
	return kindNames[t.Kind]
}

// Zero returns what MySQL stores in a NOT NULL column for which it has no value.
func Zero(t types.Type) types.Value {
	switch {
	case t.Kind == types.JSON:
		return types.StringValue("null")
	case t.Kind == types.Enum:
		return types.IntValue(1)
	case t.Kind == types.Date:
		return types.IntValue(types.ZeroDate)
	case t.HasDate():
		return types.IntValue(types.ZeroDate * types.Day)
	case t.IsString():
		v, _ := types.ParseText("", t)
		return v
	case t.Class() == types.Bytes:
		return types.StringValue("")
	case t.Class() == types.Float:
		return types.FloatValue(0)
	}
	return types.IntValue(0)
}

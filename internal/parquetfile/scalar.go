package parquetfile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

type values = partitions.Values

// scalar is what the values of a leaf mean.
type scalar struct {
	sqlType string
	typ     types.Type
	// convert turns entries of the physical type into those of typ. It is nil if they are the same. It returns how many
	// lose something, and leaves no Codes if any does.
	convert func(*values) (lost int)

	order     order
	isInstant bool // a timestamp in UTC, and no reading of some clock
	isUntyped bool // it has only NULLs
}

// order is how a writer has compared the values for its statistics.
type order uint8

const (
	unordered   order = iota // in no way that says something of typ
	signed                   // as typ does, and as all writers have ever done
	typeDefined              // as typ does, if the file says that it follows the type
	bytewise                 // by their bytes, if the file says so
)

var integerNames = map[int8]string{8: "TINYINT", 16: "SMALLINT", 32: "INT", 64: "BIGINT"}

func (f *field) holdsInts() bool { return f.physical == format.Int32 || f.physical == format.Int64 }

func (f *field) holdsBytes() bool { return f.physical >= format.ByteArray }

func scalarOf(f *field, logical format.LogicalTypeValue) (s scalar, err error) {
	s, fits := physicalScalar(f), true
	switch t := logical.(type) {
	case *format.NullType:
		s.sqlType, s.isUntyped = "LONGTEXT", true
	case *format.StringType, *format.EnumType:
		s.sqlType, fits = "LONGTEXT", f.holdsBytes()
	case *format.JsonType:
		s.sqlType, fits = "JSON", f.holdsBytes()
	case *format.UUIDType:
		s, fits = scalar{sqlType: "CHAR(36)", convert: spellUUIDs}, f.width == 16
	case *format.Float16Type:
		s, fits = scalar{sqlType: "FLOAT", convert: widenHalves, order: typeDefined}, f.width == 2
	case *intervalType:
		s, fits = scalar{sqlType: "VARCHAR(64)", convert: spellIntervals}, f.width == 12 && f.holdsBytes()
	case *format.GeometryType, *format.GeographyType:
		s.order = unordered
	case *format.IntType:
		s, fits = integerScalar(f, t), f.holdsInts() && integerNames[t.BitWidth] != ""
	case *format.DecimalType:
		const maxDigits = 1000
		s = decimalScalar(f, int(t.Precision), int(t.Scale))
		fits = (f.holdsInts() || f.holdsBytes()) && t.Scale >= 0 && t.Scale <= maxDigits && t.Precision > 0
	case *format.DateType:
		s.sqlType, fits = "DATE", f.holdsInts()
	case *format.TimeType:
		s, fits = inUnit("TIME", t.Unit), f.holdsInts()
	case *format.TimestampType:
		s, fits = inUnit("DATETIME", t.Unit), f.holdsInts()
		s.isInstant = t.IsAdjustedToUTC
	}
	if !fits {
		return s, fmt.Errorf("the column %s is %v, which cannot be held as %v", f.name, logical, f.physical)
	}
	s.typ, err = parseType(s.sqlType)
	return s, err
}

func physicalScalar(f *field) scalar {
	switch f.physical {
	case format.Boolean:
		return scalar{sqlType: "BOOLEAN", order: signed}
	case format.Int32:
		return scalar{sqlType: "INT", order: signed}
	case format.Int64:
		return scalar{sqlType: "BIGINT", order: signed}
	case format.Int96:
		return scalar{sqlType: "DATETIME(6)", convert: julianToMicros, isInstant: true}
	case format.Float:
		return scalar{sqlType: "FLOAT", convert: countNotFinite, order: signed}
	case format.Double:
		return scalar{sqlType: "DOUBLE", convert: countNotFinite, order: signed}
	}
	return scalar{sqlType: "LONGBLOB", order: bytewise}
}

func entry(v *values, i int) []byte { return v.Text[v.Offsets[i]:v.Offsets[i+1]] }

func dropText(v *values) { v.Text, v.Offsets = nil, v.Offsets[:0] }

// spell replaces each entry by some text.
func spell(v *values, appendEntry func(dst []byte, i int) []byte) {
	var text []byte
	offsets := make([]uint32, v.Entries()+1)
	for i := range offsets[1:] {
		text = appendEntry(text, i)
		offsets[i+1] = uint32(len(text))
	}
	v.Ints, v.Floats, v.Text, v.Offsets = v.Ints[:0], v.Floats[:0], text, offsets
}

// flatten gives each of Codes an entry of its own.
func flatten(v *values) {
	switch {
	case len(v.Offsets) > 0:
		var text []byte
		offsets := make([]uint32, len(v.Codes)+1)
		for i, code := range v.Codes {
			text = append(text, entry(v, int(code))...)
			offsets[i+1] = uint32(len(text))
		}
		v.Text, v.Offsets = text, offsets
	case len(v.Floats) > 0:
		v.Floats = lookUp(v.Floats, v.Codes)
	default:
		v.Ints = lookUp(v.Ints, v.Codes)
	}
	v.Codes = v.Codes[:0]
}

func lookUp[T any](entries []T, codes []uint32) []T {
	dictionary := slices.Clone(entries)
	entries = slices.Grow(entries[:0], len(codes))[:len(codes)]
	for i, code := range codes {
		entries[i] = dictionary[code]
	}
	return entries
}

// countLost counts the values for which a test holds. If there are any, it leaves no Codes.
func countLost[T any](v *values, entries *[]T, isLost func(T) bool) (lost int) {
	if !slices.ContainsFunc(*entries, isLost) {
		return 0
	}
	if len(v.Codes) > 0 {
		flatten(v)
	}
	for _, x := range *entries {
		if isLost(x) {
			lost++
		}
	}
	return lost
}

func isNotFinite(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }

// countNotFinite counts NaN and the infinities, which MySQL cannot hold. Whoever places the values makes them NULL.
func countNotFinite(v *values) int { return countLost(v, &v.Floats, isNotFinite) }

func widenHalves(v *values) int {
	for i := range v.Entries() {
		bits := binary.LittleEndian.Uint16(entry(v, i))
		exponent, fraction := int(bits>>10&0x1F), float64(bits&0x3FF)
		x := math.Ldexp(fraction+0x400, exponent-25)
		switch exponent {
		case 0:
			x = math.Ldexp(fraction, -24)
		case 0x1F:
			x = math.NaN() // or an infinity, which is as little a value
		}
		v.Floats = append(v.Floats, math.Copysign(x, float64(int16(bits))))
	}
	dropText(v)
	return countNotFinite(v)
}

func spellUUIDs(v *values) int {
	spell(v, func(dst []byte, i int) []byte {
		b := entry(v, i)
		return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	})
	return 0
}

// spellIntervals writes months, days and milliseconds as ISO 8601 does.
func spellIntervals(v *values) int {
	spell(v, func(dst []byte, i int) []byte {
		part := func(k int) uint32 { return binary.LittleEndian.Uint32(entry(v, i)[4*k:]) }
		return fmt.Appendf(dst, "P%dM%dDT%d.%03dS", part(0), part(1), part(2)/1000, part(2)%1000)
	})
	return 0
}

func integerScalar(f *field, t *format.IntType) scalar {
	name := integerNames[t.BitWidth]
	if t.IsSigned {
		return scalar{sqlType: name, order: signed}
	}
	return scalar{sqlType: name + " UNSIGNED", order: typeDefined, convert: func(v *values) int {
		switch {
		case f.physical == format.Int32:
			for i, n := range v.Ints {
				v.Ints[i] = int64(uint32(n))
			}
		case !slices.ContainsFunc(v.Ints, func(n int64) bool { return n < 0 }):
		case f.typ.Kind == types.Bit:
			spell(v, func(dst []byte, i int) []byte { return binary.BigEndian.AppendUint64(dst, uint64(v.Ints[i])) })
		default:
			spell(v, func(dst []byte, i int) []byte { return strconv.AppendUint(dst, uint64(v.Ints[i]), 10) })
		}
		return 0
	}}
}

func decimalScalar(f *field, precision, scale int) scalar {
	s := scalar{sqlType: fmt.Sprintf("DECIMAL(%d,%d)", max(precision, scale), scale), order: signed}
	isText := precision > types.MaxPrecision || scale > types.MaxScale
	if f.holdsBytes() {
		s.order = typeDefined
	}
	if isText {
		s.sqlType, s.order = "LONGTEXT", unordered
	}
	s.convert = func(v *values) int {
		if f.holdsBytes() && narrowDecimals(v) {
			dropText(v)
		}
		if isText || len(v.Offsets) > 0 {
			spell(v, func(dst []byte, i int) []byte { return appendDecimal(dst, unscaled(v, i), scale) })
		}
		return 0
	}
	return s
}

// narrowDecimals reads signed big-endian numbers into Ints, and reports whether all fit.
func narrowDecimals(v *values) bool {
	for i := range v.Entries() {
		b, n := entry(v, i), int64(0)
		if len(b) > 0 && b[0] >= 0x80 {
			n = -1
		}
		for _, next := range b {
			if n<<8>>8 != n {
				v.Ints = v.Ints[:0]
				return false
			}
			n = n<<8 | int64(next)
		}
		v.Ints = append(v.Ints, n)
	}
	return true
}

func unscaled(v *values, i int) *big.Int {
	if len(v.Ints) > 0 {
		return big.NewInt(v.Ints[i])
	}
	b := entry(v, i)
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}

func appendDecimal(dst []byte, n *big.Int, scale int) []byte {
	digits, negative := strings.CutPrefix(n.String(), "-")
	if negative {
		dst = append(dst, '-')
	}
	digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
	dst = append(dst, digits[:len(digits)-scale]...)
	if scale > 0 {
		dst = append(append(dst, '.'), digits[len(digits)-scale:]...)
	}
	return dst
}

func inUnit(name string, unit format.TimeUnit) scalar {
	s := scalar{sqlType: name + "(6)", order: signed}
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		s.sqlType, s.convert = name+"(3)", millisToMicros
	case *format.NanoSeconds:
		s.convert = nanosToMicros
	}
	return s
}

// millisToMicros gives a number that no time has where the product overflows.
func millisToMicros(v *values) int {
	const most = math.MaxInt64 / 1000
	for i, n := range v.Ints {
		v.Ints[i] = min(max(n, -most), most) * 1000
	}
	return 0
}

func nanosToMicros(v *values) int {
	lost := countLost(v, &v.Ints, func(n int64) bool { return n%1000 != 0 })
	for i, n := range v.Ints {
		v.Ints[i] = n/1000 + n%1000>>63
	}
	return lost
}

// julianToMicros reads the timestamps of Impala and Spark: nanoseconds of a day, and the day's Julian number.
// Spark's arithmetic wraps around when it writes a far date, and so does this.
func julianToMicros(v *values) (lost int) {
	const julian1970 = 2440588
	if len(v.Codes) > 0 {
		flatten(v)
	}
	for i := range v.Entries() {
		b := entry(v, i)
		nanos, day := int64(binary.LittleEndian.Uint64(b)), int64(int32(binary.LittleEndian.Uint32(b[8:])))
		v.Ints = append(v.Ints, (day-julian1970)*types.Day+nanos/1000)
		if nanos%1000 != 0 {
			lost++
		}
	}
	dropText(v)
	return lost
}

// appendText appends an entry of a type as text. A date may have any year.
func appendText(dst []byte, v *values, i int, t types.Type) []byte {
	switch {
	case len(v.Offsets) > 0:
		return append(dst, entry(v, i)...)
	case len(v.Floats) > 0 && t.Kind == types.Float32:
		return strconv.AppendFloat(dst, v.Floats[i], 'g', -1, 32)
	case len(v.Floats) > 0:
		return strconv.AppendFloat(dst, v.Floats[i], 'g', -1, 64)
	}
	n := v.Ints[i]
	switch {
	case t.Kind == types.Date && n != types.ZeroDate:
		return time.Unix(n*(types.Day/types.Second), 0).UTC().AppendFormat(dst, time.DateOnly)
	case t.HasDate() && t.Kind != types.Date && n != types.ZeroDate*types.Day:
		fraction := ".000000"[:int(t.Scale)+cmp.Compare(t.Scale, 0)]
		return time.UnixMicro(n).UTC().AppendFormat(dst, time.DateTime+fraction)
	}
	return types.AppendText(dst, t, types.IntValue(n))
}

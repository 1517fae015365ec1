package parquetfile

import (
	"errors"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// field is a node of a file's schema. Only a leaf has values, each with two levels: how much of its path is there, and
// where along the path it starts a new element.
type field struct {
	name     string
	children []*field
	shape    shape
	repeated bool

	definition, repetition uint32 // the levels of a value that has this field, and of one that repeats it
	firstLeaf, leaves      int

	// Of a leaf:
	physical format.Type
	width    int // in bytes, or 0 if that varies
	scalar
}

type shape uint8

const (
	leaf    shape = iota
	record        // has its children as members
	wrapper       // stands for its only child, as a list's two levels do
	mapping       // has one repeated child, of a key and a value
)

func (f *field) isFlat() bool { return f.shape == leaf && !f.repeated }

// schemaParser builds the tree from its nodes, which a file lists parents first.
type schemaParser struct {
	rest   []format.SchemaElement
	leaves []*field
}

const maxDepth = 100

var physicalWidths = map[format.Type]int{
	format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8,
}

// parse reads the next field. parent is nil for the root.
func (p *schemaParser) parse(parent *field, depth int) (*field, error) {
	if len(p.rest) == 0 || depth > maxDepth {
		return nil, errors.New("its schema is cut short or nested too deep")
	}
	e := &p.rest[0]
	p.rest = p.rest[1:]
	f := &field{name: strings.Clone(e.Name), shape: record, firstLeaf: len(p.leaves)}
	if parent != nil {
		f.definition, f.repetition = parent.definition, parent.repetition
		f.repeated = e.RepetitionType.V == format.Repeated
		if e.RepetitionType.V != format.Required {
			f.definition++
		}
		if f.repeated {
			f.repetition++
		}
	}
	if e.NumChildren.V <= 0 {
		return f, p.makeLeaf(f, e)
	}
	for range e.NumChildren.V {
		child, err := p.parse(f, depth+1)
		if err != nil {
			return nil, err
		}
		f.children = append(f.children, child)
	}
	f.leaves = len(p.leaves) - f.firstLeaf
	f.findShape(logicalType(e))
	return f, nil
}

func (p *schemaParser) makeLeaf(f *field, e *format.SchemaElement) (err error) {
	f.shape, f.leaves, f.physical = leaf, 1, e.Type.V
	f.width = physicalWidths[f.physical]
	if f.physical == format.FixedLenByteArray {
		f.width = int(e.TypeLength.V)
	}
	isKnown := e.Type.Valid && f.physical >= format.Boolean && f.physical <= format.FixedLenByteArray
	if !isKnown || f.physical == format.FixedLenByteArray && f.width <= 0 {
		return errors.New("the column " + f.name + " has no type")
	}
	p.leaves = append(p.leaves, f)
	f.scalar, err = scalarOf(f, logicalType(e))
	return err
}

func (f *field) findShape(logical format.LogicalTypeValue) {
	if len(f.children) != 1 || !f.children[0].repeated {
		return
	}
	switch entry := f.children[0]; logical.(type) {
	case *format.ListType:
		// Older writers repeat the element itself, and mark that by its name if it is a record of one field.
		f.shape = wrapper
		if len(entry.children) == 1 && entry.name != "array" && !strings.HasSuffix(entry.name, "_tuple") {
			entry.shape = wrapper
		}
	case *format.MapType:
		if len(entry.children) == 2 && entry.children[0].isFlat() {
			f.shape = mapping
		}
	}
}

var (
	millis = format.TimeUnit{Value: &format.MilliSeconds{}}
	micros = format.TimeUnit{Value: &format.MicroSeconds{}}

	// convertedTypes has what older writers' annotations mean.
	convertedTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
		deprecated.UTF8:            &format.StringType{},
		deprecated.Enum:            &format.EnumType{},
		deprecated.Json:            &format.JsonType{},
		deprecated.Map:             &format.MapType{},
		deprecated.MapKeyValue:     &format.MapType{},
		deprecated.List:            &format.ListType{},
		deprecated.Date:            &format.DateType{},
		deprecated.TimeMillis:      &format.TimeType{Unit: millis},
		deprecated.TimeMicros:      &format.TimeType{Unit: micros},
		deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: millis},
		deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: micros},
		deprecated.Uint8:           &format.IntType{BitWidth: 8},
		deprecated.Uint16:          &format.IntType{BitWidth: 16},
		deprecated.Uint32:          &format.IntType{BitWidth: 32},
		deprecated.Uint64:          &format.IntType{BitWidth: 64},
		deprecated.Int8:            &format.IntType{BitWidth: 8, IsSigned: true},
		deprecated.Int16:           &format.IntType{BitWidth: 16, IsSigned: true},
		deprecated.Int32:           &format.IntType{BitWidth: 32, IsSigned: true},
		deprecated.Int64:           &format.IntType{BitWidth: 64, IsSigned: true},
		deprecated.Interval:        &intervalType{},
	}
)

// intervalType stands for INTERVAL, which has no logical type of its own.
type intervalType struct{ format.NullType }

func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.ConvertedType.V == deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	}
	return convertedTypes[e.ConvertedType.V]
}

package server

import (
	"fmt"
	"math"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

var errMalformed = sqlerr.ErrMalformedPacket.New("Malformed communication packet.")

// fieldReader takes the fields of a packet in turn. Past its end they are empty or zero.
type fieldReader struct {
	rest    []byte
	isShort bool
}

func (r *fieldReader) bytes(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.rest, r.isShort = nil, true
		return nil
	}
	field := r.rest[:n]
	r.rest = r.rest[n:]
	return field
}

func (r *fieldReader) uint(size uint64) uint64 { return mysql.FixedLengthInt(r.bytes(size)) }

// counted returns the bytes that follow their length.
func (r *fieldReader) counted() []byte {
	length := r.uint(1)
	switch length {
	case 0xFC:
		length = r.uint(2)
	case 0xFD:
		length = r.uint(3)
	case 0xFE:
		length = r.uint(8)
	}
	return r.bytes(length)
}

func (st *statement) readArguments(body *fieldReader) ([]types.Typed, error) {
	count := uint64(st.prepared.Params())
	if count == 0 || st.fault != nil {
		return nil, st.fault
	}
	nulls := body.bytes((count + 7) / 8)
	if hasTypes := body.uint(1) == 1; hasTypes {
		st.declared = append(st.declared[:0], body.bytes(2*count)...)
	}
	if body.isShort || len(st.declared) == 0 {
		return nil, errMalformed
	}
	args := make([]types.Typed, count)
	for i := range args {
		kind, isUnsigned := st.declared[2*i], st.declared[2*i+1]&mysql.PARAM_UNSIGNED != 0
		var err error
		if data, isLong := st.long[i]; isLong {
			args[i], err = stringArgument(kind, string(data))
		} else if nulls[i/8]&(1<<(i%8)) == 0 {
			args[i], err = body.argument(kind, isUnsigned)
		}
		if body.isShort {
			return nil, errMalformed
		}
		if err != nil {
			return nil, err
		}
	}
	return args, nil
}

func (r *fieldReader) argument(kind byte, isUnsigned bool) (types.Typed, error) {
	switch kind {
	case mysql.MYSQL_TYPE_NULL:
		return types.Typed{}, nil
	case mysql.MYSQL_TYPE_TINY:
		return r.integer(1, isUnsigned), nil
	case mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_YEAR:
		return r.integer(2, isUnsigned), nil
	case mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_INT24:
		return r.integer(4, isUnsigned), nil
	case mysql.MYSQL_TYPE_LONGLONG:
		return r.integer(8, isUnsigned), nil
	case mysql.MYSQL_TYPE_FLOAT:
		return floatArgument(float64(math.Float32frombits(uint32(r.uint(4)))))
	case mysql.MYSQL_TYPE_DOUBLE:
		return floatArgument(math.Float64frombits(r.uint(8)))
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		return dateArgument(&fieldReader{rest: r.counted()}, kind != mysql.MYSQL_TYPE_DATE), nil
	case mysql.MYSQL_TYPE_TIME:
		return timeArgument(&fieldReader{rest: r.counted()}), nil
	}
	return stringArgument(kind, string(r.counted()))
}

func (r *fieldReader) integer(size uint64, isUnsigned bool) types.Typed {
	n, unused := r.uint(size), 64-8*size
	if isUnsigned {
		return types.UintValue(n).As(types.BigUint)
	}
	return types.IntValue(int64(n<<unused) >> unused).As(types.BigInt)
}

func floatArgument(f float64) (types.Typed, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return types.Typed{}, sqlerr.ErrWrongArguments.New("Incorrect arguments: MySQL has no number for %v", f)
	}
	return types.FloatValue(f).As(types.Double), nil
}

func stringArgument(kind byte, s string) (types.Typed, error) {
	switch kind {
	case mysql.MYSQL_TYPE_DECIMAL, mysql.MYSQL_TYPE_NEWDECIMAL:
		return compile.LiteralValue(dialect.Literal{Kind: dialect.Number, Text: s})
	case mysql.MYSQL_TYPE_TINY_BLOB, mysql.MYSQL_TYPE_BLOB, mysql.MYSQL_TYPE_MEDIUM_BLOB, mysql.MYSQL_TYPE_LONG_BLOB:
		return types.StringValue(s).As(types.LongBlob), nil
	}
	return types.StringValue(s).As(types.LongText), nil
}

func dateArgument(r *fieldReader, hasClock bool) types.Typed {
	text := fmt.Sprintf("%04d-%02d-%02d", r.uint(2), r.uint(1), r.uint(1))
	if !hasClock {
		return temporal(text, types.Type{Kind: types.Date})
	}
	clock, digits := r.clock(0)
	return temporal(text+" "+clock, types.Type{Kind: types.Datetime, Scale: digits})
}

func timeArgument(r *fieldReader) types.Typed {
	sign := ""
	if r.uint(1) != 0 {
		sign = "-"
	}
	clock, digits := r.clock(r.uint(4))
	return temporal(sign+clock, types.Type{Kind: types.Time, Scale: digits})
}

// clock spells the hours to microseconds that follow some days, and says how many digits its fraction has.
func (r *fieldReader) clock(days uint64) (text string, digits uint8) {
	text = fmt.Sprintf("%02d:%02d:%02d", 24*days+r.uint(1), r.uint(1), r.uint(1))
	if micros := r.uint(4); micros != 0 {
		return fmt.Sprintf("%s.%06d", text, micros), 6
	}
	return text, 0
}

// temporal leaves as text what is no value of type t, for the statement to treat as sql_mode says.
func temporal(text string, t types.Type) types.Typed {
	v, fault := types.Convert(types.StringValue(text), types.LongText, t)
	if fault != types.OK {
		return types.StringValue(text).As(types.LongText)
	}
	return v.As(t)
}

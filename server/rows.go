package server

import (
	"math"
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// textRows is the format of the rows of a statement that was sent as text.
func textRows(packet []byte, columns []plan.Output, rows *vector.Batch, i int) []byte {
	const null = 0xFB
	for c := range columns {
		if v := rows.Cols[c].Value(i); v.IsNull() {
			packet = append(packet, null)
		} else {
			packet = appendText(packet, &columns[c].Type, v)
		}
	}
	return packet
}

// appendText puts a value's length before its text. Most lengths take one byte.
func appendText(packet []byte, t *types.Type, v types.Value) []byte {
	start := len(packet)
	packet = types.AppendText(append(packet, 0), *t, v)
	var room [9]byte
	length := appendInt(room[:0], uint64(len(packet)-start-1))
	packet[start] = length[0]
	return slices.Insert(packet, start+1, length[1:]...)
}

// binaryRows is the format of the rows of a prepared statement.
func binaryRows(packet []byte, columns []plan.Output, rows *vector.Batch, i int) []byte {
	const reservedBits = 2
	nulls := len(packet) + 1
	packet = append(packet, make([]byte, 1+(reservedBits+len(columns)+7)/8)...)
	for c := range columns {
		if v := rows.Cols[c].Value(i); v.IsNull() {
			packet[nulls+(c+reservedBits)/8] |= 1 << ((c + reservedBits) % 8)
		} else {
			packet = appendBinary(packet, &columns[c].Type, v)
		}
	}
	return packet
}

func appendBinary(packet []byte, t *types.Type, v types.Value) []byte {
	switch t.Kind {
	case types.Int, types.Uint:
		size := int(t.Bits+7) / 8
		if size == 3 {
			size = 4
		}
		return appendUint64(packet, v.Uint())[:len(packet)+size]
	case types.Year:
		return appendUint16(packet, uint16(v.Int()))
	case types.Float32:
		return appendUint32(packet, math.Float32bits(float32(t.ShownFloat(v.Float()))))
	case types.Float64:
		return appendUint64(packet, math.Float64bits(t.ShownFloat(v.Float())))
	case types.Date:
		return appendDatetime(packet, v.Int(), 0)
	case types.Datetime, types.Timestamp:
		days, clock := types.SplitDatetime(t.Zone.Reading(v.Int()))
		return appendDatetime(packet, days, clock)
	case types.Time:
		return appendTime(packet, v.Int())
	}
	return appendText(packet, t, v)
}

// appendDatetime leaves off the parts at the end that are zero, as the protocol asks.
func appendDatetime(packet []byte, days, clock int64) []byte {
	if days == types.ZeroDate && clock == 0 {
		return append(packet, 0)
	}
	start := len(packet)
	year, month, day := types.Civil(days)
	packet = append(appendUint16(append(packet, 0), uint16(year)), byte(month), byte(day))
	if clock != 0 {
		packet = appendClock(packet, clock)
	}
	packet[start] = byte(len(packet) - start - 1)
	return packet
}

func appendTime(packet []byte, micros int64) []byte {
	if micros == 0 {
		return append(packet, 0)
	}
	start := len(packet)
	var isNegative byte
	if micros < 0 {
		isNegative, micros = 1, -micros
	}
	packet = appendUint32(append(packet, 0, isNegative), uint32(micros/types.Day))
	packet = appendClock(packet, micros%types.Day)
	packet[start] = byte(len(packet) - start - 1)
	return packet
}

func appendClock(packet []byte, micros int64) []byte {
	seconds, fraction := micros/types.Second, micros%types.Second
	packet = append(packet, byte(seconds/3600), byte(seconds/60%60), byte(seconds%60))
	if fraction != 0 {
		packet = appendUint32(packet, uint32(fraction))
	}
	return packet
}

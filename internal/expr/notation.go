package expr

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/big"
	"net/netip"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/types"
)

// This file has the functions that write a value in some notation, or read one.

// formatNumber is FORMAT without a locale.
func formatNumber(a []*Expr) (*Expr, error) {
	x := AsNumber(a[0])
	t := x.Type
	return NewCall(&Function{Name: "format", Row: total(func(v []types.Value) types.Value {
		decimals := int(min(max(v[1].Int(), 0), types.MaxScale))
		exact := new(big.Rat)
		if t.Class() == types.Float {
			exact.SetString(strconv.FormatFloat(roundFloat(v[0].Float(), int64(decimals), nearest), 'f', -1, 64))
		} else {
			exact.SetString(string(types.AppendDecimal(nil, v[0], int(t.Scale))))
		}
		text := exact.FloatString(decimals)
		if t.Class() != types.Float && strings.Trim(text, "-0.") == "" {
			text = strings.TrimPrefix(text, "-")
		}
		whole, _, _ := strings.Cut(text, ".")
		for at := len(whole) - 3; at > strings.Count(whole, "-"); at -= 3 {
			text = text[:at] + "," + text[at:]
		}
		return types.StringValue(text)
	})}, types.VarcharOf(2*t.TextLength()+types.MaxScale+1, types.Default), x, asCount(a[1])), nil
}

// parseIPv4 reads up to four numbers. The last is always the lowest byte, and the others begin at the highest.
func parseIPv4(v []types.Value) (address int64, ok bool) {
	parts := strings.SplitN(v[0].Str(), ".", 4)
	for i, part := range parts {
		isLast := i == len(parts)-1
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil && (part != "" || isLast) {
			return 0, false
		}
		if !isLast {
			n <<= 24 - 8*i
		}
		address |= int64(n)
	}
	return address, true
}

var quoter = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\x1a", `\Z`)

// quote is QUOTE, which gives the word NULL for NULL.
func quote(_ *types.Collation, _ letters, v []types.Value) (types.Value, error) {
	if v[0].IsNull() {
		return types.StringValue("NULL"), nil
	}
	text := "'" + quoter.Replace(v[0].Str()) + "'"
	return types.StringValue(text), CheckSize("quote", float64(len(text)))
}

// conv builds CONV, which reads the digits at the start of n's text, unless n is bits already.
func conv(n, from, to *Expr) (*Expr, error) {
	isBits := n.Numeric || n.Type.Kind == types.Bit
	if isBits {
		n = NewCast(n, types.BigUint)
	}
	return NewCall(&Function{Name: "conv", Row: total(func(v []types.Value) types.Value {
		from, to := v[1].Int(), v[2].Int()
		if min(size(from), size(to)) < 2 || max(size(from), size(to)) > 36 || v[0].Str() == "" {
			return types.Value{}
		}
		if isBits {
			from = 10
		}
		number := parseInBase(v[0].Str(), from)
		if to < 0 {
			return types.StringValue(strings.ToUpper(strconv.FormatInt(int64(number), int(-to))))
		}
		return types.StringValue(strings.ToUpper(strconv.FormatUint(number, int(to))))
	})}, types.VarcharOf(65, types.Default), AsString(n), asCount(from), asCount(to)), nil
}

// parseInBase returns the bits of the number at the start of s. A negative base reads it as signed.
func parseInBase(s string, base int64) uint64 {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyz"
	s, sign := strings.ToLower(strings.TrimLeft(s, blanks)), ""
	if s != "" && (s[0] == '-' || s[0] == '+') {
		s, sign = s[1:], s[:1]
	}
	s = s[:len(s)-len(strings.TrimLeft(s, digits[:size(base)]))]
	if base < 0 {
		n, _ := strconv.ParseInt(sign+s, int(-base), 64)
		return uint64(n)
	}
	n, err := strconv.ParseUint(s, int(base), 64)
	if sign == "-" && err != nil {
		return 0
	}
	if sign == "-" {
		return -n
	}
	return n
}

func init() {
	define(3, 3, func(a []*Expr) (*Expr, error) { return conv(a[0], a[1], a[2]) }, "conv")
	define(1, 1, func(a []*Expr) (*Expr, error) { return conv(a[0], NewInt(10), NewInt(2)) }, "bin")
	define(1, 1, func(a []*Expr) (*Expr, error) { return conv(a[0], NewInt(10), NewInt(8)) }, "oct")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return compute("crc32", types.BigUint,
			func(v []types.Value) (int64, bool) { return int64(crc32.ChecksumIEEE([]byte(v[0].Str()))), true },
			AsString(a[0])), nil
	}, "crc32")
	define(1, 1, textFunction{name: "quote", args: "s", nulls: true, row: quote,
		length: func(a []*Expr) int { return 2*firstLength(a) + 4 }}.build, "quote")
	define(2, 2, formatNumber, "format")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return compute("inet_aton", types.BigUint, parseIPv4, AsString(a[0])), nil
	}, "inet_aton")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return NewCall(&Function{Name: "inet_ntoa", Row: total(func(v []types.Value) types.Value {
			if v[0].Int() < 0 || v[0].Int() > math.MaxUint32 {
				return types.Value{}
			}
			return types.StringValue(
				netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(v[0].Int())))).String())
		})}, types.VarcharOf(31, types.Default), asCount(a[0])), nil
	}, "inet_ntoa")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return NewCall(&Function{Name: "from_base64", Row: total(func(v []types.Value) types.Value {
			data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(v[0].Str()), ""))
			if err != nil {
				return types.Value{}
			}
			return types.StringValue(string(data))
		})}, types.VarcharOf(a[0].Type.TextLength(), types.Binary), AsString(a[0])), nil
	}, "from_base64")
}

package function

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/big"
	"net/netip"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// This file has the functions that write a value in some notation, or read one.

// formatNumber is FORMAT without a locale.
func formatNumber(c *call) (*expr.Expr, error) {
	if len(c.args) > 2 {
		return nil, nil
	}
	x := expr.AsNumber(c.args[0])
	t := x.Type
	result := types.VarcharOf(2*t.TextLength()+types.MaxScale+1, types.Default)
	return scalar(c.name, result, func(v []types.Value) types.Value {
		decimals := int(min(max(v[1].Int(), 0), types.MaxScale))
		rational := new(big.Rat)
		if t.Class() == types.Float {
			f := roundFloat(v[0].Float(), int64(decimals), expr.Nearest)
			rational.SetString(strconv.FormatFloat(f, 'f', -1, 64))
		} else {
			rational.SetString(string(types.AppendDecimal(nil, v[0], int(t.Scale))))
		}
		text := rational.FloatString(decimals)
		if t.Class() != types.Float && strings.Trim(text, "-0.") == "" {
			text = strings.TrimPrefix(text, "-")
		}
		whole, _, _ := strings.Cut(text, ".")
		for at := len(whole) - 3; at > strings.Count(whole, "-"); at -= 3 {
			text = text[:at] + "," + text[at:]
		}
		return types.StringValue(text)
	}, x, asCount(c.args[1])), nil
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

// quote gives the word NULL for NULL.
var quote = textFunction{
	seesNulls: true,
	length:    func(args []*expr.Expr) int { return 2*firstLength(args) + len("NULL") },
	row: func(_ alphabet, v []types.Value) (types.Value, error) {
		if v[0].IsNull() {
			return types.StringValue("NULL"), nil
		}
		text := "'" + quoter.Replace(v[0].Str()) + "'"
		return types.StringValue(text), expr.CheckSize("quote", float64(len(text)))
	},
}.build

// convertBase builds CONV, which reads the digits at the start of n's text, unless n is bits already.
func convertBase(n, from, to *expr.Expr) (*expr.Expr, error) {
	isBits := n.Numeric || n.Type.Kind == types.Bit
	if isBits {
		n = expr.NewCast(n, types.BigUint)
	}
	return scalar("conv", types.VarcharOf(65, types.Default), func(v []types.Value) types.Value {
		from, to := v[1].Int(), v[2].Int()
		if !isBase(from) || !isBase(to) || v[0].Str() == "" {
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
	}, expr.AsString(n), from, to), nil
}

func isBase(n int64) bool { return expr.AbsUint(n) >= 2 && expr.AbsUint(n) <= 36 }

// parseInBase returns the bits of the number at the start of s. A negative base reads it as signed.
func parseInBase(s string, base int64) uint64 {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyz"
	s, sign := strings.ToLower(strings.TrimLeft(s, " \t\n\v\f\r")), ""
	if s != "" && (s[0] == '-' || s[0] == '+') {
		s, sign = s[1:], s[:1]
	}
	s = s[:len(s)-len(strings.TrimLeft(s, digits[:expr.AbsUint(base)]))]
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

func conv(c *call) (*expr.Expr, error) { return convertBase(c.args[0], c.args[1], c.args[2]) }

// inBase builds BIN or OCT.
func inBase(base int64) builder {
	return func(c *call) (*expr.Expr, error) { return convertBase(c.args[0], expr.NewInt(10), expr.NewInt(base)) }
}

func checksum(c *call) (*expr.Expr, error) {
	return exact(c.name, types.BigUint, func(v []types.Value) (int64, bool) {
		return int64(crc32.ChecksumIEEE([]byte(v[0].Str()))), true
	}, c.args...), nil
}

func inetAton(c *call) (*expr.Expr, error) {
	return exact(c.name, types.BigUint, parseIPv4, c.args...), nil
}

func inetNtoa(c *call) (*expr.Expr, error) {
	return scalar(c.name, types.VarcharOf(31, types.Default), func(v []types.Value) types.Value {
		n := v[0].Int()
		if n < 0 || n > math.MaxUint32 {
			return types.Value{}
		}
		var address [4]byte
		binary.BigEndian.PutUint32(address[:], uint32(n))
		return types.StringValue(netip.AddrFrom4(address).String())
	}, c.args...), nil
}

func fromBase64(c *call) (*expr.Expr, error) {
	t := types.VarcharOf(c.given[0].Type.TextLength(), types.Binary)
	return scalar(c.name, t, func(v []types.Value) types.Value {
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(v[0].Str()), ""))
		return stringIf(string(data), err == nil)
	}, c.args...), nil
}

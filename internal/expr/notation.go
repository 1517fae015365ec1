package expr

import (
	"encoding/base64"
	"encoding/binary"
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
		} else if !isLast {
			n <<= 24 - 8*i
		}
		address |= int64(n)
	}
	return address, true
}

func init() {
	define(2, 2, formatNumber, "format")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return compute("inet_aton", types.BigUint, parseIPv4, AsString(a[0])), nil
	}, "inet_aton")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return NewCall(&Function{Name: "inet_ntoa", Row: total(func(v []types.Value) types.Value {
			if v[0].Int() < 0 || v[0].Int() > math.MaxUint32 {
				return types.Value{}
			}
			return types.StringValue(netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(v[0].Int())))).String())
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

package function

import (
	"encoding/base64"
	"hash/crc32"
	"math/big"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/charset"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// This file has the functions that write a value in some notation, or read one.

// formatNumber is FORMAT.
func formatNumber(c *call) (*expr.Expr, error) {
	x := expr.AsNumber(c.args[0])
	t := x.Type
	if t.Class() == types.Float {
		t = t.WithDecimals(0) // for the length
	}
	result := types.VarcharOf(2*t.TextLength()+types.MaxScale+1, c.literals)
	args := append([]*expr.Expr{x}, c.args[1:]...)
	e := lossy(c.name, result, func(v []types.Value) (_ types.Value, warning error) {
		if v[0].IsNull() || v[1].IsNull() {
			return types.Value{}, nil
		}
		locale := charset.English
		if len(v) > 2 {
			locale = charset.LocaleOf(v[2].Str())
			if locale == nil {
				locale = charset.English
				warning = expr.Warn(sqlerr.ErrUnknownLocale, "Unknown locale: '%s'", v[2].Str())
			}
		}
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
		return types.StringValue(locale.Number(text)), warning
	}, args...)
	e.Fn.SeesNulls, e.Fn.Warns = true, false
	return e, nil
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
	return lossy("conv", types.VarcharOf(65, types.Default), func(v []types.Value) (types.Value, error) {
		from, to := v[1].Int(), v[2].Int()
		if !isBase(from) || !isBase(to) || v[0].Str() == "" {
			return types.Value{}, nil
		}
		if isBits {
			from = 10
		}
		number, warning := parseInBase(v[0].Str(), from)
		if to < 0 {
			return types.StringValue(strings.ToUpper(strconv.FormatInt(int64(number), int(-to)))), warning
		}
		return types.StringValue(strings.ToUpper(strconv.FormatUint(number, int(to)))), warning
	}, expr.AsString(n), from, to), nil
}

func isBase(n int64) bool { return expr.AbsUint(n) >= 2 && expr.AbsUint(n) <= 36 }

// parseInBase returns the bits of the number at the start of s. A negative base reads it as signed.
func parseInBase(text string, base int64) (n uint64, warning error) {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyz"
	s := strings.ToLower(strings.TrimLeft(text, " \t\n\v\f\r"))
	sign := ""
	if s != "" && (s[0] == '-' || s[0] == '+') {
		s, sign = s[1:], s[:1]
	}
	s = s[:len(s)-len(strings.TrimLeft(s, digits[:expr.AbsUint(base)]))]
	n, err := strconv.ParseUint(s, int(expr.AbsUint(base)), 64)
	switch {
	case base < 0:
		var signed int64
		signed, err = strconv.ParseInt(sign+s, int(-base), 64)
		n = uint64(signed)
	case sign == "-" && err != nil:
		n = 0
	case sign == "-":
		n = -n
	}
	if err != nil { // there are no digits, or too many
		warning = expr.Truncated("DECIMAL", text)
	}
	return n, warning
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

func fromBase64(c *call) (*expr.Expr, error) {
	t := types.VarcharOf(c.given[0].Type.TextLength(), types.Binary)
	return scalar(c.name, t, func(v []types.Value) types.Value {
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(v[0].Str()), ""))
		return stringIf(string(data), err == nil)
	}, c.args...), nil
}

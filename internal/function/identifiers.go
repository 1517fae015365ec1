package function

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// This file has the functions of UUIDs and of network addresses.

const uuidBytes = 16

// uuidClock makes UUIDs of version 1. Its node is random, so that they say nothing of the machine.
var uuidClock struct {
	sync.Mutex
	last uint64  // in tenths of a microsecond since 1582
	rest [8]byte // the clock sequence and the node
}

func nextUUID() (id [uuidBytes]byte) {
	const since1582, version, variant, isRandomNode = 0x01B21DD213814000, 0x1000, 0x80, 1
	c := &uuidClock
	c.Lock()
	defer c.Unlock()
	if c.last == 0 {
		_, _ = cryptorand.Read(c.rest[:]) // it never fails
		c.rest[0] = c.rest[0]&0x3F | variant
		c.rest[2] |= isRandomNode
	}
	c.last = max(c.last+1, uint64(time.Now().UnixNano()/100)+since1582)
	binary.BigEndian.PutUint32(id[:], uint32(c.last))
	binary.BigEndian.PutUint16(id[4:], uint16(c.last>>32))
	binary.BigEndian.PutUint16(id[6:], uint16(c.last>>48)&0xFFF|version)
	copy(id[8:], c.rest[:])
	return id
}

func uuidText(id []byte) types.Value {
	digits := hex.EncodeToString(id)
	return types.StringValue(digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" +
		digits[20:])
}

func parseUUID(text string) (id []byte, ok bool) {
	if len(text) == 38 && text[0] == '{' && text[37] == '}' {
		text = text[1:37]
	}
	if len(text) == 36 && text[8:9]+text[13:14]+text[18:19]+text[23:24] == "----" {
		text = strings.ReplaceAll(text, "-", "")
	}
	id, err := hex.DecodeString(text)
	return id, err == nil && len(id) == uuidBytes
}

func newUUID(c *call) (*expr.Expr, error) {
	e := scalar(c.name, types.VarcharOf(36, c.literals), func([]types.Value) types.Value {
		id := nextUUID()
		return uuidText(id[:])
	})
	e.Fn.Volatility, e.Origin = expr.Volatile, expr.Literal
	return e, nil
}

// uuidConversion builds UUID_TO_BIN or BIN_TO_UUID. Their flag puts the slowest part of the time first.
func uuidConversion(t types.Type, convert func(id string, swaps bool) (types.Value, bool)) Implementation {
	return kernel(func(c *call) (*expr.Expr, error) {
		if len(c.args) > 1 {
			c.args[1] = expr.AsCondition(expr.AsNumber(c.args[1]))
		}
		row := func(_ *expr.Env, v []types.Value) (types.Value, error) {
			if v[0].IsNull() {
				return v[0], nil
			}
			if result, ok := convert(v[0].Str(), len(v) > 1 && v[1].Int() != 0); ok {
				return result, nil
			}
			return types.Value{}, sqlerr.ErrWrongValueForFunction.New(
				"Incorrect string value: %.128q for function %s", v[0].Str(), c.name)
		}
		return expr.NewCall(&expr.Function{Name: c.name, Fails: true, SeesNulls: true, Row: row}, t, c.args...), nil
	})
}

var (
	uuidToBin = uuidConversion(types.VarcharOf(uuidBytes, types.Binary),
		func(text string, swaps bool) (types.Value, bool) {
			id, ok := parseUUID(text)
			if ok && swaps {
				id = slices.Concat(id[6:8], id[4:6], id[:4], id[8:])
			}
			return types.StringValue(string(id)), ok
		})
	binToUUID = uuidConversion(types.VarcharOf(36, types.Default), func(id string, swaps bool) (types.Value, bool) {
		if len(id) != uuidBytes {
			return types.Value{}, false
		}
		if swaps {
			id = id[4:8] + id[2:4] + id[:2] + id[8:]
		}
		return uuidText([]byte(id)), true
	})
	isUUID = stringTest(func(text string) bool {
		_, ok := parseUUID(text)
		return ok
	})
)

func stringTest(holds func(string) bool) Implementation {
	return kernel(func(c *call) (*expr.Expr, error) {
		return expr.AsBoolean(scalar(c.name, types.Bool, func(v []types.Value) types.Value {
			return types.BoolValue(holds(v[0].Str()))
		}, c.args...)), nil
	})
}

var dottedQuad = regexp.MustCompile(`^\d{1,3}(\.\d{1,3}){3}$`)

// parseAddress returns the 4 or 16 bytes of an address, or none.
func parseAddress(text string) []byte {
	if dottedQuad.MatchString(text) { // it may have leading zeros, which netip refuses
		if n, ok := parseIPv4(text); ok {
			return binary.BigEndian.AppendUint32(nil, uint32(n))
		}
	}
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		return address.AsSlice()
	}
	return nil
}

const ipv4Bytes, ipv6Bytes = 4, 16

var (
	compatiblePrefix = strings.Repeat("\x00", ipv6Bytes-ipv4Bytes)
	mappedPrefix     = compatiblePrefix[2:] + "\xFF\xFF"

	isIPv4       = stringTest(func(text string) bool { return len(parseAddress(text)) == ipv4Bytes })
	isIPv6       = stringTest(func(text string) bool { return len(parseAddress(text)) == ipv6Bytes })
	isIPv4Mapped = stringTest(func(data string) bool { return len(data) == ipv6Bytes && data[:12] == mappedPrefix })
	isIPv4Compat = stringTest(func(data string) bool {
		return len(data) == ipv6Bytes && data[:12] == compatiblePrefix && data[12:] > "\x00\x00\x00\x01"
	})
	inet6Aton = bytesFunction(false, fixedSize(ipv6Bytes), func(v []types.Value) (types.Value, error) {
		if data := parseAddress(v[0].Str()); data != nil {
			return types.StringValue(string(data)), nil
		}
		return wrongValue("inet6_aton", v[0])
	})
)

func inet6Ntoa(c *call) (*expr.Expr, error) {
	isBinary := c.given[0].Type.Collation == types.Binary
	return lossy(c.name, types.VarcharOf(39, c.literals), func(v []types.Value) (types.Value, error) {
		data := v[0].Str()
		address, ok := netip.AddrFromSlice([]byte(data))
		switch {
		case !ok || !isBinary:
			return wrongValue(c.name, v[0])
		case strings.HasPrefix(data, compatiblePrefix) && data[12:14] != "\x00\x00":
			return types.StringValue("::" + netip.AddrFrom4([4]byte([]byte(data[12:]))).String()), nil
		}
		return types.StringValue(address.String()), nil
	}, c.args...), nil
}

// parseIPv4 reads up to four numbers. The last is always the lowest byte, and the others begin at the highest.
func parseIPv4(text string) (address int64, ok bool) {
	parts := strings.SplitN(text, ".", 4)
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

func inetAton(c *call) (*expr.Expr, error) {
	return lossy(c.name, types.BigUint, func(v []types.Value) (types.Value, error) {
		if n, ok := parseIPv4(v[0].Str()); ok {
			return types.IntValue(n), nil
		}
		return wrongValue(c.name, v[0])
	}, c.args...), nil
}

func inetNtoa(c *call) (*expr.Expr, error) {
	return lossy(c.name, types.VarcharOf(31, c.literals), func(v []types.Value) (types.Value, error) {
		n := v[0].Int()
		if n < 0 || n > math.MaxUint32 {
			return wrongValue(c.name, types.StringValue(strconv.FormatInt(n, 10)))
		}
		address := [4]byte(binary.BigEndian.AppendUint32(nil, uint32(n)))
		return types.StringValue(netip.AddrFrom4(address).String()), nil
	}, c.args...), nil
}

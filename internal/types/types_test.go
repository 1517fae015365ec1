package types

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
)

func TestCalendarAgreesWithGo(t *testing.T) {
	for days := MinDate; days <= MaxDate; days += 7 {
		at := time.Unix(days*86400, 0).UTC()
		if y, m, d := Civil(days); y != at.Year() || m != int(at.Month()) || d != at.Day() || DaysOf(y, m, d) != days {
			t.Fatalf("day %d is %v, not %d-%d-%d (day %d)", days, at, y, m, d, DaysOf(y, m, d))
		}
	}
	if got := DatetimeOf(time.Date(0, 0, 0, 0, 0, 0, 0, time.UTC)); got != ZeroDate*Day {
		t.Errorf("the zero date is day %d", got/Day)
	}
	if DaysOf(0, 1, 1) != MinDate || DaysOf(9999, 12, 31) != MaxDate {
		t.Error("wrong limits")
	}
}

func TestWideAgreesWithBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	random := func() Wide {
		w := Wide{r.Uint64() >> r.IntN(64)}
		for i := range r.IntN(3) {
			w[i+1] = r.Uint64() >> r.IntN(64)
		}
		return w.negIf(r.IntN(2) == 0)
	}
	for range 5000 {
		a, b := random(), random()
		want := new(big.Int).Mul(a.Big(), b.Big())
		if got, ok := a.Mul(b); ok != (want.BitLen() <= 254) || ok && got.Big().Cmp(want) != 0 {
			t.Fatalf("%v × %v = %v, %v", a.Big(), b.Big(), got.Big(), ok)
		}
		if a.Sub(b).Big().Cmp(want.Sub(a.Big(), b.Big())) != 0 || a.Cmp(b) != want.Sign() || WideValue(a).Wide() != a {
			t.Fatalf("%v - %v", a.Big(), b.Big())
		}
		x, y := WideValue(a), WideValue(b)
		if bytes.Compare(AppendKey(nil, BigInt, x), AppendKey(nil, BigInt, y)) != Compare(BigInt, x, y) {
			t.Fatalf("keys of %v and %v", a.Big(), b.Big())
		}
		if b != (Wide{}) {
			if q, rem := a.QuoRem(b); q.Big().Cmp(want.Quo(a.Big(), b.Big())) != 0 ||
				rem.Big().Cmp(want.Rem(a.Big(), b.Big())) != 0 {
				t.Fatalf("%v / %v", a.Big(), b.Big())
			}
		}
	}
}

func TestCollations(t *testing.T) {
	const (
		general = sql.Collation_utf8mb4_general_ci
		bin     = sql.Collation_utf8mb4_bin
		cased   = sql.Collation_utf8mb4_0900_as_cs
	)
	for _, c := range []struct {
		id   sql.CollationID
		a, b string
		want int
	}{
		{Default.ID, "É", "e", 0}, {Default.ID, "ß", "SS", 0}, {Default.ID, "a", "a ", -1}, {Default.ID, "a\x00", "a",
			0},
		{Default.ID, "_", "a", -1}, {Default.ID, "z", "я", -1}, {Default.ID, "e\u0301", "E", 0},
		{general, "ß", "s", 0}, {general, "a", "A  ", 0}, {general, "ox\t", "ox", -1}, {general, "_", "a", 1},
		{bin, "a", "a ", 0}, {bin, "a", "B", 1}, {bin, "a \t", "a", -1}, {bin, "a !", "a", 1},
		{cased, "a", "A", -1}, {cased, "Aa", "ab", -1}, {Binary.ID, "a", "a\x00", -1},
	} {
		if got := CollationOf(c.id).Compare(c.a, c.b); got != c.want {
			t.Errorf("%s: %q against %q is %d, want %d", c.id, c.a, c.b, got, c.want)
		}
	}
	r := rand.New(rand.NewPCG(2, 2))
	letters := []string{"a", "A", "s", " ", " ", "\t", "\x00", "é", "ß", "日", "!", "~", "c", "h", "한", "\u0301"}
	word := func() string {
		var b strings.Builder
		for range r.IntN(5) {
			b.WriteString(letters[r.IntN(len(letters))])
		}
		return b.String()
	}
	for _, id := range []sql.CollationID{Default.ID, general, bin, cased, Binary.ID, sql.Collation_utf8mb4_unicode_ci,
		sql.Collation_utf8mb4_cs_0900_as_cs, sql.Collation_utf8mb4_czech_ci, sql.Collation_latin1_german2_ci} {
		for range 5000 {
			c, a, b := CollationOf(id), word(), word()
			shared := word() + word()
			if r.IntN(2) == 0 {
				a = shared + a + strings.Repeat(word(), 8)
				b = shared + b + strings.Repeat(word(), 8)
			}
			x, y := c.AppendKey(nil, a), c.AppendKey(nil, b)
			if order := c.Compare(a, b); order != bytes.Compare(x, y) || order != 0 && bytes.HasPrefix(x, y) {
				t.Fatalf("%s: %q against %q is %d, with keys %x and %x", id, a, b, order, x, y)
			}
		}
	}
}

func TestParseText(t *testing.T) {
	tiny := Type{Kind: Int, Bits: 8}
	date := Type{Kind: Date}
	clock := Type{Kind: Time}
	set := Type{Kind: Set, Collation: Default, Labels: &Labels{[]string{"a", "b"}}}
	for _, c := range []struct {
		text  string
		to    Type
		want  string
		fault Fault
	}{
		{"-1.5", tiny, "-2", OK}, {" 12 ", tiny, "12", OK}, {"1e2", tiny, "100", OK}, {"128", tiny, "127", OutOfRange},
		{"3x", tiny, "3", Truncated}, {"", tiny, "0", Invalid}, {"18446744073709551615", BigUint,
			"18446744073709551615", OK},
		{"-1", BigUint, "0", OutOfRange}, {"1e999", BigInt, "9223372036854775807", OutOfRange},
		{".005", DecimalOf(5, 2), "0.01", OK}, {"999.995", DecimalOf(5, 2), "999.99", OutOfRange},
		{"1e15", Double, "1e15", OK}, {"1e14", Double, "100000000000000", OK}, {"1234567", Type{Kind: Float32},
			"1234570", OK},
		{"2020-2-29", date, "2020-02-29", OK}, {"2021-02-29", date, "0000-00-00", Invalid}, {"690102", date,
			"2069-01-02", OK},
		{"0000-00-00", date, "0000-00-00", Zero}, {"2020-01-01T10:00:00+02:00", Type{Kind: Datetime},
			"2020-01-01 08:00:00", OK},
		{"1969-12-31 23:59:59.96", Type{Kind: Datetime, Scale: 1}, "1970-01-01 00:00:00.0", OK},
		{"101", clock, "00:01:01", OK}, {"-2 10:05", clock, "-58:05:00", OK}, {"2020-01-02 03:04:05", clock, "03:04:05",
			OK},
		{"69", Type{Kind: Year}, "2069", OK}, {"B,a", set, "a,b", OK}, {"c", set, "", Truncated},
		{"héé  ", VarcharOf(3, Default), "héé", OK}, {"abcd", VarcharOf(3, Default), "abc", TooLong},
		{`{"bb":9007199254740993,"c":[1.0]}`, Type{Kind: JSON}, `{"c": [1.0], "bb": 9007199254740993}`, OK},
	} {
		if v, fault := ParseText(c.text, c.to); ToText(c.to, v) != c.want || fault != c.fault {
			t.Errorf("%q as %s is %s with fault %d, want %s with %d", c.text, c.to, ToText(c.to, v), fault, c.want,
				c.fault)
		}
	}
}

func TestPlainParserAgreesWithParseText(t *testing.T) {
	texts := strings.Fields(`0 -0 7 127 128 -128 -129 255 256 1.5 1.50 1.505 999.99 1000 . - +1 1e2 1x 2024 .5
		9223372036854775807 9223372036854775808 -9223372036854775808 99999999999999999999`)
	taken := 0
	for _, to := range []Type{
		{Kind: Int, Bits: 8}, {Kind: Uint, Bits: 8}, BigInt, BigUint, DecimalOf(5, 2), DecimalOf(30, 20), Double,
		{Kind: Year}, {Kind: Date}, LongText,
	} {
		parser := NewPlainParser(to)
		for _, text := range append(texts, "", " 1") {
			n, ok := parser.Parse(text)
			if !ok {
				continue
			}
			taken++
			if want, fault := ParseText(text, to); want != IntValue(n) || fault != OK {
				t.Errorf("%q as %v is %d, want %v with fault %v", text, to, n, want, fault)
			}
		}
	}
	if taken < len(texts) {
		t.Errorf("only %d texts were taken", taken)
	}
}

func TestDomainsAgreeWithTheirValues(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, typ := range []Type{BigInt, Double} {
		value := func(n int) Value { return Cast(IntValue(int64(n)), BigInt, typ) }
		random := func() (*Domain, func(int) bool) {
			var ranges []Range
			for range r.IntN(4) {
				bounds := [2]Value{}
				for i := range bounds {
					if r.IntN(6) > 0 {
						bounds[i] = value(2 * r.IntN(6))
					}
				}
				ranges = append(ranges, Range{bounds[0], bounds[1], r.IntN(2) == 0, r.IntN(2) == 0})
			}
			return NewDomain(typ, false, append([]Range(nil), ranges...)...), func(n int) bool {
				for _, x := range ranges {
					lo := Compare(typ, x.Lo, value(n))
					hi := Compare(typ, value(n), x.Hi)
					if (lo < 0 || lo == 0 && !x.LoOpen) && (x.Hi.IsNull() || hi < 0 || hi == 0 && !x.HiOpen) {
						return true
					}
				}
				return false
			}
		}
		for range 2000 {
			a, inA := random()
			b, inB := random()
			least, most := All, None
			for n := -1; n < 12; n++ {
				v := value(n)
				if a.Union(b).Contains(v) != (inA(n) || inB(n)) || a.Intersect(b).Contains(v) != (inA(n) && inB(n)) ||
					a.Complement(false).Contains(v) == inA(n) {
					t.Fatalf("%d in %v and %v", n, a.Ranges, b.Ranges)
				}
				least = min(least, a.Covers(v, v))
				most = max(most, a.Covers(v, v))
				if got := a.Covers(value(-1), v); least == most && got != least || least != most && got != Some {
					t.Fatalf("%v covers -1..%d: %d", a.Ranges, n, got)
				}
			}
		}
	}
}

package types

// AppendText appends v, which is not NULL, as MySQL prints it. A BIT is its bytes.
func AppendText(dst []byte, t Type, v Value) []byte {
	switch t.Kind {
	case Int, Uint:
		return AppendDecimal(dst, v, 0)
	case Decimal:
		return AppendDecimal(dst, Rescale(v, -int(t.Hidden)), int(t.Scale-t.Hidden))
	case Float32, Float64:
		return AppendFloat(dst, v.Float(), t.Kind == Float32)
	case Date:
		return appendDate(dst, v.n)
	case Datetime, Timestamp:
		days, clock := SplitDatetime(v.n)
		return appendClock(append(appendDate(dst, days), ' '), clock, t.Scale)
	case Time:
		return appendClock(dst, v.n, t.Scale)
	case Year:
		return append2(append2(dst, int(v.n/100)), int(v.n%100))
	case Bit:
		for i := int(t.Bits+7)/8 - 1; i >= 0; i-- {
			dst = append(dst, byte(v.Uint()>>(8*i)))
		}
		return dst
	case Enum, Set:
		return append(dst, t.Label(v)...)
	}
	return append(dst, v.s...)
}

// ToText returns v as MySQL prints it, or "NULL".
func ToText(t Type, v Value) string {
	switch {
	case v.IsNull():
		return "NULL"
	case v.tag == tagBytes:
		return v.s
	case t.IsLabelled():
		return t.Label(v)
	}
	var buf [32]byte
	return string(AppendText(buf[:0], t, v))
}

// TextLength returns the most characters that a value of t prints as.
func (t Type) TextLength() int {
	whole, fraction := t.Digits()
	if fraction > 0 {
		fraction++
	}
	switch t.Kind {
	case Null:
		return 0
	case Int, Decimal:
		return 1 + whole + fraction
	case Uint, Year:
		return whole
	case Bit:
		return int(t.Bits+7) / 8
	case Float32, Float64:
		return 23
	case Date, Time:
		return 10 + fraction
	case Datetime, Timestamp:
		return 19 + fraction
	case Enum, Set:
		longest, all := 0, 0
		for _, name := range t.Labels.Names {
			longest, all = max(longest, len(name)), all+len(name)+1
		}
		if t.Kind == Enum {
			return longest
		}
		return max(all-1, 0)
	case Char, Varchar:
		return int(t.Length)
	}
	return 1 << 30
}

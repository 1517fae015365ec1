package types

import "strings"

func atoi(digits string) (n int) {
	for i := range min(len(digits), 9) {
		n = 10*n + int(digits[i]-'0')
	}
	return n
}

func isPunct(c byte) bool { return c > ' ' && c < 0x7F && !isDigit(c) && (c|0x20)-'a' >= 26 }

// scanFraction reads ".digits" as microseconds, rounded.
func scanFraction(s string) (micros int64, rest string) {
	if s == "" || s[0] != '.' {
		return 0, s
	}
	digits, rest := leadingDigits(s[1:])
	digits = digits[:min(len(digits), 7)]
	return (int64(atoi(digits))*Pow10[7-len(digits)] + 5) / 10, rest
}

// scanOffset reads a time zone's "+hh:mm".
func scanOffset(s string) (micros int64, ok bool) {
	hasShape := len(s) == 6 && (s[0] == '+' || s[0] == '-') && s[3] == ':'
	if !hasShape || strings.Trim(s[1:3]+s[4:], "0123456789") != "" {
		return 0, false
	}
	micros = int64(atoi(s[1:3]))*Hour + int64(atoi(s[4:]))*Minute
	if s[0] == '-' {
		micros = -micros
	}
	return micros, s[4] < '6' && micros > -14*Hour && micros <= 14*Hour
}

// scanFields reads year, month, day, hour, minute and second, as far as s has them.
func scanFields(s string) (fields [6]int, count int, rest string) {
	digits, rest := leadingDigits(s)
	yearDigits := len(digits)
	if rest != "" && rest[0] == 'T' && (len(digits) == 6 || len(digits) == 8) {
		clock, after := leadingDigits(rest[1:])
		digits, rest = digits+clock, after
	}
	last, afterLast := leadingDigits(strings.TrimPrefix(rest, "."))
	endsInField := last != "" && afterLast == "" // after a point, which only follows the seconds as a fraction
	if len(digits) > 4 || len(digits) == 3 && endsInField {
		yearDigits = 2
		if len(digits) == 8 || len(digits) >= 14 {
			yearDigits = 4
		}
		for width := yearDigits; digits != "" && count < 6; width = min(2, len(digits)) {
			fields[count] = atoi(digits[:width])
			digits = digits[width:]
			count++
		}
		rest = digits + rest
		if endsInField && count < 6 {
			fields[count], rest = atoi(last), ""
			count++
		}
	} else {
		for digits != "" {
			fields[count] = atoi(digits)
			count++
			if count == 6 {
				break
			}
			i := 0
			for ; i < len(rest); i++ {
				startsClock := count == 3 && (isSpace(rest[i]) || i == 0 && rest[i] == 'T')
				if !isPunct(rest[i]) && !startsClock {
					break
				}
			}
			digits, rest = leadingDigits(rest[i:])
		}
	}
	if yearDigits == 2 && fields != [6]int{} {
		fields[0] = fullYear(fields[0])
	}
	return fields, count, rest
}

func fullYear(twoDigits int) int {
	if twoDigits < 70 {
		return 2000 + twoDigits
	}
	return 1900 + twoDigits
}

func isDate(year, month, day int) bool {
	isMonth := year <= 9999 && month >= 1 && month <= 12
	return isMonth && day >= 1 && day <= DaysIn(year, month)
}

// ParseDatetime reads a date, with or without a time, in any of MySQL's spellings. An offset is resolved to UTC.
// The fault is Invalid where s is no date, Zero for 0000-00-00, and Truncated where other text follows the date.
func ParseDatetime(s string) (micros int64, hasClock bool, fault Fault) {
	f, count, rest := scanFields(trimSpace(s))
	if count >= 3 && f == [6]int{} && strings.Trim(rest, ".0") == "" {
		return ZeroDate * Day, count > 3, Zero
	}
	isClock := f[3] <= 23 && f[4] <= 59 && f[5] <= 59
	if count < 3 || !isDate(f[0], f[1], f[2]) || !isClock {
		return ZeroDate * Day, false, Invalid
	}
	if count == 6 {
		micros, rest = scanFraction(rest)
	}
	micros += DaysOf(f[0], f[1], f[2])*Day + int64(f[3])*Hour + int64(f[4])*Minute + int64(f[5])*Second
	if offset, ok := scanOffset(rest); ok {
		micros -= offset
	} else if rest != "" {
		fault = Truncated
	}
	return micros, count > 3, fault
}

// parseTime reads "[-][days ]hh:mm[:ss][.ffffff]", the same without colons, or the time of a whole DATETIME.
func parseTime(s string) (micros int64, fault Fault) {
	s = trimSpace(s)
	// 10:11:12.005 is no date
	if digits, _ := leadingDigits(s); len(digits) >= 12 || len(s) >= 12 && strings.Contains(s, " ") {
		if at, hasClock, fault := ParseDatetime(s); hasClock && fault != Invalid {
			_, clock := SplitDatetime(at)
			if fault == Zero {
				fault = OK
			}
			return clock, fault
		}
	}
	if len(s) >= 12 && strings.Contains(s, " ") && strings.Count(s, "-") >= 2 { // a date that is none
		return 0, Invalid
	}
	s, negative := strings.CutPrefix(s, "-")
	digits, rest := leadingDigits(s)
	if digits == "" && !strings.HasPrefix(rest, ".") {
		return 0, Invalid
	}
	f := [3]int{atoi(digits)}
	withDays := len(rest) > 2 && rest[0] == ' ' && isDigit(rest[1])
	if withDays {
		digits, rest = leadingDigits(rest[1:])
		f[0] = 24*f[0] + atoi(digits)
	}
	count := 1
	for ; count < 3 && len(rest) > 1 && rest[0] == ':' && isDigit(rest[1]); count++ {
		digits, rest = leadingDigits(rest[1:])
		f[count] = atoi(digits)
	}
	if count == 1 && !withDays {
		f = [3]int{f[0] / 10000, f[0] / 100 % 100, f[0] % 100}
	}
	if f[1] > 59 || f[2] > 59 {
		return 0, Invalid
	}
	micros, rest = scanFraction(rest)
	if len(rest) > 1 && rest[0]|0x20 == 'e' && (isDigit(rest[1]) || rest[1] == '-' || rest[1] == '+') {
		return 0, Invalid // a float
	}
	if rest != "" {
		fault = Truncated
	}
	micros += int64(min(f[0], 839))*Hour + int64(f[1])*Minute + int64(f[2])*Second
	if micros > MaxTime {
		micros, fault = MaxTime, Truncated
	}
	if negative {
		micros = -micros
	}
	return micros, fault
}

// fitTemporal makes a DATETIME, or a TIME where to is one, a value of to.
func fitTemporal(micros int64, to Type) (Value, Fault) {
	if to.Kind == Time {
		return IntValue(max(min(roundMicros(micros, to.Scale), MaxTime), -MaxTime)), OK
	}
	days, clock := SplitDatetime(micros)
	if to.Kind == Date {
		return IntValue(days), OK
	}
	micros = to.Zone.Instant(days*Day + roundMicros(clock, to.Scale))
	isNoTimestamp := to.Kind == Timestamp && days != ZeroDate && (micros < Second || micros >= 1<<31*Second)
	if micros >= (MaxDate+1)*Day || isNoTimestamp {
		return IntValue(ZeroDate * Day), Invalid
	}
	return IntValue(micros), OK
}

func parseTemporal(s string, to Type) (Value, Fault) {
	if to.Kind == Date && len(s) == 10 && s[4] == '-' && s[7] == '-' {
		year, ok1 := parsePlain(s[:4], 0)
		month, ok2 := parsePlain(s[5:7], 0)
		day, ok3 := parsePlain(s[8:], 0)
		isMonth := ok2 && month >= 1 && month <= 12
		isDayOfAnyMonth := ok3 && day >= 1 && day <= 28
		if ok1 && year > 999 && isMonth && isDayOfAnyMonth {
			return IntValue(DaysOf(int(year), int(month), int(day))), OK
		}
	}
	var micros int64
	var fault Fault
	if to.Kind == Time {
		micros, fault = parseTime(s)
	} else {
		micros, _, fault = ParseDatetime(s)
	}
	v, misfit := fitTemporal(micros, to)
	if misfit != OK {
		fault = misfit
	}
	return v, fault
}

// temporalOfNumber reads the digits of a number, which has six after the point, as a date or time.
func temporalOfNumber(n Value, to Type) (Value, Fault) {
	if to.Kind != Time {
		digits := dateDigits(n)
		v, fault := parseTemporal(digits, to)
		if len(digits) <= len("20240305") && Rescale(Rescale(n, -6), 6) != n { // a fraction of no seconds
			fault = max(fault, Truncated)
		}
		return v, fault
	}
	text := string(AppendDecimal(nil, n, 6))
	whole, _, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	if len(whole) <= len("8385959") {
		return parseTemporal(text, to)
	}
	if at, hasClock, fault := ParseDatetime(dateDigits(n)); hasClock && fault == OK {
		_, clock := SplitDatetime(at)
		return fitTemporal(clock, to)
	}
	if text[0] == '-' {
		return IntValue(-MaxTime), OutOfRange
	}
	return IntValue(MaxTime), OutOfRange
}

// dateDigits returns the text of the date that a number spells, which has six digits after the point.
func dateDigits(n Value) string {
	whole, fraction, _ := strings.Cut(string(AppendDecimal(nil, n, 6)), ".")
	if whole[0] == '-' || len(whole) > 14 || whole != "0" && len(whole) < len("101") {
		return ""
	}
	for _, width := range [...]int{6, 8, 12, 14} {
		if len(whole) <= width {
			whole = strings.Repeat("0", width-len(whole)) + whole
			break
		}
	}
	if len(whole) <= 8 {
		return whole
	}
	return whole + "." + fraction
}

func yearOfNumber(v Value) (Value, Fault) {
	switch {
	case v.IsWide():
	case v.n >= 1 && v.n <= 99:
		return IntValue(int64(fullYear(int(v.n)))), OK
	case v.n == 0 || v.n >= 1901 && v.n <= 2155:
		return v, OK
	}
	return IntValue(0), OutOfRange
}

package types

// A loose date is one that no calendar has and some values of sql_mode allow: 1985-00-00, or 2023-02-30. It is held as
// a day before ZeroDate, so whatever needs a real date takes it for none.

// FirstLooseDate is the least day that stands for one.
const FirstLooseDate = ZeroDate - 10000<<9

func looseDays(year, month, day int) int64 { return FirstLooseDate + int64(year<<9|month<<5|day) }

func looseCivil(days int64) (year, month, day int) {
	if days >= ZeroDate || days < FirstLooseDate {
		return 0, 0, 0
	}
	n := int(days - FirstLooseDate)
	return n >> 9, n >> 5 & 15, n & 31
}

// Leniency says which dates are taken although no calendar has them.
type Leniency struct {
	Zero      bool // 0000-00-00
	ZeroParts bool // a month or a day of 0
	AnyDay    bool // the 31st of any month
}

// DaysOfParts returns the day number of any date that l allows.
func (l Leniency) DaysOfParts(year, month, day int) (days int64, ok bool) {
	switch {
	case year == 0 && month == 0 && day == 0:
		return ZeroDate, l.Zero
	case year > 9999 || month > 12 || day > 31:
		return 0, false
	case month == 0 || day == 0:
		return looseDays(year, month, day), l.ZeroParts
	case day > DaysIn(year, month):
		return looseDays(year, month, day), l.AnyDay
	}
	return DaysOf(year, month, day), true
}

// Read converts a text or a number, in which Convert has found no real date, to the type to if l allows what it says.
func (l Leniency) Read(v Value, from, to Type) (_ Value, ok bool) {
	text := ToText(from, v)
	if from.IsNumber() {
		text = DateDigits(v, from)
	}
	f, count, rest := scanFields(trimSpace(text))
	days, ok := l.DaysOfParts(f[0], f[1], f[2])
	clock, rest := scanFraction(rest)
	if !ok || days > ZeroDate || count < 3 || rest != "" || f[3] > 23 || f[4] > 59 || f[5] > 59 {
		return Value{}, false
	}
	if to.Kind == Date {
		return IntValue(days), true
	}
	clock += int64(f[3])*Hour + int64(f[4])*Minute + int64(f[5])*Second
	micros := days*Day + min(roundMicros(clock, to.Scale), Day-Pow10[6-to.Scale])
	return IntValue(micros), to.Kind != Timestamp || micros == ZeroDate*Day
}

// DateDigits returns the text of the date that a number spells.
func DateDigits(number Value, t Type) string {
	return dateDigits(Cast(number, t, DecimalOf(MaxPrecision, 6)))
}

// IsOffCalendar reports whether n, a value of a type with a date, is the zero date or a loose one.
func IsOffCalendar(t Type, n int64) bool { return t.Kind == Date && n <= ZeroDate || n <= ZeroDate*Day }

// IsLooseDate reports whether n, a value of t, is one.
func IsLooseDate(t Type, n int64) bool {
	return t.Kind == Date && n < ZeroDate || t.Kind == Datetime && n < ZeroDate*Day
}

package types

import "time"

// Microseconds in each unit.
const (
	Second = int64(1_000_000)
	Minute = 60 * Second
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// The limits of the temporal types. 0000-00-00 is held as the day that time.Date(0, 0, 0) gives, so it sorts first.
const (
	ZeroDate = int64(-719560)
	MinDate  = int64(-719528) // 0000-01-01
	MaxDate  = int64(2932896) // 9999-12-31
	MaxTime  = 838*Hour + 59*Minute + 59*Second
)

// DaysOf returns the days from 1970-01-01 to a date.
func DaysOf(year, month, day int) int64 {
	// Years begin in March, so that the leap day comes last; 400 years are added to keep them positive.
	if month < 3 {
		year, month = year-1, month+12
	}
	y := year + 400
	return int64(365*y+y/4-y/100+y/400+(153*(month-3)+2)/5+day) - 865566
}

// Civil returns the date that lies days after 1970-01-01, or the parts of a loose date.
func Civil(days int64) (year, month, day int) {
	if days < MinDate {
		return looseCivil(days)
	}
	quarters := 4*uint32(days+865565) + 3
	century, rest := quarters/146097, quarters%146097|3
	inYear := rest % 1461 / 4
	m := (5*inYear + 2) / 153
	next := (m + 22) >> 5 // 1 from January on; a branch here would be foreseen badly
	return int(100*century+rest/1461+next) - 400, int(m + 3 - 12*next), int(inYear-(153*m+2)/5) + 1
}

// DaysIn returns the length of a month.
func DaysIn(year, month int) int {
	if month != 2 {
		return 30 + (month+month/8)&1
	}
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) && year != 0 {
		return 29
	}
	return 28
}

// SplitDatetime returns a DATETIME's day, and the microseconds into it.
func SplitDatetime(micros int64) (days, clock int64) {
	days, clock = micros/Day, micros%Day
	if clock < 0 {
		return days - 1, clock + Day
	}
	return days, clock
}

// DatetimeOf returns what t's own clock reads, as a DATETIME.
func DatetimeOf(t time.Time) int64 {
	_, offset := t.Zone()
	return (t.Unix()+int64(offset))*Second + int64(t.Nanosecond()+500)/1000
}

// roundMicros rounds a time of day, or the size of a TIME, to digits fractional digits.
func roundMicros(micros int64, digits uint8) int64 {
	unit := Pow10[6-digits]
	if micros < 0 {
		return -((-micros + unit/2) / unit * unit)
	}
	return (micros + unit/2) / unit * unit
}

func append2(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

func appendDate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	dst = append2(append2(dst, year/100), year%100)
	return append2(append(append2(append(dst, '-'), month), '-'), day)
}

func appendClock(dst []byte, micros int64, digits uint8) []byte {
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	hours := int(micros / Hour)
	if hours >= 100 {
		dst = append(dst, byte('0'+hours/100))
	}
	dst = append2(append(append2(dst, hours%100), ':'), int(micros/Minute%60))
	dst = append2(append(dst, ':'), int(micros/Second%60))
	if digits > 0 {
		dst = append(dst, '.')
	}
	for i := range digits {
		dst = append(dst, byte('0'+micros/Pow10[5-i]%10))
	}
	return dst
}

// temporalNumber returns a date or time as the digits that it shows, with six after the point.
func temporalNumber(v Value, t Type) Value {
	v.n = t.Zone.Reading(v.n)
	days, clock := int64(0), v.n
	if t.Kind == Date {
		days, clock = v.n, 0
	} else if t.Kind != Time {
		days, clock = SplitDatetime(v.n)
	}
	n := WideOf((clock/Hour*10000+clock/Minute%60*100)*Second + clock%Minute)
	if t.Kind != Time {
		year, month, day := Civil(days)
		date := WideOf(int64(year*10000+month*100+day) * Second)
		if t.Kind != Date {
			date, _ = date.Rescale(6)
		}
		n = n.Add(date)
	}
	return WideValue(n)
}

// CutMicros drops the digits of a time, or of a date's time, that its type does not have.
func CutMicros(micros int64, t Type) int64 {
	clock := micros
	if t.Kind != Time {
		_, clock = SplitDatetime(micros)
	}
	return micros - clock%Pow10[6-t.Scale]
}

package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/types"
)

// dateTime is a date, a time of day, or both.
type dateTime struct {
	micros    int64 // since 1970 in UTC, or since midnight
	hasClock  bool
	hasOffset bool // so it is an instant
	digits    int  // of the second's fraction
	hasNanos  bool // which micros lacks
}

const clockPattern = `(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?[ \x{202f}]?([ap]\.?m\.?)?`

var (
	timeSyntax = regexp.MustCompile(`(?i)^` + clockPattern + `$`)
	dateSyntax = regexp.MustCompile(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?` +
		`(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(\.? |[-/.])(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?(\.?,? |[-/.])(\d{1,4})` +
		`(?:(?:t|,? +| at )` + clockPattern + ` ?(z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?)?$`)
	months = strings.Fields("january february march april may june july august september october november december")
)

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // an absent part is 0
	return n
}

func monthNamed(name string) int {
	return 1 + slices.IndexFunc(months, func(month string) bool {
		return len(name) >= 3 && strings.HasPrefix(month, strings.ToLower(name))
	})
}

// readClock reads the groups of clockPattern.
func readClock(parts []string) (m dateTime, ok bool) {
	hour := number(parts[0])
	minute := number(parts[1])
	second := number(parts[2])
	if parts[4] != "" {
		if hour < 1 || hour > 12 {
			return m, false
		}
		hour %= 12
		if parts[4][0]|0x20 == 'p' {
			hour += 12
		}
	}
	fraction := number((parts[3] + "000000")[:6])
	m.micros = int64((hour*60+minute)*60+second)*types.Second + int64(fraction)
	m.hasClock = parts[0] != ""
	m.digits = min(len(parts[3]), 6)
	m.hasNanos = len(strings.TrimRight(parts[3], "0")) > 6
	return m, hour < 24 && minute < 60 && second < 60
}

func readTime(s string) (dateTime, bool) {
	if len(s) < 4 || len(s) > 24 || s[1] != ':' && s[2] != ':' {
		return dateTime{}, false
	}
	if parts := timeSyntax.FindStringSubmatch(s); parts != nil {
		return readClock(parts[1:])
	}
	return dateTime{}, false
}

// readISO is the quick way for 2026-01-31 and 2026-01-31 09:00:00.
func readISO(s string) (m dateTime, ok bool) {
	hasSeparator := len(s) == 19 && (s[10] == ' ' || s[10] == 'T')
	hasClock := hasSeparator && s[13] == ':' && s[16] == ':'
	if len(s) != 10 && !hasClock || s[4] != '-' || s[7] != '-' {
		return m, false
	}
	ok = true
	pair := func(at int) int {
		ok = ok && s[at]-'0' <= 9 && s[at+1]-'0' <= 9
		return int(s[at]-'0')*10 + int(s[at+1]-'0')
	}
	m.hasClock = hasClock
	if m.hasClock {
		hour, minute, second := pair(11), pair(14), pair(17)
		m.micros = int64((hour*60+minute)*60+second) * types.Second
		ok = ok && hour < 24 && minute < 60 && second < 60
	}
	return m, m.setDate(100*pair(0)+pair(2), pair(5), pair(8)) && ok
}

func (m *dateTime) setDate(year, month, day int) bool {
	if year == 0 && month == 0 && day == 0 && m.micros == 0 {
		m.micros = types.ZeroDate * types.Day
		return true
	}
	isMonth := year >= 1 && year <= 9999 && month >= 1 && month <= 12
	if !isMonth || day < 1 || day > types.DaysIn(year, month) {
		return false
	}
	m.micros += types.DaysOf(year, month, day) * types.Day
	return true
}

// readDate reads a date, perhaps with a time. order settles 03/04/05; a year of four digits or the name of a month
// may leave it no say.
func readDate(s string, order readings) (m dateTime, ok bool) {
	if m, ok = readISO(s); ok || len(s) < 6 || len(s) > 64 {
		return m, ok
	}
	parts := dateSyntax.FindStringSubmatch(s)
	if parts == nil {
		return m, false
	}
	if m, ok = readClock(parts[6:11]); !ok {
		return m, false
	}
	day, month, year := parts[1], parts[3], parts[5]
	named := monthNamed(day) + monthNamed(month)
	isVersion := parts[2] == "." && len(day)+len(year) < 5 && len(day)+len(month) < 4 // such as 1.2.10
	switch {
	case named == 0 && (parts[2] != parts[4] || parts[2] == " " || isVersion):
		return m, false
	case digitsAt(day) == 4:
		day, year = year, day
	case monthNamed(month) > 0 && order == yearFirst && len(year) == 2:
		return m, false // 15-Jan-24 begins with the day
	case named == 0 && order == yearFirst:
		if len(day)+len(month)+len(year) != 6 || len(year) != 2 {
			return m, false
		}
		day, year = year, day
	case monthNamed(day) > 0 || named == 0 && order == monthFirst:
		day, month = month, day
	}
	y := number(year)
	if len(year) == 2 {
		y = 1969 + (y+31)%100
	} else if len(year) != 4 {
		return m, false
	}
	offset := int64(number(parts[13])*60+number(parts[14])) * types.Minute
	if parts[12] == "+" {
		offset = -offset
	}
	m.micros += offset
	m.hasOffset = parts[11]+parts[12] != ""
	return m, len(day) <= 2 && m.setDate(y, max(named, number(month)), number(day))
}

// hasDots reports whether a date is written as 03.04.2026, which no country does with the month first.
func hasDots(s string) bool { return digitsAt(s) <= 2 && strings.HasPrefix(s[digitsAt(s):], ".") }

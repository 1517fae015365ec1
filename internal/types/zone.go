package types

import (
	"strings"
	"sync"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
)

// zones has one location for each name, so that sessions in one zone share plans.
var zones sync.Map

// ParseZone reads a time zone: an offset, a name of the IANA database, or SYSTEM.
func ParseZone(name string) (*time.Location, error) {
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location), nil
	}
	padded := name
	if len(name) == len("+1:00") {
		padded = name[:1] + "0" + name[1:]
	}
	zone, err := time.Local, error(nil)
	if offset, ok := scanOffset(padded); ok && offset == 0 || strings.EqualFold(name, "UTC") {
		zone = time.UTC
	} else if ok {
		zone = time.FixedZone(name, int(offset/Second))
	} else if !strings.EqualFold(name, "SYSTEM") {
		zone, err = time.LoadLocation(name)
	}
	if err != nil || name == "" || name == "Local" {
		return time.UTC, sqlerr.ErrUnknownTimeZone.New("Unknown or incorrect time zone: '%s'", name)
	}
	known, _ := zones.LoadOrStore(name, zone)
	return known.(*time.Location), nil
}

// InstantOf returns when the clocks of a zone read a DATETIME. Of two such instants it is the first, and where the
// clocks skip that reading it is when they jump.
func InstantOf(micros int64, zone *time.Location) time.Time {
	wall := time.UnixMicro(micros).UTC()
	year, month, day := wall.Date()
	at := time.Date(year, month, day, wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
	start, end := at.ZoneBounds()
	switch reading := DatetimeOf(at); {
	case reading > micros:
		return start
	case reading < micros:
		return end
	case !start.IsZero():
		_, before := start.Add(-time.Second).Zone()
		if earlier := wall.Add(-time.Duration(before) * time.Second); earlier.Before(start) {
			return earlier.In(zone)
		}
	}
	return at
}

// Localized returns the text of a DATETIME that ends with an offset as the clocks of a zone read it, and any other as
// it is.
func Localized(text string, zone *time.Location) string {
	if _, ok := scanOffset(text[max(len(text)-len("+00:00"), 0):]); ok {
		if micros, hasClock, fault := ParseDatetime(text); hasClock && fault == OK {
			return time.UnixMicro(micros).In(zone).Format("2006-01-02 15:04:05.999999")
		}
	}
	return text
}

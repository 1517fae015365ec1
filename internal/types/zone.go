package types

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
)

// zones has one location for each name, so that sessions in one zone share plans.
var zones sync.Map

// ParseZone reads a time zone: an offset, a name of the IANA database, or SYSTEM.
func ParseZone(name string) (*time.Location, error) {
	key := strings.ToLower(name)
	if known, ok := zones.Load(key); ok {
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
		zone, err = loadInAnyCase(name)
	}
	if err != nil || name == "" || name == "Local" {
		return time.UTC, sqlerr.ErrUnknownTimeZone.New("Unknown or incorrect time zone: '%s'", name)
	}
	known, _ := zones.LoadOrStore(strings.Clone(key), zone)
	return known.(*time.Location), nil
}

// loadInAnyCase tries a name as it is, and then as the IANA database mostly spells its names.
func loadInAnyCase(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err == nil {
		return zone, nil
	}
	titled := zoneWord.ReplaceAllStringFunc(strings.ToLower(name), func(word string) string {
		switch word {
		case "of", "au", "es":
			return word
		case "us", "gmt", "utc":
			return strings.ToUpper(word)
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
	if zone, err = time.LoadLocation(titled); err == nil {
		return zone, nil
	}
	return time.LoadLocation(strings.ToUpper(name))
}

var zoneWord = regexp.MustCompile(`[a-z]+`)

// ZoneID names a zone in a Type, for as long as the process runs. 0 is UTC.
type ZoneID uint16

var zoneIDs struct {
	sync.Mutex
	locations atomic.Pointer[[]*time.Location] // by id, from 1
}

// ZoneIDOf returns the id of a zone that ParseZone gave.
func ZoneIDOf(zone *time.Location) ZoneID {
	if zone == time.UTC {
		return 0
	}
	zoneIDs.Lock()
	defer zoneIDs.Unlock()
	all := *cmp.Or(zoneIDs.locations.Load(), new([]*time.Location))
	if !slices.Contains(all, zone) {
		all = append(slices.Clip(all), zone)
		zoneIDs.locations.Store(&all)
	}
	return ZoneID(slices.Index(all, zone) + 1)
}

// Location returns the zone.
func (z ZoneID) Location() *time.Location {
	if z == 0 {
		return time.UTC
	}
	return (*zoneIDs.locations.Load())[z-1]
}

// IsOffset reports whether the zone's clocks are never set, so that its readings keep the order of instants.
func (z ZoneID) IsOffset() bool {
	return z == 0 || strings.ContainsAny(z.Location().String()[:1], "+-")
}

// Reading returns what the zone's clocks show at an instant. The zero date stays.
func (z ZoneID) Reading(micros int64) int64 {
	if z == 0 || micros < MinDate*Day {
		return micros
	}
	return DatetimeOf(time.UnixMicro(micros).In(z.Location()))
}

// Instant is the inverse of Reading.
func (z ZoneID) Instant(micros int64) int64 {
	if z == 0 || micros < MinDate*Day {
		return micros
	}
	return InstantOf(micros, z.Location()).UnixMicro()
}

// EndsInOffset reports whether a text ends like +02:00.
func EndsInOffset(text string) bool {
	n := len(text)
	return n > len("+00:00") && text[n-3] == ':' && (text[n-6] == '+' || text[n-6] == '-')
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
	if EndsInOffset(text) {
		if micros, hasClock, fault := ParseDatetime(text); hasClock && fault == OK {
			return time.UnixMicro(micros).In(zone).Format("2006-01-02 15:04:05.999999")
		}
	}
	return text
}

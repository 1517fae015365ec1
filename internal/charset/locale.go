package charset

import (
	"strings"
	"sync"
	"time"
)

// Locale is how a language writes numbers, months and days.
type Locale struct {
	Name                string
	Months, ShortMonths []string
	Days, ShortDays     []string // from Monday

	Point, Separator string
	Groups           []int // the digits between separators, from the right; the last size repeats
}

// LocalesFile is the file of tables.zip that has a line for each locale.
const LocalesFile = "locales"

// English is en_US, which needs no table.
var English = func() *Locale {
	l := &Locale{Name: "en_US", Point: ".", Separator: ",", Groups: []int{3}}
	for month := time.January; month <= time.December; month++ {
		l.Months, l.ShortMonths = append(l.Months, month.String()), append(l.ShortMonths, month.String()[:3])
	}
	for i := range 7 {
		day := time.Weekday((i + 1) % 7).String()
		l.Days = append(l.Days, day)
		l.ShortDays = append(l.ShortDays, day[:3])
	}
	return l
}()

var locales = sync.OnceValue(func() map[string]*Locale {
	all := map[string]*Locale{}
	for line := range strings.Lines(string(readFile(LocalesFile))) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "|")
		l := &Locale{
			Name: cells[0], Months: cells[2:14], ShortMonths: cells[14:26], Days: cells[26:33], ShortDays: cells[33:],
		}
		whole := cells[1][:len(cells[1])-len(".5")]
		l.Point = cells[1][len(whole):][:1]
		if at := strings.IndexFunc(whole, func(r rune) bool { return r < '0' || r > '9' }); at >= 0 {
			l.Separator = whole[at : at+1]
			groups := strings.Split(whole, l.Separator)
			for i := len(groups) - 1; i > 0; i-- {
				l.Groups = append(l.Groups, len(groups[i]))
			}
		}
		all[strings.ToLower(l.Name)] = l
	}
	return all
})

// LocaleOf returns the locale of a name in any case, or nil.
func LocaleOf(name string) *Locale {
	if strings.EqualFold(name, English.Name) {
		return English
	}
	return locales()[strings.ToLower(name)]
}

// Number respells a decimal numeral.
func (l *Locale) Number(numeral string) string {
	whole, fraction, hasFraction := strings.Cut(numeral, ".")
	sign := strings.Count(whole, "-")
	for at, i := len(whole), 0; l.Groups != nil; i++ {
		at -= l.Groups[min(i, len(l.Groups)-1)]
		if at <= sign {
			break
		}
		whole = whole[:at] + l.Separator + whole[at:]
	}
	if hasFraction {
		return whole + l.Point + fraction
	}
	return whole
}

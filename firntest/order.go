package firntest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var nameParts = regexp.MustCompile(`[0-9]+|[^0-9]+`)

// compareNames orders files as migration tools do: a run of digits counts as its number, so 2_b precedes 10_c. Flyway's
// V1__a precedes its V1.1__b too.
func compareNames(a, b string) int {
	byParts := slices.CompareFunc(nameParts.FindAllString(a, -1), nameParts.FindAllString(b, -1), compareParts)
	return cmp.Or(byParts, strings.Compare(a, b))
}

func compareParts(a, b string) int {
	if isNumber(a) && isNumber(b) {
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
	}
	const endOfVersion = "__"
	return strings.Compare(strings.Replace(a, endOfVersion, "\x00", 1), strings.Replace(b, endOfVersion, "\x00", 1))
}

func isNumber(part string) bool { return part[0] >= '0' && part[0] <= '9' }

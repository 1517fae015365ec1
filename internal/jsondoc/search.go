package jsondoc

import (
	"iter"
	"regexp"
	"strconv"
)

var plainKey = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)

// Strings yields the path and the text of each string in doc, in order. Given paths, it keeps to what they match.
func Strings(doc string, within []Path) iter.Seq2[string, string] {
	chosen := map[string]bool{}
	for _, p := range within {
		for _, m := range p.matches(doc, true) {
			chosen[m.address] = true
		}
	}
	return func(yield func(path, text string) bool) {
		var walk func(m match, path string, inside bool) bool
		walk = func(m match, path string, inside bool) bool {
			inside = inside || chosen[m.address]
			if inside && Type(m.value) == "STRING" {
				return yield(path, Unquote(m.value))
			}
			i := 0
			for key, value := range Children(m.value) {
				leg := "[" + strconv.Itoa(i) + "]"
				if IsObject(m.value) {
					leg = "." + key
					if !plainKey.MatchString(key) {
						leg = "." + Quote(key)
					}
				}
				if !walk(m.child(i, value, len(chosen) > 0), path+leg, inside) {
					return false
				}
				i++
			}
			return true
		}
		walk(match{value: doc}, "$", len(within) == 0)
	}
}

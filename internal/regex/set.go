package regex

import (
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// span is the characters from lo to hi.
type span struct{ lo, hi rune }

// set is some characters. Once it is normalized, its spans ascend and do not touch.
type set []span

func setOf(characters string) (s set) {
	for _, r := range characters {
		s = append(s, span{r, r})
	}
	return s.normalized()
}

func setOfTables(tables ...*unicode.RangeTable) (s set) {
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			s = append(s, span{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s.normalized()
}

func (s set) normalized() set {
	out := set{}
	for _, next := range slices.SortedFunc(slices.Values(s), func(a, b span) int { return int(a.lo - b.lo) }) {
		if last := len(out) - 1; last >= 0 && next.lo <= out[last].hi+1 {
			out[last].hi = max(out[last].hi, next.hi)
		} else {
			out = append(out, next)
		}
	}
	return out
}

func (s set) with(other set) set    { return slices.Concat(s, other).normalized() }
func (s set) without(other set) set { return s.negated().with(other).negated() }

func (s set) negated() set {
	out, from := set{}, rune(0)
	for _, each := range s {
		if each.lo > from {
			out = append(out, span{from, each.lo - 1})
		}
		from = each.hi + 1
	}
	if from <= unicode.MaxRune {
		out = append(out, span{from, unicode.MaxRune})
	}
	return out
}

// cased has the characters that have another case, ascending.
var cased = sync.OnceValue(func() (all []rune) {
	const last = 0x1E943
	for r := rune(0); r <= last; r++ {
		if unicode.SimpleFold(r) != r {
			all = append(all, r)
		}
	}
	return all
})

// folded returns s with the other cases of its characters.
func (s set) folded() set {
	others := set{}
	add := func(r rune) {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			others = append(others, span{other, other})
		}
	}
	for _, each := range s {
		if each.hi-each.lo < 128 {
			for r := each.lo; r <= each.hi; r++ {
				add(r)
			}
			continue
		}
		all := cased()
		for i := sort.Search(len(all), func(i int) bool { return all[i] >= each.lo }); i < len(all); i++ {
			if all[i] > each.hi {
				break
			}
			add(all[i])
		}
	}
	return s.with(others)
}

// String spells a normalized set for either engine.
func (s set) String() string {
	if len(s) == 0 {
		return `[^\x{0}-\x{10FFFF}]`
	}
	out := []byte{'['}
	for _, each := range s {
		out = append(strconv.AppendInt(append(out, `\x{`...), int64(each.lo), 16), '}')
		if each.hi != each.lo {
			out = append(strconv.AppendInt(append(out, `-\x{`...), int64(each.hi), 16), '}')
		}
	}
	return string(append(out, ']'))
}

var looseName = strings.NewReplacer("_", "", "-", "", " ", "")

func loosely(name string) string { return strings.ToLower(looseName.Replace(name)) }

// unicodeTables has Unicode's categories, scripts and properties, by their names in lower case.
var unicodeTables = sync.OnceValue(func() map[string]*unicode.RangeTable {
	named := maps.Clone(unicode.Categories)
	maps.Copy(named, unicode.Scripts)
	maps.Copy(named, unicode.Properties)
	for alias, name := range unicode.CategoryAliases {
		named[alias] = unicode.Categories[name]
	}
	all := map[string]*unicode.RangeTable{}
	for name, table := range named {
		all[loosely(name)] = table
	}
	return all
})

// namedSet returns the characters of a property or a POSIX class, or nil.
func namedSet(name string) set {
	name = loosely(name)
	if kind, value, ok := strings.Cut(name, "="); ok {
		if !slices.Contains([]string{"script", "sc", "generalcategory", "gc"}, kind) {
			return nil
		}
		name = value
	}
	name = strings.TrimPrefix(name, "is")
	switch name {
	case "alpha", "alphabetic":
		return setOfTables(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase,
			unicode.Other_Uppercase)
	case "lower", "lowercase":
		return setOfTables(unicode.Ll, unicode.Other_Lowercase)
	case "upper", "uppercase":
		return setOfTables(unicode.Lu, unicode.Other_Uppercase)
	case "alnum":
		return namedSet("alpha").with(namedSet("nd"))
	case "word":
		return namedSet("alnum").with(setOfTables(unicode.M, unicode.Pc, unicode.Join_Control))
	case "xdigit":
		return setOfTables(unicode.Nd, unicode.Hex_Digit)
	case "space":
		return setOfTables(unicode.White_Space)
	case "blank":
		return namedSet("zs").with(setOf("\t"))
	case "vertical":
		return setOf(lineEnds)
	case "graph":
		return setOfTables(unicode.White_Space, unicode.Cc, unicode.Cs, unicode.Cn).negated()
	case "print":
		return namedSet("graph").with(namedSet("zs"))
	case "ascii":
		return set{{0, unicode.MaxASCII}}
	case "any":
		return set{}.negated()
	}
	if table := unicodeTables()[name]; table != nil {
		return setOfTables(table)
	}
	return nil
}

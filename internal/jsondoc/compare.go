package jsondoc

import (
	"slices"

	"github.com/firndb/firn/internal/types"
)

// Equal reports whether two documents compare equal, as 1 and 1.0 do.
func Equal(a, b string) bool {
	isPlainString := func(doc string) bool { return doc[0] == '"' && doc[len(doc)-1] == '"' }
	if a == b || isPlainString(a) || isPlainString(b) {
		return a == b
	}
	return types.Type{Kind: types.JSON}.CompareStrings(a, b) == 0
}

// Contains is JSON_CONTAINS.
func Contains(doc, part string) bool {
	switch {
	case IsObject(doc):
		for key, wanted := range Children(part) {
			if value, ok := member(doc, key); !ok || !Contains(value, wanted) {
				return false
			}
		}
		return IsObject(part)
	case IsArray(doc):
		if !IsArray(part) {
			return hasElement(doc, part)
		}
		for _, wanted := range Children(part) {
			if !hasElement(doc, wanted) {
				return false
			}
		}
		return true
	}
	return Equal(doc, part)
}

func hasElement(array, wanted string) bool {
	for _, e := range Children(array) {
		if (IsArray(e) || !IsArray(wanted)) && Contains(e, wanted) {
			return true
		}
	}
	return false
}

// Overlaps is JSON_OVERLAPS.
func Overlaps(a, b string) bool {
	if IsObject(a) && IsObject(b) {
		return slices.ContainsFunc(members(a), func(m Member) bool {
			value, ok := member(b, m.Key)
			return ok && Equal(value, m.Value)
		})
	}
	others := Elements(b)
	return slices.ContainsFunc(Elements(a), func(e string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return Equal(e, other) })
	})
}

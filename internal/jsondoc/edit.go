package jsondoc

import (
	"cmp"
	"slices"
)

// Edit is what a function does at a path.
type Edit uint8

// The edits.
const (
	Set Edit = iota
	Insert
	Replace
	Remove
	ArrayAppend
	ArrayInsert
)

// adds reports whether the edit puts its value where there is none.
func (e Edit) adds() bool { return e == Set || e == Insert }

// Apply returns doc with an edit made at p, which is not wild.
func (p Path) Apply(doc string, edit Edit, value string) string {
	switch {
	case len(p) == 0 && (edit == Set || edit == Replace):
		return value
	case len(p) == 0 && edit == ArrayAppend:
		return Array(append(Elements(doc), value))
	case len(p) == 0:
		return doc
	case p[0].kind == oneCell:
		return p.applyInArray(doc, edit, value)
	case !IsObject(doc):
		return doc
	}
	all, last := members(doc), len(p) == 1
	i := slices.IndexFunc(all, func(m Member) bool { return m.Key == p[0].key })
	switch {
	case i >= 0 && last && edit == Remove:
		all = slices.Delete(all, i, i+1)
	case i >= 0:
		all[i].Value = p[1:].Apply(all[i].Value, edit, value)
	case last && edit.adds():
		all = append(all, Member{p[0].key, value})
	}
	return Object(all)
}

func (p Path) applyInArray(doc string, edit Edit, value string) string {
	all, last := Elements(doc), len(p) == 1
	i, _ := p[0].cells(len(all))
	there := i >= 0 && i < len(all)
	inserts := edit == ArrayInsert && IsArray(doc) || edit.adds() && !there
	needsArray := edit == Remove || edit == ArrayInsert
	switch {
	case last && inserts:
		all = slices.Insert(all, min(max(i, 0), len(all)), value)
	case !there || last && needsArray && !IsArray(doc):
		return doc
	case !IsArray(doc):
		return p[1:].Apply(doc, edit, value)
	case last && edit == Remove:
		all = slices.Delete(all, i, i+1)
	default:
		all[i] = p[1:].Apply(all[i], edit, value)
	}
	return Array(all)
}

// MergePreserve is JSON_MERGE_PRESERVE.
func MergePreserve(a, b string) string {
	if !IsObject(a) || !IsObject(b) {
		return Array(append(Elements(a), Elements(b)...))
	}
	all := members(a)
	for key, value := range Children(b) {
		if old, ok := member(a, key); ok {
			value = MergePreserve(old, value)
		}
		all = append(all, Member{key, value})
	}
	return Object(all)
}

// MergePatch is JSON_MERGE_PATCH.
func MergePatch(doc, patch string) string {
	if !IsObject(patch) {
		return patch
	}
	if !IsObject(doc) {
		doc = "{}"
	}
	all := members(doc)
	for key, value := range Children(patch) {
		old, _ := member(doc, key)
		all = slices.DeleteFunc(all, func(m Member) bool { return m.Key == key })
		if value != "null" {
			all = append(all, Member{key, MergePatch(cmp.Or(old, "null"), value)})
		}
	}
	return Object(all)
}

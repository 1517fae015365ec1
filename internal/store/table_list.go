package store

import (
	"slices"
	"strings"
)

// tableList is tables in the order of their keys, in pages that are never empty. It never changes: an edit copies one
// page and the list of pages, and shares the rest.
type tableList []*tablePage

type tablePage struct{ tables []*Table }

// pageTables is the most tables in a page.
const pageTables = 64

// newTableList takes tables that are in order.
func newTableList(tables []*Table) (l tableList) {
	for page := range slices.Chunk(tables, pageTables) {
		l = append(l, &tablePage{page})
	}
	return l
}

func (l tableList) all(yield func(*Table) bool) {
	for _, page := range l {
		for _, t := range page.tables {
			if !yield(t) {
				return
			}
		}
	}
}

// search returns where a key is or belongs, in a list that is not empty.
func (l tableList) search(key string) (page, at int, found bool) {
	page, found = slices.BinarySearchFunc(l, key, func(p *tablePage, key string) int {
		return strings.Compare(p.tables[0].key, key)
	})
	if !found {
		page = max(page-1, 0)
	}
	at, found = slices.BinarySearchFunc(l[page].tables, key, func(t *Table, key string) int {
		return strings.Compare(t.key, key)
	})
	return page, at, found
}

func (l tableList) find(key string) *Table {
	if len(l) > 0 {
		if page, at, found := l.search(key); found {
			return l[page].tables[at]
		}
	}
	return nil
}

// with returns the list in which a key stands for the table given, or for none.
func (l tableList) with(key string, t ...*Table) tableList {
	if len(l) == 0 {
		return newTableList(t)
	}
	page, at, found := l.search(key)
	tables := spliced(l[page].tables, at, found, t...)
	switch half := len(tables) / 2; {
	case len(tables) == 0:
		return spliced(l, page, true)
	case len(tables) > pageTables:
		return spliced(l, page, true, &tablePage{tables[:half:half]}, &tablePage{tables[half:]})
	}
	return spliced(l, page, true, &tablePage{tables})
}

// diff calls changed for each table that only one of two lists has. It passes over the pages that they share.
func (l tableList) diff(old tableList, changed func(t *Table, added bool)) {
	var now, was []*Table // what is left of the pages in hand
	for len(l)+len(old)+len(now)+len(was) > 0 {
		betweenPages := len(now) == 0 && len(was) == 0
		switch {
		case betweenPages && len(l) > 0 && len(old) > 0 && l[0] == old[0]:
			l, old = l[1:], old[1:]
		case len(now) == 0 && len(l) > 0:
			now, l = l[0].tables, l[1:]
		case len(was) == 0 && len(old) > 0:
			was, old = old[0].tables, old[1:]
		case len(now) > 0 && len(was) > 0 && now[0] == was[0]:
			now, was = now[1:], was[1:]
		case len(now) == 0 || len(was) > 0 && was[0].key <= now[0].key:
			changed(was[0], false)
			was = was[1:]
		default:
			changed(now[0], true)
			now = now[1:]
		}
	}
}

package lock

import "maps"

// table is a map by name that gives memory back once it has emptied. While it has few entries they lie in a list,
// which spares a small transaction the hashing.
type table[T any] struct {
	few  []tableEntry[T]
	rest map[Name]T
	peak int // of rest
}

type tableEntry[T any] struct {
	name  Name
	value T
}

const listedEntries = 12

func (t *table[T]) len() int { return len(t.few) + len(t.rest) }

func (t *table[T]) position(name Name) int {
	for i := range t.few {
		if n := &t.few[i].name; n.Key == name.Key && n.Space == name.Space && n.Table == name.Table {
			return i
		}
	}
	return -1
}

// get returns the zero value for a name that is not there.
func (t *table[T]) get(name Name) (value T) {
	if i := t.position(name); i >= 0 {
		return t.few[i].value
	}
	if len(t.rest) == 0 {
		return value
	}
	return t.rest[name]
}

// add enters a name that is not there.
func (t *table[T]) add(name Name, value T) {
	if len(t.few) < listedEntries {
		t.few = append(t.few, tableEntry[T]{name, value})
		return
	}
	if t.rest == nil {
		t.rest = map[Name]T{}
	}
	t.rest[name] = value
	t.peak = max(t.peak, len(t.rest))
}

// replace changes the value of a name that is there.
func (t *table[T]) replace(name Name, value T) {
	if i := t.position(name); i >= 0 {
		t.few[i].value = value
		return
	}
	t.rest[name] = value
}

func (t *table[T]) remove(name Name) {
	i, last := t.position(name), len(t.few)-1
	if i >= 0 {
		t.few[i], t.few[last] = t.few[last], tableEntry[T]{}
		t.few = t.few[:last]
		return
	}
	delete(t.rest, name)
	if t.peak > fewLocks && len(t.rest) < t.peak/64 {
		rest := make(map[Name]T, len(t.rest))
		maps.Copy(rest, t.rest)
		t.rest, t.peak = rest, len(rest)
	}
}

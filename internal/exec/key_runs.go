package exec

import (
	"slices"

	"github.com/firndb/firn/internal/vector"
)

// A table is often stored in the order of the key by which it is grouped. A row then either has the key of the row
// before it or a new one, and the list of keys can be searched.

// numberRuns is assign for words that go on ascending. If they do not, it gives that up for good, and reports false.
func (r *keyReader) numberRuns() bool {
	column, known := r.columns[0][:len(r.ids)], r.groups
	if len(column) == 0 {
		return true
	}
	last := column[0]
	if known > 0 {
		last = r.words[known-1]
	}
	if column[0] < last || !slices.IsSorted(column) {
		r.ascending = false
		return false
	}
	if known == 0 {
		last-- // any other word
	}
	ids, added, found := r.ids[:len(column)], vector.Resize(r.added, len(column)), 0
	for i, word := range column {
		added[found] = int32(i)
		found += bit(word != last)
		ids[i], last = int32(known+found-1), word
	}
	r.added = added[:found]
	r.groups += found
	r.words = vector.Extended(r.words, r.groups)
	for k, row := range r.added {
		r.words[known+k] = column[row]
	}
	return true
}

// search is lookup among words that ascend. It is quickest for rows that do too.
func (r *keyReader) search() {
	words, at := r.words, 0
	for i, word := range r.columns[0][:len(r.ids)] {
		isNext := (at == 0 || words[at-1] < word) && (at == len(words) || word <= words[at])
		if !isNext && at+1 < len(words) && words[at+1] == word {
			at++
		} else if !isNext {
			at, _ = slices.BinarySearch(words, word)
		}
		r.ids[i] = -1
		if at < len(words) && words[at] == word {
			r.ids[i] = int32(at)
		}
	}
}

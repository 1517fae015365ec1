// Package fulltext answers MATCH … AGAINST as InnoDB does, from the words of each partition's columns.
//
// Nothing is stored. A column's postings are made when it is first searched, and last as long as the column stays in
// memory. As partitions never change, neither do they.
package fulltext

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
)

// InnoDB indexes neither these words nor those outside these lengths.
var stopWords = strings.Fields("about are com for from how that the this was what when where who will with und www")

const minWord, maxWord = 3, 84

func inWord(c rune) bool {
	return unicode.IsLetter(c) || unicode.IsDigit(c) || unicode.IsMark(c) || c == '_'
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return !inWord(c) })
}

func hasIndexedLength(word string) bool {
	n := utf8.RuneCountInString(word)
	return n >= minWord && n <= maxWord
}

// normalizer gives words keys that sort as a collation sorts them, and are the same for words that it holds equal.
type normalizer struct {
	collation *types.Collation
	stop      map[string]bool
}

func newNormalizer(c *types.Collation) normalizer {
	s := normalizer{c, map[string]bool{}}
	for _, word := range stopWords {
		s.stop[s.key(word)] = true
	}
	return s
}

func (s normalizer) key(word string) string { return string(s.collation.AppendWeights(nil, word)) }

func (s normalizer) isIndexed(word string) bool {
	return hasIndexedLength(word) && !s.stop[s.key(word)]
}

// posting says how often a row has a word.
type posting struct{ row, count int32 }

// postings is the words of one column of one partition, those of deleted rows included.
type postings struct {
	collation *types.Collation
	keys      []string // in order
	lists     [][]posting
}

func (s normalizer) postingsOf(ctx context.Context, column encoding.Column, rows int) (*postings, error) {
	slot := encoding.Derived(column)
	if p, ok := slot.Load().(*postings); ok && p.collation == s.collation {
		return p, nil
	}
	lists := map[string]*[]posting{}
	var key []byte
	for row := range int32(rows) {
		if row%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for word := range strings.FieldsFuncSeq(column.Value(int(row)).Str(), func(c rune) bool { return !inWord(c) }) {
			if !hasIndexedLength(word) {
				continue
			}
			key = s.collation.AppendWeights(key[:0], word)
			switch list := lists[string(key)]; {
			case list == nil && !s.stop[string(key)]:
				lists[string(key)] = &[]posting{{row, 1}}
			case list == nil:
			case (*list)[len(*list)-1].row == row:
				(*list)[len(*list)-1].count++
			default:
				*list = append(*list, posting{row, 1})
			}
		}
	}
	p := &postings{collation: s.collation, keys: slices.Sorted(maps.Keys(lists))}
	for _, key := range p.keys {
		p.lists = append(p.lists, *lists[key])
	}
	slot.Store(p)
	return p, nil
}

// each calls f for the word of a key, or for all that begin with it.
func (p *postings) each(key string, prefix bool, f func(key string, list []posting)) {
	i, _ := slices.BinarySearch(p.keys, key)
	for ; i < len(p.keys) && (p.keys[i] == key || prefix && strings.HasPrefix(p.keys[i], key)); i++ {
		f(p.keys[i], p.lists[i])
	}
}

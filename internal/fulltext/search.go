// Package fulltext answers MATCH … AGAINST as InnoDB does, from the postings that partitions hold.
package fulltext

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/postings"
	"github.com/firndb/firn/partitions"
)

// Mode says how a search is read.
type Mode uint8

// The modes.
const (
	Natural Mode = iota
	Boolean
	Expanded // natural, and then again with the words of the rows that were found
)

// Index is the columns of a FULLTEXT index, as one reader sees them.
type Index struct {
	Partitions *partitions.Set
	Rows       int64
	Columns    []int
	postings.Tokenizer
}

// rowID stands for the position of the row ids.
const rowID = -1

// document says where a row lies.
type document struct{ partition, row int32 }

// word is a word or a prefix that a search has looked up.
type word struct {
	number int
	counts map[document]int32
	found  int // InnoDB adds up the rows of each word of a prefix, and again each time that a search names it
}

// hit is what a row has matched.
type hit struct {
	bias  float32 // from < > and ~
	words []int   // by number
}

type hits map[document]hit

// search is one run. After its first error it skips its work, and rank reports that.
type search struct {
	Index
	ctx   context.Context
	words map[string]*word
	err   error
}

func (s *search) hasFailed() bool {
	s.err = cmp.Or(s.err, s.ctx.Err())
	return s.err != nil
}

// Search returns the relevance of the rows that match, by row id.
func (index Index) Search(ctx context.Context, text string, mode Mode) (_ map[int64]float32, err error) {
	s := &search{Index: index, ctx: ctx, words: map[string]*word{}}
	terms := parseNatural(s.Parser, text)
	if mode == Boolean {
		if terms, err = parseBoolean(s.Parser, text); err != nil {
			return nil, err
		}
	}
	found := s.list(terms)
	if mode == Expanded {
		s.expand(found)
	}
	return s.rank(found)
}

// lookUp finds the rows of a word. Of a prefix, a row's count is that of its first word in order.
func (s *search) lookUp(text string, prefix bool) (number int, counts map[document]int32) {
	key := s.Key(text)
	w := s.words[key]
	if w == nil {
		w = &word{number: len(s.words)}
		s.words[key] = w
	}
	byWord := map[string]map[document]int32{}
	var p int
	visit := func(key []byte, row, count int32) {
		if deleted := s.Partitions.Deleted(p); deleted != nil && deleted.Contains(uint32(row)) {
			return
		}
		if byWord[string(key)] == nil {
			byWord[string(key)] = map[document]int32{}
		}
		byWord[string(key)][document{int32(p), row}] += count
	}
	for ; p < s.Partitions.Len() && !s.hasFailed(); p++ {
		for _, column := range s.Columns {
			s.err = cmp.Or(s.err, s.Partitions.Search(p, column, s.Parser, key, prefix, visit))
		}
	}
	counts = map[document]int32{}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(byWord))) {
		w.found += len(byWord[key])
		maps.Copy(counts, byWord[key])
	}
	if len(counts) >= len(w.counts) {
		w.counts = counts
	}
	return w.number, counts
}

// list evaluates terms in InnoDB's order: those that must match after the others, and last those that must not.
func (s *search) list(terms []term) hits {
	all, required := hits{}, false
	for _, pass := range []string{"\x00~<>", "+", "-"} {
		for _, t := range terms {
			if s.hasFailed() || strings.IndexByte(pass, t.sign) < 0 {
				continue
			}
			found := s.term(t)
			all.add(found, t.sign, t.sign != '~' && (t.sign != '+' || !required))
			if t.sign == '+' || t.sign == '-' {
				maps.DeleteFunc(all, func(d document, _ hit) bool {
					_, has := found[d]
					return has == (t.sign == '-')
				})
			}
			required = required || t.sign == '+'
		}
	}
	return all
}

// add merges the hits of a term. Unless it widens the result, only the rows that are there gain from it.
func (all hits) add(found hits, sign byte, widens bool) {
	bias := map[byte]float32{'>': 1, '<': -1, '~': -1}[sign]
	for d, more := range found {
		if h, ok := all[d]; ok || widens {
			all[d] = hit{min(max(h.bias+more.bias+bias, -1), 1), slices.Concat(h.words, more.words)}
		}
	}
}

func (s *search) term(t term) hits {
	if t.phrase != nil {
		return s.phrase(t.phrase, t.within)
	}
	if t.word == "" {
		return s.list(t.group)
	}
	number, rows := s.lookUp(t.word, t.prefix)
	words, found := []int{number}, make(hits, len(rows))
	for d := range rows {
		found[d] = hit{words: words}
	}
	return found
}

// wordsOf returns the words of each of a row's columns.
func (s *search) wordsOf(d document) (columns [][]string) {
	for _, column := range s.Columns {
		text, err := s.Partitions.Value(int(d.partition), column, int(d.row))
		s.err = cmp.Or(s.err, err)
		columns = append(columns, tokens(s.Parser, text.Str()))
	}
	return columns
}

func (s *search) same(a, b string) bool { return s.Collation.Compare(a, b) == 0 }

// phrase reads the rows that have all of a phrase's indexed words. It begins with the first of those.
func (s *search) phrase(phrase []string, within int) hits {
	var indexed []string
	var words []int
	var rows []map[document]int32
	for _, text := range phrase {
		if s.IsIndexed(text) {
			number, counts := s.lookUp(text, false)
			indexed = append(indexed, text)
			words = append(words, number)
			rows = append(rows, counts)
		}
	}
	found := hits{}
	if indexed == nil {
		return found
	}
	phrase = phrase[slices.Index(phrase, indexed[0]):]
	for d := range rows[0] {
		lacksRow := func(counts map[document]int32) bool { return counts[d] == 0 }
		if s.hasFailed() || slices.ContainsFunc(rows, lacksRow) {
			continue
		}
		columns := s.wordsOf(d)
		var matches bool
		if within > 0 {
			matches = s.hasNear(slices.Concat(columns...), indexed, within)
		} else if within == 0 {
			matches = slices.ContainsFunc(columns, func(text []string) bool { return s.hasRun(text, phrase) })
		}
		if matches {
			found[d] = hit{words: words}
		}
	}
	return found
}

func (s *search) hasRun(text, phrase []string) bool {
	for ; len(text) >= len(phrase); text = text[1:] {
		if slices.EqualFunc(text[:len(phrase)], phrase, s.same) {
			return true
		}
	}
	return false
}

// hasNear reports whether some run of within words of a text has all of those wanted.
func (s *search) hasNear(text, wanted []string, within int) bool {
	last := make([]int, len(wanted)) // where each was seen, from 1
	for i, w := range text {
		for k := range wanted {
			if s.same(w, wanted[k]) {
				last[k] = i + 1
			}
		}
		if first := slices.Min(last); first > 0 && i+1-first < within {
			return true
		}
	}
	return false
}

// expand adds the rows that have a word of those that were found.
func (s *search) expand(found hits) {
	more := map[string]string{}
	for d := range found {
		for _, text := range slices.Concat(s.wordsOf(d)...) {
			if key := s.Key(text); s.IsIndexed(text) && s.words[key] == nil {
				more[key] = text
			}
		}
	}
	var terms []term
	for _, key := range slices.Sorted(maps.Keys(more)) {
		terms = append(terms, term{word: more[key]})
	}
	found.add(s.list(terms), 0, true)
}

// rank adds up count × rarity² for the words of each hit, in InnoDB's order and precision.
func (s *search) rank(found hits) (map[int64]float32, error) {
	words, rarities := make([]*word, len(s.words)), make([]float64, len(s.words))
	for _, w := range s.words {
		words[w.number] = w
		rarities[w.number] = math.Log10(float64(s.Rows) / float64(w.found))
		if int64(w.found) == s.Rows {
			rarities[w.number] = math.Log10(1.0001)
		}
	}
	ranks := make(map[int64]float32, len(found))
	var numbers []int
	for d, h := range found {
		numbers = append(numbers[:0], h.words...)
		slices.Sort(numbers)
		for _, n := range slices.Compact(numbers) {
			h.bias += float32(float64(words[n].counts[d]) * rarities[n] * rarities[n])
		}
		id, err := s.Partitions.Value(int(d.partition), rowID, int(d.row))
		if err != nil {
			return nil, err
		}
		ranks[id.Int()] = h.bias
	}
	return ranks, cmp.Or(s.err, s.ctx.Err())
}

// Package postings cuts text into the tokens of a full-text index, as InnoDB does, and lists the rows of a column that
// have each.
package postings

import (
	"iter"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/firndb/firn/internal/types"
)

// Parser is a way to cut text into tokens.
type Parser uint8

// The parsers.
const (
	Words Parser = iota
	Ngram        // each two neighbouring characters, for scripts that have no spaces
	Parsers
)

// ParserSet has a bit for each Parser.
type ParserSet uint8

// Has reports whether p is in s.
func (s ParserSet) Has(p Parser) bool { return s>>p&1 != 0 }

// With returns s and p.
func (s ParserSet) With(p Parser) ParserSet { return s | 1<<p }

// InnoDB indexes neither these words nor those outside these lengths, nor an n-gram that contains one of them.
var stopWords = strings.Fields("a about an are as at be by com de en for from how i in is it la of on or that the " +
	"this to was what when where who will with und www")

const minWord, maxWord = 3, 84

func inWord(c rune) bool {
	if c < utf8.RuneSelf {
		return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_'
	}
	return unicode.IsLetter(c) || unicode.IsDigit(c) || unicode.IsMark(c)
}

// Split yields the tokens of a text, indexed or not.
func (p Parser) Split(text string) iter.Seq[string] {
	if p == Words {
		return strings.FieldsFuncSeq(text, func(c rune) bool { return !inWord(c) })
	}
	return func(yield func(string) bool) {
		previous := -1 // where the last character starts, unless it separates
		for at := 0; at < len(text); {
			c, size := utf8.DecodeRuneInString(text[at:])
			switch {
			case c < utf8.RuneSelf && !inWord(c): // InnoDB takes punctuation beyond ASCII for letters
				previous = -1
			case previous >= 0 && !yield(text[previous:at+size]):
				return
			default:
				previous = at
			}
			at += size
		}
	}
}

// HasIndexedLength reports whether a word is neither too short nor too long for the parser Words.
func HasIndexedLength(word string) bool {
	n := utf8.RuneCountInString(word)
	return n >= minWord && n <= maxWord
}

// Tokenizer is a parser under a collation.
type Tokenizer struct {
	Parser
	Collation *types.Collation
	stop      map[string]bool
}

var stopKeys sync.Map // by collation

// NewTokenizer returns the tokenizer of an index.
func NewTokenizer(p Parser, c *types.Collation) Tokenizer {
	t := Tokenizer{Parser: p, Collation: c}
	if known, ok := stopKeys.Load(c); ok {
		t.stop = known.(map[string]bool)
		return t
	}
	t.stop = map[string]bool{}
	for _, word := range stopWords {
		t.stop[t.Key(word)] = true
	}
	stopKeys.Store(c, t.stop)
	return t
}

// Key is the same for tokens that the collation holds equal, and starts with the key of each of a token's prefixes.
func (t Tokenizer) Key(token string) string { return string(t.Collation.AppendWeights(nil, token)) }

// IsIndexed reports whether a token has postings.
func (t Tokenizer) IsIndexed(token string) bool {
	if t.Parser == Words {
		return HasIndexedLength(token) && !t.stop[t.Key(token)]
	}
	_, first := utf8.DecodeRuneInString(token)
	return !t.stop[t.Key(token)] && !t.stop[t.Key(token[:first])] && !t.stop[t.Key(token[first:])]
}

package fulltext

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/postings"
	"github.com/firndb/firn/internal/sqlerr"
)

// term is a word, a phrase or a group of a search.
type term struct {
	sign   byte // one of + - ~ < >, or 0
	word   string
	prefix bool
	phrase []string
	within int // of a phrase: if not 0, its words may come in any order among this many
	group  []term
}

const (
	signs     = "+-~<>"
	blanks    = " \t\r\n%"
	maxGroups = 32
)

func tokens(parser postings.Parser, text string) []string { return slices.Collect(parser.Split(text)) }

// wordTerms returns the tokens of text. As in InnoDB, the first one counts even if it is too short to be found.
func wordTerms(parser postings.Parser, text string, sign byte) (terms []term) {
	for i, word := range tokens(parser, text) {
		if i == 0 || parser == postings.Ngram || postings.HasIndexedLength(word) {
			terms = append(terms, term{sign: sign, word: word})
		}
	}
	return terms
}

// parseNatural reads a search in which only quotes mean anything, and under the parser ngram not even they.
func parseNatural(parser postings.Parser, text string) (terms []term) {
	if parser == postings.Ngram {
		return wordTerms(parser, text, 0)
	}
	parts := strings.Split(text, `"`)
	for i, part := range parts {
		if i%2 == 1 && i < len(parts)-1 {
			terms = append(terms, term{phrase: tokens(parser, part)})
		} else {
			terms = append(terms, wordTerms(parser, part, 0)...)
		}
	}
	return terms
}

// booleanParser reads a search in boolean mode. Its first error sticks.
type booleanParser struct {
	parser postings.Parser
	rest   string
	err    error
}

func parseBoolean(parser postings.Parser, text string) ([]term, error) {
	if strings.Count(text, `"`)%2 == 1 {
		last := strings.LastIndexByte(text, '"')
		text = text[:last] + " " + text[last+1:]
	}
	p := booleanParser{parser: parser, rest: text}
	terms := p.list(0)
	if p.rest != "" {
		p.fail()
	}
	return terms, p.err
}

func (p *booleanParser) fail() {
	if p.err == nil {
		p.err = sqlerr.ErrSyntax.New("syntax error in the boolean full-text search, near '%.80s'", p.rest)
	}
	p.rest = ""
}

// accept moves past blanks and one of some symbols, which it returns, or else 0.
func (p *booleanParser) accept(symbols string) (symbol byte) {
	p.rest = strings.TrimLeft(p.rest, blanks)
	if p.rest != "" && strings.IndexByte(symbols, p.rest[0]) >= 0 {
		symbol, p.rest = p.rest[0], p.rest[1:]
	}
	return symbol
}

// text reads up to the next blank or symbol, which may not come at once.
func (p *booleanParser) text() (text string) {
	p.accept("")
	end := strings.IndexAny(p.rest, signs+blanks+`"*()@`)
	if end < 0 {
		end = len(p.rest)
	}
	text, p.rest = p.rest[:end], p.rest[end:]
	if end == 0 {
		p.fail()
	}
	return text
}

func (p *booleanParser) list(depth int) (terms []term) {
	for p.accept(""); p.rest != "" && p.rest[0] != ')'; p.accept("") {
		t := term{sign: p.accept(signs)}
		switch p.accept(`("*`) {
		case '(':
			if depth == maxGroups {
				p.err = sqlerr.ErrStackOverrun.New("The full-text search nests more than %d groups", maxGroups)
				p.rest = ""
			} else {
				t.group = p.list(depth + 1)
				if p.accept(")") == 0 {
					p.fail()
				}
			}
			terms = append(terms, t)
		case '"':
			terms = append(terms, p.phrase(t))
		default:
			terms = append(terms, p.words(t.sign)...)
		}
	}
	return terms
}

// words reads a word, which the parser may cut into several. Its n-grams are a phrase.
func (p *booleanParser) words(sign byte) []term {
	text := p.text()
	isPrefix := p.accept("*") != 0
	if p.parser == postings.Ngram {
		if grams := tokens(p.parser, text); grams != nil {
			return []term{{sign: sign, phrase: grams}}
		}
		return []term{{sign: sign, word: text, prefix: isPrefix}}
	}
	words := wordTerms(p.parser, text, sign)
	if len(words) > 0 {
		words[len(words)-1].prefix = isPrefix
	}
	return words
}

func (p *booleanParser) phrase(t term) term {
	text, rest, _ := strings.Cut(p.rest, `"`)
	t.phrase = tokens(p.parser, text)
	p.rest = rest
	if p.accept("@") != 0 {
		var err error
		if t.within, err = strconv.Atoi(p.text()); err != nil {
			p.fail()
		}
	}
	return t
}

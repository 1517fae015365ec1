// Package regex runs regular expressions that are written in ICU's syntax, as MySQL's are.
//
// A pattern is translated twice. Go's engine, which takes linear time, runs it wherever that gives ICU's answer.
// Look-around, back-references, and texts in which a line end or a word boundary needs Unicode's rules go to a
// backtracking engine, which has a limit on its time. A pattern that is used often gets two short cuts past Go's
// engine: a sieve for a word that each match has, and a direct search.
package regex

import (
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/firndb/firn/internal/sieve"
	"github.com/firndb/firn/internal/sqlerr"
)

// Flags are the modes of a pattern.
type Flags struct {
	AnyCase, Multiline, DotAll bool
	UnixLines                  bool // only \n ends a line
	comments                   bool
}

// TimeLimit bounds one search of the backtracking engine.
const TimeLimit = time.Second

// Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	Groups int            // how many it has
	Names  map[string]int // of its groups

	size         int
	needs        needs
	linear       *regexp.Regexp        // nil if Go cannot run it
	onward       func() *regexp.Regexp // any one character and then linear, so that ^ and \b see what came before
	backtracking func() (*regexp2.Regexp, error)

	searches  atomic.Int32 // until there are enough for shortCuts to pay
	shortCuts func() shortCuts
}

// needs says what a text must be like for the linear engine to give ICU's answer.
type needs struct {
	backtracking   bool // no text will do
	ascii          bool // for a word boundary
	noLineEnd      bool
	noFinalLineEnd bool
	noLigature     bool // one that folds to letters of the pattern, as ß does to ss
}

const lineEnds = "\n\v\f\r\u0085\u2028\u2029"

// The kinds of character that a byte may begin.
const (
	beginsLineEnd = 1 << iota
	beginsLigature
	beyondASCII
)

const ligatureRunes = "ßẞﬀﬁﬂﬅﬆ"

var byteKinds = func() (kinds [256]uint8) {
	for b := utf8.RuneSelf; b < len(kinds); b++ {
		kinds[b] = beyondASCII
	}
	for _, r := range lineEnds {
		kinds[string(r)[0]] |= beginsLineEnd
	}
	for _, r := range ligatureRunes {
		kinds[string(r)[0]] |= beginsLigature
	}
	return kinds
}()

func (n needs) metBy(text string) bool {
	var kinds uint8
	if n.noLineEnd || n.ascii || n.noLigature {
		for i := range len(text) {
			kinds |= byteKinds[text[i]]
		}
	}
	last, size := utf8.DecodeLastRuneInString(text)
	mayEndLine := size > 0 && byteKinds[text[len(text)-size]]&beginsLineEnd != 0
	switch {
	case n.noFinalLineEnd && mayEndLine && strings.ContainsRune(lineEnds, last):
		return false
	case n.noLineEnd && kinds&beginsLineEnd != 0 && strings.ContainsAny(text, lineEnds):
		return false
	case n.ascii && kinds&beyondASCII != 0:
		return utf8.RuneCountInString(text) == len(text)
	}
	return !n.noLigature || kinds&beginsLigature == 0 || !strings.ContainsAny(text, ligatureRunes)
}

type cacheKey struct {
	source string
	flags  Flags
}

// cache spares each statement and each of its workers the compiling.
var cache struct {
	sync.Mutex
	patterns map[cacheKey]*Pattern
}

// Compile reads a pattern.
func Compile(source string, flags Flags) (*Pattern, error) {
	const maxCached, maxCachedBytes = 64, 512
	key := cacheKey{source, flags}
	cache.Lock()
	p := cache.patterns[key]
	cache.Unlock()
	if p != nil {
		return p, nil
	}
	key.source = strings.Clone(source)
	p, err := compile(key.source, flags)
	if err != nil || len(source) > maxCachedBytes {
		return p, err
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.patterns == nil || len(cache.patterns) == maxCached {
		cache.patterns = map[cacheKey]*Pattern{}
	}
	cache.patterns[key] = p
	return p, nil
}

func compile(source string, flags Flags) (*Pattern, error) {
	t := translator{rest: source, flags: flags, names: map[string]int{}}
	out, err := t.translate()
	if err != nil {
		return nil, err
	}
	p := &Pattern{Groups: t.groups, Names: t.names, size: len(source), needs: t.needs}
	p.backtracking = sync.OnceValues(func() (*regexp2.Regexp, error) {
		re, err := regexp2.Compile(out.backtracking)
		if err != nil {
			return nil, errSyntax
		}
		re.MatchTimeout = TimeLimit
		return re, nil
	})
	if !t.needs.backtracking {
		p.linear, _ = regexp.Compile(out.linear) // Go refuses a count above 1,000, for one
	}
	if p.linear == nil {
		_, err := p.backtracking()
		return p, err
	}
	p.shortCuts = sync.OnceValue(func() shortCuts {
		tree, _ := syntax.Parse(out.linear, syntax.Perl) // it has compiled
		return newShortCuts(tree)
	})
	p.onward = sync.OnceValue(func() *regexp.Regexp {
		re, _ := regexp.Compile("(?s:.)(" + out.linear + ")") // nil if that is just too large
		return re
	})
	return p, nil
}

// shortCuts give what the linear engine would. Either may be nil.
type shortCuts struct {
	sieve  *sieve.Sieve
	direct *direct
}

func newShortCuts(tree *syntax.Regexp) (s shortCuts) {
	const maxSteps = 2000
	if program, err := syntax.Compile(tree.Simplify()); err == nil && len(program.Inst) <= maxSteps {
		s.direct = newDirect(program)
	}
	if s.direct == nil || !s.direct.anchored {
		s.sieve = sieve.New(requiredWord(tree))
	}
	return s
}

func (s shortCuts) excludes(text string) bool {
	return s.sieve != nil && s.sieve.Find(text, 0) == len(text)
}

// requiredWord returns the spellings of each letter of the longest word that every match has.
func requiredWord(tree *syntax.Regexp) (word [][]rune) {
	for i := 0; tree.Op == syntax.OpLiteral && i < len(tree.Rune); i++ {
		word = append(word, spellingsOf(tree.Rune[i], tree.Flags))
	}
	isRequired := tree.Op == syntax.OpConcat || tree.Op == syntax.OpCapture || tree.Op == syntax.OpPlus ||
		tree.Op == syntax.OpRepeat && tree.Min > 0
	for i := 0; isRequired && i < len(tree.Sub); i++ {
		if own := requiredWord(tree.Sub[i]); len(own) > len(word) {
			word = own
		}
	}
	return word
}

// Meter is told of work, and reports whether it may go on.
type Meter interface{ Spend(bytes int) bool }

// Search is a pattern at work on one text.
type Search struct {
	pattern  *Pattern
	text     string
	meter    Meter
	linear   bool
	hopeless bool    // the text lacks a word that each match has
	direct   *direct // nil if it does not apply, or has given up

	runes   []rune // for the backtracking engine
	offsets []int  // of each of them in text, and of its end
	next    int    // the rune at which the last search began
}

// In begins a search of text. If the meter ends it, it finds nothing.
func (p *Pattern) In(text string, m Meter) Search {
	const searchesToPay = 32
	s := Search{pattern: p, text: text, meter: m}
	if p.linear == nil {
		return s
	}
	var short shortCuts
	if p.searches.Load() < searchesToPay {
		p.searches.Add(1)
	} else if s.isQuick() {
		short = p.shortCuts()
	}
	s.hopeless = short.excludes(text) && (!p.needs.noLigature || p.needs.metBy(text))
	s.linear = !s.hopeless && p.needs.metBy(text)
	if s.linear {
		s.direct = short.direct
	}
	return s
}

// findDirectly reports whether there is a match from a byte on, if a short cut can tell.
func (s *Search) findDirectly(at int, bounds []int) (found, known bool) {
	if s.direct == nil {
		return false, s.hopeless
	}
	found, known = s.direct.find(s.text, at, bounds)
	if !known {
		s.direct = nil
	}
	return found, known
}

// isQuick reports whether the linear engine ends soon. Otherwise it reads the text through the meter.
func (s *Search) isQuick() bool { return len(s.text)*max(s.pattern.size, 8) <= 2<<20 }

// Matches reports whether there is a match.
func (s *Search) Matches() (bool, error) {
	if found, known := s.findDirectly(0, nil); known {
		return found, nil
	}
	if s.linear && s.isQuick() {
		return s.pattern.linear.MatchString(s.text), nil
	}
	m, err := s.Find(0)
	return m != nil, err
}

// Find returns the bounds of the first match from a byte on and of its groups, or nil. at may never fall.
func (s *Search) Find(at int) ([]int, error) {
	var bounds []int
	if s.direct != nil && (at == 0 || !s.direct.anchored) {
		bounds = make([]int, 2*s.pattern.linear.NumSubexp()+2)
	}
	switch found, known := s.findDirectly(at, bounds); {
	case found:
		return bounds, nil
	case known:
		return nil, nil
	case s.linear && at == 0:
		return s.findLinear(s.pattern.linear, s.text), nil
	case !s.linear || s.pattern.onward() == nil:
		return s.backtrack(at)
	}
	_, size := utf8.DecodeLastRuneInString(s.text[:at])
	m := s.findLinear(s.pattern.onward(), s.text[at-size:])
	if m == nil {
		return nil, nil
	}
	for i := range m {
		if m[i] >= 0 {
			m[i] += at - size
		}
	}
	return m[2:], nil
}

func (s *Search) findLinear(re *regexp.Regexp, text string) []int {
	if s.isQuick() {
		return re.FindStringSubmatchIndex(text)
	}
	return re.FindReaderSubmatchIndex(&meteredText{s.meter, text, s.pattern.size})
}

func (s *Search) backtrack(at int) (bounds []int, err error) {
	re, err := s.pattern.backtracking()
	if err != nil || !s.meter.Spend(1<<20) { // a search may be long, so each looks at the meter
		return nil, err
	}
	if s.offsets == nil {
		for i, r := range s.text {
			s.runes = append(s.runes, r)
			s.offsets = append(s.offsets, i)
		}
		s.offsets = append(s.offsets, len(s.text))
	}
	for s.offsets[s.next] < at {
		s.next++
	}
	m, err := re.FindRunesMatchStartingAt(s.runes, s.next)
	switch {
	case errors.Is(err, regexp2.ErrBacktrackingStackLimit):
		return nil, sqlerr.ErrRegexpStackOverflow.New("Overflow in the regular expression backtrack stack.")
	case err != nil:
		return nil, sqlerr.ErrRegexpTimeOut.New("Timeout exceeded in regular expression match.")
	case m == nil:
		return nil, nil
	}
	for _, group := range m.Groups() {
		if len(group.Captures) == 0 {
			bounds = append(bounds, -1, -1)
		} else {
			bounds = append(bounds, s.offsets[group.RuneIndex], s.offsets[group.RuneIndex+group.RuneLength])
		}
	}
	return bounds, nil
}

// meteredText gives the runes of a text, which ends early if the meter says so.
type meteredText struct {
	meter Meter
	rest  string
	cost  int // of a rune
}

// ReadRune implements io.RuneReader.
func (t *meteredText) ReadRune() (r rune, size int, err error) {
	if !t.meter.Spend(t.cost) || t.rest == "" {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r, size, nil
}

package learned

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firndb/firn/internal/regex"
	"github.com/firndb/firn/internal/types"
)

// A text is spelled as a byte for each primary weight of its characters, and two for one of a large script. Wherever a
// collation finds one text in another, it is so too with their spellings. The n-grams are runs of 3, 5 and 8 bytes.
//
// Words repeat, so their n-grams are few and can have many bits each. Those with digits are mostly parts of ids, and
// as many as the text is long. But they come in long runs that all must be present, so few bits do.

// gramFilters has the n-grams of some texts.
type gramFilters struct {
	words, numbers filter
	isDigit        *[256]uint8
}

const (
	wordsFill   = 0.2
	numbersFill = 0.67
	bitsPerByte = 2 // of text, at least, in a filter before it is shrunk
)

// phrase is the spellings of some literals, which a text must all have.
type phrase [][]byte

// speller spells texts of one collation. It belongs to one goroutine.
type speller struct {
	collation *types.Collation
	ascii     [256]uint16 // an ASCII character's one byte plus 1, or 0 if that is not known
	others    map[rune]string
	recent    [1024]spelled
	isDigit   [256]uint8
}

type spelled struct {
	r     rune
	bytes string
}

func newSpeller(c *types.Collation) *speller {
	s := &speller{collation: c, others: map[rune]string{}}
	for _, b := range s.append(nil, "0123456789") {
		s.isDigit[b] = 1
	}
	return s
}

// largeScripts is the weight from which one byte does not tell enough.
const largeScripts = 0x3000

func (s *speller) spell(r rune) string {
	slot := &s.recent[int(r)%len(s.recent)]
	if slot.r == r && r != 0 {
		return slot.bytes
	}
	known, ok := s.others[r]
	if !ok {
		var bytes []byte
		// A key has an even byte for a weight of ASCII, and an odd one before any other weight.
		for key := s.collation.AppendLetters(nil, string(r)); len(key) > 0; {
			if key[0]%2 == 0 {
				bytes, key = append(bytes, key[0]), key[1:]
				continue
			}
			if int(key[1])<<8 >= largeScripts {
				bytes = append(bytes, key[1]|1)
			}
			// Those of ASCII are even, and these are odd, so no letter looks like a digit.
			bytes, key = append(bytes, byte((int(key[1])<<8|int(key[2]))%127*2+1)), key[3:]
		}
		known = string(bytes)
		s.others[r] = known
	}
	*slot = spelled{r, known}
	return known
}

func (s *speller) append(dst []byte, text string) []byte {
	if s.collation.IsRaw() {
		return append(dst, text...)
	}
	dst = slices.Grow(dst, len(text))
	start, plain := len(dst), 0
	for out := dst[start : start+len(text)]; plain < len(text); plain++ {
		known := s.ascii[text[plain]]
		if known == 0 {
			break
		}
		out[plain] = byte(known - 1)
	}
	dst = dst[:start+plain]
	for _, r := range text[plain:] {
		if r < utf8.RuneSelf && s.ascii[r] != 0 {
			dst = append(dst, byte(s.ascii[r]-1))
			continue
		}
		bytes := s.spell(r)
		if r < utf8.RuneSelf && len(bytes) == 1 {
			s.ascii[r] = uint16(bytes[0]) + 1
		}
		dst = append(dst, bytes...)
	}
	return dst
}

func (s *speller) alike(a, b string) bool {
	return string(s.append(nil, a)) == string(s.append(nil, b))
}

// hasOneSpelling reports whether all that a regular expression takes for a letter, if it ignores case, is spelled as
// that letter is.
func (s *speller) hasOneSpelling(r rune) bool {
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		if !s.alike(string(r), string(other)) {
			return false
		}
	}
	for ligature, letters := range regex.Ligatures {
		if strings.ContainsRune(ligature+letters, unicode.ToLower(r)) && !s.alike(ligature, letters) {
			return false
		}
	}
	return true
}

const shortestGram = 3

// phrases spells lists of alternatives. It leaves out a list of which one is too short to have an n-gram.
func (s *speller) phrases(lists [][]string, anyCase bool) (all [][]phrase) {
	for _, list := range lists {
		phrases := make([]phrase, len(list))
		for i, literal := range list {
			pieces := strings.FieldsFunc(literal, func(r rune) bool {
				return r == utf8.RuneError || anyCase && !s.hasOneSpelling(r)
			})
			for _, piece := range pieces {
				if spelling := s.append(nil, piece); len(spelling) >= shortestGram {
					phrases[i] = append(phrases[i], spelling)
				}
			}
		}
		if !slices.ContainsFunc(phrases, func(p phrase) bool { return p == nil }) {
			all = append(all, phrases)
		}
	}
	return all
}

// Odd multipliers, which hash the n-grams of each length.
const (
	hash3 = 0x9E3779B97F4A7C15
	hash5 = 0xBF58476D1CE4E5B9
	hash8 = 0x94D049BB133111EB
)

func mix(gram, multiplier uint64) uint64 {
	high, low := bits.Mul64(gram^multiplier, multiplier)
	return high ^ low
}

func (f *gramFilters) add(spelling []byte) {
	words, numbers, isDigit := f.words, f.numbers, f.isDigit
	var window uint64 // the last bytes
	var digits uint8  // a bit for each of them that is a digit
	for _, b := range spelling {
		// The first windows begin with zeros. They do no harm, and the loop has no branch for them.
		window, digits = window<<8|uint64(b), digits<<1|isDigit[b]
		of5, of8 := words, words
		if digits&31 != 0 {
			of5 = numbers
		}
		if digits != 0 {
			of8 = numbers
		}
		words.add(mix(window&(1<<24-1), hash3))
		of5.add(mix(window&(1<<40-1), hash5))
		of8.add(mix(window, hash8))
	}
}

func (f *gramFilters) mayHave(p phrase) bool {
	both := [2]filter{f.words, f.numbers}
	for _, spelling := range p {
		var window uint64
		var digits uint8
		for i, b := range spelling {
			window, digits = window<<8|uint64(b), digits<<1|f.isDigit[b]
			if i >= 2 && !f.words.mayHave(mix(window&(1<<24-1), hash3)) ||
				i >= 4 && !both[min(digits&31, 1)].mayHave(mix(window&(1<<40-1), hash5)) ||
				i >= 7 && !both[min(digits, 1)].mayHave(mix(window, hash8)) {
				return false
			}
		}
	}
	return true
}

type gramBuilder struct {
	speller  *speller
	filters  gramFilters
	spelling []byte
}

func (b *gramBuilder) build(c *types.Collation, texts []string) gramFilters {
	if b.speller == nil || b.speller.collation != c {
		b.speller = newSpeller(c)
		b.filters.isDigit = new(b.speller.isDigit)
	}
	const leastBits, bitsPerFewBytes = 4 << 20, 256
	bytes := 0
	for _, text := range texts {
		bytes += len(text)
	}
	size := max(bytes*bitsPerByte, min(bytes*bitsPerFewBytes, leastBits))
	f := &b.filters
	f.words.reset(size)
	f.numbers.reset(size)
	for _, text := range texts {
		b.spelling = b.speller.append(b.spelling[:0], text)
		f.add(b.spelling)
	}
	return gramFilters{f.words.shrunk(wordsFill), f.numbers.shrunk(numbersFill), f.isDigit}
}

package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firndb/firn/internal/charset"
)

// span returns the characters between pairs of bounds.
func span(bounds ...rune) (texts []string) {
	for i := 0; i < len(bounds); i += 2 {
		for r := bounds[i]; r <= bounds[i+1]; r++ {
			if utf8.ValidRune(r) {
				texts = append(texts, string(r))
			}
		}
	}
	return texts
}

func pairs(firsts, seconds []string) (texts []string) {
	for _, a := range firsts {
		for _, b := range seconds {
			texts = append(texts, a+b)
		}
	}
	return texts
}

var (
	marks = span(0x300, 0x331, 0x340, 0x345)
	// followers has what may continue a contraction of Latin letters.
	followers = slices.Concat(span('A', 'Z', 'a', 'z', 'Ž', 'ž', '·', '·'), marks)
)

func (r *recorder) loadProbes() {
	r.load("every_character", span(0, unicode.MaxRune))
	r.load("two_planes", span(0, 0x1FFFF))
	r.load("first_plane", span(0, 0xFFFF))
	r.load("cased", slices.DeleteFunc(span(0, 0x1FFFF), func(s string) bool {
		return !unicode.In(first(s), unicode.Lu, unicode.Ll, unicode.Lt, unicode.Nl, unicode.So, unicode.Mn)
	}))
	kana := span(0x3041, 0x30FF, 0xFF66, 0xFF9F)
	r.load("pairs", slices.Concat(
		pairs(span('A', 'Z', 'a', 'z', 0xC0, 0x1B0, 0x1EA0, 0x1EF9), followers),
		pairs(span(0x391, 0x3CE, 0x400, 0x4FF), marks),
		pairs(span(0x621, 0x64A), span(0x64B, 0x655)),
		pairs(span(0xD82, 0xDDF), span(0xDCA, 0xDDF)),
		pairs(span(0xE40, 0xE44), span(0xE01, 0xE2E)),
		pairs(kana, span(0x3099, 0x309E, 0x30FC, 0x30FE, 0xFF70, 0xFF70, 0xFF9E, 0xFF9F)),
	))
}

func first(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func (c collation) text() string { return fmt.Sprintf("CONVERT(c USING %s) COLLATE %s", c.set, c.name) }

var suffixes = []string{".1", ".2", ".3", ".4", ".upper", ".lower"}

func (r *recorder) record(c collation) {
	twin := "utf8mb4" + strings.TrimPrefix(c.name, c.set)
	if c.isUnicode && r.index[twin+".1"] != "" { // the forms of Unicode share their collations
		for _, suffix := range suffixes {
			if files := r.index[twin+suffix]; files != "" {
				r.index[c.name+suffix] = files
			}
		}
		return
	}
	if !c.isUnicode && r.index[c.set+".codes"] == "" {
		r.recordSet(c.set)
	}
	r.recordWeights(c)
	r.recordCase(c, "upper")
	r.recordCase(c, "lower")
}

// recordSet records the codes of a character set, and leaves its characters in a table of its name.
func (r *recorder) recordSet(set string) {
	var codes, characters charset.Table
	var repertoire []string
	for text, code := range r.ask(fmt.Sprintf("CAST(CONVERT(c USING %s) AS BINARY)", set), "first_plane") {
		if string(code) != "?" || text == "?" {
			codes.Add(first(text), []uint16{number(code)})
			repertoire = append(repertoire, text)
		}
	}
	r.keep(set+".codes", &codes, "")
	const code = "ORD(CONVERT(c USING utf16))"
	decoded := fmt.Sprintf("CONVERT(CONVERT(CHAR(%s) USING %s) USING utf8mb4)", code, set)
	decode := func(at rune, character []byte) {
		if utf8.RuneCount(character) == 1 {
			characters.Add(at, []uint16{uint16(first(string(character)))})
		}
	}
	// Codes of two bytes are not all characters of Unicode, so they are asked for by number.
	r.load("halves", span(0, 0x7FFF))
	for text, character := range r.ask(decoded, "halves") {
		if first(text) <= 0xFF {
			decode(first(text), character)
		}
	}
	for text, character := range r.ask(strings.Replace(decoded, code, code+" + 32768", 1), "halves") {
		decode(first(text)+0x8000, character)
	}
	r.keep(set+".characters", &characters, "")
	r.load("set_"+set, repertoire)
}

func number(data []byte) (n uint16) {
	for _, b := range data {
		n = n<<8 | uint16(b)
	}
	return n
}

func (r *recorder) recordCase(c collation, function string) {
	table := "cased"
	if !c.isUnicode {
		table = "set_" + c.set
	}
	var t charset.Table
	for text, other := range r.ask(fmt.Sprintf("CONVERT(%s(%s) USING utf8mb4)", function, c.text()), table) {
		if to := first(string(other)); to != first(text) && to != '?' {
			t.Add(first(text), []uint16{uint16(to >> 16), uint16(to)})
		}
	}
	r.keep(c.name+"."+function, &t, "")
}

// levels is the weights of a text, for each level.
type levels [4][]uint16

// split reads a WEIGHT_STRING of some text.
func (c collation) split(text string, weights []byte) (l levels, count int) {
	switch {
	case c.name == "utf8mb4_bin": // code points, in an order-keeping form of 16 bits
		r := first(text)
		switch {
		case r > 0xFFFF:
			l[0] = []uint16{uint16(0xF800 + r>>10), uint16(0x8000 | r&0x3FF)}
		case r > 0xD800:
			l[0] = []uint16{uint16(r - 0x800)}
		default:
			l[0] = []uint16{uint16(r)}
		}
	case c.isUnicode:
		for pair := range slices.Chunk(weights, 2) {
			if number(pair) == 0 && strings.Contains(c.name, "_0900_") {
				count++
			} else {
				l[count] = append(l[count], number(pair))
			}
		}
	case c.name == "latin1_german2_ci":
		for _, b := range weights {
			l[0] = append(l[0], uint16(b)<<8)
		}
	default:
		l[0] = []uint16{number(append(slices.Clone(weights), 0)[:2])}
	}
	return l, count + 1
}

func (r *recorder) recordWeights(c collation) {
	base, table := "", "every_character"
	switch {
	case !c.isUnicode:
		table = "set_" + c.set
	case strings.Contains(c.name, "_0900_"):
		base = "utf8mb4_0900_as_cs"
	case c.isUCA && !strings.Contains(c.name, "_520_"):
		base = "utf8mb4_unicode_ci"
	}
	inherited := r.whole[base]
	weighsIdeographs := strings.Contains(c.name, "_ja_") || strings.Contains(c.name, "_zh_")
	if inherited != nil && !weighsIdeographs {
		table = "two_planes"
	}
	own := []*charset.Table{{}, {}, {}, {}}
	known := map[string]levels{}
	depth := 0
	var room []uint16
	for text, weights := range r.ask("WEIGHT_STRING("+c.text()+")", table) {
		l, count := c.split(text, weights)
		depth = max(depth, count)
		if first(text) <= 0xFFFF {
			known[text] = l
		}
		for i, list := range l {
			if i < len(inherited) {
				room, _ = inherited[i].Append(room[:0], first(text))
			}
			if i >= len(inherited) || !slices.Equal(room, list) {
				own[i].Add(first(text), list)
			}
		}
	}
	if c.name == base {
		r.whole[base] = own[:depth]
	}
	var contractions map[string]levels
	if c.isUnicode && c.isUCA {
		contractions = r.contractions(c, known)
	}
	for i, t := range own[:depth] {
		t.Sequences = map[string][]uint16{}
		for text, l := range contractions {
			t.Sequences[text] = l[i]
		}
		r.keep(c.name+suffixes[i], t, base+suffixes[i])
	}
}

// contractions finds the texts that do not weigh as their parts do. It tries pairs of characters, and then lengthens
// what it has found. known has the weights of single characters, and gains those of the contractions.
func (r *recorder) contractions(c collation, known map[string]levels) map[string]levels {
	all := map[string]levels{}
	for table := "pairs"; ; table = "longer" {
		found := map[string]levels{}
		for text, weights := range r.ask("WEIGHT_STRING("+c.text()+")", table) {
			l, _ := c.split(text, weights)
			if expected := weigh(text, known); !slices.EqualFunc(l[:], expected[:], slices.Equal) {
				found[text] = l
			}
		}
		maps.Copy(all, found)
		maps.Copy(known, found)
		var longer []string
		for text := range found {
			if utf8.RuneCountInString(text) < 4 && first(text) < 0x3000 {
				longer = append(longer, pairs([]string{text}, followers)...)
				letter := string(first(text))
				longer = append(longer, strings.ToLower(letter)+text, strings.ToUpper(letter)+text)
				longer = append(longer, pairs([]string{strings.ToUpper(letter) + strings.ToLower(text)}, followers)...)
			}
		}
		if longer == nil {
			return all
		}
		r.load("longer", longer)
	}
}

// weigh returns the weights of a text, taking the longest known piece at each place.
func weigh(text string, known map[string]levels) (sum levels) {
	for text != "" {
		for n := len(text); n > 0; n-- {
			if l, ok := known[text[:n]]; ok {
				for i := range sum {
					sum[i] = append(sum[i], l[i]...)
				}
				text = text[n:]
				break
			}
		}
	}
	return sum
}

package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// NewLike returns text LIKE pattern ESCAPE escape. escape may be nil.
func NewLike(text, pattern, escape *Expr) (*Expr, error) {
	c, err := CommonCollation("like", text, pattern)
	if err != nil {
		return nil, err
	}
	args := []*Expr{AsText(text, c), AsText(pattern, c)}
	if escape != nil && !isNullConst(escape) {
		args = append(args, AsString(escape))
	}
	return AsBoolean(NewCall(&Function{Name: "like", Infix: true, Prepare: func([]*Expr) RowFunc {
		var p *likePattern
		return func(env *Env, a []types.Value) (types.Value, error) {
			escape := `\`
			if len(a) > 2 {
				escape = a[2].Str()
			}
			if p == nil || p.text != a[1].Str() || p.escape != escape {
				if utf8.RuneCountInString(escape) > 1 {
					return types.Value{}, sqlerr.ErrWrongArguments.New("Incorrect arguments to ESCAPE")
				}
				p = compileLike(a[1].Str(), escape, c)
			}
			p.meter = meter{env: env}
			matches := p.match(a[0].Str())
			return types.BoolValue(matches), p.err
		}
	}}, types.Bool, args...)), nil
}

// anyOne stands for _ in a piece of a pattern.
const anyOne = -1

// likePattern is a pattern cut at each %.
type likePattern struct {
	meter        // if it has an error, so has the last match
	text, escape string
	collation    *types.Collation
	pieces       [][]rune

	// the pieces, in lower case if folds, when bytes can be compared: no _, and ASCII or a raw collation
	plain   []string
	folds   bool
	lowered []byte
	runes   []rune
}

func (p *likePattern) split(dst []rune, s string) []rune {
	if p.collation == types.Binary {
		for _, b := range []byte(s) {
			dst = append(dst, rune(b))
		}
		return dst
	}
	for _, r := range s {
		dst = append(dst, r)
	}
	return dst
}

func compileLike(pattern, escape string, c *types.Collation) *likePattern {
	p := &likePattern{text: pattern, escape: escape, collation: c, pieces: [][]rune{nil}, folds: c.FoldsASCII()}
	plain := types.IsASCII(pattern)
	for rest := p.split(nil, pattern); len(rest) > 0; rest = rest[1:] {
		r := rest[0]
		switch {
		case len(rest) > 1 && string(r) == escape:
			rest = rest[1:]
			r = rest[0]
		case r == '%':
			p.pieces = append(p.pieces, nil)
			continue
		case r == '_':
			r, plain = anyOne, false
		}
		p.pieces[len(p.pieces)-1] = append(p.pieces[len(p.pieces)-1], r)
	}
	for _, piece := range p.pieces {
		if plain && p.folds {
			p.plain = append(p.plain, strings.ToLower(string(piece)))
		} else if plain {
			p.plain = append(p.plain, string(piece))
		}
	}
	return p
}

// survey reports whether s has a byte above 127, and whether it has a capital letter. It reads eight at a time.
func survey(s string) (wide, capitals bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	var all, upper uint64
	for ; len(s) >= 8; s = s[8:] {
		x := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		all |= x
		upper |= (x + (0x80-'A')*ones) &^ (x + (0x7F-'Z')*ones)
	}
	for i := range len(s) {
		x := uint64(s[i])
		all |= x
		upper |= (x + 0x80 - 'A') &^ (x + 0x7F - 'Z')
	}
	return all&tops != 0, upper&tops != 0
}

func (p *likePattern) match(s string) bool {
	if p.plain != nil {
		if p.collation.IsRaw() {
			return matchPlain(s, p.plain)
		}
		wide, capitals := survey(s)
		if !wide && capitals && p.folds {
			p.lowered, _ = appendRecased(p.lowered[:0], s, 'A')
			return matchPlain(borrow(p.lowered), p.plain)
		}
		if !wide {
			return matchPlain(s, p.plain)
		}
	}
	p.runes = p.split(p.runes[:0], s)
	rest, last := p.runes, len(p.pieces)-1
	for i, piece := range p.pieces {
		at := 0
		if i == last {
			at = len(rest) - len(piece)
		}
		for i > 0 && i < last && at+len(piece) <= len(rest) && !p.begins(rest[at:], piece) {
			at++
			if !p.spend(len(piece)) {
				return false
			}
		}
		if at < 0 || at > 0 && i == 0 || !p.begins(rest[at:], piece) {
			return false
		}
		rest = rest[at+len(piece):]
	}
	return true
}

func (p *likePattern) begins(text, piece []rune) bool {
	if len(text) < len(piece) {
		return false
	}
	for i, r := range piece {
		if r != anyOne && r != text[i] && p.collation.RuneWeight(r) != p.collation.RuneWeight(text[i]) {
			return false
		}
	}
	return true
}

func matchPlain(s string, pieces []string) bool {
	last := len(pieces) - 1
	if last == 0 {
		return s == pieces[0]
	}
	s, ok := strings.CutPrefix(s, pieces[0])
	for i := 1; ok && i < last; i++ {
		_, s, ok = strings.Cut(s, pieces[i])
	}
	return ok && strings.HasSuffix(s, pieces[last])
}

// likeRange returns a range that holds all text that matches a constant pattern with a fixed beginning.
// The beginning itself is no lower bound under PAD SPACE, where 'ox\t' < 'ox'.
func likeRange(e *Expr) (Restriction, bool) {
	if e.Fn.Name != "like" || len(e.Args) != 2 || e.Args[1].Op != Const {
		return Restriction{}, false
	}
	t := e.Args[0].Type
	var prefix []byte
	for _, r := range compileLike(e.Args[1].Value.Str(), `\`, t.Collation).pieces[0] {
		if r < ' ' || r > '~' {
			break
		}
		prefix = append(prefix, byte(r))
	}
	text := strings.TrimRight(string(prefix), " ")
	if text == "" {
		return Restriction{}, false
	}
	stem, last := text[:len(text)-1], text[len(text)-1:]
	var r types.Range
	if !t.Collation.Padded {
		r.Lo = types.StringValue(text)
	}
	// The bounds end in the neighbours of the last character. Where it has none, there is no bound.
	const highest = "\U0010FFFF"
	for c := '!'; c <= '~'; c++ {
		bound := types.StringValue(stem + string(c))
		if t.CompareStrings(string(c), last+highest) > 0 && (r.Hi.IsNull() || types.Compare(t, bound, r.Hi) < 0) {
			r.Hi, r.HiOpen = bound, true
		} else if t.Collation.Padded && t.CompareStrings(string(c)+highest, last) < 0 &&
			types.Compare(t, bound, r.Lo) > 0 {
			r.Lo = bound
		}
	}
	if r.Hi.IsNull() && stem != "" {
		if wider, ok := likeRange(e.WithArgs(e.Args[0], NewConst(types.StringValue(escapeLike(stem)), t))); ok &&
			len(wider.Domain.Ranges) > 0 {
			r.Hi, r.HiOpen = wider.Domain.Ranges[0].Hi, true
		}
	}
	return Restriction{e.Args[0], types.NewDomain(t, false, r)}, true
}

// escapeLike returns a pattern that matches s.
func escapeLike(s string) string {
	return strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(s)
}

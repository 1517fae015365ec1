package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/firndb/firn/internal/sieve"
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
	prepare := func([]*Expr) RowFunc {
		var p *LikePattern
		return func(env *Env, a []types.Value) (types.Value, error) {
			escape := `\`
			if len(a) > 2 {
				escape = a[2].Str()
			}
			if p == nil || p.text != a[1].Str() || p.escape != escape {
				if utf8.RuneCountInString(escape) > 1 {
					return types.Value{}, sqlerr.ErrWrongArguments.New("Incorrect arguments to ESCAPE")
				}
				p = CompileLike(a[1].Str(), escape, c)
			}
			p.Meter = Meter{Env: env}
			matches := p.Match(a[0].Str())
			return types.BoolValue(matches), p.Err
		}
	}
	return AsBoolean(NewCall(&Function{Name: "like", Infix: true, Prepare: prepare}, types.Bool, args...)), nil
}

// isConstantLike reports whether e is LIKE with a constant pattern and the usual escape character.
func (e *Expr) isConstantLike() bool {
	return e.Op == Call && e.Fn.Name == "like" && len(e.Args) == 2 && e.Args[1].Op == Const
}

// anyOne stands for _ in a piece of a pattern.
const anyOne = -1

// LikePattern is a pattern of LIKE, cut at each % into pieces.
type LikePattern struct {
	Meter        // if it has an error, the last match was cut short
	text, escape string
	collation    *types.Collation
	pieces       [][]rune

	// plain has the pieces as bytes, in lower case if folds. It is nil unless the pattern is ASCII and has no _.
	plain   []string
	folds   bool
	lowered []byte
}

func (p *LikePattern) split(dst []rune, s string) []rune {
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

// CompileLike reads a pattern. The result belongs to one worker.
func CompileLike(pattern, escape string, c *types.Collation) *LikePattern {
	p := &LikePattern{text: pattern, escape: escape, collation: c, pieces: [][]rune{nil}, folds: c.FoldsASCII()}
	plain := types.IsASCII(pattern) && c.HasRegularASCII()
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

// Match reports whether s matches the pattern.
func (p *LikePattern) Match(s string) bool {
	if p.plain != nil && p.collation.IsRaw() {
		return matchPlain(s, p.plain)
	}
	if len(p.plain) > 2 {
		wide, capitals := classify(s)
		if !wide && capitals && p.folds {
			p.lowered, _ = AppendRecased(p.lowered[:0], s, 'A')
			return matchPlain(UnsafeString(p.lowered), p.plain)
		}
		if !wide {
			return matchPlain(s, p.plain)
		}
	}
	last := len(p.pieces) - 1
	s, ok := p.cutPrefix(s, p.pieces[0])
	for i := 1; ok && i < last; i++ {
		s, ok = p.cutAfter(s, p.pieces[i])
	}
	if !ok || last == 0 {
		return ok && s == ""
	}
	at := len(s)
	for n := len(p.pieces[last]); n > 0 && at > 0; n-- {
		size := 1
		if p.collation != types.Binary {
			_, size = utf8.DecodeLastRuneInString(s[:at])
		}
		at -= size
	}
	_, ok = p.cutPrefix(s[at:], p.pieces[last])
	return ok
}

// next returns the first character of s, which is not empty.
func (p *LikePattern) next(s string) (r rune, size int) {
	if s[0] < utf8.RuneSelf || p.collation == types.Binary {
		return rune(s[0]), 1
	}
	return utf8.DecodeRuneInString(s)
}

// cutPrefix returns what follows a piece at the start of s.
func (p *LikePattern) cutPrefix(s string, piece []rune) (rest string, found bool) {
	for _, wanted := range piece {
		if s == "" {
			return "", false
		}
		r, size := p.next(s)
		if r != wanted && wanted != anyOne && !p.collation.SameLetter(r, wanted) {
			return "", false
		}
		s = s[size:]
	}
	return s, true
}

// cutAfter returns what follows the first place in s that has a piece.
func (p *LikePattern) cutAfter(s string, piece []rune) (rest string, found bool) {
	if len(piece) == 0 {
		return s, true
	}
	first := p.collation.Letter(max(piece[0], 0))
	for s != "" {
		r, size := p.next(s)
		if piece[0] == anyOne || p.collation.Letter(r) == first {
			if rest, found = p.cutPrefix(s, piece); found || !p.Spend(len(piece)) {
				return rest, found
			}
		}
		s = s[size:]
	}
	return "", false
}

// sieve returns one for the longest run of letters that may stand anywhere, or nil.
func (p *LikePattern) sieve() *sieve.Sieve {
	var longest []rune
	for _, piece := range p.pieces[1:max(len(p.pieces)-1, 1)] {
		start := 0
		for i, r := range piece {
			if r == anyOne || r >= utf8.RuneSelf && p.collation == types.Binary {
				start = i + 1
			} else if i+1-start > len(longest) {
				longest = piece[start : i+1]
			}
		}
	}
	letters := make([][]rune, min(len(longest), sieve.MaxLetters))
	for i := range letters {
		letters[i] = p.collation.Spellings(longest[i])
	}
	return sieve.New(letters)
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

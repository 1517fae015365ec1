package expr

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/firndb/firn/internal/vector"
)

// likeSelector tests LIKE or NOT LIKE with a constant pattern. A partition's strings lie side by side, so it searches
// all their bytes at once for a piece of the pattern, and matches only the rows that may have it.
type likeSelector struct {
	text    Kernel
	pattern *LikePattern
	piece   string // the longest that may stand anywhere; empty if the rows must be tested one by one
	negated bool
	matched []bool
	out     []int32

	dict  *vector.Dict
	known []uint8 // for each entry of dict: 0 if not yet tested, else 1 + whether it matches
}

func (c Compiler) likeSelector(cond *Expr) Selector {
	negated := cond.Op == Not
	if negated {
		cond = cond.Args[0]
	}
	if !cond.isConstantLike() || isNullConst(cond.Args[1]) {
		return nil
	}
	s := &likeSelector{
		text:    c.Kernel(cond.Args[0]),
		negated: negated,
		pattern: CompileLike(cond.Args[1].Value.Str(), `\`, cond.Args[0].Type.Collation),
	}
	s.pattern.Env = c.Env
	if pieces := s.pattern.plain; len(pieces) > 2 {
		s.piece = slices.MaxFunc(pieces[1:len(pieces)-1], func(a, b string) int { return len(a) - len(b) })
	}
	return s
}

func (s *likeSelector) Select(b *vector.Batch, sel []int32) ([]int32, error) {
	v, err := s.text.Eval(b, sel)
	if err != nil {
		return nil, err
	}
	s.matched, s.out = vector.Resize(s.matched, len(sel)), vector.Resize(s.out, len(sel))
	if v.Form == vector.Codes && (v.Dict == s.dict || len(v.Dict.Strs) <= 64*len(sel)) {
		s.matchEntries(v)
	} else if v.Text != "" && s.piece != "" {
		s.search(unsafe.Slice(unsafe.StringData(v.Text), len(v.Text)), v.Strs)
	} else {
		for i := range s.matched {
			s.matched[i] = s.pattern.Match(v.Str(i))
		}
	}
	n := 0
	for i, row := range sel {
		s.out[n] = row
		n += bit(s.matched[i] != s.negated) &^ bit(v.IsNull(i))
	}
	return s.out[:n], s.pattern.Err
}

func (s *likeSelector) matchEntries(v *vector.Vector) {
	if v.Dict != s.dict {
		s.dict, s.known = v.Dict, vector.Resize(s.known, len(v.Dict.Strs))
		clear(s.known)
	}
	for i, code := range v.Codes {
		if s.known[code] == 0 {
			s.known[code] = uint8(1 + bit(s.pattern.Match(v.Dict.Strs[code])))
		}
		s.matched[i] = s.known[code] == 2
	}
}

func (s *likeSelector) search(text []byte, rows []string) {
	clear(s.matched)
	row, end := 0, len(rows[0])
	for at := s.find(text, 0); at < len(text); at = s.find(text, end) {
		for end <= at {
			row++
			end += len(rows[row])
		}
		s.matched[row] = s.pattern.Match(rows[row])
	}
}

// find returns the first place from at where the piece may begin in either case, or where there is a character
// beyond ASCII, which may equal any letter. It tests the piece's first and last bytes at eight places at once.
func (s *likeSelector) find(text []byte, at int) int {
	const ones, tops, folds = 0x0101010101010101, 0x8080808080808080, 0x2020202020202020
	piece, last := s.piece, len(s.piece)-1
	firsts, lasts := uint64(piece[0]|0x20)*ones, uint64(piece[last]|0x20)*ones
	for ; at+last+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		unlike := (word | folds ^ firsts) | (binary.LittleEndian.Uint64(text[at+last:]) | folds ^ lasts)
		for found := ((unlike-ones)&^unlike | word) & tops; found != 0; found &= found - 1 {
			place, i := at+bits.TrailingZeros64(found)/8, 0
			for i <= last && text[place+i]|0x20 == piece[i]|0x20 {
				i++
			}
			if i > last || text[place] >= 0x80 {
				return place
			}
		}
	}
	return at
}

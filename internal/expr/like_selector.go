package expr

import (
	"github.com/firndb/firn/internal/sieve"
	"github.com/firndb/firn/internal/vector"
)

// likeSelector tests LIKE or NOT LIKE with a constant pattern. A partition's strings lie side by side, so it searches
// all their bytes at once for a piece of the pattern, and matches only the rows that may have it.
type likeSelector struct {
	text    Kernel
	pattern *LikePattern
	sieve   *sieve.Sieve // made once enough rows have come; may stay nil
	rows    int
	negated bool
	matched []uint8 // as for known
	out     []int32

	dict   *vector.Dict
	known  []uint8 // for each entry of dict: 0 if not yet tested, else 1 + whether it matches
	tested int     // of them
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
	return s
}

func (s *likeSelector) Select(b *vector.Batch, sel []int32) ([]int32, error) {
	v, err := s.text.Eval(b, sel)
	if err != nil {
		return nil, err
	}
	s.matched, s.out = vector.Resize(s.matched, len(sel)), vector.Resize(s.out, len(sel))
	if s.rows < sieveRows && s.rows+len(sel) >= sieveRows {
		s.sieve = s.pattern.sieve()
	}
	s.rows += len(sel)
	switch {
	case v.Form == vector.Codes && (v.Dict == s.dict || len(v.Dict.Strs) <= 1024*len(sel)):
		s.matchEntries(v)
	case v.Text != "" && s.sieve != nil:
		s.search(s.matched, v.Text, v.Strs)
	default:
		for i := range s.matched {
			s.matched[i] = s.match(v.Str(i))
		}
	}
	n, wanted := 0, uint8(2-bit(s.negated))
	for i, row := range sel {
		s.out[n] = row
		n += bit(s.matched[i] == wanted) &^ bit(v.IsNull(i))
	}
	return s.out[:n], s.pattern.Err
}

// sieveRows is from how many rows a sieve pays for its making.
const sieveRows = 512

func (s *likeSelector) match(text string) uint8 {
	mayMatch := s.sieve == nil || s.sieve.Find(text, 0) < len(text)
	return uint8(1 + bit(mayMatch && s.pattern.Match(text)))
}

func (s *likeSelector) matchEntries(v *vector.Vector) {
	if v.Dict != s.dict {
		s.dict, s.known, s.tested = v.Dict, vector.Resize(s.known, len(v.Dict.Strs)), 0
		clear(s.known)
	}
	areManyWanted := s.tested < len(s.known) && 32*(s.tested+len(v.Codes)/2) > len(s.known)
	if areManyWanted && s.sieve != nil && s.dict.Text != "" {
		s.search(s.known, s.dict.Text, s.dict.Strs)
		s.tested = len(s.known)
	}
	known, matched := s.known, s.matched[:len(v.Codes)]
	for i, code := range v.Codes {
		if known[code] == 0 {
			known[code] = s.match(v.Dict.Strs[code])
			s.tested++
		}
		matched[i] = known[code]
	}
}

// search tests rows that are the parts of a text.
func (s *likeSelector) search(matched []uint8, text string, rows []string) {
	for i := range matched {
		matched[i] = 1
	}
	row, end := 0, len(rows[0])
	for at := s.sieve.Find(text, 0); at < len(text); at = s.sieve.Find(text, end) {
		for end <= at {
			row++
			end += len(rows[row])
		}
		matched[row] += uint8(bit(s.pattern.Match(rows[row])))
	}
}

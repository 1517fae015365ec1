package learned

import (
	"context"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/regex"
	"github.com/firndb/firn/internal/types"
)

// Probe is what a condition needs of one expression, in order to be true.
type Probe struct {
	Subject *expr.Expr
	Kind    Kind

	domain *types.Domain
	hashes []uint64   // of the domain's values
	needed [][]phrase // a text has one of each list
}

// Excludes reports whether the condition is true for none of the rows of a summary of p's subject and kind.
func (p *Probe) Excludes(s *Summary) bool {
	switch {
	case s == nil || s.failed:
		return false
	case p.Kind == Bounds:
		return s.Zone.Judge(p.domain) == types.None
	case p.Kind == Values:
		return (!p.domain.Null || !s.hasNulls) && !slices.ContainsFunc(p.hashes, s.values.mayHave)
	}
	return slices.ContainsFunc(p.needed, func(list []phrase) bool {
		return !slices.ContainsFunc(list, s.grams.mayHave)
	})
}

// maxProbed is the most values to look for in a Bloom filter. Among more, one is likely to get through by chance.
const maxProbed = 256

// ProbeOfDomain returns the probe for a restriction.
func ProbeOfDomain(r expr.Restriction) *Probe {
	p := &Probe{Subject: r.Subject, Kind: Bounds, domain: r.Domain}
	ranges := r.Domain.Ranges
	isRange := func(r types.Range) bool { return !r.IsPoint() }
	if len(ranges) == 0 || len(ranges) > maxProbed || slices.ContainsFunc(ranges, isRange) {
		return p
	}
	p.Kind = Values
	h := encoding.Hasher{Type: r.Subject.Type}
	for _, point := range ranges {
		p.hashes = append(p.hashes, h.Hash(point.Lo))
	}
	return p
}

// ProbeOf returns the probe for a folded condition, or nil if it has none.
func ProbeOf(ctx context.Context, cond *expr.Expr) *Probe {
	if cond.Op == expr.Call {
		return probeOfSearch(cond)
	}
	r, ok := expr.Restrict(ctx, cond, nil)
	if !ok {
		return nil
	}
	isFound := !r.Domain.Null && r.Subject.Type.IsInteger() && !r.Domain.Contains(types.IntValue(0))
	if isFound && r.Subject.Op == expr.Call {
		if p := probeOfSearch(r.Subject); p != nil {
			return p
		}
	}
	return ProbeOfDomain(r)
}

// probeOfSearch returns the probe for the rows in which a search for a constant gives neither 0 nor NULL.
func probeOfSearch(call *expr.Expr) *Probe {
	if len(call.Args) < 2 {
		return nil
	}
	text, rest := call.Args[0], call.Args[1:]
	if call.Fn.Name == "locate" {
		text, rest = call.Args[1], call.Args[:1]
	}
	if !text.Type.IsString() || slices.ContainsFunc(rest, func(e *expr.Expr) bool { return e.Op != expr.Const }) {
		return nil
	}
	c, sought := text.Type.Collation, rest[0].Value.Str()
	var lists [][]string
	anyCase := false
	switch call.Fn.Name {
	case "like":
		lists = literalsOfLike(sought, rest[1:])
	case "instr", "locate":
		if !c.HasContractions() { // or else a text's weights are not those of its letters
			lists = [][]string{{sought}}
		}
	case "regexp_like":
		lists, anyCase = literalsOfRegexp(call.Args)
	}
	p := &Probe{Subject: text, Kind: Grams, needed: newSpeller(c).phrases(lists, anyCase)}
	if len(p.needed) == 0 {
		return nil
	}
	return p
}

func literalsOfLike(pattern string, options []*expr.Expr) (lists [][]string) {
	escape := `\`
	if len(options) > 0 {
		escape = options[0].Value.Str()
	}
	if len(escape) != 1 {
		return nil
	}
	var literal []byte
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == escape[0] && i+1 < len(pattern):
			i++
			literal = append(literal, pattern[i])
		case c == '%' || c == '_':
			lists = append(lists, []string{string(literal)})
			literal = literal[:0]
		default:
			literal = append(literal, c)
		}
	}
	return append(lists, []string{string(literal)})
}

func literalsOfRegexp(args []*expr.Expr) (lists [][]string, anyCase bool) {
	common, err := expr.CommonCollation("", args[0], args[1])
	if err != nil {
		return nil, false
	}
	flags := regex.Flags{AnyCase: common.FoldsASCII()}
	if len(args) > 2 { // the other letters change no literal
		letters := args[2].Value.Str()
		if last := strings.LastIndexAny(letters, "ci"); last >= 0 {
			flags.AnyCase = letters[last] == 'i'
		}
		if strings.Trim(letters, "cimnu") != "" {
			return nil, false
		}
	}
	pattern, err := regex.Compile(args[1].Value.Str(), flags)
	if err != nil {
		return nil, false
	}
	return pattern.Literals()
}

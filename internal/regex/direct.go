package regex

import (
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// direct runs a program of Go's engine by trying its choices in turn, with a tight loop for a repeated character. That
// is several times quicker for most patterns and very slow for a few, so it gives up after a number of steps in
// proportion to the text.
type direct struct {
	steps    []step
	start    int32
	anchored bool   // it matches only at the start of the text
	first    *class // has the first character of any match; nil if that may be empty
}

type step struct {
	op        syntax.InstOp
	next, arg int32
	class     *class // of a character, or of the one that a greedy choice repeats
}

// class is a set of characters, with a bit for each of one or two bytes.
type class struct {
	short [shortRunes / 64]uint64
	insts []*syntax.Inst
}

const shortRunes = 0x800

func isCharacter(op syntax.InstOp) bool { return op >= syntax.InstRune }

func (c *class) add(inst *syntax.Inst) {
	c.insts = append(c.insts, inst)
	set := func(from, to rune) {
		for r := from; r <= min(to, shortRunes-1); r++ {
			c.short[r/64] |= 1 << (r % 64)
		}
	}
	if len(inst.Rune) == 1 {
		for _, r := range spellingsOf(inst.Rune[0], syntax.Flags(inst.Arg)) {
			set(r, r)
		}
	}
	for i := 0; i+1 < len(inst.Rune); i += 2 {
		set(inst.Rune[i], inst.Rune[i+1])
	}
}

func spellingsOf(r rune, flags syntax.Flags) []rune {
	all := []rune{r}
	for other := unicode.SimpleFold(r); other != r && flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
		all = append(all, other)
	}
	return all
}

// test returns the size of the character at a place before the text's end, and whether c has it.
func (c *class) test(text string, at int) (size int, has bool) {
	r, size := rune(text[at]), 1
	if r >= utf8.RuneSelf {
		r, size = utf8.DecodeRuneInString(text[at:])
	}
	if r < shortRunes {
		return size, c.short[r/64]>>(r%64)&1 != 0
	}
	for _, inst := range c.insts {
		has = has || inst.MatchRune(r)
	}
	return size, has
}

// span returns where a run of characters ends that c has, or that it lacks.
func (c *class) span(text string, at int, wanted bool) int {
	for at < len(text) {
		b, size := text[at], 1
		has := c.short[b/64]>>(b%64)&1 != 0
		if b >= utf8.RuneSelf {
			size, has = c.test(text, at)
		}
		if has != wanted {
			break
		}
		at += size
	}
	return at
}

func newDirect(p *syntax.Prog) *direct {
	d := &direct{start: int32(p.Start), anchored: p.StartCond()&syntax.EmptyBeginText != 0, first: &class{}}
	for i, inst := range p.Inst {
		d.steps = append(d.steps, step{op: inst.Op, next: int32(inst.Out), arg: int32(inst.Arg)})
		if isCharacter(inst.Op) {
			d.steps[i].class = &class{}
			d.steps[i].class.add(&p.Inst[i])
		}
	}
	for i, s := range d.steps {
		if body := d.steps[s.next]; s.op == syntax.InstAlt && isCharacter(body.op) && body.next == int32(i) {
			d.steps[i].class = body.class
		}
	}
	if !d.addFirst(p, d.start, map[int32]bool{}) {
		d.first = nil
	}
	return d
}

// addFirst adds the characters that may come first from a step on, and reports whether one must.
func (d *direct) addFirst(p *syntax.Prog, at int32, seen map[int32]bool) bool {
	s, isKnown := d.steps[at], seen[at]
	seen[at] = true
	switch {
	case isKnown || s.op == syntax.InstFail:
		return true
	case isCharacter(s.op):
		d.first.add(&p.Inst[at])
		return true
	case s.op == syntax.InstAlt:
		return d.addFirst(p, s.next, seen) && d.addFirst(p, s.arg, seen)
	}
	return s.op != syntax.InstMatch && d.addFirst(p, s.next, seen)
}

// choice is a way that has not been tried: a step at each place from one back to another. With a negative step, it is
// a bound of a group that is to be put back.
type choice struct{ step, at, floor int32 }

// find looks for the first match from a place on, and sets as many of its bounds as there are.
func (d *direct) find(text string, from int, bounds []int) (found, finished bool) {
	budget := 16*(len(text)-from) + 256
	for i := range bounds {
		bounds[i] = -1
	}
	for from <= len(text) && (from == 0 || !d.anchored) {
		if d.first != nil && !d.anchored {
			from = d.first.span(text, from, false)
		}
		end := d.try(text, from, bounds, &budget)
		if end >= 0 && len(bounds) > 0 {
			bounds[0], bounds[1] = from, end
		}
		if end >= 0 || budget < 0 {
			return end >= 0, end >= 0
		}
		_, size := utf8.DecodeRuneInString(text[from:])
		from += max(size, 1)
	}
	return false, true
}

// try returns the end of the match at a place, or -1.
func (d *direct) try(text string, at int, bounds []int, budget *int) int {
	var few [16]choice
	choices := few[:0]
	for pc := d.start; *budget >= 0; *budget-- {
		s, holds := &d.steps[pc], true
		pc = s.next
		switch {
		case isCharacter(s.op):
			size := 0
			holds = at < len(text)
			if holds {
				size, holds = s.class.test(text, at)
			}
			at += size
		case s.op == syntax.InstAlt && s.class != nil:
			end := s.class.span(text, at, true)
			if end > at {
				choices = append(choices, choice{s.arg, int32(end), int32(at)})
			}
			*budget -= (end - at) / 4
			pc, at = s.arg, end
		case s.op == syntax.InstAlt:
			choices = append(choices, choice{s.arg, int32(at), -1})
		case s.op == syntax.InstCapture && int(s.arg) < len(bounds):
			choices = append(choices, choice{step: -s.arg, at: int32(bounds[s.arg])})
			bounds[s.arg] = at
		case s.op == syntax.InstEmptyWidth:
			holds = syntax.EmptyOp(s.arg)&^contextAt(text, at) == 0
		case s.op == syntax.InstMatch:
			return at
		default:
			holds = s.op != syntax.InstFail
		}
		for !holds {
			if len(choices) == 0 {
				return -1
			}
			last := &choices[len(choices)-1]
			if last.step < 0 {
				bounds[-last.step] = int(last.at)
			} else if last.floor >= 0 {
				_, size := utf8.DecodeLastRuneInString(text[last.floor:last.at])
				last.at -= int32(size)
			}
			pc, at, holds = last.step, int(last.at), last.step >= 0
			if !holds || last.floor < 0 || last.at == last.floor {
				choices = choices[:len(choices)-1]
			}
		}
	}
	return -1
}

// contextAt needs only bytes: no character beyond ASCII is a line end or part of a word to Go's engine.
func contextAt(text string, at int) syntax.EmptyOp {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(text[at-1])
	}
	if at < len(text) {
		after = rune(text[at])
	}
	return syntax.EmptyOpContext(before, after)
}

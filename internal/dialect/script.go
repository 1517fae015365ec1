package dialect

import (
	"context"
	"strings"
)

// Script splits text into statements, as the mysql client does: it knows DELIMITER, and needs none for a routine.
type Script struct {
	rest      string
	delimiter string // empty for the semicolon
}

// NewScript returns a script at the start of text, past a byte-order mark.
func NewScript(text string) Script { return Script{rest: strings.TrimPrefix(text, "\uFEFF")} }

// Next returns the next statement, without its delimiter and with versioned comments opened up, or "" at the end.
// The mode is given each time because a statement may change it. If ctx has ended, the result is not to be used.
func (s *Script) Next(ctx context.Context, mode Mode) string {
	for s.rest != "" {
		l := lexer{ctx: ctx, src: s.rest, mode: mode}
		first := l.next()
		if first.is("delimiter") {
			line, rest, _ := strings.Cut(s.rest[first.end():], "\n")
			if fields := strings.Fields(line); len(fields) > 0 {
				s.rest, s.delimiter = rest, fields[0]
				if s.delimiter == ";" {
					s.delimiter = ""
				}
				continue
			}
		}
		end, next := s.findEnd(&l, first)
		text := blankOut(s.rest[:end], l.markers)
		s.rest = s.rest[next:]
		if end > int(first.pos) {
			return strings.TrimRight(text[first.pos:], " \t\r\n")
		}
	}
	return ""
}

// Done reports whether only spaces and comments are left.
func (s *Script) Done(mode Mode) bool {
	l := lexer{src: s.rest, mode: mode}
	t := l.next()
	for t.is(";") {
		t = l.next()
	}
	return t.kind == tEnd
}

// findEnd returns where the statement that begins with t ends, and where the one after it may begin.
func (s *Script) findEnd(l *lexer, t token) (end, next int) {
	if s.delimiter != "" {
		for ; t.kind != tEnd; t = l.next() {
			if t.kind == tString || t.kind == tName {
				continue
			}
			reach := min(t.end()+len(s.delimiter)-1, len(s.rest))
			if i := strings.Index(s.rest[t.pos:reach], s.delimiter); i >= 0 {
				return int(t.pos) + i, int(t.pos) + i + len(s.delimiter)
			}
		}
		return len(s.rest), len(s.rest)
	}
	if !strings.Contains(s.rest, ";") && !strings.Contains(s.rest, "/*!") {
		return len(s.rest), len(s.rest)
	}
	body := 0
	if t.is("create") {
		body = routineEnd(l.ctx, s.rest, l.mode)
	}
	for t.kind != tEnd && (!t.is(";") || int(t.pos) < body) {
		t = l.next()
	}
	if t.kind == tEnd {
		return len(s.rest), len(s.rest)
	}
	return int(t.pos), t.end()
}

// routineEnd returns how far the routine or trigger at the start of text parses, or 0 for any other statement.
func routineEnd(ctx context.Context, text string, mode Mode) int {
	p := &parser{lexer: lexer{ctx: ctx, src: text, mode: mode}}
	p.expect("create")
	p.definer()
	if !p.peek().isAny("trigger", "procedure", "function", "event") {
		return 0
	}
	p.at = 0
	p.statement()
	if p.err != nil {
		return len(text)
	}
	return int(p.peek().pos)
}

func blankOut(text string, spans [][2]int) string {
	if len(spans) == 0 {
		return text
	}
	out := []byte(text)
	for _, span := range spans {
		for i := span[0]; i < min(span[1], len(out)); i++ {
			out[i] = ' '
		}
	}
	return string(out)
}

package dialect

import (
	"context"
	"strings"
)

// Script splits text into statements, as the mysql client does: it knows DELIMITER, and needs none for a routine.
type Script struct {
	rest      string
	delimiter string // empty for the semicolon
	lastStart int    // how far from the end of the text the last statement began
}

// NewScript returns a script at the start of text, past a byte-order mark.
func NewScript(text string) Script { return Script{rest: strings.TrimPrefix(text, "\uFEFF")} }

// Next returns the next statement, without its delimiter and with versioned comments opened up, or "" at the end.
// The mode is given each time because a statement may change it. If ctx has ended, the result is not to be used.
func (s *Script) Next(ctx context.Context, mode Mode) string { return s.next(ctx, mode, false) }

// NextTerminated is Next for a text of which more may come. It returns "", and stays before the next statement, if no
// delimiter has ended that yet.
func (s *Script) NextTerminated(ctx context.Context, mode Mode) string {
	return s.next(ctx, mode, true)
}

func (s *Script) next(ctx context.Context, mode Mode, needsDelimiter bool) string {
	for s.rest != "" {
		l := lexer{ctx: ctx, src: s.rest, mode: mode}
		first := l.next()
		if first.is("delimiter") && s.acceptDelimiter(first) {
			continue
		}
		isBlank := first.kind == tEnd && !l.versioned
		end, next := s.findEnd(&l, first)
		if isTerminated := next > end; needsDelimiter && !isTerminated && !isBlank {
			return ""
		}
		text := blankOut(s.rest[:end], l.versionMarks)
		s.lastStart = len(s.rest) - int(first.pos)
		s.rest = s.rest[next:]
		if end > int(first.pos) {
			return strings.TrimRight(text[first.pos:], " \t\r\n")
		}
	}
	return ""
}

// acceptDelimiter moves past the line of a DELIMITER, if that names one.
func (s *Script) acceptDelimiter(keyword token) bool {
	line, rest, _ := strings.Cut(s.rest[keyword.end():], "\n")
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return false
	}
	s.rest, s.delimiter = rest, fields[0]
	if s.delimiter == ";" {
		s.delimiter = ""
	}
	return true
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

// Cut returns the first statement of a text, and the rest if that has another.
func Cut(ctx context.Context, text string, mode Mode) (first, rest string) {
	s := NewScript(text)
	first = s.Next(ctx, mode)
	switch {
	case first == "":
		return text, ""
	case s.Done(mode):
		return first, ""
	}
	return first, s.rest
}

// CountParams returns how many ? a text has, outside its strings, names and comments.
func CountParams(ctx context.Context, text string, mode Mode) int {
	if !strings.Contains(text, "?") {
		return 0
	}
	l := lexer{ctx: ctx, src: text, mode: mode}
	for l.next().kind != tEnd {
		continue
	}
	return int(l.params)
}

// findEnd returns where the statement that begins with t ends, and where the one after it may begin. They are
// the same if it has no delimiter.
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
	p.command()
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

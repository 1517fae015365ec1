package dialect

import (
	"cmp"
	"context"
	"strings"
)

// Feed splits text that arrives a line at a time, as a Script does, and waits for the end of each statement.
type Feed struct {
	script  Script
	waiting []string // lines after script's text, none of which can end a statement
	ready   bool     // some line may
	lines   int      // before script's text
}

// Add appends a line, with its line end.
func (f *Feed) Add(line string) {
	if f.lines == 0 && !f.Pending() {
		line = strings.TrimPrefix(line, "\uFEFF")
	}
	f.ready = f.ready || !f.Pending() || strings.Contains(line, f.Delimiter()) || strings.Contains(line, "*/")
	f.waiting = append(f.waiting, line)
}

// Delimiter returns what ends a statement.
func (f *Feed) Delimiter() string { return cmp.Or(f.script.delimiter, ";") }

// Pending reports whether a statement has been begun.
func (f *Feed) Pending() bool { return f.script.rest != "" || len(f.waiting) > 0 }

// Drop forgets the text that has not been returned.
func (f *Feed) Drop() { f.script.rest, f.waiting = "", nil }

// Next returns the next whole statement and the line on which it begins, or "". Once the text has ended, its last
// statement needs no delimiter.
func (f *Feed) Next(mode Mode, ended bool) (statement string, line int) {
	if !f.ready && !ended {
		return "", 0
	}
	f.script.rest = f.script.rest + strings.Join(f.waiting, "")
	f.waiting = nil
	s, text := f.script, f.script.rest
	if !ended {
		// The mark follows the last delimiter, or else belongs to whatever is still open.
		s.rest += "\nopen"
	}
	statement = s.Next(context.Background(), mode)
	if !ended && s.rest == "" {
		f.ready = false
		if statement == "open" {
			f.script, f.lines = s, f.lines+strings.Count(text, "\n")
		}
		return "", 0
	}
	if !ended {
		s.rest = strings.TrimSuffix(s.rest, "\nopen")
	}
	f.script, f.lines = s, f.lines+strings.Count(text[:len(text)-len(s.rest)], "\n")
	return statement, 1 + f.lines - strings.Count(statement, "\n")
}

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
	mayEnd := strings.Contains(line, f.Delimiter()) || strings.Contains(line, "*/")
	f.ready = f.ready || mayEnd || !f.Pending()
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
	f.script.rest += strings.Join(f.waiting, "")
	f.waiting = nil
	text := f.script.rest
	if ended {
		statement = f.script.Next(context.Background(), mode)
	} else {
		statement = f.script.NextTerminated(context.Background(), mode)
	}
	linesBefore := f.lines
	f.lines += strings.Count(text[:len(text)-len(f.script.rest)], "\n")
	if statement == "" {
		f.ready = false
		return "", 0
	}
	return statement, 1 + linesBefore + strings.Count(text[:len(text)-f.script.lastStart], "\n")
}

// Package markdown puts the tables of the benchmarks into the manual.
package markdown

import (
	"fmt"
	"os"
	"strings"
)

// ReplaceBetween rewrites a file with text in place of what lies between open and the next end.
func ReplaceBetween(file, open, end, text string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	before, rest, found := strings.Cut(string(content), open)
	_, after, closed := strings.Cut(rest, end)
	if !found || !closed {
		return fmt.Errorf("%s has no section between %q and %q", file, open, end)
	}
	return os.WriteFile(file, []byte(before+open+text+end+after), 0o644)
}

// ReplaceSection replaces the text that follows the marker <!-- name -->.
func ReplaceSection(file, name, text string) error {
	return ReplaceBetween(file, "<!-- "+name+" -->\n", "<!-- end -->", text)
}

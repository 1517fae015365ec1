package main

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
)

// TestCommandsOfTheManual runs each line that begins with firn, after the import that brings its table.
func TestCommandsOfTheManual(t *testing.T) {
	const rows = "day,kind\n2026-01-02,click\n2025-12-31,view\n"
	command := regexp.MustCompile(`(?m)^firn .*`)
	word := regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	for _, page := range []string{"command", "parquet"} {
		lines := command.FindAllString(readFile(t, "../../docs/"+page+".md"), -1)
		t.Run(page, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := errors.Join(os.Mkdir("logs", 0o700), os.Mkdir("events", 0o700),
				os.WriteFile("logs/1.csv.gz", []byte(zipped(t, rows)), 0o600)); err != nil {
				t.Fatal(err)
			}
			succeed(t, "import", "source", "events", "logs/1.csv.gz")
			succeed(t, "export", "source", "events", "-o", "events/1.parquet")
			for _, line := range lines {
				args := word.FindAllString(line, -1)[1:]
				for i, arg := range args {
					if arg[0] == '"' || arg[0] == '\'' {
						args[i] = arg[1 : len(arg)-1]
					}
				}
				succeed(t, args...)
				if _, err := os.Stat(args[len(args)-1]); strings.Contains(line, " -o ") && err != nil {
					t.Errorf("%s: %v", line, err)
				}
			}
			equal(t, succeed(t, "export", "data", "events"), rows)
		})
	}
}

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for the command, where a test needs a process.
func TestMain(m *testing.M) {
	if os.Getenv("FIRN_TEST_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

type outcome struct {
	code     int
	out, err string
}

func firn(stdin string, args ...string) outcome {
	var out, err strings.Builder
	code := run(args, console{strings.NewReader(stdin), &out, &err})
	return outcome{code, out.String(), err.String()}
}

// succeed returns what a command prints.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	o := firn("", args...)
	if o.code != 0 {
		t.Fatalf("%.200q: exit %d: %s", args, o.code, o.err)
	}
	return o.out
}

func refuse(t *testing.T, o outcome, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if o.code != failed || !strings.Contains(o.err, want) {
			t.Errorf("exit %d with %q, want a failure with %q", o.code, o.err, want)
		}
	}
}

func newFolder(t *testing.T) string { return filepath.Join(t.TempDir(), "data") + "?sync=off" }

func csvOf(t *testing.T, db, statements string) string {
	t.Helper()
	return succeed(t, db, "--format", "csv", "-e", statements)
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%.2000s\nwant\n%.2000s", got, want)
	}
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

package fileset

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestFind(t *testing.T) {
	files := fstest.MapFS{}
	for _, name := range strings.Fields("a/1.x a/_2.x a/.3.x a/_SUCCESS a/_temporary/4.x a/_k=v/5.x a/b/6.y a/[7].x") {
		files[name] = &fstest.MapFile{}
	}
	for pattern, want := range map[string]string{
		"a":              "a/1.x a/[7].x a/_2.x a/_k=v/5.x",
		"a/*":            "a/1.x a/[7].x a/_2.x",
		"**/*.{y,z}":     "a/b/6.y",
		"./a/[7].x":      "a/[7].x",
		"a/.*":           "a/.3.x",
		"*/_temporary/*": "a/_temporary/4.x",
		"a/*.z":          "no file matches",
		"c":              "file does not exist",
	} {
		names, err := Find(files, pattern, "*.x")
		if err != nil {
			names = []string{err.Error()}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

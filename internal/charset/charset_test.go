package charset

import (
	"strings"
	"testing"
)

func TestEveryTableUnpacks(t *testing.T) {
	count := 0
	for line := range strings.Lines(strings.TrimSpace(index())) {
		name, _, _ := strings.Cut(line, " ")
		table := lookup(name)
		if strings.HasSuffix(name, ".1") {
			if weights, _ := table.Append(nil, 'a'); len(weights) == 0 {
				t.Errorf("%s has no weight for a", name)
			}
			count++
		}
	}
	if count < 250 {
		t.Errorf("there are only %d collations", count)
	}
}

func TestEncodeAndDecode(t *testing.T) {
	for _, c := range []struct{ set, text, data string }{
		{"latin1", "café €", "caf\xE9 \x80"}, {"sjis", "a東京", "a\x93\x8C\x8B\x9E"}, {"cp1251", "Мо", "\xCC\xEE"},
		{"utf16", "a🍣", "\x00a\xD8\x3C\xDF\x63"}, {"utf16le", "a", "a\x00"}, {"utf32", "é", "\x00\x00\x00\xE9"},
	} {
		set := Named(c.set)
		if got := set.Encode(c.text); got != c.data {
			t.Errorf("%s spells %q as %q, want %q", c.set, c.text, got, c.data)
		}
		if got, ok := set.Decode(c.data); got != c.text || !ok {
			t.Errorf("%s reads %q as %q, want %q", c.set, c.data, got, c.text)
		}
	}
	if text, ok := Named("utf8mb3").Decode("a🍣"); ok || text != "a" {
		t.Errorf("utf8mb3 reads an emoji: %q", text)
	}
}

package types

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"golang.org/x/text/unicode/norm"
)

// Collation orders and equates text. There is one Collation for each id, so they compare with ==.
type Collation struct {
	ID      sql.CollationID
	Padded  bool // trailing spaces do not count
	raw     bool // bytes are compared as they are
	unicode bool // follows the Unicode algorithm: some characters are ignored, and some count as several
	modern  bool // follows its version 9

	once    sync.Once
	weight  func(rune) int32
	primary *Collation // if set, it is asked first, and this collation only breaks its ties
	anchors []int32    // the weights of printable ASCII, ascending
	space   int        // the space's position among anchors
	ascii   [256]byte  // the key byte of a printable ASCII character, else 0
}

var collations sync.Map // sql.CollationID → *Collation

// The default collation, and that of binary strings.
var (
	Default = CollationOf(sql.Collation_utf8mb4_0900_ai_ci)
	Binary  = CollationOf(sql.Collation_binary)
)

// CollationOf returns the collation of an id. An unspecified one is utf8mb4_0900_ai_ci.
func CollationOf(id sql.CollationID) *Collation {
	if id == sql.Collation_Unspecified {
		id = sql.Collation_utf8mb4_0900_ai_ci
	}
	c, ok := collations.Load(id)
	if !ok {
		name := id.Name()
		modern := strings.Contains(name, "_0900_") && !strings.HasSuffix(name, "_bin")
		c, _ = collations.LoadOrStore(id, &Collation{
			ID:      id,
			Padded:  id.PadAttribute() == "PAD SPACE",
			raw:     id == sql.Collation_binary || id == sql.Collation_utf8mb4_0900_bin || id.Sorter() == nil,
			unicode: modern || strings.Contains(name, "_unicode_"),
			modern:  modern,
		})
	}
	return c.(*Collation)
}

func (c *Collation) String() string { return c.ID.Name() }

// IsRaw reports whether c compares the bytes themselves.
func (c *Collation) IsRaw() bool { return c.raw }

func (c *Collation) init() {
	c.weight = c.ID.Sorter()
	if strings.HasPrefix(c.String(), "utf") && strings.HasSuffix(c.String(), "_bin") {
		c.weight = func(r rune) int32 { return r }
	}
	if c.ID == sql.Collation_utf8mb4_0900_as_cs || c.ID == sql.Collation_utf8mb4_0900_as_ci {
		c.primary = CollationOf(sql.Collation_utf8mb4_0900_ai_ci)
	}
	for r := ' '; r <= '~'; r++ {
		c.anchors = append(c.anchors, c.weight(r))
	}
	slices.Sort(c.anchors)
	c.anchors = slices.Compact(c.anchors)
	c.space, _ = slices.BinarySearch(c.anchors, c.weight(' '))
	for r := ' '; r <= '~'; r++ {
		c.ascii[r] = c.appendWeight(nil, c.weight(r))[0]
	}
}

// A weight's key is one even byte if a printable ASCII character has it, or else the odd byte between its
// neighbours' and then the weight. The space takes three bytes' room: under PAD SPACE, where text goes on with
// spaces for ever, they stand for a space before a lower character, the end, and a space before a higher one.
func (c *Collation) appendWeight(dst []byte, w int32) []byte {
	i, anchored := slices.BinarySearch(c.anchors, w)
	code := byte(2*i + 1)
	if i > c.space || anchored && i == c.space {
		code += 2
	}
	if anchored {
		return append(dst, code+1)
	}
	w = min(w, 1<<24-1)
	return append(dst, code, byte(w>>16), byte(w>>8), byte(w))
}

// AppendKey appends bytes that sort as c sorts s. No key is the start of another.
func (c *Collation) AppendKey(dst []byte, s string) []byte {
	if c.raw {
		return appendRawKey(dst, s)
	}
	c.once.Do(c.init)
	if c.primary != nil {
		dst = c.primary.AppendKey(dst, s)
	}
	start := len(dst)
	dst = slices.Grow(dst, len(s)+1)
	key, i := dst[start:start+len(s)], 0
	for ; i < len(s) && c.ascii[s[i]] != 0; i++ {
		key[i] = c.ascii[s[i]]
	}
	dst = dst[:start+i]
	for _, r := range s[i:] {
		dst = c.appendRune(dst, r)
	}
	if c.Padded {
		return c.pad(dst, start)
	}
	return append(dst, 0)
}

// AppendWeights appends bytes that are the same for words that c holds equal, and that begin with those of a prefix.
func (c *Collation) AppendWeights(dst []byte, word string) []byte {
	if c.raw {
		return append(dst, word...)
	}
	c.once.Do(c.init)
	for _, r := range word {
		dst = c.appendRune(dst, r)
	}
	return dst
}

// pad ends the key that begins at start, for PAD SPACE.
func (c *Collation) pad(key []byte, start int) []byte {
	high := c.ascii[' ']
	run := -1 // where the current run of spaces began
	for i := start; i < len(key); i++ {
		code := key[i]
		if code == high {
			if run < 0 {
				run = i
			}
			continue
		}
		for ; run >= 0 && run < i && code < high; run++ {
			key[run] = high - 2
		}
		run = -1
		i += 3 * int(code&1)
	}
	if run >= 0 {
		key = key[:run]
	}
	return append(key, high-1)
}

func (c *Collation) appendRune(dst []byte, r rune) []byte {
	if r < utf8.RuneSelf && c.ascii[r] != 0 {
		return append(dst, c.ascii[r])
	}
	if c.unicode {
		if ignorable(r) || c.primary == nil && r >= 0x300 && r <= 0x362 {
			return dst
		}
		if letters := c.expansion(r); letters != "" && c.primary == nil {
			for _, letter := range letters {
				dst = c.appendRune(dst, letter)
			}
			return dst
		}
	}
	return c.appendWeight(dst, c.weight(r))
}

// ignorable reports whether the Unicode algorithm gives r no weight.
func ignorable(r rune) bool {
	switch {
	case r < ' ': // control characters, other than blanks
		return r < '\t' || r > '\r'
	case r <= 0x9F: // more of them, other than the line break
		return r >= 0x7F && r != 0x85
	case r <= 0x200F: // zero-width characters and marks of direction
		return r >= 0x200B
	}
	isVariationSelector := r >= 0xFE00 && r <= 0xFE0F
	return isVariationSelector || r == '\uFEFF'
}

// expansion returns the letters that r sorts as, if they are several.
func (c *Collation) expansion(r rune) string {
	switch {
	case r == 'ß' || r == 'ẞ':
		return "ss"
	case r == 'œ' || r == 'Œ':
		return "oe"
	case c.modern && (r == 'æ' || r == 'Æ'):
		return "ae"
	case r == 'ĳ', r == 'Ĳ', r == '…', r == '™', r >= 'ﬀ' && r <= 'ﬆ', r >= 'Ǆ' && r <= 'ǌ': // ligatures and digraphs
		return norm.NFKD.String(string(r))
	}
	return ""
}

// Compare orders two strings.
func (c *Collation) Compare(a, b string) int {
	if c.raw {
		return strings.Compare(a, b)
	}
	c.once.Do(c.init)
	i := 0
	if c.primary == nil {
		for n := min(len(a), len(b)); i < n; i++ {
			x, y := c.ascii[a[i]], c.ascii[b[i]]
			if x == 0 || y == 0 { // not printable ASCII
				break
			}
			if x == y {
				continue
			}
			if c.Padded && (a[i] == ' ' || b[i] == ' ') { // the space may be a trailing one
				break
			}
			return cmp.Compare(x, y)
		}
	}
	a, b = a[i:], b[i:]
	if a == b {
		return 0
	}
	var x, y [64]byte
	if max(len(a), len(b)) > 2*startBytes {
		p, q := c.appendKeyStart(x[:0], a), c.appendKeyStart(y[:0], b)
		if n := min(len(p), len(q)); string(p[:n]) != string(q[:n]) {
			return bytes.Compare(p[:n], q[:n])
		}
	}
	return bytes.Compare(c.AppendKey(x[:0], a), c.AppendKey(y[:0], b))
}

// startBytes is how much of two long texts is compared first, which mostly spares making their whole keys.
const startBytes = 12

// appendKeyStart appends some first bytes of the key of s.
func (c *Collation) appendKeyStart(dst []byte, s string) []byte {
	n := min(len(s), startBytes)
	for n > 0 && n < len(s) && !utf8.RuneStart(s[n]) {
		n--
	}
	dst = cmp.Or(c.primary, c).AppendKey(dst, s[:n])
	return dst[:len(dst)-1]
}

// RuneWeight returns a number that is the same for characters that LIKE holds equal.
func (c *Collation) RuneWeight(r rune) int32 {
	if c.raw {
		return r
	}
	c.once.Do(c.init)
	if c.unicode && c.expansion(r) != "" {
		return -int32(c.expansion(r)[0])<<8 - int32(c.expansion(r)[1])
	}
	return c.weight(r)
}

// FoldsASCII reports whether the ASCII letters equal their other case.
func (c *Collation) FoldsASCII() bool { return c.RuneWeight('a') == c.RuneWeight('A') }

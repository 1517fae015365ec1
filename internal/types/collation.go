package types

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/charset"
	"github.com/firndb/firn/internal/sqlerr"
)

// Collation orders and equates text. There is one Collation for each id, so they compare with ==.
type Collation struct {
	ID      sql.CollationID
	Charset *charset.Set
	Padded  bool // trailing spaces do not count
	raw     bool // bytes are compared as they are

	once    sync.Once
	primary level    // the weights of letters
	finer   []*level // those of accents and case, each of which only breaks the ties of the one before
	regular bool     // see HasRegularASCII
	// bmpOnly is set for the first Unicode collations, in which all characters beyond the first plane weigh the same.
	bmpOnly bool

	upper, lower func() func(rune) rune
}

var collations sync.Map // sql.CollationID → *Collation

// The default collation, and that of binary strings.
var (
	Default = CollationOf(sql.Collation_utf8mb4_0900_ai_ci)
	Binary  = CollationOf(sql.Collation_binary)
)

func isRaw(id sql.CollationID) bool {
	return id == sql.Collation_binary || id == sql.Collation_utf8mb4_0900_bin
}

// HasCollation reports whether Firn knows how a collation sorts.
func HasCollation(id sql.CollationID) bool {
	return id == sql.Collation_utf8mb4_0900_ai_ci || isRaw(id) || charset.HasWeights(id.Name())
}

// CollationOf returns the collation of an id. An unspecified one is utf8mb4_0900_ai_ci.
func CollationOf(id sql.CollationID) *Collation {
	if id == sql.Collation_Unspecified {
		id = sql.Collation_utf8mb4_0900_ai_ci
	}
	c, ok := collations.Load(id)
	if !ok {
		cased := id.Name()
		if isRaw(id) {
			cased = sql.Collation_utf8mb4_0900_ai_ci.Name()
		}
		c, _ = collations.LoadOrStore(id, &Collation{
			ID:      id,
			Charset: charset.Named(id.CharacterSet().Name()),
			Padded:  id.PadAttribute() == "PAD SPACE",
			raw:     isRaw(id) || !HasCollation(id),
			upper:   sync.OnceValue(func() func(rune) rune { return charset.Recasing(cased, true) }),
			lower:   sync.OnceValue(func() func(rune) rune { return charset.Recasing(cased, false) }),
		})
	}
	return c.(*Collation)
}

// DefaultCollationOf returns the collation that the name of a character set stands for.
func DefaultCollationOf(name string) (*Collation, error) {
	set, err := sql.ParseCharacterSet(strings.ToLower(name))
	switch {
	case err != nil:
		return nil, sqlerr.ErrUnknownCharacterSet.New("Unknown character set: '%s'", name)
	case set == sql.CharacterSet_utf8mb4:
		return Default, nil
	case !HasCollation(set.DefaultCollation()):
		return nil, sqlerr.Unsupported("the character set '%s'", name)
	}
	return CollationOf(set.DefaultCollation()), nil
}

func (c *Collation) String() string { return c.ID.Name() }

// IsRaw reports whether c compares the bytes themselves.
func (c *Collation) IsRaw() bool { return c.raw }

// Upper returns s in capitals.
func (c *Collation) Upper(s string) string { return strings.Map(c.upper(), s) }

// Lower returns s in small letters.
func (c *Collation) Lower(s string) string { return strings.Map(c.lower(), s) }

func (c *Collation) init() {
	tables := charset.Weights(c.String())
	c.primary.init(tables[0])
	for _, table := range tables[1:] {
		finer := new(level)
		finer.init(table)
		c.finer = append(c.finer, finer)
	}
	const unicodeSortLength = 8
	c.bmpOnly = c.ID.Collation().SortLength == unicodeSortLength && !strings.Contains(c.String(), "_520_")
	c.regular = true
	folds := c.sameLetter('a', 'A')
	for a := ' '; a <= '~'; a++ {
		for b := a + 1; b <= '~'; b++ {
			isCasePair := a >= 'A' && a <= 'Z' && b == a+'a'-'A'
			c.regular = c.regular && c.sameLetter(a, b) == (folds && isCasePair)
		}
	}
}

// AppendKey appends bytes that sort as c sorts s. No key is the start of another.
func (c *Collation) AppendKey(dst []byte, s string) []byte {
	if c.raw {
		return appendRawKey(dst, s)
	}
	c.once.Do(c.init)
	dst = c.appendPrimaryKey(dst, s)
	for _, l := range c.finer {
		dst = append(l.append(dst, s), 0)
	}
	return dst
}

func (c *Collation) appendPrimaryKey(dst []byte, s string) []byte {
	start := len(dst)
	dst = c.primary.append(dst, s)
	if c.Padded {
		return c.primary.pad(dst, start)
	}
	return append(dst, 0)
}

// AppendWeights appends bytes that are the same for words that c holds equal, and that begin with those of a prefix.
func (c *Collation) AppendWeights(dst []byte, word string) []byte {
	if c.raw {
		return append(dst, word...)
	}
	c.once.Do(c.init)
	if c.finer == nil {
		return c.primary.append(dst, word)
	}
	for _, r := range word { // the levels take turns, so that a prefix stays one
		dst = c.primary.append(dst, string(r))
		for _, l := range c.finer {
			dst = l.append(dst, string(r))
		}
	}
	return dst
}

// AppendLetters appends the weights of the letters of s, without those of accents and case. c is not raw.
func (c *Collation) AppendLetters(dst []byte, s string) []byte {
	c.once.Do(c.init)
	return c.primary.append(dst, s)
}

// HasPrefix reports whether the weights of s begin with those of prefix, at each level. c is not raw.
func (c *Collation) HasPrefix(s, prefix string) bool {
	c.once.Do(c.init)
	differs := func(l *level) bool { return !bytes.HasPrefix(l.append(nil, s), l.append(nil, prefix)) }
	return !differs(&c.primary) && !slices.ContainsFunc(c.finer, differs)
}

// Compare orders two strings.
func (c *Collation) Compare(a, b string) int {
	if c.raw {
		return strings.Compare(a, b)
	}
	c.once.Do(c.init)
	i := 0
	for n := min(len(a), len(b)); i < n; i++ {
		x, y := c.primary.ascii[a[i]], c.primary.ascii[b[i]]
		if x == 0 || y == 0 { // not a plain ASCII character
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
	if c.finer == nil {
		a, b = a[i:], b[i:]
	}
	if a == b {
		return 0
	}
	var x, y [96]byte
	if max(len(a), len(b)) > 2*startBytes && c.primary.longest == 0 {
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
	dst = c.appendPrimaryKey(dst, s[:n])
	return dst[:len(dst)-1]
}

// SameLetter reports whether LIKE holds two characters equal.
func (c *Collation) SameLetter(a, b rune) bool {
	if c.raw || a == b {
		return a == b
	}
	c.once.Do(c.init)
	return c.sameLetter(a, b)
}

func (c *Collation) sameLetter(a, b rune) bool {
	if c.bmpOnly && max(a, b) > 0xFFFF || !c.primary.same(a, b) {
		return false
	}
	for _, l := range c.finer[:min(len(c.finer), 2)] { // LIKE heeds no kind of kana
		if !l.same(a, b) {
			return false
		}
	}
	return true
}

// FoldsASCII reports whether the ASCII letters equal their other case.
func (c *Collation) FoldsASCII() bool { return c.SameLetter('a', 'A') }

// HasRegularASCII reports whether a printable ASCII character equals only itself and, if c FoldsASCII, its other case.
// That is not so in Turkish, for one.
func (c *Collation) HasRegularASCII() bool {
	if c.raw {
		return true
	}
	c.once.Do(c.init)
	return c.regular
}

// HasContractions reports whether some characters sort otherwise together than apart, as "ch" does in Czech.
func (c *Collation) HasContractions() bool {
	if c.raw {
		return false
	}
	c.once.Do(c.init)
	return c.primary.longest > 0
}

package types

import (
	"bytes"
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

	folder    folder
	spellings sync.Map // rune → []rune

	upper, lower recaser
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
			upper:   newRecaser(func() func(rune) rune { return charset.Recasing(cased, true) }),
			lower:   newRecaser(func() func(rune) rune { return charset.Recasing(cased, false) }),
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

func (c *Collation) init() {
	tables := charset.Weights(c.String())
	c.primary.init(tables[0])
	c.folder.init(&c.primary)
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
	if c.primary.longest == 0 {
		shared := sharedStart(a, b)
		a, b = a[shared:], b[shared:]
	}
	if order, known := c.primary.compare(a, b, c.Padded); known && (order != 0 || c.finer == nil) || a == b {
		return order
	}
	var x, y [96]byte
	return bytes.Compare(c.AppendKey(x[:0], a), c.AppendKey(y[:0], b))
}

// sharedStart returns the bytes of the whole characters with which both texts begin.
func sharedStart(a, b string) int {
	i, n := 0, min(len(a), len(b))
	for i+8 <= n && wordAt(a, i) == wordAt(b, i) {
		i += 8
	}
	for i < n && a[i] == b[i] {
		i++
	}
	continues := func(s string) bool { return i < len(s) && !utf8.RuneStart(s[i]) }
	for i > 0 && (continues(a) || continues(b)) {
		i--
	}
	return i
}

// Letter returns a number that is the same for characters that LIKE holds equal, and seldom for others.
func (c *Collation) Letter(r rune) uint64 {
	if c.raw {
		return uint64(r)
	}
	c.once.Do(c.init)
	e := c.primary.pageOf(r).entries[uint8(r)]
	if e&isLong != 0 {
		return uint64(isLong)
	}
	return uint64(e &^ startsContraction)
}

// Spellings returns the characters that LIKE holds equal to r, in ascending order, or nil if they are very many.
func (c *Collation) Spellings(r rune) []rune {
	if c.raw {
		return []rune{r}
	}
	if known, ok := c.spellings.Load(r); ok {
		return known.([]rune)
	}
	c.once.Do(c.init)
	const most = 256
	all := []rune{r}
	for other := range c.primary.weights.Alike(r) {
		all = append(all, other)
		if len(all) > most {
			return nil
		}
	}
	slices.Sort(all)
	all = slices.DeleteFunc(slices.Compact(all), func(other rune) bool { return !c.SameLetter(r, other) })
	c.spellings.Store(r, all)
	return all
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

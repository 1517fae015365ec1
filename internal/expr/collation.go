package expr

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Origin is MySQL's coercibility: where two collations meet, that of the lower Origin wins.
type Origin int8

// The origins.
const (
	Explicit  Origin = iota - 1 // COLLATE
	Implicit                    // a column
	System                      // USER() and the like
	Literal                     // also a parameter
	Converted                   // the text of a number or date
)

func (o Origin) String() string {
	return [...]string{"EXPLICIT", "IMPLICIT", "SYSCONST", "COERCIBLE", "NUMERIC"}[o+1]
}

// Collation returns the collation of e's text, whatever its type, and that collation's coercibility.
func (e *Expr) Collation() (*types.Collation, Origin) {
	switch {
	case e.Type.Collation != nil:
		return e.Type.Collation, e.Origin
	case e.Type.Kind == types.JSON:
		return types.CollationOf(sql.Collation_utf8mb4_bin), Implicit
	case e.Type.Class() == types.Bytes || e.Type.Kind == types.Bit:
		return types.Binary, Implicit
	}
	return types.Default, Converted
}

// StrongestOrigin returns the coercibility of a text that is computed from args.
func StrongestOrigin(args []*Expr) Origin {
	best := Converted
	for _, arg := range args {
		_, origin := arg.Collation()
		best = min(best, origin)
	}
	return min(best, Literal)
}

// withoutComparing holds the operations that only join texts or choose one, and so allow any collations to meet.
var withoutComparing = []string{"concat", "concat_ws", "group_concat", "case", "coalesce", "lead"}

// CommonCollation returns the collation under which the text of args meets.
func CommonCollation(operation string, args ...*Expr) (*types.Collation, error) {
	c, origin := types.Default, Converted+1
	for _, arg := range args {
		other, its := arg.Collation()
		if its < origin {
			c, origin = other, its
		} else if its == origin && other != c {
			winner := tieBreak(c, other)
			sameCharset := c.ID.CharacterSet() == other.ID.CharacterSet()
			if winner == nil && sameCharset && slices.Contains(withoutComparing, operation) {
				winner = types.CollationOf(c.ID.CharacterSet().BinaryCollation())
			}
			if winner == nil || origin == Explicit {
				return nil, sqlerr.ErrCollationMix.New(
					"Illegal mix of collations (%s,%s) and (%s,%s) for operation '%s'",
					c, origin, other, its, operation)
			}
			c = winner
		}
	}
	return c, nil
}

// tieBreak returns which of two collations of one coercibility wins, or nil: Unicode over a smaller character set,
// and within one set the binary collation.
func tieBreak(a, b *types.Collation) *types.Collation {
	rank := func(c *types.Collation) int64 {
		charset := c.ID.CharacterSet()
		switch {
		case c == types.Binary:
			return 100
		case strings.HasPrefix(charset.Name(), "utf") || charset == sql.CharacterSet_ascii:
			return 2 * (charset.MaxLength() - 1)
		}
		return 1
	}
	x, y := rank(a), rank(b)
	if a.ID.CharacterSet() == b.ID.CharacterSet() {
		x = types.BoolValue(strings.HasSuffix(a.String(), "_bin")).Int()
		y = types.BoolValue(strings.HasSuffix(b.String(), "_bin")).Int()
	}
	if x > y {
		return a
	}
	if y > x {
		return b
	}
	return nil
}

// NewCollate returns e COLLATE c.
func NewCollate(e *Expr, c *types.Collation) *Expr {
	collated := *AsText(e, c)
	collated.Origin = Explicit
	return &collated
}

package dialect

import (
	"context"

	"github.com/firndb/firn/internal/sqlerr"
)

// The parser and the binder recurse, so these bound their stacks.
const (
	MaxStatementBytes = 1 << 30
	MaxTokens         = 4_000_000  // of one statement; rows of literal VALUES do not count
	MaxValues         = 10_000_000 // in rows of literal VALUES
	MaxNesting        = 190        // parentheses, CASEs, or blocks of a routine
	MaxOperators      = 2_000      // on the way from an expression's root to one leaf
	MaxChain          = 100_000    // terms joined by AND, OR or UNION, which are balanced
)

// How much is read between two looks at a context.
const (
	cancelCheckBytes  = 16 << 10
	cancelCheckTokens = 2048
)

// checkCancel returns the context's error, but looks only once in a while: i counts the caller's tokens.
func checkCancel(ctx context.Context, i int) error {
	if i%cancelCheckTokens != cancelCheckTokens-1 {
		return nil
	}
	return ctx.Err()
}

var errTooLong = sqlerr.ErrNetPacketTooLarge.New("The statement is longer than %d bytes", MaxStatementBytes)

func limitError(what string, limit int) error {
	return sqlerr.ErrStackOverrun.New("The statement is too complex: it has more than %d %s", limit, what)
}

// checkDepth refuses tokens whose tree would be too deep, and returns the length of their longest chain.
func checkDepth(ctx context.Context, tokens []token) (longest int, err error) {
	type level struct{ operators, chain, unbalanced int }
	var outer []level
	var here level
	above := 0
	for i, t := range tokens {
		if err := checkCancel(ctx, i); err != nil {
			return 0, err
		}
		switch {
		case t.isAny("(", "case"):
			outer = append(outer, here)
			above += here.operators
			here = level{}
			if len(outer) > MaxNesting {
				return 0, limitError("levels of nesting", MaxNesting)
			}
		case t.isAny(")", "end") && len(outer) > 0:
			here, outer = outer[len(outer)-1], outer[:len(outer)-1]
			above -= here.operators
		case t.isAny("and", "or", "&&", "||", "union"):
			here.operators, here.chain = 0, here.chain+1
			longest = max(longest, here.chain)
			if longest > MaxChain {
				return 0, limitError("terms joined by AND, OR or UNION", MaxChain)
			}
		case t.isAny("xor", "except", "intersect", "join"):
			here.operators, here.unbalanced = 0, here.unbalanced+1
			if here.unbalanced > MaxOperators {
				return 0, limitError("terms joined by XOR, EXCEPT, INTERSECT or JOIN", MaxOperators)
			}
		case t.isAny(",", "when", "then", "else"):
			here.operators = 0
		case t.kind == tSymbol && !t.is("."), i > 0 && t.isAny("not", "div", "mod", "is", "like", "collate", "binary"):
			here.operators++
			if above+here.operators > MaxOperators {
				return 0, limitError("operators in one expression", MaxOperators)
			}
		}
	}
	return longest, nil
}

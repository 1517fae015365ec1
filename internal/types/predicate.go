package types

// Verdict says for how many rows of a partition a condition is true. The order makes AND a min and OR a max.
type Verdict uint8

// The verdicts. Some is always a safe answer.
const (
	None Verdict = iota
	Some
	All
)

// PredicateOp is the kind of a Predicate.
type PredicateOp uint8

// The kinds of Predicate.
const (
	Unknown PredicateOp = iota // may be true for any row: always Some
	Within                     // Column's value is in Domain
	And                        // of Args; true if there are none
	Or                         // of Args; false if there are none
	Judged                     // only for pruning: Judge knows
)

// Predicate is what metadata can test of a filter. It has no NOT: that is folded into the domains.
type Predicate struct {
	Op     PredicateOp
	Column int
	Domain *Domain
	Args   []*Predicate
	Judge  func(partition int) Verdict
}

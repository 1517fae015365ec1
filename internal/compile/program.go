package compile

import (
	"slices"
	"sync/atomic"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// program is a query or an expression, compiled for one key and for the types of what it reads. It never changes.
// Its parameters are the statement's arguments, and then its slots.
type program struct {
	key     key
	strict  bool
	args    []types.Type
	reads   []int // of a scalar: the only arguments that matter to it
	assumed []assumption
	slots   []bind.Slot
	tables  []tableSize

	withoutLooseDates []*store.Table // the tables that it takes to have none

	// One of these is set.
	query    *plan.Query
	scalar   *expr.Expr
	searches map[*expr.Function]*search

	singleUse    bool // it has values of one run in it
	usesSession  bool // its functions run statements or change the session, so it must end before the session goes on
	readsProfile bool
}

// tableSize is how large a table was when a plan was chosen.
type tableSize struct {
	table *store.Table
	rows  int64
}

// takeArguments puts the values of the arguments in dst's memory, and reports whether p was compiled for their types.
func (p *program) takeArguments(rn *Runner, args []types.Typed, dst []types.Value) ([]types.Value, bool) {
	dst = vector.Resize(dst, len(args))
	take := func(i int) bool {
		dst[i] = args[i].Value
		return p.args[i] == args[i].Type
	}
	for i := 0; p.scalar == nil && i < len(args); i++ {
		if !take(i) {
			return dst, false
		}
	}
	for _, i := range p.reads {
		if !take(i) {
			return dst, false
		}
	}
	for _, a := range p.assumed {
		if a.test(rn, a.param, args[a.param].Value) != a.outcome {
			return dst, false
		}
	}
	return dst, true
}

// parameters returns p's parameters in dst's memory, or false if p is not the program for c.
func (p *program) parameters(c *Context, dst []types.Value) (_ []types.Value, fits bool, err error) {
	metLooseDate := slices.ContainsFunc(p.withoutLooseDates, (*store.Table).HasLooseDates)
	if p.key != c.key() || p.strict != c.Strict || metLooseDate {
		return nil, false, nil
	}
	dst, fits = p.takeArguments(c.run.runner, c.Args, dst)
	if !fits {
		return nil, false, nil
	}
	for i := range p.slots {
		v, err := c.run.load(&p.slots[i])
		if err != nil || v.Type != p.slots[i].Type {
			return nil, false, err
		}
		dst = append(dst, v.Value)
	}
	return dst, true, nil
}

// outgrown reports whether a table has changed in size so much that another plan may be better.
func (p *program) outgrown(s *store.Store) bool {
	const factor, slack = 4, 64
	for _, t := range p.tables {
		if now := s.RowCount(t.table); now > factor*t.rows+slack || t.rows > factor*now+slack {
			return true
		}
	}
	return false
}

// programCache holds the last few programs made from one tree.
type programCache struct{ recent atomic.Pointer[[]*program] }

const maxPrograms = 8

func (pc *programCache) all() []*program {
	if list := pc.recent.Load(); list != nil {
		return *list
	}
	return nil
}

// find returns the program for c, or nil, and its parameters in dst's memory.
func (pc *programCache) find(c *Context, dst []types.Value) (*program, []types.Value, error) {
	for _, p := range pc.all() {
		params, fits, err := p.parameters(c, dst)
		if err != nil {
			return nil, nil, err
		}
		if fits && !p.outgrown(c.Store) {
			return p, params, nil
		}
	}
	return nil, nil, nil
}

// keep adds a new program, unless it serves one run only, and drops those that are out of date.
func (pc *programCache) keep(c *Context, p *program) {
	if p.singleUse {
		return
	}
	kept := []*program{p}
	for _, old := range pc.all() {
		if old.key.catalog == p.key.catalog && len(kept) < maxPrograms && !old.outgrown(c.Store) {
			kept = append(kept, old)
		}
	}
	pc.recent.Store(&kept)
}

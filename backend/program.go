package backend

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/rules"
)

// program is a query or an expression, compiled for one key and for the types of what it reads.
// Its parameters are the statement's arguments, and then its places.
type program struct {
	key     planKey
	strict  bool // as the execution was
	args    []types.Type
	reads   []int // of a scalar: the only arguments that matter to it
	assumed []assumption
	places  []place
	tables  []tableSize

	query  *plan.Query
	scalar *expr.Expr
	keyed  *keyedRead // a quicker way to run query, if there is one

	once         bool // it has values of one run in it
	eager        bool // it reaches into the session, so it must end before the session goes on
	readsProfile bool
}

// tableSize is how large a table was when a plan was chosen.
type tableSize struct {
	table *store.Table
	rows  int64
}

// fill returns p's parameters for this run in dst's memory, or false if p is not the program for it.
func (p *program) fill(x *execution, dst []types.Value) (_ []types.Value, fits bool, err error) {
	if p.key != x.key() || p.strict != x.strict {
		return nil, false, nil
	}
	dst = vector.Resize(dst, len(x.args))
	take := func(i int) bool {
		dst[i] = x.args[i].Value
		return p.args[i] == x.args[i].Type
	}
	for i := 0; p.scalar == nil && i < len(x.args); i++ {
		if !take(i) {
			return nil, false, nil
		}
	}
	for _, i := range p.reads {
		if !take(i) {
			return nil, false, nil
		}
	}
	if !p.suits(x.session, x.args) {
		return nil, false, nil
	}
	for i := range p.places {
		v, err := x.load(&p.places[i])
		if err != nil || v.Type != p.places[i].typ {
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

// programs holds the last few programs made from one tree.
type programs struct{ recent atomic.Pointer[[]*program] }

const maxPrograms = 8

// get returns the program for this run, and its parameters in dst's memory.
func (ps *programs) get(
	x *execution, dst []types.Value, compile func() (*program, error),
) (*program, []types.Value, error) {
	var recent []*program
	if list := ps.recent.Load(); list != nil {
		recent = *list
	}
	for _, p := range recent {
		if params, fits, err := p.fill(x, dst); err != nil || fits && !p.outgrown(x.engine.store) {
			return p, params, err
		}
	}
	p, err := compile()
	if err != nil {
		return nil, nil, err
	}
	if !p.once {
		kept := []*program{p}
		for _, old := range recent {
			if old.key.catalog == p.key.catalog && len(kept) < maxPrograms && !old.outgrown(x.engine.store) {
				kept = append(kept, old)
			}
		}
		ps.recent.Store(&kept)
	}
	params, _, err := p.fill(x, dst)
	return p, params, err
}

// optimizer is go-mysql-server's analyzer with Firn's rules, and none of its own: those work on other nodes.
var optimizer = sync.OnceValue(func() *analyzer.Analyzer {
	a := &analyzer.Analyzer{}
	rules.Install(a)
	return a
})

// query is a SELECT that is compiled when it is run.
type query struct {
	tree   sqlparser.SelectStatement
	scope  *scope
	rowIDs bool
	programs
}

func newQuery(ctx context.Context, q *dialect.Query, in *scope) (*query, error) {
	tree, err := q.Select(ctx)
	return &query{tree: tree, scope: in}, err
}

// variant returns a query like q, of another tree.
func (q *query) variant(tree sqlparser.SelectStatement, rowIDs bool) *query {
	return &query{tree: tree, scope: q.scope, rowIDs: rowIDs}
}

func (q *query) program(x *execution, source plan.Source) (*program, []types.Value, error) {
	return q.get(x, nil, func() (*program, error) {
		b := x.newBinder(q.scope, q.tree)
		o := b.options()
		o.RowIDs = q.rowIDs
		b.source = source
		var bound *plan.Query
		err := b.settle(func() (err error) {
			bound, err = bind.Query(x.ctx, q.tree, o)
			return err
		})
		if err != nil {
			return nil, err
		}
		settings := x.settings.optimizer()
		b.program.query = bound
		if settings.Params, _, err = b.program.fill(x, nil); err != nil {
			return nil, err
		}
		if _, err := optimizer().Analyze(x.ctx, rules.Node(bound, source, settings), nil,
			&sql.QueryFlags{}); err != nil {
			return nil, err
		}
		b.program.keyed = newKeyedRead(b.program)
		return b.program, nil
	})
}

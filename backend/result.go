package backend

import (
	"context"

	"github.com/firndb/firn/internal/api"
	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// outcome is an api.Result.
type outcome struct {
	columns            []plan.Output
	affected, insertID int64
	following          *outcome

	rows   *vector.Batch // if they are all there
	stream *stream

	lender *keyedRun // gets lent back at Close
	lent   *keyedRows
}

// published returns an outcome as an interface that is nil beside an error.
func published(r *outcome, err error) (api.Result, error) {
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (r *outcome) Columns() []plan.Output { return r.columns }

func (r *outcome) Counts() (affected, insertID int64) { return r.affected, r.insertID }

func (r *outcome) Following() api.Result {
	if r.following == nil {
		return nil
	}
	return r.following
}

func (r *outcome) Next() (_ *vector.Batch, err error) {
	defer guard(&err)
	if r.stream == nil {
		rows := r.rows
		r.rows = nil
		return rows, nil
	}
	rows, err := r.stream.next()
	if rows == nil {
		err = numbered(r.stream.ctx, err)
		r.Close()
	}
	return rows, err
}

func (r *outcome) Close() {
	if r.stream != nil {
		r.stream.close()
	}
	if r.lent != nil {
		r.lender.rows = r.lent
	}
	r.stream, r.rows, r.lent = nil, nil, nil
}

// buffer reads the rest of the rows into memory.
func (r *outcome) buffer() (err error) {
	if s := r.stream; s != nil {
		r.stream = nil
		r.rows, err = s.all()
		return numbered(s.ctx, err)
	}
	return nil
}

// resultList chains results.
type resultList struct {
	first, last *outcome
	bytes       int64
}

// add appends a result, unless those that have rows would then hold more than some bytes.
func (l *resultList) add(r *outcome, most int64) error {
	const overhead = 512
	for held := r; held != nil; held = held.following {
		if held.rows != nil {
			l.bytes += int64(held.rows.Size() + overhead*(1+len(held.columns)))
		}
	}
	if l.first != nil && l.bytes > most {
		return tooManyRows(most)
	}
	if l.first == nil {
		l.first = r
	} else {
		l.last.following = r
	}
	for l.last = r; l.last.following != nil; {
		l.last = l.last.following
	}
	return nil
}

func tooManyRows(most int64) error {
	return sqlerr.ErrOutOfMemory.New(
		"Out of memory: the rows that the statement must hold at once need more than %d bytes. "+
			"Choose fewer rows, or raise memory_limit", most)
}

// tabulate returns rows as a result.
func tabulate(columns []plan.Column, rows [][]types.Value) *outcome {
	r := &outcome{rows: batchOf(columns, rows)}
	for _, c := range columns {
		r.columns = append(r.columns, plan.Output{Name: c.Name, Type: c.Type, NotNull: c.NotNull})
	}
	return r
}

func batchOf(columns []plan.Column, rows [][]types.Value) *vector.Batch {
	b := &vector.Batch{}
	for _, c := range columns {
		b.Cols = append(b.Cols, vector.New(c.Type))
	}
	for _, row := range rows {
		b.AppendRow(row)
	}
	return b
}

// stream is a running query.
type stream struct {
	ctx      context.Context
	session  *session
	program  *program
	run      *exec.Result
	snapshot *store.Statement
	pasts    []*store.Past
	stop     context.CancelFunc
	rows     int64
	counted  bool // the rows are what FOUND_ROWS() reports
}

// open starts q on a snapshot, which becomes the stream's to close.
func (x *execution) open(q *query, snapshot *store.Statement) (s *stream, err error) {
	defer func() {
		if s == nil {
			snapshot.Close()
		}
	}()
	p, params, err := q.program(x, snapshot)
	if err != nil {
		return nil, err
	}
	env := exec.Env{
		Ctx: x.ctx,

		Source: snapshot,

		Params: params,

		Strict: x.env.Strict,

		Random: x.random,

		Threads: x.options.Threads,
		Memory:  x.engine.memory,

		TempDir: x.engine.tempDir(),

		MaxRecursion: x.settings.maxRecursion,

		MaxConcat: x.settings.maxConcat,

		MaxGrowth: x.engine.maxHeld(),
	}
	if p.eager {
		env.Threads = 1
	}
	run, err := exec.Start(p.query, env)
	if err != nil {
		return nil, err
	}
	x.measured = run
	x.keepProfile = x.keepProfile || p.readsProfile
	return &stream{ctx: x.ctx.Context, session: x.session, program: p, run: run, snapshot: snapshot}, nil
}

// read starts q on the transaction's snapshot.
func (x *execution) read(q *query) (*stream, error) { return x.open(q, x.begun().Read(x.ctx)) }

// queryAll returns all rows of q.
func (x *execution) queryAll(q *query) ([]plan.Output, *vector.Batch, error) {
	s, err := x.read(q)
	if err != nil {
		return nil, nil, err
	}
	rows, err := s.all()
	return s.columns(), rows, err
}

func (s *stream) columns() []plan.Output { return s.program.query.Columns }

func (s *stream) next() (*vector.Batch, error) {
	rows, err := s.run.Next()
	if rows != nil {
		s.rows += int64(rows.Len)
	}
	return rows, err
}

// each calls f for each batch.
func (s *stream) each(f func(*vector.Batch) error) error {
	for {
		rows, err := s.next()
		if rows == nil || err != nil {
			return err
		}
		if err := f(rows); err != nil {
			return err
		}
	}
}

// rest returns the rows that are left.
func (s *stream) rest() (*vector.Batch, error) {
	all := &vector.Batch{}
	for _, e := range s.program.query.Results {
		all.Cols = append(all.Cols, vector.New(e.Type))
	}
	held, most := int64(0), s.session.engine.maxHeld()
	return all, s.each(func(rows *vector.Batch) error {
		// A dictionary's codes become strings, and the vectors have room to grow.
		held += int64(rows.Size() + 12*rows.Len*len(all.Cols))
		if held > most {
			return tooManyRows(most)
		}
		for _, v := range all.Cols {
			v.Reserve(all.Len + rows.Len)
		}
		all.AppendBatch(rows, nil)
		return nil
	})
}

// all is rest and close.
func (s *stream) all() (*vector.Batch, error) {
	defer s.close()
	return s.rest()
}

func (s *stream) close() {
	s.run.Close()
	s.snapshot.Close()
	for _, past := range s.pasts {
		past.Close()
	}
	if s.stop != nil {
		s.stop()
	}
	if s.counted {
		s.session.stock.info.FoundRows.Store(s.rows)
	}
}

package compile

import (
	"context"
	"math"

	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Stream is a running query.
type Stream struct {
	ctx       context.Context
	session   *session.Session
	program   *program
	params    []types.Value
	run       *exec.Result
	snapshot  *store.Snapshot
	locker    *scanLocker // nil if it takes no locks
	histories []*store.HistoricalView
	opened    []*openedTable
	rows      int64
	counted   bool // the rows are what FOUND_ROWS() reports
}

// Columns returns the columns of the query's result.
func (s *Stream) Columns() []plan.Output { return s.program.query.Columns }

func (s *Stream) next() (*vector.Batch, error) {
	rows, err := s.run.Next()
	if rows != nil {
		s.rows += int64(rows.Len)
	}
	return rows, err
}

// Each calls f for each batch.
func (s *Stream) Each(f func(*vector.Batch) error) error {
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
func (s *Stream) rest() (*vector.Batch, error) {
	rows, _, err := s.take(math.MaxInt)
	return rows, err
}

// take returns the rows that are left, or stops once it has some number of them and says that there may be more.
func (s *Stream) take(enough int) (_ *vector.Batch, more bool, err error) {
	const valueOverhead = 12 // a dictionary's codes become strings, and the vectors have room to grow
	all := vector.NewBatch(expr.Types(s.program.query.Results))
	held, most := int64(0), s.session.Instance.MaxHeld()
	for all.Len < enough {
		rows, err := s.next()
		if rows == nil || err != nil {
			return all, false, err
		}
		held += int64(rows.Size() + valueOverhead*rows.Len*len(all.Cols))
		if held > most {
			return nil, false, tooManyRows(most)
		}
		for _, v := range all.Cols {
			v.Reserve(all.Len + rows.Len)
		}
		all.AppendBatch(rows, nil)
	}
	return all, true, nil
}

// All returns the rows that are left, and closes s.
func (s *Stream) All() (*vector.Batch, error) {
	defer s.Close()
	return s.rest()
}

// Close stops the query, and lets go of its snapshot.
func (s *Stream) Close() {
	s.run.Close()
	s.snapshot.Close()
	for _, past := range s.histories {
		past.Close()
	}
	releaseTables(&s.opened)
	if s.counted {
		s.session.Info.FoundRows.Store(s.rows)
	}
}

func tooManyRows(most int64) error {
	return sqlerr.ErrOutOfMemory.New(
		"Out of memory: the rows that the statement must hold at once need more than %d bytes. "+
			"Choose fewer rows, or raise memory_limit", most)
}

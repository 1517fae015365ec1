package exec

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// pointJoiner is a PointReader's memory for one of its joins.
type pointJoiner struct {
	cursor  plan.Cursor
	key     []types.Value
	ids     []int64
	touched []int
	columns vector.Batch // those of the reader's rows that it fills
}

// PointJoinCounts is what a join of a point access did.
type PointJoinCounts struct {
	Found, Matched, Given int32 // rows: that were read, that passed the conditions, and that came out of the join
	Partitions            int32 // that they were read from
}

// startJoins shares out the columns of the rows, of which the driving table has the first.
func (p *PointReader) startJoins() {
	joins, rest := p.access.Joins, p.rows.Cols[len(p.access.Positions):]
	if len(joins) > 0 && p.joiners == nil {
		p.joiners = make([]pointJoiner, plan.MaxPointJoins)
	}
	for i := range joins {
		joiner, width := &p.joiners[i], len(joins[i].Positions)
		joiner.columns = vector.Batch{Cols: rest[:width]}
		joiner.touched = joiner.touched[:0]
		rest = rest[width:]
	}
}

// join gives the current row a value in each joined column, even if it has failed, and reports whether it still passes.
func (p *PointReader) join(passes bool) (_ bool, err error) {
	for i := range p.access.Joins {
		j, joiner, counts := &p.access.Joins[i], &p.joiners[i], &p.Counts.Joins[i]
		matched := false
		if passes {
			if matched, err = p.lookUp(j, joiner, p.Joined[i]); err != nil {
				return false, err
			}
		}
		if joiner.columns.Len > p.row {
			counts.Found++
		}
		if matched {
			counts.Matched++
		} else {
			joiner.setNull(p.row)
		}
		passes = matched || passes && j.Join.Kind == plan.LeftJoin
		if passes {
			counts.Given++
		}
	}
	return passes, nil
}

// lookUp appends the row that has the current row's key, if there is one, and reports whether the two match.
func (p *PointReader) lookUp(j *plan.PointJoin, joiner *pointJoiner, table plan.IndexReader) (matched bool, err error) {
	joiner.key = joiner.key[:0]
	for _, e := range j.Key {
		v, err := e.Eval(p.env, p.value)
		if err != nil || v.IsNull() {
			return false, err
		}
		joiner.key = append(joiner.key, v)
	}
	if joiner.cursor, err = table.Seek(j.Index, plan.KeyRange{Equal: joiner.key}, joiner.cursor); err != nil {
		return false, err
	}
	if joiner.ids, err = joiner.cursor.NextIDs(joiner.ids[:0], 1); len(joiner.ids) == 0 || err != nil {
		return false, err
	}
	if joiner.touched, err = table.Fetch(&joiner.columns, joiner.ids, j.Positions, joiner.touched); err != nil {
		return false, err
	}
	return expr.AllHold(j.Residual, p.env, p.value)
}

// setNull makes a row NULL, which is either the last or the next.
func (joiner *pointJoiner) setNull(row int) {
	for _, v := range joiner.columns.Cols {
		if joiner.columns.Len > row {
			v.SetNull(row)
		} else {
			v.Append(types.Value{})
		}
	}
	joiner.columns.Len = row + 1
}

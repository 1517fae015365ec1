package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// Counts is what one operator did.
type Counts struct {
	RowsOut           int64
	PartitionsTotal   int64
	PartitionsScanned int64 // those of which some column data was read
	RowsScanned       int64
	TimeNS            int64 // its own, summed over the workers
	BytesSpilled      int64
	PartitionMap      string // the Fate of each of a scan's partitions, the last time that it ran
	RowByRow          string // why it computed rows one at a time, if it did
}

// Fate is what a scan did with a partition.
type Fate = byte

// The fates.
const (
	Read         Fate = 'r'
	FromMetadata Fate = 'm'
	ByFilter     Fate = 'f'
	ByLearning   Fate = 'l'
	ByJoin       Fate = 'j'
	ByTopK       Fate = 't'
	NotNeeded    Fate = '-'
)

// Measured is a row of query_profile(). Parents come before their inputs.
type Measured struct {
	Step, ID         int
	ParentID         int // -1 for the Result of a step
	Operator, Detail string
	Counts
	Vectorized bool
	Clause     int // the same for a WithClause and its WithReferences
}

// Run is what a run of a query has to tell.
type Run interface {
	// Counts returns the counts of the operator of that number, and anything to add to its detail.
	Counts(number int) (Counts, string)
	// Step returns the row that a subquery without parameters gave, and whether it ran.
	Step(*Subquery) (row []types.Value, ran bool)
}

type profiler struct {
	q     *Query
	run   Run // nil for EXPLAIN
	rows  []Measured
	steps map[*Subquery]int
	shown map[*Tree]bool
}

// Profile lists q's operators, with the counts of a run if there was one.
func Profile(q *Query, run Run) []Measured {
	p := &profiler{q: q, run: run, steps: map[*Subquery]int{}, shown: map[*Tree]bool{}}
	for _, s := range q.Subqueries {
		if s.RunOnce && !p.isConstant(s) {
			p.steps[s] = len(p.steps) + 1
			p.step(p.steps[s], &s.Tree, "")
		}
	}
	var inlined []string
	for _, c := range q.CTEs {
		if c.Inlined {
			inlined = append(inlined, fmt.Sprintf("%s is inlined: %s", c.Name, c.Reason))
		}
	}
	p.step(len(p.steps)+1, &q.Tree, clause("; ", strings.Join(inlined, "; ")))
	return p.rows
}

// isConstant reports whether a subquery is answered from metadata alone, and so is no step.
func (p *profiler) isConstant(s *Subquery) bool {
	constant, scans := true, 0
	Walk(&s.Root, func(ref *Node) {
		switch n := (*ref).(type) {
		case *Aggregate:
			scan, bare := n.Input.(*Scan)
			if filter, ok := n.Input.(*Filter); ok && p.run != nil {
				scan, bare = filter.Input.(*Scan)
			}
			if n.FromMetadata && bare && p.counts(scan).PartitionsScanned == 0 {
				scans--
			}
		case *Scan:
			scans++
		case *Project, *Filter, *Values:
		default:
			constant = false
		}
	})
	return constant && scans == 0 && !s.IsVolatile
}

func (p *profiler) counts(n Node) (c Counts) {
	if p.run != nil {
		c, _ = p.run.Counts(n.Number())
	}
	return c
}

func (p *profiler) name(e *expr.Expr) string {
	s := SubqueryOf(e)
	if step, ok := p.steps[s]; ok {
		return fmt.Sprintf("Subquery(Step %d)", step)
	}
	if !s.RunOnce {
		return "Subquery(" + namer(p.name).list(e.Args) + ")"
	}
	if p.run != nil {
		if row, ran := p.run.Step(s); ran {
			return expr.Quote(e.Type, row[e.ID])
		}
	}
	return "Metadata(" + namer(p.name).list(s.Results) + ")"
}

func (p *profiler) add(step, parent int, operator, detail string, number int) int {
	row := Measured{Step: step, ID: len(p.rows), ParentID: parent, Operator: operator, Detail: detail, Vectorized: true}
	if p.run != nil && number >= 0 {
		var note string
		row.Counts, note = p.run.Counts(number)
		row.Detail += clause("; ", note) + clause("; row by row for ", row.RowByRow)
		row.Vectorized = row.RowByRow == ""
	}
	p.rows = append(p.rows, row)
	return row.ID
}

func (p *profiler) step(step int, t *Tree, note string) {
	id := p.add(step, -1, "Result", namer(p.name).list(t.Results)+note, -1)
	p.rows[id].RowsOut = p.counts(t.Root).RowsOut
	p.operator(step, id, t.Root)
}

func (p *profiler) once(t *Tree) bool {
	first := !p.shown[t]
	p.shown[t] = true
	return first
}

// accessPaths says how a scan is going to use indexes, as far as that is known before it runs.
func (p *profiler) accessPaths(scan *Scan) string {
	points := []*PointAccess{p.q.Point}
	for _, s := range p.q.Subqueries {
		points = append(points, s.Point)
	}
	for _, point := range points {
		if probe := point.ProbeOf(scan); probe != nil {
			return "; " + probe.String()
		}
	}
	return clause("; may follow the order of ", strings.Join(scan.Follows, ", ")) +
		clause("; may unite ranges of ", strings.Join(scan.Unites, ", "))
}

func (p *profiler) operator(step, parent int, n Node) {
	operator, detail := describe(n, p.name)
	if scan, ok := n.(*Scan); ok && p.run == nil { // a run tells for itself
		detail += p.accessPaths(scan)
	}
	id := p.add(step, parent, operator, detail, n.Number())
	switch n := n.(type) {
	case *ForeignScan:
		p.rows[id].Vectorized = false
	case *Reference:
		p.rows[id].Clause = n.CTE.Number()
		if c := n.CTE; p.once(&c.Tree) {
			detail := fmt.Sprintf("%s (%s) is materialized: %s", c.Name, namer(p.name).list(c.Results), c.Reason)
			clause := p.add(step, id, "WithClause", detail, c.Number())
			p.rows[clause].Clause = c.Number()
			p.operator(step, clause, c.Root)
		}
	}
	for _, input := range n.Inputs() {
		p.operator(step, id, *input)
	}
	Uses(n, func(s *Subquery) {
		if !s.RunOnce && p.once(&s.Tree) {
			p.operator(step,
				p.add(step, id, "Subquery", clause("run for each value of ", namer(p.name).list(s.Params)), -1), s.Root)
		}
	})
}

// Explain returns the lines of EXPLAIN.
func Explain(q *Query) []string {
	return draw(Profile(q, nil), func(Measured) string { return "" })
}

// ExplainAnalyze returns the lines of EXPLAIN ANALYZE.
func ExplainAnalyze(profile []Measured) []string {
	return draw(profile, func(m Measured) string {
		text := fmt.Sprintf("  [rows=%d", m.RowsOut)
		if m.Operator == "TableScan" {
			text += fmt.Sprintf(" partitions=%d/%d", m.PartitionsScanned, m.PartitionsTotal)
		}
		if m.BytesSpilled > 0 {
			text += fmt.Sprintf(" spilled=%d", m.BytesSpilled)
		}
		return text + fmt.Sprintf(" time=%v]", time.Duration(m.TimeNS).Round(time.Microsecond))
	})
}

func draw(rows []Measured, suffix func(Measured) string) []string {
	var lines []string
	indents := make([]string, len(rows))
	last := make([]int, len(rows))
	for _, m := range rows {
		if m.ParentID >= 0 {
			last[m.ParentID] = m.ID
		}
	}
	several := slices.ContainsFunc(rows, func(m Measured) bool { return m.Step > 1 })
	for _, m := range rows {
		prefix := ""
		switch {
		case m.ParentID < 0 && several:
			lines = append(lines, fmt.Sprintf("Step %d", m.Step))
		case m.ParentID < 0:
		case last[m.ParentID] == m.ID:
			prefix = indents[m.ParentID] + "└─ "
			indents[m.ID] = indents[m.ParentID] + "   "
		default:
			prefix = indents[m.ParentID] + "├─ "
			indents[m.ID] = indents[m.ParentID] + "│  "
		}
		if !m.Vectorized && m.RowByRow == "" {
			m.Detail += " (row by row)"
		}
		lines = append(lines, prefix+m.Operator+clause(" ", m.Detail)+suffix(m))
	}
	return lines
}

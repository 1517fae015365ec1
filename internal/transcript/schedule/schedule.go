// Package schedule plays the interleaved steps of several transactions on a database, through database/sql.
//
// A file of schedules has records with blank lines between them. The first is the set-up, a statement on each line.
// Each of the others has a name, steps that begin with the number of their connection, and a line for each isolation
// level. That line has each step's rows, rows affected or error, and after "=>" the tables' final rows:
//
//	# lost update
//	1 update t set v=11 where id=1
//	2 update t set v=12 where id=1
//	1 commit
//	2 commit
//	read committed: 1 | waits, 1 | 0 | 0 => t[[1 12]]
//
// Every connection has begun a transaction. A step that waits holds up only the later steps of its own connection.
package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The results that end a connection's part in a schedule.
const (
	Deadlock = "error 1213"
	Skipped  = "-" // a step that comes after its connection's deadlock
)

const waitsPrefix = "waits, "

// A Step is a statement for one connection. Connections count from 1.
type Step struct {
	Conn int
	SQL  string
}

func (s Step) String() string { return fmt.Sprint(s.Conn, " ", s.SQL) }

// A Schedule is a record of a file, with its outcome at each isolation level.
type Schedule struct {
	Name     string
	Steps    []Step
	Outcomes map[string]Outcome
}

// An Outcome is what a schedule gave.
type Outcome struct {
	Results []string // for each step
	Waited  []bool   // for each step: it was blocked, or stood behind one that was
	Final   string
	Order   []int // the steps as they ended, without the skipped ones. A file does not record it
}

// Agrees reports whether two outcomes differ at most in which steps waited.
func (o Outcome) Agrees(other Outcome) bool {
	return slices.Equal(o.Results, other.Results) && o.Final == other.Final
}

func (o Outcome) String() string {
	results := slices.Clone(o.Results)
	for i, waited := range o.Waited {
		if waited && results[i] != Skipped {
			results[i] = waitsPrefix + results[i]
		}
	}
	return strings.Join(results, " | ") + " => " + o.Final
}

// Parse reads a file of schedules.
func Parse(text string) (setup []string, all []Schedule, err error) {
	records := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n\n")
	for _, record := range records[1:] {
		lines := strings.Split(record, "\n")
		s := Schedule{Name: strings.TrimPrefix(lines[0], "# "), Outcomes: map[string]Outcome{}}
		for _, line := range lines[1:] {
			if !s.parseLine(line) {
				return nil, nil, fmt.Errorf("schedule %q: %q is neither a step nor an outcome", s.Name, line)
			}
		}
		all = append(all, s)
	}
	return strings.Split(records[0], "\n"), all, nil
}

func (s *Schedule) parseLine(line string) bool {
	word, rest, _ := strings.Cut(line, " ")
	if conn, err := strconv.Atoi(word); err == nil {
		s.Steps = append(s.Steps, Step{conn, rest})
		return conn > 0
	}
	level, rest, _ := strings.Cut(line, ": ")
	results, final, found := strings.Cut(rest, " => ")
	o := Outcome{Final: final}
	for text := range strings.SplitSeq(results, " | ") {
		result, waited := strings.CutPrefix(text, waitsPrefix)
		o.Results = append(o.Results, result)
		o.Waited = append(o.Waited, waited)
	}
	s.Outcomes[level] = o
	return found && len(o.Results) == len(s.Steps)
}

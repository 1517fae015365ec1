package main

import (
	"slices"

	"github.com/firndb/firn/internal/transcript/schedule"
)

// A finding is something that is counted about a schedule.
type finding string

// Each schedule has one of the first five, and may have the others.
const (
	same              finding = "the same as MySQL"
	witnessed         finding = "as MySQL in another interleaving"
	piecewise         finding = "as MySQL, but a plain read needs an interleaving of its own"
	withIndexes       finding = "as MySQL, but only with an index on each column"
	unexplained       finding = "UNEXPLAINED"
	onlyFirnWaits     finding = "Firn waits where MySQL does not"
	onlyFirnDeadlocks finding = "Firn has a deadlock and MySQL has none"
	nothing           finding = ""
)

var findings = []finding{same, witnessed, piecewise, withIndexes, unexplained, onlyFirnWaits, onlyFirnDeadlocks}

// A trial is a schedule with its outcome on each engine.
type trial struct {
	steps       []step
	firn, mysql schedule.Outcome
}

func (p *pair) play(steps []step) trial {
	return trial{steps, p.onFirn(steps), p.mysql.play(p.theme, steps)}
}

// judge compares a trial's outcomes. An outcome that InnoDB prevents only by waiting for rows that do not match is
// counted apart: an application cannot rely on that, as a new index takes it away.
func (p *pair) judge(t trial) finding {
	if t.firn.Final == t.mysql.Final && slices.EqualFunc(t.firn.Results, t.mysql.Results, isAlike) {
		return same
	}
	f := p.search(t, p.mysql)
	if f == unexplained && p.search(t, p.indexed) != unexplained {
		return withIndexes
	}
	return f
}

// search looks for a witness: an interleaving of the same transactions in which MySQL commits what Firn committed, with
// the same results and final rows.
//
// Where InnoDB locks more than a statement asks for, it keeps apart two transactions that do not conflict, and so one
// of them sees the other in its plain reads. No interleaving then need give all that Firn gave. Such a schedule is
// piecewise if one witness gives all writes, locking reads and final rows, and each plain read has a witness of its
// own. Under SERIALIZABLE every read locks, and nothing is piecewise.
func (p *pair) search(t trial, m *mysqlPlayer) finding {
	committed := t.committed()
	var confirmed []int
	for order := range t.interleavings() {
		got := m.play(p.theme, pick(t.withVictimsRolledBack(), order))
		var equal, different []int
		for at, i := range order {
			if isAlike(t.firn.Results[i], got.Results[at]) {
				equal = append(equal, i)
			} else if slices.Contains(committed, i) {
				different = append(different, i)
			}
		}
		matters := func(i int) bool { return p.level == "serializable" || !isPlainRead(t.steps[i].SQL) }
		if got.Final != t.firn.Final || slices.ContainsFunc(different, matters) {
			continue
		}
		if len(different) == 0 {
			return witnessed
		}
		confirmed = append(confirmed, equal...)
	}
	isUnconfirmed := func(i int) bool { return !slices.Contains(confirmed, i) && !p.confirmsRead(t, i) }
	if confirmed == nil || slices.ContainsFunc(committed, isUnconfirmed) {
		return unexplained
	}
	return piecewise
}

// isAlike compares a step's results. If a row breaks both a unique key and a foreign key, Firn reports the first and
// MySQL the second.
func isAlike(firn, mysql string) bool {
	return firn == mysql || firn == "error 1062" && (mysql == "error 1451" || mysql == "error 1452")
}

// committed returns the steps of the transactions that Firn committed, as they ended.
func (t trial) committed() []int {
	undone := map[int]bool{}
	for _, s := range t.withVictimsRolledBack() {
		undone[s.Conn] = undone[s.Conn] || s.SQL == "rollback"
	}
	return slices.DeleteFunc(slices.Clone(t.firn.Order), func(i int) bool { return undone[t.steps[i].Conn] })
}

// withVictimsRolledBack returns the steps with a ROLLBACK for each that Firn ended with a deadlock.
func (t trial) withVictimsRolledBack() []step {
	steps := slices.Clone(t.steps)
	for i, result := range t.firn.Results {
		if result == schedule.Deadlock {
			steps[i].SQL = "rollback"
		}
	}
	return steps
}

// extraWait looks at the first step that only one engine holds up. After it, the two are in different states.
func (t trial) extraWait() finding {
	for i, waited := range t.firn.Waited {
		firnLost := t.firn.Results[i] == schedule.Deadlock
		mysqlLost := t.mysql.Results[i] == schedule.Deadlock
		switch {
		case firnLost != mysqlLost || t.mysql.Waited[i] && !waited:
			return nothing
		case waited && !t.mysql.Waited[i]:
			return onlyFirnWaits
		}
	}
	return nothing
}

func (t trial) extraDeadlock() finding {
	if slices.Contains(t.firn.Results, schedule.Deadlock) && !slices.Contains(t.mysql.Results, schedule.Deadlock) {
		return onlyFirnDeadlocks
	}
	return nothing
}

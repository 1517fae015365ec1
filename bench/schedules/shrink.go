package main

import "slices"

// shrink leaves out transactions, and then statements, for as long as the finding stays.
func (p *pair) shrink(t trial, f finding) trial {
	for _, steps := range smaller(t.steps) {
		if candidate := p.play(steps); p.shows(candidate, f) {
			return p.shrink(candidate, f)
		}
	}
	return t
}

func (p *pair) shows(t trial, f finding) bool {
	switch f {
	case onlyFirnWaits:
		return t.extraWait() == f
	case onlyFirnDeadlocks:
		return t.extraDeadlock() == f
	default:
		return p.judge(t) == f
	}
}

func smaller(steps []step) (all [][]step) {
	for conn := 1; conn <= maxTransactions; conn++ {
		others := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.Conn == conn })
		if len(others) < len(steps) {
			all = append(all, others)
		}
	}
	for i, s := range steps {
		if s.SQL != "commit" && s.SQL != "rollback" {
			all = append(all, slices.Delete(slices.Clone(steps), i, i+1))
		}
	}
	return all
}

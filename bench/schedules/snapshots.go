package main

import (
	"slices"
	"strings"
)

func isPlainRead(text string) bool {
	return strings.HasPrefix(text, "select") && !strings.Contains(text, " for ")
}

// confirmsRead reports whether MySQL gives a plain read Firn's rows, if its snapshot is taken after the same commits.
// The transactions that Firn committed before the read run one after another, and then the reader's steps up to it.
func (p *pair) confirmsRead(t trial, read int) bool {
	conn := t.steps[read].Conn
	var own []step
	snapshot := read
	for i, s := range slices.Backward(t.steps[:read+1]) {
		if s.Conn != conn {
			continue
		}
		own = slices.Insert(own, 0, s)
		if p.level == "repeatable read" && isPlainRead(s.SQL) {
			snapshot = i
		}
	}
	committed := t.committed()
	var steps []step
	for at, i := range committed[:slices.Index(committed, read)+1] {
		isSameConn := func(j int) bool { return t.steps[j].Conn == t.steps[i].Conn }
		if i == snapshot {
			steps = append(steps, step{Conn: conn, SQL: "select * from " + p.theme.tables[0].name})
		} else if t.steps[i].Conn != conn && !slices.ContainsFunc(committed[at+1:], isSameConn) {
			whole := slices.DeleteFunc(slices.Clone(committed), func(j int) bool { return !isSameConn(j) })
			steps = append(steps, pick(t.steps, whole)...)
		}
	}
	steps = append(steps, own...)
	got := p.mysql.play(p.theme, append(steps, step{Conn: conn, SQL: "rollback"}))
	return got.Results[len(steps)-1] == t.firn.Results[read]
}

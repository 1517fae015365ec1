package main

import (
	"math/rand/v2"
	"regexp"
	"slices"
)

const maxTransactions = 3

var placeholder = regexp.MustCompile(`<[a-z][a-z ]*>`)

func expand(r *rand.Rand, text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		choices := grammar[name[1:len(name)-1]]
		return expand(r, choices[r.IntN(len(choices))])
	})
}

// generate makes the schedule of a seed.
func generate(seed uint64) (theme, []step) {
	r := rand.New(rand.NewPCG(seed, 0))
	th := themes[r.IntN(len(themes))]
	var steps []step
	transactions := 2 + r.IntN(maxTransactions-1)
	for conn := range transactions {
		for _, text := range transaction(r, th.statement, 6-transactions) {
			steps = append(steps, step{Conn: conn + 1, SQL: text})
		}
	}
	return th, pick(steps, interleave(r, steps, everyStep(steps), 0))
}

func transaction(r *rand.Rand, statement string, maxStatements int) (texts []string) {
	if r.IntN(8) == 0 {
		return []string{"commit", expand(r, statement)} // a statement under autocommit
	}
	for range 1 + r.IntN(maxStatements) {
		texts = append(texts, expand(r, statement))
	}
	if r.IntN(8) == 0 {
		from := r.IntN(len(texts))
		texts = slices.Insert(texts, from+1+r.IntN(len(texts)-from), "rollback to a")
		texts = slices.Insert(texts, from, "savepoint a")
	}
	if r.IntN(8) == 0 {
		return append(texts, "rollback")
	}
	return append(texts, "commit")
}

// interleave shuffles some of the steps, and keeps the order within each connection. stay is the chance that a
// connection goes on without a draw.
func interleave(r *rand.Rand, steps []step, some []int, stay float64) (order []int) {
	left, conn := slices.Clone(some), 0
	for len(left) > 0 {
		at := slices.IndexFunc(left, func(i int) bool { return steps[i].Conn == conn })
		if at >= 0 {
			order = append(order, left[at])
			left = slices.Delete(left, at, at+1)
		}
		if len(left) > 0 && (at < 0 || r.Float64() >= stay) {
			conn = steps[left[r.IntN(len(left))]].Conn
		}
	}
	return order
}

func everyStep(steps []step) (order []int) {
	for i := range steps {
		order = append(order, i)
	}
	return order
}

func pick(steps []step, order []int) (picked []step) {
	for _, i := range order {
		picked = append(picked, steps[i])
	}
	return picked
}

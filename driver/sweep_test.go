package driver_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/firndb/firn/internal/sweep"
)

// TestSweep holds Firn to MySQL's answers to a seeded part of the sweep. bench/sweep records them.
func TestSweep(t *testing.T) {
	t.Parallel()
	t.Run("default", func(t *testing.T) { testSweep(t, false) })
	t.Run("firn_mysql_only", func(t *testing.T) { testSweep(t, true) })
}

func testSweep(t *testing.T, mysqlOnly bool) {
	t.Parallel()
	recorded, err := os.ReadFile("testdata/sweep.txt")
	check(t, err)
	answers, err := sweep.ParseAnswers(string(recorded))
	check(t, err)
	c := connect(t, open(t, fmt.Sprint(":memory:?parseTime=false&firn_mysql_only=", mysqlOnly)))
	for _, statement := range append([]string{"CREATE DATABASE firn_sweep", "USE firn_sweep"}, sweep.Setup()...) {
		run(t, c, statement)
	}
	counts := map[sweep.Verdict]int{}
	for s := range sweep.All() {
		if !s.IsSampled() {
			continue
		}
		want, isRecorded := answers[s.Key()]
		if !isRecorded {
			t.Fatalf("no answer is recorded for %s", s)
		}
		got, err := s.Run(t.Context(), c)
		check(t, err)
		verdict := sweep.Judge(s, got, want)
		counts[verdict]++
		if verdict.IsFailure() || mysqlOnly && verdict == sweep.FirnAccepts {
			t.Errorf("%s\nFirn:  %v\nMySQL: %v", s, got, want)
		}
	}
	t.Log(counts)
	// A refusal is no silent difference, but it must not become the way to pass.
	const mostRefused = 0.03
	refused := counts[sweep.Unsupported] + counts[sweep.FirnRefuses]
	if float64(refused) > mostRefused*float64(len(answers)) {
		t.Errorf("Firn refuses %d of %d statements that MySQL answers", refused, len(answers))
	}
}

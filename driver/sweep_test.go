package driver_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/firndb/firn/internal/sweep"
)

// TestSweep holds Firn to MySQL's answers to a seeded part of the sweep. bench/sweep records them.
// sweep_open.txt has the statements on which Firn is known to differ.
func TestSweep(t *testing.T) {
	t.Parallel()
	recorded, err := os.ReadFile("testdata/sweep.txt")
	check(t, err)
	answers, err := sweep.ParseAnswers(string(recorded))
	check(t, err)
	listed, err := os.ReadFile("testdata/sweep_open.txt")
	check(t, err)
	stillOpen := strings.Split(string(listed), "\n")
	c := connect(t, open(t, ":memory:?parseTime=false"))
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
		switch isOpen := slices.Contains(stillOpen, s.String()); {
		case verdict.IsFailure() && !isOpen:
			t.Errorf("%s\nFirn:  %v\nMySQL: %v", s, got, want)
		case !verdict.IsFailure() && isOpen:
			t.Errorf("this no longer differs, and is still in sweep_open.txt: %s", s)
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

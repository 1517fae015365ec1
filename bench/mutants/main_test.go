package main

import (
	"os"
	"strings"
	"testing"
)

// A mutant whose check has been reworded would otherwise go unnoticed until someone runs them all.
func TestEachCheckIsInItsFile(t *testing.T) {
	for _, m := range mutants {
		source, err := os.ReadFile("../../" + m.path())
		if err != nil {
			t.Errorf("%s: %v", m.rule, err)
		} else if !strings.Contains(string(source), m.check) {
			t.Errorf("%s does not have %q", m.path(), m.check)
		}
	}
}

package rules

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestTheManualHasTheRulesInOrder(t *testing.T) {
	manual, err := os.ReadFile("../docs/optimizer.md")
	if err != nil {
		t.Fatal(err)
	}
	last := -1
	for _, heading := range regexp.MustCompile(`(?m)^### (\w+)`).FindAllStringSubmatch(string(manual), -1) {
		at := slices.IndexFunc(all, func(r rule) bool { return r.name == heading[1] })
		if at <= last {
			t.Errorf("the section %s is out of order", heading[1])
		}
		last = max(last, at)
	}
	if last != len(all)-1 {
		t.Errorf("the manual does not end with %s", all[len(all)-1].name)
	}
}

package main

import (
	"strings"
	"testing"
)

func TestTourShowsEachPlan(t *testing.T) {
	var out strings.Builder
	if err := tour(t.Context(), &out, 1_000_000); err != nil {
		t.Fatal(err)
	}
	parts := strings.Split(out.String(), "\n== ")[1:]
	for _, part := range parts {
		if !strings.Contains(part, "partitions=") {
			t.Errorf("no partitions are shown for %s", part)
		}
	}
	engines := strings.Split(out.String(), "\n-- ")[1:]
	for i, want := range []string{"partitions=16/16", "partitions=1/16", "zone_maps"} {
		if i >= len(engines) || !strings.Contains(engines[i], want) {
			t.Errorf("engine %d does not show %s: %s", i+1, want, engines)
		}
	}
	if len(parts) != len(stops(0)) {
		t.Errorf("%d plans are shown", len(parts))
	}
}

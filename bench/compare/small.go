package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// small runs the command of that name, whose heap must not hold the other suites' tables.
func small(r *report) {
	command := exec.Command("go", "run", "-tags", "gms_pure_go", "./small", "-rounds", "15")
	command.Stderr = os.Stderr
	out := string(must(command.Output()))
	_, table, _ := strings.Cut(out, "\n\n") // after the line that counts the cores
	r.printf("%s", strings.TrimSpace(table))
	r.reached = regexp.MustCompile(`Geometric mean[ |]*([0-9.]+)`).FindStringSubmatch(out)[1] + "×"
}

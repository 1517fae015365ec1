package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// importing has the firn command and DuckDB each make a new database from lineitem as CSV, with inferred types. Then
// DuckDB reads the command's exports back.
func importing(r *report) {
	p, _ := openTPCH(1)
	defer p.close()
	dir := must(os.MkdirTemp(p.dir, "import"))
	defer func() { check(os.RemoveAll(dir)) }()
	path := func(name string) string { return filepath.Join(dir, name) }
	literal := func(name string) string { return "'" + strings.ReplaceAll(path(name), "'", "''") + "'" }
	var peak int
	command := func(name string, args ...string) {
		var out strings.Builder
		c := exec.Command(name, args...)
		c.Stderr = &out
		check(c.Start())
		done := make(chan error)
		go func() { done <- c.Wait() }()
		for tick := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-tick:
				if args[0] == "import" {
					peak = max(peak, residentPeak(c.Process.Pid))
				}
			case err := <-done:
				if err != nil {
					log.Fatalf("%s: %v", &out, err)
				}
				return
			}
		}
	}
	command("go", "-C", "..", "build", "-tags", "gms_pure_go", "-o", must(filepath.Abs(path("firn"))), "./cmd/firn")
	p.duck.exec("COPY lineitem TO %s", literal("lineitem.csv"))
	defer func(all int) { *rounds = all }(*rounds)
	*rounds = min(*rounds, 3)
	times := medians(func() {
		check(os.RemoveAll(path("data")))
		command(path("firn"), "import", path("data"), "lineitem", path("lineitem.csv"))
	}, func() {
		check(os.RemoveAll(path("duck.db")))
		duck := connect("duckdb", path("duck.db"))
		duck.exec("CREATE TABLE lineitem AS FROM read_csv(%s)", literal("lineitem.csv"))
		duck.close()
	})
	r.printf("Firn takes %.1f s and %d MB; DuckDB takes %.1f s. The ratio is **%.2f×**.",
		times[0].Seconds(), peak, times[1].Seconds(), float64(times[0])/float64(times[1]))
	for _, name := range []string{"back.csv", "back.parquet"} {
		command(path("firn"), "export", path("data"), "lineitem", "-o", path(name))
		p.duck.exec("CREATE OR REPLACE TEMP TABLE back AS FROM lineitem LIMIT 0; INSERT INTO back FROM %s",
			literal(name))
		digest := func(table string) string {
			return fmt.Sprint(p.duck.table("SELECT COUNT(*), SUM(hash(t)) FROM " + table + " t"))
		}
		if digest("back") != digest("lineitem") {
			r.wrong++
			r.printf("WRONG: DuckDB reads other rows from %s", name)
		}
	}
}

// residentPeak returns the most megabytes that a running process has had in memory, or 0 where Linux does not tell.
func residentPeak(pid int) (megabytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &megabytes)
	return megabytes >> 10
}

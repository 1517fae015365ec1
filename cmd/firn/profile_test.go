package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// probe reports, from within the browser, what the page looks like once it is laid out.
const probe = `<script>
const widths = [...document.querySelectorAll(".strip .read")].map(e => e.getBoundingClientRect().width >= 3);
const colours = new Set([...document.querySelectorAll(".strip span")].map(e => getComputedStyle(e).backgroundColor));
const targets = [...document.links].map(a => document.querySelector(a.hash + " b").textContent);
document.title = ["seen", widths, colours.size, targets, document.images.length, document.querySelectorAll("h2").length,
	document.querySelector("#query").textContent.includes("<img src=x>")].join(" ");
</script>`

func TestProfilePage(t *testing.T) {
	db := newFolder(t) + "&partition_rows=10"
	file := filepath.Join(t.TempDir(), "plan.html")
	succeed(t, db, "-e", "CREATE TABLE `<img src=y>` AS SELECT seq4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 10000))")
	succeed(t, "profile", db,
		"WITH c AS MATERIALIZED (SELECT n FROM `<img src=y>` WHERE n < 5) SELECT '<img src=x>' FROM c a JOIN c b "+
			"USING (n) "+
			"JOIN `<img src=y>` t ON t.n = a.n + 500 WHERE t.n < (SELECT SUM(n % 2) FROM `<img src=y>` WHERE n < 2000)",
		"-o", file)
	page := readFile(t, file)
	if regexp.MustCompile(`<img|<script|<link|url\(|https?:`).MatchString(page) ||
		!strings.Contains(page, "99 skipped by a join&#39;s keys") {
		t.Fatalf("the page has markup from the query, needs another file, or lacks the join's pruning:\n%s", page)
	}
	browser, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("the page's layout is checked in Chromium, which is not on the PATH or is left out by -short")
	}
	probed := writeFile(t, "probed.html",
		strings.Replace(page, "default-src 'none'", "default-src 'none'; script-src 'unsafe-inline'", 1)+probe)
	dom, err := exec.CommandContext(t.Context(), browser, "--headless", "--no-sandbox", "--disable-gpu",
		"--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir(), "--dump-dom",
		"file://"+probed).Output()
	if err != nil {
		t.Fatal(err)
	}
	equal(t, regexp.MustCompile(`<title>[^<]*`).FindString(string(dom)),
		"<title>seen true,true,true 3 WithClause,WithClause 0 2 true")
}

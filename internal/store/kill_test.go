package store

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

const victimFolder = "FIRN_TEST_VICTIM"

func TestMain(m *testing.M) {
	if dir := os.Getenv(victimFolder); dir != "" {
		fmt.Fprintln(os.Stderr, writeUntilKilled(dir))
		os.Exit(1)
	}
	m.Run()
}

// After commit n the ledger holds n in row 0, and the rows of the last few commits.
const (
	ledgerCommits = 12
	ledgerStride  = 8
)

func ledgerRows(n int) []row { return series(n*ledgerStride, n*ledgerStride+1+n%7, n) }

func ledgerAfter(n int) []row {
	rows := []row{plain(0, n)}
	for commit := max(n-ledgerCommits+1, 1); commit <= n; commit++ {
		rows = append(rows, ledgerRows(commit)...)
	}
	return rows
}

func ledgerOptions(dir string) Options { return Options{Dir: dir, PartitionRows: 4} }

// writeUntilKilled prints the number of each commit once it has returned.
func writeUntilKilled(dir string) error {
	opts := ledgerOptions(dir)
	opts.NoSync = os.Getpid()%2 == 0
	fmt.Println(0)
	s, err := Open(opts)
	if err != nil {
		return err
	}
	for n := int(must(latest(s, tableOf(s, "ledger")))[0][colAmount].Int()) + 1; ; n++ {
		table := tableOf(s, "ledger")
		err := transact(s, table, func(w *Writer) error {
			for _, r := range ledgerRows(n - ledgerCommits) {
				if n > ledgerCommits {
					if err := remove(w, int(r[colKey].Int())); err != nil {
						return err
					}
				}
			}
			if err := loadRows(w, ledgerRows(n)); err != nil {
				return err
			}
			return add(w, 0, 1)
		})
		if err != nil {
			return err
		}
		fmt.Println(n)
		switch n % 11 {
		case 3:
			err = checkpointNow(s)
		case 7:
			err = change(s, func(c *Change) error {
				d := table.Definition()
				d.Indexes[byAmount].ID = 0
				_, err := c.AlterTable(table, d)
				return err
			})
		}
		if err != nil {
			return err
		}
	}
}

// killVictim returns the last commit that a process acknowledged.
func killVictim(t *testing.T, dir string, rng *rand.Rand) (acknowledged int) {
	t.Helper()
	var complaint strings.Builder
	victim := exec.Command(must(os.Executable()))
	victim.Env = append(os.Environ(), victimFolder+"="+dir)
	victim.Stderr = &complaint
	lines := bufio.NewScanner(must(victim.StdoutPipe()))
	ok(t, victim.Start())
	for wait := rng.IntN(6); lines.Scan(); wait-- {
		acknowledged = must(strconv.Atoi(lines.Text()))
		if wait == 0 {
			time.Sleep(time.Duration(rng.IntN(2000)) * time.Microsecond)
			ok(t, victim.Process.Kill())
		}
	}
	err := victim.Wait()
	if complaint.Len() > 0 {
		t.Fatalf("%v: %s", err, complaint.String())
	}
	return acknowledged
}

func TestAKilledProcessLosesNoCommit(t *testing.T) {
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	s := open(t, ledgerOptions(dir))
	ok(t, insert(s, create(t, s, definition("ledger")), plain(0, 0)))
	ok(t, s.Close())
	// A reader leaves the recovery to the next victim, which may be killed in the middle of it.
	reading, last := ledgerOptions(dir), 0
	reading.ReadOnly = true
	for kill := range scaled(200) {
		last = max(last, killVictim(t, dir, rng))
		s := open(t, reading)
		rows := must(latest(s, tableOf(s, "ledger")))
		found := int(rows[0][colAmount].Int())
		if found != last && found != last+1 {
			t.Fatalf("kill %d: commit %d was acknowledged, and the last one found is %d", kill, last, found)
		}
		wantRows(t, rows, ledgerAfter(found)...)
		ok(t, s.Check(background, tableOf(s, "ledger")))
		ok(t, s.Close())
		last = found
	}
	if last == 0 {
		t.Error("no victim lived to commit")
	}
}

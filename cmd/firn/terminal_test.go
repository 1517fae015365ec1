//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
)

// terminal is the command, running on a pseudo-terminal.
type terminal struct {
	t      *testing.T
	tty    *os.File
	shown  chan string
	unread string
	exit   func() error
}

func openTerminal(t *testing.T, history string, args ...string) *terminal {
	command := exec.CommandContext(t.Context(), os.Args[0], args...)
	command.Env = append(os.Environ(), "FIRN_TEST_COMMAND=1", "TERM=xterm", "FIRN_HISTORY="+history)
	tty, err := pty.StartWithSize(command, &pty.Winsize{Rows: 40, Cols: 200})
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, tty: tty, shown: make(chan string, 1<<16), exit: sync.OnceValue(command.Wait)}
	t.Cleanup(func() { // the test's context has killed the command, which must be gone before its folder is removed
		_, _ = term.exit(), tty.Close()
	})
	go func() {
		defer close(term.shown)
		for buffer := make([]byte, 4096); ; {
			n, err := tty.Read(buffer)
			term.shown <- string(buffer[:n])
			if err != nil {
				return
			}
		}
	}()
	return term
}

// typed sends keys, and waits for each text to appear in turn.
func (term *terminal) typed(keys string, wants ...string) {
	term.t.Helper()
	if _, err := term.tty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
	for _, want := range wants {
		if !term.shows(want, time.Minute) {
			term.t.Fatalf("after %q there is no %q in %q", keys, want, term.unread)
		}
	}
}

// shows waits for a text, and reads past it.
func (term *terminal) shows(want string, patience time.Duration) bool {
	for !strings.Contains(term.unread, want) {
		select {
		case more, open := <-term.shown:
			term.unread += more
			if !open {
				return false
			}
		case <-time.After(patience):
			return false
		}
	}
	_, term.unread, _ = strings.Cut(term.unread, want)
	return true
}

func TestShellOnATerminal(t *testing.T) {
	history := filepath.Join(t.TempDir(), "history")
	term := openTerminal(t, history, ":memory:?partition_rows=2")
	term.typed("", "firn> ")
	term.typed("CREATE TABLE mountains AS SELECT seq4() AS height FROM TABLE(GENERATOR(ROWCOUNT => 3052));\r",
		"3,052 rows affected in", "firn> ")
	term.typed("SELECT hei\t\r", "   -> ")
	term.typed("FROM moun\t WHERE height < 6;\r", "│      5 │", "6 rows in", "3 of 1,526 partitions read", "firn> ")
	term.typed("\x1b[A\r", "SELECT height FROM mountains WHERE height < 6;", "6 rows in", "firn> ")
	term.typed("SELECT 'abandoned\r", "   -> ")
	// the editor prints its prompt just before it takes over Ctrl-C, and echoes only after
	term.typed("midway", "midway")
	term.typed("\x03", "firn> ")
	term.typed("SELECT 41 + 1; SELECT SLEEP(600), 'never';\r", "42", "1 row in")
	for presses := 1; ; presses++ { // until the key meets the running statement
		time.Sleep(100 * time.Millisecond)
		term.typed("\x03")
		if term.shows("cancelled", 5*time.Second) {
			break
		}
		if presses == 10 {
			t.Fatalf("Ctrl-C does not cancel: %q", term.unread)
		}
	}
	term.typed("", "firn> ")
	term.typed("DELIMITER //\r")
	term.typed("SELECT oops//\r", "Unknown column 'oops'", "firn> ")
	term.typed("exit\r")
	if err := term.exit(); err != nil {
		t.Fatal(err)
	}
	term = openTerminal(t, history)
	term.typed("", "firn> ")
	term.typed("\x1b[A", "SELECT oops//")
}

func TestImportShowsProgressOnATerminal(t *testing.T) {
	term := openTerminal(t, "", "import", newFolder(t), "t", writeFile(t, "t.csv", "a,b\n1,x\n"))
	term.typed("", "Loading", "Imported 1 row into t.")
	if err := term.exit(); err != nil {
		t.Fatal(err)
	}
}

//go:build unix

package main

import (
	"bufio"
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestServeRefusesWhatIsUnsafe(t *testing.T) {
	t.Setenv(passwordVariable, "")
	refuse(t, firn("", "serve", newFolder(t), "--listen", "127.0.0.1:0"), passwordVariable)
	refuse(t, firn("", "serve", newFolder(t), "--listen", ":0", "--password-file", writeFile(t, "p", "x")), "TLS")
	if o := firn("", "serve", newFolder(t)); o.code != misused {
		t.Errorf("with nowhere to listen: %+v", o)
	}
}

// TestCommandsBesideAServer has the server in a process of its own, as an application would be.
func TestCommandsBesideAServer(t *testing.T) {
	dir := newFolder(t)
	password := writeFile(t, "password", "\uFEFFsëcret\r\n") // as Notepad saves it
	serving := exec.CommandContext(t.Context(), os.Args[0],
		"serve", dir, "--listen", "127.0.0.1:0", "--password-file", password)
	serving.Env = append(os.Environ(), "FIRN_TEST_COMMAND=1")
	notes, err := serving.StderrPipe()
	if err == nil {
		err = serving.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(notes).ReadString('\n')
	address := strings.TrimSpace(strings.TrimPrefix(line, "Listening on"))
	db, err := sql.Open("mysql", "root:sëcret@tcp("+address+")/")
	if err == nil {
		_, err = db.Exec("CREATE TABLE t AS SELECT 'жук' a")
	}
	if err != nil {
		t.Fatal(line, err)
	}
	defer db.Close() //nolint:errcheck // as a program would write it

	equal(t, csvOf(t, dir, "SELECT a FROM t"), "a\nжук\n")
	refuse(t, firn("", dir, "-e", "DELETE FROM t"), "Another process", "readonly")
	equal(t, succeed(t, "check", dir), "main.t: OK\n")
	if dump := succeed(t, "dump", dir); !strings.Contains(dump, "жук") {
		t.Error(dump)
	}
	copied := filepath.Join(t.TempDir(), "copy")
	succeed(t, "backup", dir, copied)
	equal(t, csvOf(t, copied, "SELECT a FROM t"), "a\nжук\n")

	if err := serving.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := serving.Wait(); err != nil {
		t.Error(err)
	}
}

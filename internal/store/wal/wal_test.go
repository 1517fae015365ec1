package wal

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/firndb/firn/internal/vfs"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func logOf(t testing.TB, records ...string) (*vfs.Fake, *Log) {
	t.Helper()
	fake := vfs.NewFake()
	l, err := Create(fake, "log", 1, 1, true)
	check(t, err)
	for _, r := range records {
		check(t, l.Flush(l.Append([]byte(r))))
	}
	return fake, l
}

func recordsIn(t *testing.T, fake *vfs.Fake) string {
	t.Helper()
	content, err := Read(fake, "log", 1)
	check(t, err)
	all := ""
	for _, r := range content.Records {
		all += string(r.Data) + ";"
	}
	return all
}

func TestARecordThatAFailedSyncLeftReadableIsWrittenAgain(t *testing.T) {
	fake, l := logOf(t, "a")
	fake.SetHook(func(op vfs.Op) error {
		if op.Kind == "write" {
			return nil
		}
		return syscall.EIO
	})
	for _, r := range []string{"b", "refused"} {
		if err := l.Flush(l.Append([]byte(r))); !errors.Is(err, syscall.EIO) {
			t.Fatalf("got %v", err)
		}
	}
	check(t, l.Close())
	fake.SetHook(nil)
	content, err := Read(fake, "log", 1)
	check(t, err)
	l, err = Resume(fake, "log", 1, content, true)
	check(t, err)
	check(t, l.Flush(l.Append([]byte("c"))))
	if got := recordsIn(t, fake.Crash(rand.New(rand.NewPCG(1, 1)), 0)); got != "a;b;c;" {
		t.Errorf("after a crash the log holds %s", got)
	}
}

func TestACopyOfALogInATornRecordIsNotTakenForRecords(t *testing.T) {
	inner, _ := logOf(t, "a", "b", "c", "d")
	copied, err := vfs.ReadFile(inner, "log")
	check(t, err)
	fake, l := logOf(t, "a", string(copied))
	check(t, l.Close())
	data, err := vfs.ReadFile(fake, "log")
	check(t, err)
	check(t, vfs.WriteFile(fake, "log", data[:len(data)-1]))
	if got := recordsIn(t, fake); got != "a;" {
		t.Errorf("the log holds %.20s", got)
	}
}

func FuzzParse(f *testing.F) {
	fake, l := logOf(f, "first", "", "third")
	check(f, l.Close())
	data, err := vfs.ReadFile(fake, "log")
	check(f, err)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		content, err := Parse(data, "log", 1)
		if err != nil {
			return
		}
		for _, r := range content.Records {
			if !bytes.HasPrefix(data[r.Offset+frameSize:content.End], r.Data) {
				t.Fatalf("the record at %d is not what lies there", r.Offset)
			}
		}
	})
}

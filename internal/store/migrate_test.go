package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

// The first release wrote these folders, at 10:00 and 10:10. One was not closed.
var foldersOfFormat1 = []string{"../../driver/testdata/format1", "../../driver/testdata/format1_closed"}

func minute(n int) time.Time { return time.Date(2030, 1, 1, 10, n, 0, 0, time.UTC) }

func format1Options(dir string) Options {
	fake := vfs.NewFake()
	must(0, fake.MakeDir("db"))
	for _, file := range must(os.ReadDir(dir)) {
		must(0, vfs.Publish(fake, filepath.Join("db", file.Name()), must(os.ReadFile(filepath.Join(dir, file.Name())))))
	}
	now := func() time.Time { return minute(20) }
	return Options{Dir: "db", FS: fake, PartitionRows: 1100, Retention: time.Hour, Now: now, manual: true}
}

// contentOf opens a folder, and sums up its tables now and in the past.
func contentOf(opts Options, files vfs.FS) (_ string, err error) {
	opts.FS = files
	s, err := Open(opts)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	var content strings.Builder
	for _, at := range []time.Time{minute(5), minute(20)} {
		past, err := s.AsOf(background, at)
		if err != nil {
			return "", err
		}
		defer past.Close()
		for table := range past.Catalog().tables {
			rows, err := latest(s, table)
			if err != nil {
				return "", err
			}
			var w wire.Writer
			for _, v := range slices.Concat(rows...) {
				w.Value(v)
			}
			fmt.Fprintf(&content, "%s: %d rows, %x; ", table.name, len(rows), wire.Checksum(w.Buf))
		}
	}
	return content.String(), nil
}

func TestTheMigrationSurvivesACrashOrAFailureAtEveryOperation(t *testing.T) {
	for _, dir := range foldersOfFormat1 {
		opts, rng := format1Options(dir), rand.New(rand.NewPCG(1, 1))
		original, readOnly := opts.FS.(*vfs.Fake), opts
		readOnly.ReadOnly = true
		want := must(contentOf(readOnly, original))
		verify := func(when string, left vfs.FS) {
			if got, err := contentOf(opts, left); got != want {
				t.Fatalf("%s, after %s: %v\n got %s\nwant %s", dir, when, err, got, want)
			}
		}
		var ops []vfs.Op
		fake := original.Crash(rng, 1)
		fake.SetHook(func(op vfs.Op) error {
			ops = append(ops, op)
			for _, keep := range []float64{1, 0.5} {
				if op.Mutates() && (!testing.Short() || len(ops)%4 == 0) {
					verify(fmt.Sprint("a crash at ", op), fake.Crash(rng, keep))
				}
			}
			return nil
		})
		opts.FS = fake
		ok(t, must(Open(opts)).Close())
		fake.SetHook(nil)
		verify("the migration", fake)
		if newest := filesOf(fake, manifestSuffix); wire.VersionOf(must(vfs.ReadFile(fake, slices.Max(newest)))) != 2 {
			t.Errorf("%s is still of format 1", dir)
		}
		for failing := 0; failing < len(ops); failing += 8 / scaled(8) {
			fake, n := original.Crash(rng, 1), -1
			fake.SetHook(func(vfs.Op) error {
				n++
				if n == failing {
					return syscall.EIO
				}
				return nil
			})
			opts.FS = fake
			s, err := Open(opts)
			if err == nil {
				err = s.Close()
			}
			if err != nil && !errors.Is(err, syscall.EIO) || fake.Handles() > 0 {
				t.Fatalf("a failure of %v gives %v, and leaves %d files open", ops[failing], err, fake.Handles())
			}
			fake.SetHook(nil)
			verify(fmt.Sprint("a failure of ", ops[failing]), fake)
		}
		t.Logf("%s: %d operations", dir, len(ops))
	}
}

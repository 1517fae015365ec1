// Command soak keeps one database in a folder busy with writers, analytics, DDL, clones, cancellations and merges. It
// fails if a total is ever wrong, or if memory, goroutines, descriptors or disk grow.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/driver"
)

var duration = flag.Duration("for", 20*time.Minute, "how long to run")

const (
	retention = 5 * time.Second
	samples   = 60
)

func main() {
	flag.Parse()
	dir, err := os.MkdirTemp("", "firn-soak")
	if err == nil {
		err = errors.Join(soak(dir), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func soak(root string) error {
	dir := filepath.Join(root, "data")
	backup := filepath.Join(root, "backup")
	idle := measure(dir)
	dsn := fmt.Sprintf("%s?partition_rows=4096&retention=%s", dir, retention)
	db, err := sql.Open("firn", dsn)
	if err != nil {
		return err
	}
	b := &bank{db: db}
	if err := b.create(); err != nil {
		return errors.Join(err, db.Close())
	}
	history, err := run(b, dir)
	if err == nil {
		err = errors.Join(b.checkTotals(), leavesNothing(b, dir, backup))
	}
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	if b.db, err = sql.Open("firn", dsn); err != nil {
		return err
	}
	if err := errors.Join(b.checkTotals(), b.db.Close(), flat(history)); err != nil {
		return err
	}
	time.Sleep(time.Second)
	if now := measure(dir); now[goroutines] > idle[goroutines] || now[descriptors] > idle[descriptors] {
		return fmt.Errorf("after Close: %v; before Open: %v", now, idle)
	}
	fmt.Println("The totals are right, also after a reopen, and Close has left nothing open.")
	return nil
}

// leavesNothing checks that the folder, once its history has run out, is not much larger than a new copy. A file may be
// half unused before it is rewritten, and the log may be short of a checkpoint.
func leavesNothing(b *bank, dir, backup string) error {
	time.Sleep(2 * retention)
	if err := driver.Backup(context.Background(), b.db, backup); err != nil {
		return err
	}
	kept, needed := measure(dir)[disk], measure(backup)[disk]
	fmt.Printf("\nAt rest the folder has %.1f MB, and a backup %.1f MB.\n", kept, needed)
	if kept > 2*needed+2 {
		return errors.New("files outlive retention")
	}
	return nil
}

// run does the bank's jobs side by side, and samples the process meanwhile.
func run(b *bank, dir string) (history []usage, _ error) {
	ctx, fail := context.WithCancelCause(context.Background())
	var workers sync.WaitGroup
	var between sync.RWMutex // a sample waits for the rounds under way, whose memory would hide what is kept
	jobs := b.jobs()
	rounds := make([]atomic.Int64, len(jobs))
	for i, j := range jobs {
		for range j.workers {
			workers.Go(func() {
				for tick := time.Tick(j.period); ctx.Err() == nil; <-tick {
					between.RLock()
					err := j.round()
					between.RUnlock()
					if err != nil {
						fail(fmt.Errorf("%s: %w", j.name, err))
					}
					rounds[i].Add(1)
				}
			})
		}
	}
	for start := time.Now(); len(history) < samples && ctx.Err() == nil; {
		select {
		case <-time.After(time.Until(start.Add(*duration / samples * time.Duration(len(history)+1)))):
			between.Lock()
			history = append(history, measure(dir))
			between.Unlock()
		case <-ctx.Done():
		}
	}
	failure := context.Cause(ctx)
	fail(nil)
	workers.Wait()
	fmt.Printf("%d cores, %s\n", runtime.NumCPU(), *duration)
	for i, j := range jobs {
		done := rounds[i].Load()
		fmt.Printf("%9d %s, %.0f%% of the pace\n", done, j.name,
			100*float64(done)*j.period.Seconds()/duration.Seconds()/float64(j.workers))
	}
	return history, failure
}

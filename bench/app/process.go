package main

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// The engines, by the names of their drivers.
const (
	firn   = "firn"
	sqlite = "sqlite3"
)

// Setup is the first message to a worker: which database it has.
type Setup struct {
	Engine, Dir string
	Data        Dataset
	LimitMB     int
	Durable     bool
	CPUTime     bool
	Profile     string
}

// Dataset names what a database is loaded with.
type Dataset struct {
	Kind string // a key of loaders
	Rows int
}

// Job is a piece of work for a worker.
type Job struct {
	Kind         string // a key of jobs
	Name         string // of the statement
	First, Calls int    // calls are numbered, and a number decides its call's arguments
	Connections  int
	Budget       time.Duration // if set, no call starts after it
}

// Outcome is a worker's reply to a job.
type Outcome struct {
	Calls   int
	Time    time.Duration
	Opening time.Duration
	Longest time.Duration // of a transaction, or of a write beside the job
	Stall   time.Duration // the longest for which Firn's maintenance has held up a commit
	Answer  Answer
	Err     string
	PeakMB  int // of the process so far
}

// process is a worker, as its parent sees it.
type process struct {
	dir      string
	command  *exec.Cmd
	input    io.Closer
	requests *gob.Encoder
	replies  *gob.Decoder
	peakMB   int
}

func startProcess(s Setup) *process {
	command := exec.Command(must(os.Executable()), "-worker")
	command.Stderr = os.Stderr
	input := must(command.StdinPipe())
	output := must(command.StdoutPipe())
	check(command.Start())
	p := &process{
		dir: s.Dir, command: command, input: input, requests: gob.NewEncoder(input), replies: gob.NewDecoder(output),
	}
	check(p.requests.Encode(s))
	return p
}

func (p *process) do(job Job) (o Outcome) {
	check(p.requests.Encode(job))
	check(p.replies.Decode(&o))
	p.peakMB = o.PeakMB
	return o
}

func (p *process) stop() { check(errors.Join(p.input.Close(), p.command.Wait())) }

// discard stops the worker, and removes its database.
func (p *process) discard() {
	p.stop()
	p.remove()
}

func (p *process) remove() { check(os.RemoveAll(p.dir)) }

// loadedNow has the folders that this run has loaded, which -reload need not load again.
var loadedNow = map[string]bool{}

// loaded returns a folder that holds the data, and must not be changed.
func loaded(engine string, data Dataset, limitMB int) string {
	dir := filepath.Join(*dataDir, fmt.Sprintf("%s-%d-%s", data.Kind, data.Rows, engine))
	_, err := os.Stat(dir + ".ready")
	stale := *reload && engine == firn && !loadedNow[dir]
	if err == nil && !stale {
		return dir
	}
	check(errors.Join(os.RemoveAll(dir+".ready"), os.RemoveAll(dir), os.MkdirAll(dir, 0o700)))
	p := startProcess(Setup{Engine: engine, Dir: dir, Data: data, LimitMB: limitMB})
	o := p.do(Job{Kind: "load"})
	p.stop()
	if o.Err != "" {
		check(errors.New(o.Err))
	}
	fmt.Fprintf(os.Stderr, "Loaded %s in %.1f s: %.0f MB on disk, %d MB of memory.\n",
		filepath.Base(dir), o.Time.Seconds(), folderMB(dir), o.PeakMB)
	check(os.WriteFile(dir+".ready", nil, 0o600))
	loadedNow[dir] = true
	return dir
}

// startOnCopy starts a worker on a copy of the loaded data. label names its profile.
func startOnCopy(engine string, data Dataset, limitMB int, label string) *process {
	source := loaded(engine, data, limitMB)
	dir := must(os.MkdirTemp(*dataDir, "run"))
	check(os.CopyFS(dir, os.DirFS(source)))
	// Otherwise the first commit to sync a file would pay for the copy.
	eachFile(dir, func(path string, _ fs.FileInfo) {
		f := must(os.OpenFile(path, os.O_RDWR, 0))
		check(errors.Join(f.Sync(), f.Close()))
	})
	s := Setup{Engine: engine, Dir: dir, Data: data, LimitMB: limitMB, Durable: *durable, CPUTime: *cpuTime}
	if *profile != "" && engine == firn {
		s.Profile = *profile + "-" + label + ".prof"
	}
	return startProcess(s)
}

// eachFile passes over files that vanish meanwhile.
func eachFile(dir string, visit func(string, fs.FileInfo)) {
	check(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil && !info.IsDir() {
			visit(path, info)
		}
		return err
	}))
}

func folderMB(dir string) (size float64) {
	eachFile(dir, func(_ string, info fs.FileInfo) { size += float64(info.Size()) / (1 << 20) })
	return size
}

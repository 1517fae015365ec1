package server

import (
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// A client is watched once its command has run for one or two of these. Most end sooner, and so cost no goroutine.
	watchInterval = 15 * time.Millisecond
	// maxEarly bounds what is taken in from a client that sends on without waiting for its answer.
	maxEarly = 64 << 10
	// idleGrace is how much longer than its timeout a client may stay idle.
	idleGrace = 100 * time.Millisecond
)

// watchedSocket notices that a client has gone while its command runs, which only a read can tell.
//
// Setting a timer or a deadline may wake another thread, which takes as long as a short command. So a busy client's
// commands share both.
type watchedSocket struct {
	net.Conn
	onGone   func()
	timer    *time.Timer
	done     chan struct{} // gets a value when readAhead has ended
	early    []byte        // what that has read
	deadline time.Time     // the last that expectWithin has set, unless it was lifted

	mu         sync.Mutex
	isRunning  bool // a command is
	isLong     bool // it was running already when the timer was set
	isTimerSet bool
	isReading  bool // readAhead is
}

func newWatchedSocket(socket net.Conn, onGone func()) *watchedSocket {
	return &watchedSocket{Conn: socket, onGone: onGone, done: make(chan struct{}, 1)}
}

// expectWithin makes the next Read fail after a timeout.
func (w *watchedSocket) expectWithin(timeout time.Duration) {
	if left := time.Until(w.deadline); left < timeout || left > timeout+idleGrace {
		w.deadline = time.Now().Add(timeout + idleGrace)
		w.setReadDeadline(w.deadline)
	}
}

func (w *watchedSocket) liftDeadline() {
	w.deadline = time.Time{}
	w.setReadDeadline(w.deadline)
}

func (w *watchedSocket) setReadDeadline(t time.Time) {
	_ = w.SetReadDeadline(t) // that fails only on a socket that is closed, which ends a read as well
}

// watch must be followed by unwatch before the next Read.
func (w *watchedSocket) watch() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isRunning = true
	w.isLong = false
	if !w.isTimerSet {
		w.setTimer()
	}
}

// setTimer is called with mu held, while a command runs.
func (w *watchedSocket) setTimer() {
	w.isTimerSet = true
	w.isLong = true
	if w.timer == nil {
		w.timer = time.AfterFunc(watchInterval, w.onTimer)
		return
	}
	w.timer.Reset(watchInterval)
}

func (w *watchedSocket) onTimer() {
	if w.startReading() {
		w.readAhead()
	}
}

// startReading reports whether one command has run for the whole of the timer's interval.
func (w *watchedSocket) startReading() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isTimerSet = false
	switch {
	case !w.isRunning:
	case w.isLong:
		w.isReading = true
		w.setReadDeadline(time.Time{})
	default:
		w.setTimer()
	}
	return w.isReading
}

func (w *watchedSocket) unwatch() {
	w.mu.Lock()
	wasReading := w.isReading
	w.isRunning, w.isReading = false, false
	w.mu.Unlock()
	if wasReading {
		w.setReadDeadline(time.Unix(1, 0))
		<-w.done
		w.liftDeadline()
	}
}

func (w *watchedSocket) readAhead() {
	defer func() { w.done <- struct{}{} }()
	var piece [512]byte
	for len(w.early) < maxEarly {
		n, err := w.Conn.Read(piece[:])
		w.early = append(w.early, piece[:n]...)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		if err != nil {
			w.onGone()
			return
		}
	}
}

func (w *watchedSocket) Read(p []byte) (int, error) {
	if len(w.early) == 0 {
		return w.Conn.Read(p)
	}
	n := copy(p, w.early)
	w.early = w.early[n:]
	return n, nil
}

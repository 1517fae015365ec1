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
	// grace is how much longer than its timeout a client may take.
	grace = 100 * time.Millisecond
	// maxWrite is how much of a reply a client must take within the timeout.
	maxWrite = 64 << 10
)

// watchedSocket notices that a client has gone while its command runs, which only a read can tell.
//
// Setting a timer or a deadline may wake another thread, which takes as long as a short command. So a busy client's
// commands share both.
type watchedSocket struct {
	net.Conn
	onGone func()
	timer  *time.Timer
	done   chan struct{} // gets a value when readAhead has ended
	early  []byte        // what that has read

	readDeadline, writeDeadline deadline
	writeTimeout                time.Duration // 0 until the client has logged in

	mu         sync.Mutex
	isRunning  bool // a command is
	isLong     bool // it was running already when the timer was set
	isTimerSet bool
	isReading  bool // readAhead is
}

func newWatchedSocket(socket net.Conn, onGone func()) *watchedSocket {
	return &watchedSocket{Conn: socket, onGone: onGone, done: make(chan struct{}, 1)}
}

// deadline is the last that was set for one direction of a socket.
type deadline struct{ at time.Time }

// renew moves d to a timeout from now, and reports true, unless it is near enough to that.
func (d *deadline) renew(timeout time.Duration) bool {
	if left := time.Until(d.at); left >= timeout && left <= timeout+grace {
		return false
	}
	d.at = time.Now().Add(timeout + grace)
	return true
}

// expectWithin makes reads fail after a timeout from now.
func (w *watchedSocket) expectWithin(timeout time.Duration) {
	if w.readDeadline.renew(timeout) {
		w.setReadDeadline(w.readDeadline.at)
	}
}

// Write fails once the client has stopped reading, so that it does not keep its locks.
func (w *watchedSocket) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		if w.writeTimeout > 0 && w.writeDeadline.renew(w.writeTimeout) {
			_ = w.SetWriteDeadline(w.writeDeadline.at) // if that fails, so does the write
		}
		var n int
		n, err = w.Conn.Write(p[written:min(written+maxWrite, len(p))])
		written += n
	}
	return written, err
}

// RemoteAddr gives the client of a Unix socket the name that MySQL's messages have for it.
func (w *watchedSocket) RemoteAddr() net.Addr {
	if _, isUnix := w.Conn.(*net.UnixConn); isUnix {
		return &net.UnixAddr{Name: "localhost", Net: "unix"}
	}
	return w.Conn.RemoteAddr()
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
		w.readDeadline = deadline{}
		w.setReadDeadline(time.Time{})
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

package server

import (
	"errors"
	"net"
	"os"
	"time"
)

const (
	// watchAfter is how long a command runs before its client is watched. Most end sooner, and so cost no goroutine.
	watchAfter = 20 * time.Millisecond
	// maxEarly bounds what is taken in from a client that sends on without waiting for its answer.
	maxEarly = 64 << 10
)

// watchedSocket notices that a client has gone while its command runs, which only a read can tell.
type watchedSocket struct {
	net.Conn
	onGone    func()
	timer     *time.Timer
	isWatched bool
	done      chan struct{} // gets a value when the watcher has ended
	early     []byte        // what the watcher has read
}

func newWatchedSocket(socket net.Conn, onGone func()) *watchedSocket {
	return &watchedSocket{Conn: socket, onGone: onGone, done: make(chan struct{}, 1)}
}

// watch must be followed by unwatch before the next Read.
func (w *watchedSocket) watch() {
	w.isWatched = true
	if w.timer == nil {
		w.timer = time.AfterFunc(watchAfter, w.readAhead)
		return
	}
	w.timer.Reset(watchAfter)
}

func (w *watchedSocket) unwatch() {
	wasWatched := w.isWatched
	w.isWatched = false
	if !wasWatched || w.timer.Stop() {
		return
	}
	// A deadline fails to be set only on a socket that is closed, which ends a read as well.
	_ = w.SetReadDeadline(time.Unix(1, 0))
	<-w.done
	_ = w.SetReadDeadline(time.Time{})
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

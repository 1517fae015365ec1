package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// ListenSocket serves a Unix socket that only its owner can open. It takes root without a password. A socket that a
// dead server has left at path is replaced, and any other file is refused.
func (s *Server) ListenSocket(path string) error {
	l, err := listenPrivately(path)
	if err != nil {
		return fmt.Errorf("firn: cannot listen on %s: %w", path, err)
	}
	return s.serve(l, socketGate())
}

// ListenTCP serves an address such as "127.0.0.1:3306", and returns the one that it got. It needs a Password, and
// TLS too unless the address is of loopback.
func (s *Server) ListenTCP(address string) (net.Addr, error) {
	if s.options.Password == "" {
		return nil, errors.New("firn: listening on TCP needs a password")
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("firn: cannot listen on %s: %w", address, err)
	}
	if !resolved.IP.IsLoopback() && s.options.TLS == nil {
		return nil, fmt.Errorf("firn: listening on %s needs TLS, since other machines can reach it", address)
	}
	g, err := tcpGate(s.options)
	if err != nil {
		return nil, err
	}
	l, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("firn: %w", err)
	}
	return l.Addr(), s.serve(l, g)
}

// socketListener removes its socket when it is closed.
type socketListener struct {
	net.Listener
	path string
}

func (l socketListener) Close() error {
	err := os.Remove(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, l.Listener.Close())
}

// maxSocketPath is what the address of a socket holds on macOS, which is a little less than on Linux.
const maxSocketPath = 103

// listenPrivately makes a socket that is at no moment open to others. It is born with the permissions of the umask, so
// that happens in a private folder.
func listenPrivately(path string) (net.Listener, error) {
	if err := checkUnused(path); err != nil {
		return nil, err
	}
	first := path
	if !isFreeAndPrivate(path) {
		private, err := os.MkdirTemp(filepath.Dir(path), "")
		if err != nil {
			return nil, err
		}
		defer os.Remove(private) //nolint:errcheck // it is empty
		first = filepath.Join(private, "s")
	}
	if max(len(path), len(first)) > maxSocketPath {
		return nil, errors.New("the path is too long for a socket")
	}
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: first, Net: "unix"})
	if err != nil {
		return nil, err
	}
	err = os.Chmod(first, 0o600)
	if err == nil && first != path {
		err = os.Rename(first, path)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	l.SetUnlinkOnClose(false)
	return socketListener{l, path}, nil
}

// isFreeAndPrivate reports whether path names no file, in a folder that only its owner may enter.
func isFreeAndPrivate(path string) bool {
	if _, err := os.Lstat(path); err == nil {
		return false
	}
	folder, err := os.Stat(filepath.Dir(path))
	return err == nil && folder.Mode().Perm() == 0o700
}

func checkUnused(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().Type() != fs.ModeSocket:
		return errors.New("a file that is no socket has that name")
	}
	live, err := net.Dial("unix", path)
	switch {
	case err == nil:
		return errors.Join(errors.New("another server listens there"), live.Close())
	case errors.Is(err, fs.ErrPermission):
		return err
	}
	return nil
}

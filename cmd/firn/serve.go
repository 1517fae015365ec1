package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/server"
)

// passwordVariable is read if no file has the password. An argument would show it to every user of the machine.
const passwordVariable = "FIRN_PASSWORD"

type serveCommand struct {
	Database       string `arg:""`
	Socket         string `placeholder:"PATH" help:"Listen on a socket that only you can open, for root without a password."`
	Listen         string `placeholder:"ADDRESS" help:"Listen on TCP, as in 127.0.0.1:3306. It needs a password."`
	User           string `default:"root" help:"The user for TCP."`
	PasswordFile   string `placeholder:"FILE" help:"A file with the password for TCP, in place of FIRN_PASSWORD."`
	TLSCert        string `placeholder:"FILE" and:"tls" help:"A PEM certificate, which an address beyond loopback needs."`
	TLSKey         string `placeholder:"FILE" and:"tls" help:"The PEM key of that certificate."`
	MaxConnections uint16 `default:"2000" help:"How many clients may be connected at once."`
}

// Validate is called by the parser of the arguments.
func (s *serveCommand) Validate() error {
	if s.Socket == "" && s.Listen == "" {
		return errors.New("give --socket, --listen or both")
	}
	return nil
}

func (s *serveCommand) Run(ctx context.Context, c console) (err error) {
	config, err := database.ParseDSN(s.Database)
	if err != nil {
		return err
	}
	options, err := s.options(config)
	if err != nil {
		return err
	}
	provider, err := backend.Open(config.Options())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, provider.Close()) }()
	running := server.New(provider, options)
	defer func() { err = errors.Join(err, running.Close()) }()
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	if s.Listen != "" {
		address, err := running.ListenTCP(s.Listen)
		if err != nil {
			return err
		}
		c.tell("Listening on %s", address)
	}
	if s.Socket != "" {
		if err := running.ListenSocket(s.Socket); err != nil {
			return err
		}
		c.tell("Listening on %s", s.Socket)
	}
	<-ctx.Done()
	return nil
}

func (s *serveCommand) options(config driver.Config) (server.Options, error) {
	o := server.Options{
		Session:        config.SessionOptions(),
		User:           s.User,
		Password:       os.Getenv(passwordVariable),
		MaxConnections: int(s.MaxConnections),
	}
	if s.PasswordFile != "" {
		content, err := os.ReadFile(s.PasswordFile)
		if err != nil {
			return o, fmt.Errorf("cannot read the password: %w", err)
		}
		o.Password = strings.TrimRight(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n")
	}
	if s.Listen != "" && o.Password == "" {
		return o, errors.New("--listen needs a password: set " + passwordVariable + ", or give --password-file")
	}
	if s.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
		if err != nil {
			return o, fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
		o.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	return o, nil
}

// Package shell runs statements from a script or a keyboard.
package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/render"
	"github.com/firndb/firn/internal/dialect"
)

// Shell runs statements and shows their results.
type Shell struct {
	DB       *database.Database
	Out, Err io.Writer
	Format   render.Format
	Force    bool // a script goes on after an error

	feed dialect.Feed
}

// Script runs the statements in a stream as they arrive, up to the first that fails.
func (s *Shell) Script(ctx context.Context, in io.Reader) error {
	lines, failures := bufio.NewReader(in), int64(0)
	for ended := false; !ended; {
		line, err := readLine(ctx, lines)
		ended = errors.Is(err, io.EOF)
		if err != nil && !ended {
			return err
		}
		s.feed.Add(line)
		for {
			statement, lineNumber := s.feed.Next(s.DB.Mode(), ended)
			if statement == "" {
				break
			}
			err := s.execute(ctx, statement, false)
			if err == nil {
				continue
			}
			err = fmt.Errorf("line %d: %w", lineNumber, err)
			if !s.Force || ctx.Err() != nil {
				return err
			}
			s.report(err)
			failures++
		}
	}
	if failures > 0 {
		return fmt.Errorf("%s failed", database.Count(failures, "statement"))
	}
	return nil
}

// readLine returns as soon as ctx ends, even if the stream stays silent.
func readLine(ctx context.Context, in *bufio.Reader) (string, error) {
	if buffered, _ := in.Peek(in.Buffered()); strings.Contains(string(buffered), "\n") {
		return in.ReadString('\n')
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = in.ReadString('\n')
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (s *Shell) report(err error) {
	_, _ = fmt.Fprintln(s.Err, render.Printable(err.Error())) // there is nowhere to report that this fails
}

// execute runs a statement and shows its rows. At a terminal it also says what the statement took.
func (s *Shell) execute(ctx context.Context, statement string, interactive bool) error {
	start := time.Now()
	result, err := s.DB.Run(ctx, statement, nil)
	if err != nil {
		return err
	}
	affected := result.Affected
	summary := database.Count(affected, "row") + " affected"
	hasRows := false
	for ; result != nil; result = result.Following {
		if result.Columns != nil {
			rows, err := render.Write(s.Out, s.Format, result)
			summary = database.Count(rows, "row")
			hasRows = true
			if err != nil {
				return err
			}
		}
	}
	if !interactive && (!hasRows || s.Format != render.Table) {
		return nil
	}
	summary += fmt.Sprintf(" in %.1f ms", time.Since(start).Seconds()*1000)
	if read, total := s.DB.PartitionsRead(); total > 0 {
		summary += "; " + database.Number(read) + " of " + database.Count(total, "partition") + " read"
	}
	_, err = fmt.Fprintln(s.Err, summary)
	return err
}

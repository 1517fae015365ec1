// Package shell runs statements from a script or a keyboard.
package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/render"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/textfile"
	"github.com/firndb/firn/internal/types"
)

// Shell runs statements and shows their results.
type Shell struct {
	DB       *database.Database
	Out, Err io.Writer
	Format   render.Format
	Force    bool   // a script goes on after an error
	Encoding string // of a script without a byte-order mark; empty for UTF-8

	feed dialect.Feed
}

// Script runs the statements in a stream as they arrive, up to the first that fails.
func (s *Shell) Script(ctx context.Context, in io.Reader) error {
	encoding, err := textfile.Encoding(s.Encoding)
	if err != nil {
		return fmt.Errorf("--encoding: %w", err)
	}
	lines, failures := bufio.NewReader(textfile.Decode(in, encoding)), int64(0)
	for ended := false; !ended; {
		line, err := readLine(ctx, lines)
		ended = errors.Is(err, io.EOF)
		if err != nil && !ended {
			return err
		}
		if ended && swallowedLines.MatchString(line) {
			return errors.New("the script's lines end in carriage returns, which end no comment: convert them to LF")
		}
		s.feed.Add(line)
		for {
			statement, lineNumber := s.feed.Next(s.DB.Mode(), ended)
			if statement == "" {
				break
			}
			err := s.executeText(ctx, statement)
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

// swallowedLines matches a comment or a DELIMITER that would take in the lines after a lone CR.
var swallowedLines = regexp.MustCompile(`(?i)(^|\r|; *)(--|#|delimiter )[^\r]*\r+\S`)

var errNotUTF8 = errors.New("the statement is not in UTF-8: name the script's encoding with --encoding")

// executeText runs a statement of a script. Bytes that are no UTF-8 are in order under SET NAMES, and in the strings
// that a dump has for binary columns.
func (s *Shell) executeText(ctx context.Context, statement string) error {
	state := s.DB.State()
	hasOwnCharset := state.Settings.ClientCharset != nil
	switch {
	case hasOwnCharset && s.Encoding != "" && !types.IsASCII(statement):
		return errors.New("the script names its own character set: leave out --encoding")
	case strings.Contains(statement[:min(2, len(statement))], "\x00"): // UTF-16 without a byte-order mark
		return errNotUTF8
	case hasOwnCharset || utf8.ValidString(statement):
		return s.execute(ctx, statement, false)
	case !dialect.MayHoldBytes(statement, s.DB.Mode()):
		return errNotUTF8
	}
	if err := s.execute(ctx, statement, false); err != nil {
		return fmt.Errorf("%w; %w", err, errNotUTF8)
	}
	warnings, err := s.DB.Texts(ctx, "SHOW WARNINGS")
	for _, warning := range warnings {
		if warning[1] == fmt.Sprint(int(sqlerr.ErrWrongValueForColumn)) { // only a strict mode makes it an error
			return fmt.Errorf("%s, so it was cut short; %w", warning[2], errNotUTF8)
		}
	}
	return err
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

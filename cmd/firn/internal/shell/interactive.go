package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/peterh/liner"

	"github.com/firndb/firn/cmd/firn/internal/database"
)

const help = "End a statement with a semicolon, or with what DELIMITER sets. " +
	"Tab completes a word, and the arrows recall history.\n" +
	`Ctrl-C cancels a statement. Ctrl-D or "exit" leaves.`

// Interact reads statements from the terminal until the user leaves.
func (s *Shell) Interact(ctx context.Context) error {
	editor := liner.NewLiner()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(func(line string, at int) (string, []string, string) {
		return s.complete(ctx, []rune(line), at)
	})
	history := historyFile()
	if file, err := os.Open(history); err == nil {
		_, _ = editor.ReadHistory(file) // a damaged history is as good as a short one
		_ = file.Close()
	}
	err := errors.Join(s.prompt(ctx, editor), editor.Close())
	if err := saveHistory(editor, history); err != nil {
		s.report(fmt.Errorf("the history was not saved: %w", err))
	}
	return err
}

func historyFile() string {
	home, _ := os.UserHomeDir() // without one, the history stays in the working folder
	return cmp.Or(os.Getenv("FIRN_HISTORY"), filepath.Join(home, ".firn_history"))
}

func saveHistory(editor *liner.State, name string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = editor.WriteHistory(file)
	return errors.Join(err, file.Close())
}

func (s *Shell) prompt(ctx context.Context, editor *liner.State) error {
	for {
		prompt := "firn> "
		if s.feed.Pending() {
			prompt = "   -> "
		}
		line, err := editor.Prompt(prompt)
		word := strings.ToLower(strings.Trim(line, " \t;"))
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			s.feed.Drop()
		case errors.Is(err, io.EOF), !s.feed.Pending() && (word == "exit" || word == "quit" || word == `\q`):
			return nil
		case err != nil:
			return err
		case !s.feed.Pending() && (word == "help" || word == `\?`):
			if _, err := fmt.Fprintln(s.Out, help); err != nil {
				return err
			}
		default:
			s.feed.Add(line + "\n")
			s.runReady(ctx, editor)
		}
	}
}

// lineComment would swallow the rest of a statement that is recalled as one line.
var lineComment = regexp.MustCompile(`(?m)(^|\s)(--\s|#)[^'"]*$`)

// runReady runs the statements that have been typed to their end, and adds each to the history as one line.
func (s *Shell) runReady(ctx context.Context, editor *liner.State) {
	for {
		statement, _ := s.feed.Next(s.DB.Mode(), false)
		if statement == "" {
			return
		}
		lines := strings.Split(statement, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimSpace(lineComment.ReplaceAllString(line, ""))
		}
		editor.AppendHistory(strings.Join(lines, " ") + s.feed.Delimiter())
		running, stop := signal.NotifyContext(ctx, os.Interrupt)
		err := s.execute(running, statement, true)
		stop()
		if errors.Is(err, context.Canceled) {
			s.feed.Drop()
			s.report(errors.New("cancelled"))
		} else if err != nil {
			s.report(err)
		}
	}
}

var keywords = strings.Fields(
	`ALTER ANALYZE BEGIN BETWEEN CLONE CLUSTER COLUMNS COMMIT COUNT CREATE DATABASE DATABASES DELETE DELIMITER DESCRIBE
	DISTINCT DROP EXISTS EXPLAIN FROM GROUP HAVING INDEX INSERT INTO JOIN LEFT LIKE LIMIT MATERIALIZED OFFSET OPTIMIZE
	ORDER PRIMARY REPLACE ROLLBACK SELECT SHOW TABLE TABLES TRUNCATE UNDROP UNION UPDATE USING VALUES VIEW WHERE WITH`)

var plainName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// complete offers keywords, and the names of the current database's tables and columns.
func (s *Shell) complete(ctx context.Context, line []rune, at int) (head string, words []string, tail string) {
	start := at
	for start > 0 && (line[start-1] == '_' || unicode.IsLetter(line[start-1]) || unicode.IsDigit(line[start-1])) {
		start--
	}
	typed := strings.ToLower(string(line[start:at]))
	var names [][]string
	// On another connection, so that query_profile() still describes the user's statement. Without names there are
	// keywords.
	_ = s.DB.Beside(ctx, func(other *database.Database) (err error) {
		names, err = other.Texts(ctx,
			"SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = ?", s.DB.Database())
		return err
	})
	for _, word := range slices.Concat(append(names, keywords)...) {
		if !strings.HasPrefix(strings.ToLower(word), typed) {
			continue
		}
		if !plainName.MatchString(word) {
			word = database.Name(word)
		}
		words = append(words, word)
	}
	slices.Sort(words)
	return string(line[:start]), slices.Compact(words), string(line[at:])
}

package firn_test

import (
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestSQLLogic runs files of SQLite's sqllogictest corpus, with the answers of MySQL 8.
func TestSQLLogic(t *testing.T) {
	shared := os.Getenv("FIRN_SHARED")
	if shared == "" {
		t.Skip("FIRN_SHARED does not name the folder that holds sqllogictest/")
	}
	names, err := filepath.Glob(filepath.Join(shared, "sqllogictest", "*.test.gz"))
	if err != nil || len(names) == 0 {
		t.Fatal("no sqllogictest files", err)
	}
	for _, name := range names {
		if testing.Short() && filepath.Base(name) != "select1.test.gz" {
			continue
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			s := connect(t, ":memory:?partition_rows=32")
			s.exec("SET sql_mode = ''")
			failures := 0
			for block := range strings.SplitSeq(unzipped(t, name), "\n\n") {
				if err := s.runLogicRecord(block); err != nil {
					t.Errorf("%s\n%v", block, err)
					failures++
					if failures == 10 {
						t.FailNow()
					}
				}
			}
		})
	}
}

func unzipped(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	r, err := gzip.NewReader(strings.NewReader(string(data)))
	if err == nil {
		data, err = io.ReadAll(r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r", "")
}

func (s *session) runLogicRecord(block string) error {
	head, rest, _ := strings.Cut(strings.TrimSpace(block), "\n")
	words := strings.Fields(head)
	switch {
	case len(words) == 0 || words[0] == "hash-threshold":
		return nil
	case words[0] == "skipif" || words[0] == "onlyif":
		if (words[1] == "mysql") == (words[0] == "skipif") {
			return nil
		}
		return s.runLogicRecord(rest)
	case strings.HasPrefix(head, "#"):
		return s.runLogicRecord(rest)
	case head == "statement ok":
		_, err := s.ExecContext(s.t.Context(), rest)
		return err
	case words[0] != "query":
		return fmt.Errorf("unknown record %q", head)
	}
	query, want, _ := strings.Cut(rest, "\n----")
	table, err := s.table(s.t.Context(), query)
	if err != nil {
		return err
	}
	rows := make([][]string, len(table))
	for i, row := range table {
		for c, v := range row {
			text := shown(v)
			if x, err := strconv.ParseFloat(text, 64); err == nil && words[1][c] == 'R' {
				text = fmt.Sprintf("%.3f", x)
			}
			rows[i] = append(rows[i], text)
		}
	}
	if words[2] == "rowsort" {
		slices.SortFunc(rows, slices.Compare)
	}
	values := slices.Concat(rows...)
	if words[2] == "valuesort" {
		slices.Sort(values)
	}
	got := strings.Join(values, "\n")
	want = strings.TrimSpace(want)
	if strings.Contains(want, "values hashing to") {
		got = fmt.Sprintf("%d values hashing to %x", len(values), md5.Sum([]byte(got+"\n")))
	}
	if got != want {
		return fmt.Errorf("got %s", got)
	}
	return nil
}

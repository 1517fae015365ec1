package engine

import (
	"context"
	"strings"
	"sync"

	"github.com/firndb/firn/internal/dialect"
)

// A test suite opens a database for each test, and gives each the same statements. What those say depends on no
// database, so the process keeps the last ones. It forgets at random when it is full.
const (
	maxParsedStatements = 512
	maxParsedText       = 2 << 10
)

type parseKey struct {
	text string
	mode dialect.Mode
}

type parsedStatement struct {
	statement *dialect.Statement
	checked   bool
}

var parseCache = struct {
	sync.Mutex
	statements map[parseKey]parsedStatement
}{statements: map[parseKey]parsedStatement{}}

// parseShared is dialect.Parse, with Check if checked is set.
func parseShared(ctx context.Context, text string, mode dialect.Mode, checked bool) (*dialect.Statement, error) {
	var parsed parsedStatement
	if len(text) <= maxParsedText {
		parseCache.Lock()
		parsed = parseCache.statements[parseKey{text, mode}]
		parseCache.Unlock()
		if parsed.statement == nil {
			text = strings.Clone(text) // or else it would keep the whole script that it is in
		}
	}
	if parsed.statement != nil && (parsed.checked || !checked) {
		return parsed.statement, nil
	}
	var err error
	if parsed.statement == nil {
		parsed.statement, err = dialect.Parse(ctx, text, mode)
	}
	if checked && err == nil {
		err = parsed.statement.Check(ctx)
	}
	if err == nil {
		keepParsed(parsedStatement{parsed.statement, checked}, mode)
	}
	return parsed.statement, err
}

func keepParsed(parsed parsedStatement, mode dialect.Mode) {
	text := parsed.statement.Text
	if len(text) > maxParsedText {
		return
	}
	parseCache.Lock()
	defer parseCache.Unlock()
	makeRoom(parseCache.statements, maxParsedStatements)
	parseCache.statements[parseKey{text, mode}] = parsed
}

// makeRoom deletes entries at random, until there are fewer than most.
func makeRoom[K comparable, V any](cache map[K]V, most int) {
	if len(cache) < most {
		return
	}
	for victim := range cache {
		delete(cache, victim)
		if len(cache) < most {
			return
		}
	}
}

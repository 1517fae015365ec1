package session

import (
	"cmp"
	"slices"

	"github.com/firndb/firn/internal/sqlerr"
)

// Level is how grave a condition is, as SHOW WARNINGS names it.
type Level string

// The levels.
const (
	LevelNote    Level = "Note"
	LevelWarning Level = "Warning"
	LevelError   Level = "Error"
)

// Warning is a row of SHOW WARNINGS.
type Warning struct {
	Level Level
	*sqlerr.Error
}

const maxWarnings = 1024

// Warn adds a condition to those of the statement, unless there are too many.
func (s *Session) Warn(level Level, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.warnings) < maxWarnings {
		s.warnings = append(s.warnings, Warning{level, AsSQLError(err)})
	}
}

// Warnings returns a copy of the conditions.
func (s *Session) Warnings() []Warning {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.warnings)
}

// WarningCount returns the number of conditions.
func (s *Session) WarningCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.warnings)
}

// TakesWarnings reports whether another would be kept, and so is worth wording.
func (s *Session) TakesWarnings() bool { return s.WarningCount() < maxWarnings }

// ClearWarnings forgets the conditions.
func (s *Session) ClearWarnings() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.earlier = countOf(s.warnings)
	s.warnings = s.warnings[:0]
}

// conditionCount is @@warning_count and @@error_count.
type conditionCount struct{ all, errors int64 }

func countOf(warnings []Warning) (c conditionCount) {
	for _, w := range warnings {
		c.all++
		if w.Level == LevelError {
			c.errors++
		}
	}
	return c
}

// latestCount counts the statement's conditions, or those of the one before while it has none.
func (s *Session) latestCount() conditionCount {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(countOf(s.warnings), s.earlier)
}

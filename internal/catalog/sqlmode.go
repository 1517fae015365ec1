package catalog

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// SQLMode is a value of sql_mode. A view or routine keeps the one in which it was written.
type SQLMode struct {
	Text string // as MySQL shows it
	dialect.Mode

	Strict                                     bool
	FullGroupBy                                bool
	Leniency                                   types.Leniency // which dates are allowed
	SignedSubtraction, PadsChar, CutsFractions bool
	NoEngineSubstitution                       bool
	NoAutoValueOnZero                          bool
	DivisionByZero                             bool // it is a warning, or if Strict an error
}

var sqlModeNames = strings.Fields(`REAL_AS_FLOAT PIPES_AS_CONCAT ANSI_QUOTES IGNORE_SPACE ONLY_FULL_GROUP_BY
	NO_UNSIGNED_SUBTRACTION NO_DIR_IN_CREATE ANSI NO_AUTO_VALUE_ON_ZERO NO_BACKSLASH_ESCAPES STRICT_TRANS_TABLES
	STRICT_ALL_TABLES NO_ZERO_IN_DATE NO_ZERO_DATE ALLOW_INVALID_DATES ERROR_FOR_DIVISION_BY_ZERO TRADITIONAL
	HIGH_NOT_PRECEDENCE NO_ENGINE_SUBSTITUTION PAD_CHAR_TO_FULL_LENGTH TIME_TRUNCATE_FRACTIONAL`)

var sqlModeGroups = map[string]string{
	"ANSI": "REAL_AS_FLOAT PIPES_AS_CONCAT ANSI_QUOTES IGNORE_SPACE ONLY_FULL_GROUP_BY",
	"TRADITIONAL": "STRICT_TRANS_TABLES STRICT_ALL_TABLES NO_ZERO_IN_DATE NO_ZERO_DATE ERROR_FOR_DIVISION_BY_ZERO " +
		"NO_ENGINE_SUBSTITUTION",
}

// SplitNames splits a variable's list of names at commas and spaces.
func SplitNames(list string) []string {
	return strings.FieldsFunc(list, func(c rune) bool { return c == ',' || c == ' ' })
}

// ParseSQLMode reads a list of modes.
func ParseSQLMode(text string) (SQLMode, error) {
	var on []string
	for _, name := range SplitNames(strings.ToUpper(text)) {
		if !slices.Contains(sqlModeNames, name) {
			return SQLMode{}, sqlerr.WrongValueForVariable("sql_mode", name, "")
		}
		on = append(on, name)
		on = append(on, strings.Fields(sqlModeGroups[name])...)
	}
	has := func(name string) bool { return slices.Contains(on, name) }
	inOrder := slices.DeleteFunc(slices.Clone(sqlModeNames), func(name string) bool { return !has(name) })
	return SQLMode{
		Text:        strings.Join(inOrder, ","),
		Mode:        dialect.ModeOf(on),
		Strict:      has("STRICT_TRANS_TABLES") || has("STRICT_ALL_TABLES"),
		FullGroupBy: has("ONLY_FULL_GROUP_BY"),
		Leniency: types.Leniency{
			Zero: !has("NO_ZERO_DATE"), ZeroParts: !has("NO_ZERO_IN_DATE"), AnyDay: has("ALLOW_INVALID_DATES"),
		},
		SignedSubtraction:    has("NO_UNSIGNED_SUBTRACTION"),
		PadsChar:             has("PAD_CHAR_TO_FULL_LENGTH"),
		CutsFractions:        has("TIME_TRUNCATE_FRACTIONAL"),
		NoEngineSubstitution: has("NO_ENGINE_SUBSTITUTION"),
		NoAutoValueOnZero:    has("NO_AUTO_VALUE_ON_ZERO"),
		DivisionByZero:       has("ERROR_FOR_DIVISION_BY_ZERO"),
	}, nil
}

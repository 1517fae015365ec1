package engine

import (
	"context"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/types"
)

// executeWithSettings runs a statement under the values of its SET_VAR hints, and encodes its results.
func (s *Session) executeWithSettings(ctx context.Context, c call) (result *Result, err error) {
	for _, hint := range c.statement.SetVars {
		variable := dialect.Variable{Scope: dialect.Session, Name: hint.Name}
		before, err := s.state.Variable(variable)
		var value types.Typed
		if err == nil {
			value, err = compile.LiteralValue(hint.Value)
		}
		if err == nil {
			err = s.state.SetVariable(variable, &value)
		}
		if err != nil { // a hint never fails a statement
			s.state.Warn(session.LevelWarning, err)
			continue
		}
		defer s.state.SetVariable(variable, &before) //nolint:errcheck // it had that value
	}
	result, err = s.executeInTime(ctx, c)
	if err == nil {
		err = result.Buffer()
	}
	if set := s.state.Settings.ResultsCharset; err == nil && set != nil {
		result.Encode(set)
	}
	return result, err
}

// decoded returns a statement as UTF-8.
func (s *Session) decoded(text string) string {
	if s.state.Settings.ClientCharset == nil || types.IsASCII(text) {
		return text
	}
	return dialect.Decode(text, s.Mode(), s.state.Settings.DecodeClientText)
}

// decodeArguments reads the client's strings in its character set. Those of a template were part of the statement.
func (s *Session) decodeArguments(args []types.Typed) {
	for i, arg := range args {
		isWritten := i < len(s.runner.Literals) && s.runner.Literals[i].Kind != dialect.Param
		if arg.Type.Collation == types.Default && !isWritten {
			args[i].Value = types.StringValue(s.state.Settings.DecodeClientText(arg.Value.Str()))
		}
	}
}

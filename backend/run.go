package backend

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/firndb/firn/internal/api"
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

func (s *session) Run(ctx context.Context, text string, args []types.Typed) (_ api.Result, err error) {
	defer s.abandonIfInterrupted(ctx, s.callerTransaction(), &err)
	defer guard(&err)
	if st := s.engine.statements.get(s.statementKey(text)); st != nil {
		return published(s.start(ctx, st, args, 1, time.Time{}))
	}
	var results resultList
	script := dialect.NewScript(text)
	for last := false; !last; {
		var result *outcome
		r := s.beginReading(ctx, len(text))
		switch one := script.Next(r.ctx, s.settings.mode.Mode); {
		case r.ctx.Err() != nil:
			err = r.ctx.Err()
		case one == "" && strings.Trim(text, " \t\r\n;") == "":
			err = errEmptyQuery
		case one == "":
			result, last = &outcome{}, true
		default:
			last = script.Done(s.settings.mode.Mode)
			if !last && s.options.SingleStatement {
				err = severalStatements(script.Next(r.ctx, s.settings.mode.Mode))
			} else if result, err = s.runOne(ctx, r, one, &args, last); err == nil && !last {
				err = result.buffer()
			}
		}
		if err = r.end(err); err != nil {
			return nil, err
		}
		if err := results.add(result, s.engine.maxHeld()); err != nil {
			result.Close()
			return nil, err
		}
	}
	return results.first, nil
}

// reading is the time before a statement starts, in which its text is read. For a long text, that counts against
// max_execution_time.
type reading struct {
	ctx   context.Context
	since time.Time // zero if it does not count
	stop  context.CancelFunc
}

func (s *session) beginReading(ctx context.Context, length int) reading {
	r := reading{ctx: ctx}
	if s.settings.timeout > 0 && length > maxCachedText {
		r.since = time.Now()
		r.ctx, r.stop = context.WithTimeoutCause(ctx, s.settings.timeout, errTimeout)
	}
	return r
}

func (r reading) end(err error) error {
	if r.stop != nil {
		defer r.stop()
	}
	return numbered(r.ctx, err)
}

// runOne runs one statement, by way of its template if it has one. It takes its arguments from the front of args.
func (s *session) runOne(
	ctx context.Context, r reading, text string, args *[]types.Typed, last bool,
) (*outcome, error) {
	take := func(n int) []types.Typed {
		if last {
			return *args
		}
		taken := (*args)[:min(n, len(*args))]
		*args = (*args)[len(taken):]
		return taken
	}
	t := &s.template
	defer func() {
		clear(t.Args)
		if cap(t.Args) > 1024 || cap(t.Text) > maxCachedText {
			*t = dialect.Template{}
		}
	}()
	differs, err := t.Read(r.ctx, text, s.settings.mode.Mode)
	if err != nil {
		return nil, err
	}
	if differs {
		// The text is only borrowed for the lookup, which spares a copy.
		st := s.engine.statements.get(s.statementKey(unsafe.String(unsafe.SliceData(t.Text), len(t.Text))))
		if st == nil {
			st, _ = s.parse(r.ctx, string(t.Text), true) // the statement itself gives the better message
		}
		if st != nil {
			values, err := s.fillTemplate(r.ctx, take(t.Params), len(text) <= maxCachedText)
			if err != nil {
				return nil, err
			}
			return s.start(ctx, st, values, t.Rows, r.since)
		}
	}
	st, err := s.parse(r.ctx, text, false)
	if err != nil {
		s.clearWarnings()
		s.warn("Error", err)
		return nil, err
	}
	return s.start(ctx, st, take(st.params), 1, r.since)
}

const maxKeptLiterals = 256

// fillTemplate returns the template's arguments. Those of a small statement lie in memory that the next one uses again.
func (s *session) fillTemplate(ctx context.Context, args []types.Typed, small bool) (values []types.Typed, err error) {
	t := &s.template
	if len(args) != t.Params {
		return nil, wrongArguments(t.Params, len(args))
	}
	if small && len(args) == 0 && len(t.Args) <= maxKeptLiterals {
		s.literals = vector.Resize(s.literals, len(t.Args))
		values = s.literals
	} else {
		values = make([]types.Typed, len(t.Args))
	}
	for i, literal := range t.Args {
		if i%vector.BatchRows == vector.BatchRows-1 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if literal.Kind == dialect.Param {
			values[i] = args[literal.Index]
		} else if values[i], err = literalValue(literal); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// literalValue returns a constant. Its text is copied, so that a stored row does not keep a whole script alive.
func literalValue(l dialect.Literal) (types.Typed, error) {
	switch l.Kind {
	case dialect.Null:
		return types.Typed{}, nil
	case dialect.String:
		return textValue(strings.Clone(l.Text)), nil
	case dialect.Binary, dialect.Hex:
		return types.StringValue(strings.Clone(l.Text)).As(types.LongBlob), nil
	}
	if !strings.ContainsAny(l.Text, ".eE") {
		if n, err := strconv.ParseInt(l.Text, 10, 64); err == nil {
			return intValue(n), nil
		}
		if n, err := strconv.ParseUint(l.Text, 10, 64); err == nil {
			return types.UintValue(n).As(types.BigUint), nil
		}
	}
	if !strings.ContainsAny(l.Text, "eE") {
		if v, t, fault := types.ParseDecimal(l.Text); fault == types.OK {
			return v.As(t), nil
		}
	}
	f, err := strconv.ParseFloat(l.Text, 64)
	if err != nil {
		return types.Typed{}, sqlerr.ErrIllegalValueForType.New("Illegal double '%.80s' value found during parsing",
			l.Text)
	}
	return types.FloatValue(f).As(types.Double), nil
}

func wrongArguments(want, got int) error {
	if got == 0 {
		return sqlerr.ErrSyntax.New("You have an error in your SQL syntax near '?': the statement has %d "+
			"placeholders, but no arguments were given", want)
	}
	return sqlerr.ErrWrongArguments.New(
		"Incorrect arguments: the statement has %d placeholders, but %d arguments were given", want, got)
}

// clientStatement is an api.Statement.
type clientStatement struct {
	session *session
	*statement
}

func (s *session) Prepare(ctx context.Context, text string) (_ api.Statement, err error) {
	defer guard(&err)
	st, err := s.parseOne(ctx, text)
	if err == nil {
		err = s.newExecution(ctx).checkNames(st)
	}
	if err != nil {
		return nil, numbered(ctx, err)
	}
	return &clientStatement{s, st}, nil
}

// checkNames binds a statement with NULL for each argument. Other errors may come from those NULLs, and so must wait.
func (x *execution) checkNames(st *statement) (err error) {
	if c := st.compiled.Load(); c != nil && c.key == x.key() && st.ran.Load() {
		return nil
	}
	defer x.closePasts()
	x.args = make([]types.Typed, st.params)
	switch c := st.command.(type) {
	case *dialect.Select:
		err = x.bindOnly(c.Query)
	case *dialect.Update:
		_, err = st.action(x)
		err = cmp.Or(err, x.bindOnly(c.Rows))
	case *dialect.Delete:
		err = x.bindOnly(c.Rows)
	case *dialect.Insert:
		_, err = x.newInsertPlan(c.Table, c.Columns)
	}
	if slices.Contains([]sqlerr.Code{sqlerr.ErrNoDBSelected, sqlerr.ErrUnknownDB, sqlerr.ErrAmbiguousColumn,
		sqlerr.ErrUnknownColumn, sqlerr.ErrNoSuchTable, sqlerr.ErrNoSuchRoutine, sqlerr.ErrViewInvalid},
		sqlerr.CodeOf(err)) {
		return err
	}
	return nil
}

func (x *execution) bindOnly(source *dialect.Query) error {
	tree, err := source.Select(x.ctx)
	if err == nil {
		_, err = bind.Query(x.ctx, tree, x.newBinder(nil, nil).options())
	}
	return err
}

func (st *clientStatement) Params() int { return st.params }

func (st *clientStatement) Run(ctx context.Context, args []types.Typed) (_ api.Result, err error) {
	defer st.session.abandonIfInterrupted(ctx, st.session.callerTransaction(), &err)
	defer guard(&err)
	return published(st.session.start(ctx, st.statement, args, 1, time.Time{}))
}

var errTimeout = sqlerr.ErrQueryTimeout.New(
	"Query execution was interrupted, maximum statement execution time exceeded")

// start runs a statement that came from the client. An INSERT's args may hold several rows. Its time runs from
// since, unless that is zero.
func (s *session) start(
	ctx context.Context, st *statement, args []types.Typed, rows int, since time.Time,
) (*outcome, error) {
	if len(args) != st.params*rows {
		return nil, wrongArguments(st.params, len(args))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i := range args {
		s.adopt(&args[i])
	}
	if !readsWarnings(st.command) {
		s.clearWarnings()
	}
	if r := st.keyed.Load(); r != nil {
		if result := s.readByKey(ctx, r, args); result != nil {
			return result, nil
		}
	}
	timeout, stop := s.settings.timeout, context.CancelFunc(nil)
	if c, ok := st.command.(*dialect.Select); ok && c.Query.Timeout > 0 {
		timeout = c.Query.Timeout
	}
	if timeout > 0 {
		if !since.IsZero() {
			timeout -= time.Since(since)
		}
		ctx, stop = context.WithTimeoutCause(ctx, timeout, errTimeout)
	}
	x := s.newExecution(ctx)
	x.args, x.moreArgs = args[:st.params], args[st.params:]
	result, err := x.run(st)
	if mild, ok := errors.AsType[*mildError](err); ok {
		s.warn("Warning", mild.cause)
		result, err = &outcome{}, nil
	}
	if x.plain != nil && x.plain.keyed != st.keyed.Load() {
		st.keyed.Store(x.plain.keyed)
	}
	if !x.keepProfile {
		s.profile = x.measured
	}
	if err = numbered(ctx, err); err != nil {
		s.warn("Error", err)
	} else if !st.ran.Load() {
		st.ran.Store(true)
	}
	if stop != nil && (err != nil || result.stream == nil) {
		stop()
	} else if stop != nil {
		result.stream.stop = stop
	}
	x.recycle()
	return result, err
}

// adopt gives a client's string the connection's collation, or makes it binary if it is no text.
func (s *session) adopt(arg *types.Typed) {
	if arg.Type.Collation == types.Default {
		arg.Type.Collation = s.settings.collation
		if !utf8.ValidString(arg.Value.Str()) {
			arg.Type.Collation = types.Binary
		}
	}
}

func readsWarnings(command dialect.Command) bool {
	switch c := command.(type) {
	case *dialect.Show:
		return c.Kind == "warnings" || c.Kind == "errors"
	case *dialect.GetDiagnostics:
		return true
	}
	return false
}

func (x *execution) prepare(c *dialect.Prepare, in *scope) error {
	if c.Text == nil && x.prepared[c.Name] == nil {
		return sqlerr.ErrUnknownStmtHandler.New("Unknown prepared statement handler (%s) given to DEALLOCATE PREPARE",
			c.Name)
	}
	delete(x.prepared, c.Name)
	if c.Text == nil {
		return nil
	}
	text, err := newScalar(c.Text, in).eval(x)
	if err != nil {
		return err
	}
	st, err := x.parseOne(x.ctx, text.Text())
	if err != nil {
		return err
	}
	switch st.command.(type) {
	case *dialect.Prepare, *dialect.Execute, *dialect.CreateRoutine:
		return sqlerr.ErrUnsupportedPS.New("This command is not supported in the prepared statement protocol yet")
	}
	if err := x.within(nil).checkNames(st); err != nil {
		return err
	}
	if x.prepared == nil {
		x.prepared = map[string]*statement{}
	}
	x.prepared[c.Name] = st
	return nil
}

func (x *execution) executePrepared(c *dialect.Execute, in *scope) (*outcome, error) {
	st := x.prepared[c.Name]
	if st == nil {
		return nil, sqlerr.ErrUnknownStmtHandler.New("Unknown prepared statement handler (%s) given to EXECUTE", c.Name)
	}
	if len(c.Args) != st.params {
		return nil, sqlerr.ErrWrongArguments.New("Incorrect arguments to EXECUTE: the statement has %d placeholders",
			st.params)
	}
	args, err := x.evalAll(c.Args, in)
	if err != nil {
		return nil, err
	}
	x.args = args
	return x.run(st)
}

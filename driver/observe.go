package driver

import (
	"context"
	"log/slog"
	"time"

	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/vector"
)

// Statement is what Config.Observe is told of a statement that has ended.
type Statement struct {
	Text string // as the program gave it; the arguments are left out, since they may be secret
	// Duration runs until the last row was read or the rows were closed, and so includes the time that the program
	// takes between rows.
	Duration       time.Duration
	Rows           int64 // that it gave, or else that it changed
	PartitionsRead int64
	Err            error
}

// LogSlow returns a function for Config.Observe that logs a warning for each statement that takes at least so long.
func LogSlow(logger *slog.Logger, atLeast time.Duration) func(context.Context, Statement) {
	return func(ctx context.Context, s Statement) {
		if s.Duration < atLeast {
			return
		}
		attributes := []slog.Attr{
			slog.String("sql", s.Text),
			slog.Duration("duration", s.Duration),
			slog.Int64("rows", s.Rows),
			slog.Int64("partitions_read", s.PartitionsRead),
		}
		if s.Err != nil {
			attributes = append(attributes, slog.Any("error", s.Err))
		}
		logger.LogAttrs(ctx, slog.LevelWarn, "slow statement", attributes...)
	}
}

// observation is a statement under way, if there is an observer. Its methods do nothing on nil.
type observation struct {
	Statement
	ctx     context.Context
	conn    *conn
	start   time.Time
	profile session.Profiler
}

func (c *conn) observe(ctx context.Context, text string) *observation {
	if c.config.Observe == nil {
		return nil
	}
	return &observation{Statement: Statement{Text: text}, ctx: ctx, conn: c, start: time.Now()}
}

// started notes what the statement gave at first.
func (o *observation) started(r *engine.Result) {
	if o == nil {
		return
	}
	for ; r != nil; r = r.Following {
		o.profile = o.conn.session.State().LastRun
		if r.Columns == nil {
			o.Rows += r.Affected
		}
	}
}

func (o *observation) count(rows *vector.Batch) {
	if o != nil && rows != nil {
		o.Rows += int64(rows.Len)
	}
}

// end tells the observer, once. It returns err.
func (o *observation) end(err error) error {
	if o == nil || o.conn == nil {
		return err
	}
	observer := o.conn.config.Observe
	o.conn = nil
	o.Duration, o.Err = time.Since(o.start), err
	if o.profile != nil {
		for _, operator := range o.profile.Profile() {
			o.PartitionsRead += operator.PartitionsScanned
		}
	}
	observer(o.ctx, o.Statement)
	return err
}

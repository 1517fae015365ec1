package schedule

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// pollInterval is how often a Player asks whether the steps in flight are blocked. No outcome depends on it.
const pollInterval = 500 * time.Microsecond

// A Player plays schedules on one database, one at a time.
type Player struct {
	Conns   []*sql.Conn         // with their isolation level set, and outside any transaction
	Blocked func() (int, error) // how many of them wait for a lock at one instant
}

// Play runs the set-up and the steps, and reads the final rows of the tables. The steps must end their transactions.
func (p *Player) Play(ctx context.Context, setup []string, steps []Step, tables []string) (Outcome, error) {
	if err := p.begin(ctx, setup, steps); err != nil {
		return Outcome{}, err
	}
	r := &round{Player: p, steps: steps, queues: map[int][]int{}, inFlight: map[int]bool{}, victims: map[int]bool{}}
	r.ended = make(chan ending, len(steps))
	r.Results = make([]string, len(steps))
	r.Waited = make([]bool, len(steps))
	if err := r.play(ctx); err != nil {
		return Outcome{}, err
	}
	var final []string
	for _, table := range tables {
		rows, err := sortedRows(ctx, p.Conns[0], "select * from "+table)
		if err != nil {
			return Outcome{}, err
		}
		final = append(final, table+rows)
	}
	r.Final = strings.Join(final, " ")
	return r.Outcome, nil
}

func (p *Player) begin(ctx context.Context, setup []string, steps []Step) error {
	for _, text := range setup {
		if _, err := p.Conns[0].ExecContext(ctx, text); err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
	}
	for i, conn := range p.Conns {
		if !slices.ContainsFunc(steps, func(s Step) bool { return s.Conn == i+1 }) {
			continue
		}
		if _, err := conn.ExecContext(ctx, "begin"); err != nil {
			return err
		}
	}
	return nil
}

// A round is one playing of a schedule. A step starts only while all others in flight are blocked, so that only steps
// which one release wakes together can race.
type round struct {
	*Player
	Outcome
	steps    []Step
	queues   map[int][]int // by connection: the steps that are due and have not ended
	inFlight map[int]bool  // the connections whose first such step has started
	victims  map[int]bool
	ended    chan ending
}

type ending struct {
	step   int
	result string
	err    error
}

func (r *round) play(ctx context.Context) error {
	for i, s := range r.steps {
		r.queues[s.Conn] = append(r.queues[s.Conn], i)
		if err := r.advance(ctx); err != nil {
			return err
		}
		r.Waited[i] = r.Results[i] == ""
	}
	// What is still blocked is in a deadlock that the database has yet to find.
	for len(r.inFlight) > 0 {
		if err := errors.Join(r.record(<-r.ended), r.advance(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// advance runs the steps that are due, the earliest first, until each has ended or is held up.
func (r *round) advance(ctx context.Context) error {
	for {
		i := r.next()
		if i < 0 {
			return nil
		}
		s := r.steps[i]
		if r.victims[s.Conn] {
			r.Results[i] = Skipped
			r.queues[s.Conn] = r.queues[s.Conn][1:]
			continue
		}
		r.inFlight[s.Conn] = true
		go func() {
			result, err := answer(ctx, r.Conns[s.Conn-1], s.SQL)
			r.ended <- ending{i, result, err}
		}()
		before := len(r.Order)
		if err := r.settle(); err != nil {
			return err
		}
		// A commit may return after the steps that it woke, though it took effect before them.
		if at := slices.Index(r.Order, i); at > before {
			r.Order = slices.Insert(slices.Delete(r.Order, at, at+1), before, i)
		}
	}
}

// next returns the earliest step that is due on an idle connection, or -1.
func (r *round) next() int {
	earliest := -1
	for conn, queue := range r.queues {
		if len(queue) > 0 && !r.inFlight[conn] && (earliest < 0 || queue[0] < earliest) {
			earliest = queue[0]
		}
	}
	return earliest
}

// settle returns once every step in flight has ended or is blocked.
func (r *round) settle() error {
	for len(r.inFlight) > 0 {
		select {
		case e := <-r.ended:
			if err := r.record(e); err != nil {
				return err
			}
		case <-time.After(pollInterval):
			blocked, err := r.Blocked()
			if err != nil || blocked == len(r.inFlight) {
				return err
			}
		}
	}
	return nil
}

func (r *round) record(e ending) error {
	s := r.steps[e.step]
	delete(r.inFlight, s.Conn)
	r.queues[s.Conn] = r.queues[s.Conn][1:]
	r.victims[s.Conn] = e.result == Deadlock
	r.Results[e.step] = e.result
	r.Order = append(r.Order, e.step)
	if e.err != nil {
		return fmt.Errorf("%v: %w", s, e.err)
	}
	return nil
}

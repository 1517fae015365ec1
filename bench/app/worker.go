package main

import (
	"context"
	"database/sql"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"syscall"
	"time"

	_ "github.com/mattn/go-sqlite3"

	_ "github.com/firndb/firn/driver"
)

// worker is the process that holds one engine's database.
type worker struct {
	Setup
	sessions []*session
}

var jobs = map[string]func(*worker, Job) (Outcome, error){
	"load":     (*worker).load,
	"warm":     (*worker).callWarm,
	"cold":     (*worker).callCold,
	"contents": (*worker).contents,
	"mix":      (*worker).runMix,
	"audit":    (*worker).auditMix,
	"counters": (*worker).updateCounters,
	"bulk":     (*worker).runBulk,
}

var loaders = map[string]func(*session, Dataset){
	"wide": loadItems, "narrow": loadItems, "mix": loadWarehouses, "counters": loadCounters, "bulk": loadBulk,
}

func serve() {
	requests := gob.NewDecoder(os.Stdin)
	replies := gob.NewEncoder(os.Stdout)
	var w worker
	check(requests.Decode(&w.Setup))
	if w.Profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(w.Profile))))
		defer pprof.StopCPUProfile()
	}
	defer w.disconnect()
	for {
		var job Job
		err := requests.Decode(&job)
		if errors.Is(err, io.EOF) {
			return
		}
		check(err)
		pprof.Do(context.Background(), pprof.Labels("job", job.Kind, "line", job.Name), func(context.Context) {
			o, err := jobs[job.Kind](&w, job)
			if err != nil {
				o.Err = err.Error()
			}
			o.PeakMB = peakMB()
			check(replies.Encode(o))
		})
	}
}

func usage() (u syscall.Rusage) {
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return u
}

func peakMB() int {
	if runtime.GOOS == "darwin" { // which counts bytes
		return int(usage().Maxrss >> 20)
	}
	return int(usage().Maxrss >> 10)
}

var started = time.Now()

// clock reads the time that is reported.
func (w *worker) clock() time.Duration {
	if !w.CPUTime {
		return time.Since(started)
	}
	u := usage()
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// dsn gives both engines the same durability and the same memory. Each of SQLite's connections has its own cache.
func (w *worker) dsn(connections int) string {
	mode, pragma := "off", "NORMAL"
	if w.Durable {
		mode, pragma = "full", "FULL"
	}
	if w.Engine == firn {
		return fmt.Sprintf("%s?memory_limit=%dMB&sync=%s", w.Dir, w.LimitMB, mode)
	}
	return fmt.Sprintf("%s?_journal_mode=WAL&_synchronous=%s&_cache_size=-%d&_busy_timeout=600000",
		filepath.Join(w.Dir, "db"), pragma, w.LimitMB<<10/connections)
}

// connect opens the database unless it is open, and returns its first connection.
func (w *worker) connect(connections int) *session {
	if w.sessions == nil {
		db := must(sql.Open(w.Engine, w.dsn(connections)))
		for range connections {
			conn := must(db.Conn(context.Background()))
			w.sessions = append(w.sessions, &session{
				engine: w.Engine, db: db, conn: conn, prepared: map[string]*sql.Stmt{},
			})
		}
	}
	return w.sessions[0]
}

func (w *worker) disconnect() {
	for _, s := range w.sessions {
		for _, st := range s.prepared {
			check(st.Close())
		}
		check(s.conn.Close())
	}
	if w.sessions != nil {
		check(w.sessions[0].db.Close())
	}
	w.sessions = nil
}

// load is not compared, so SQLite may go as fast as it can.
func (w *worker) load(Job) (Outcome, error) {
	start := w.clock()
	s := w.connect(1)
	if w.Engine == sqlite {
		s.script("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000")
	}
	loaders[w.Data.Kind](s, w.Data)
	if w.Engine == sqlite {
		s.script("ANALYZE; PRAGMA journal_mode = WAL")
	}
	w.disconnect()
	return Outcome{Time: w.clock() - start}, s.err
}

// session is a connection that prepares each statement once. After an error it does nothing until err is cleared.
type session struct {
	engine   string
	db       *sql.DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	answer   Answer
	err      error
}

// Answer sums up the rows that queries gave, in their order.
type Answer struct{ Rows, Hash uint64 }

func (a *Answer) add(n uint64) { a.Hash = (a.Hash ^ n) * 1099511628211 }

// addText samples a long text, so that the comparison does not hide the engines' times.
func addText[T string | []byte](a *Answer, text T) {
	a.add(uint64(len(text)))
	for i := 0; i < len(text); i += 1 + len(text)/64 {
		a.add(uint64(text[i]))
	}
}

// finish returns what the session has seen since the last call.
func (s *session) finish() (Answer, error) {
	answer, err := s.answer, s.err
	s.answer, s.err = Answer{}, nil
	return answer, err
}

// either chooses between the engines' spellings.
func (s *session) either(forFirn, forSQLite string) string {
	if s.engine == firn || forSQLite == "" {
		return forFirn
	}
	return forSQLite
}

func (s *session) fail(text string, err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("%.80s: %w", text, err)
	}
}

// prepare returns nil after an error.
func (s *session) prepare(text string) *sql.Stmt {
	if s.err != nil {
		return nil
	}
	st := s.prepared[text]
	if st != nil {
		return st
	}
	st, err := s.conn.PrepareContext(context.Background(), text)
	if err != nil {
		s.fail(text, err)
		return nil
	}
	s.prepared[text] = st
	return st
}

func (s *session) script(text string) {
	if s.err == nil {
		_, err := s.conn.ExecContext(context.Background(), text)
		s.fail(text, err)
	}
}

func (s *session) exec(text string, args ...any) {
	if st := s.prepare(text); st != nil {
		_, err := st.Exec(args...)
		s.fail(text, err)
	}
}

// query reads every row into the answer, and passes it to use unless that is nil.
func (s *session) query(use func([]any), text string, args ...any) {
	st := s.prepare(text)
	if st == nil {
		return
	}
	rows, err := st.Query(args...)
	if err != nil {
		s.fail(text, err)
		return
	}
	defer rows.Close()
	row := make([]any, len(must(rows.Columns())))
	targets := make([]any, len(row))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		check(rows.Scan(targets...))
		s.answer.Rows++
		for _, v := range row {
			switch v := v.(type) {
			case int64:
				s.answer.add(uint64(v))
			case string:
				addText(&s.answer, v)
			case []byte:
				addText(&s.answer, v)
			}
		}
		if use != nil {
			use(row)
		}
	}
	s.fail(text, rows.Err())
}

// number returns the first value of a query's last row, or 0 if it has no row or that is NULL.
func (s *session) number(text string, args ...any) (n int64) {
	s.query(func(row []any) { n, _ = row[0].(int64) }, text, args...)
	return n
}

// sum spells a SUM whose type is the same in both engines.
func (s *session) sum(of string) string {
	return "CAST(SUM(" + of + ") AS " + s.either("SIGNED", "INTEGER") + ")"
}

// fill inserts rows as an application would: many in each statement.
func (s *session) fill(table string, rows int, row func(i int) []any) {
	const batch = 100
	for from := 0; from < rows; from += batch {
		count := min(batch, rows-from)
		var args []any
		for i := range count {
			args = append(args, row(from+i)...)
		}
		tuple := ",(?" + strings.Repeat(",?", len(args)/count-1) + ")"
		s.exec("INSERT INTO "+table+" VALUES "+strings.Repeat(tuple, count)[1:], args...)
	}
}

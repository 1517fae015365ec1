package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	teams       = 100
	deletedJobs = 66_000
	keyBytes    = 84 // of an item, beside its body
	docsPerTag  = 5
)

// bodyBytes is the size of an item's text, for each kind of row.
var bodyBytes = map[string]int{"wide": 3000 - keyBytes, "narrow": 100 - keyBytes}

func (d Dataset) documents() int { return d.Rows / 4 }

func mail(n int) string { return fmt.Sprintf("u%08x@example.com", uint32(n)*2654435761) }

func created(n int) int { return 1_700_000_000 + 3*n }

func (d Dataset) item(n int) []any {
	return []any{uuid(n), mail(n), randomFor(forRow, n).IntN(teams), created(n), 0, prose(n, bodyBytes[d.Kind])}
}

func loadItems(s *session, d Dataset) {
	s.script(`CREATE TABLE teams (id INTEGER PRIMARY KEY, name VARCHAR(40) NOT NULL);
		CREATE TABLE items (id CHAR(36) NOT NULL PRIMARY KEY, mail VARCHAR(60) NOT NULL, team INT NOT NULL,
			created BIGINT NOT NULL, n INT NOT NULL, body TEXT NOT NULL);
		CREATE UNIQUE INDEX by_mail ON items (mail);
		CREATE INDEX by_team ON items (team, created);
		CREATE TABLE jobs (id INTEGER PRIMARY KEY, payload VARCHAR(100) NOT NULL)`)
	s.script(s.either("CREATE TABLE docs (docid INTEGER PRIMARY KEY, body TEXT NOT NULL, FULLTEXT (body))",
		"CREATE VIRTUAL TABLE docs USING fts4(body)"))
	s.fill("teams", teams, func(n int) []any { return []any{n, fmt.Sprint("team ", n)} })
	s.fill("items", d.Rows, d.item)
	s.fill("docs (docid, body)", d.documents(), func(n int) []any {
		tag := n % (d.documents() / docsPerTag)
		return []any{n, fmt.Sprintf("tag%d %s", tag, prose(-n, bodyBytes[d.Kind]+keyBytes-16))}
	})
	s.fill("jobs", deletedJobs+d.Rows/10, func(n int) []any { return []any{n, prose(n, 40)} })
	for n := range deletedJobs {
		s.exec("DELETE FROM jobs WHERE id = ?", n)
	}
}

// call is one run of a statement.
type call struct {
	Dataset
	*rand.Rand
	number int
}

func (c call) anyRow() int { return c.IntN(c.Rows) }

type statement struct {
	name, sql string
	sqlite    string // SQLite's spelling, if it differs
	writes    bool
	args      func(call) []any
}

func noArguments(call) []any { return nil }

func anyKey(c call) []any { return []any{uuid(c.anyRow())} }

const insertItem = "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?)"

var statements = []statement{
	{name: "A row by key", sql: "SELECT * FROM items WHERE id = ?", args: anyKey},
	{name: "A keyset page of 20", sql: "SELECT * FROM items WHERE id > ? ORDER BY id LIMIT 20", args: anyKey},
	{
		name: "A keyset page by two columns",
		sql:  "SELECT * FROM items WHERE (team, created) > (?, ?) ORDER BY team, created LIMIT 20",
		args: func(c call) []any { return []any{c.IntN(teams), created(c.anyRow())} },
	},
	{
		name: "A page at OFFSET 1500",
		sql:  "SELECT id, mail, n FROM items ORDER BY id LIMIT 20 OFFSET 1500",
		args: noArguments,
	},
	{
		name: "One key OR another",
		sql:  "SELECT id, mail, n FROM items WHERE id = ? OR mail = ? ORDER BY created",
		args: func(c call) []any { return []any{uuid(c.anyRow()), mail(c.anyRow())} },
	},
	{
		name: "A join, in key order",
		sql:  "SELECT i.id, i.mail, t.name FROM items i JOIN teams t ON t.id = i.team ORDER BY i.id LIMIT 20",
		args: noArguments,
	},
	{
		name: "Each team's newest row",
		sql: `SELECT t.name, (SELECT i.id FROM items i WHERE i.team = t.id ORDER BY i.created DESC LIMIT 1)
			FROM teams t ORDER BY t.id`,
		args: noArguments,
	},
	{name: "The head of a queue", sql: "SELECT id, payload FROM jobs ORDER BY id LIMIT 1", args: noArguments},
	{
		name:   "A full-text search",
		sql:    "SELECT docid FROM docs WHERE MATCH (body) AGAINST (?) ORDER BY docid",
		sqlite: "SELECT docid FROM docs WHERE body MATCH ? ORDER BY docid",
		args:   func(c call) []any { return []any{fmt.Sprint("tag", c.IntN(c.documents()/docsPerTag))} },
	},
	{name: "Add 1 to an INT", sql: "UPDATE items SET n = n + 1 WHERE id = ?", writes: true, args: anyKey},
	{name: "Insert", sql: insertItem, writes: true, args: func(c call) []any { return c.item(c.Rows + c.number) }},
	{
		name:   "Upsert",
		sql:    insertItem + " ON DUPLICATE KEY UPDATE n = n + 1, body = VALUES(body)",
		sqlite: insertItem + " ON CONFLICT (id) DO UPDATE SET n = n + 1, body = excluded.body",
		writes: true,
		args: func(c call) []any { // every other row is new
			row := c.item(c.anyRow() + c.number%2*(1<<30))
			row[len(row)-1] = prose(c.number, bodyBytes[c.Kind])
			return row
		},
	},
	{name: "Delete", sql: "DELETE FROM items WHERE id = ?", writes: true, args: anyKey},
}

// callWarm runs a statement on the open database.
func (w *worker) callWarm(job Job) (o Outcome, err error) {
	s := w.connect(1)
	at := slices.IndexFunc(statements, func(st statement) bool { return st.name == job.Name })
	st := statements[at]
	text := s.either(st.sql, st.sqlite)
	args := make([][]any, job.Calls)
	for i := range args {
		n := job.First + i
		args[i] = st.args(call{w.Data, randomFor(forCall, n*len(statements)+at), n})
	}
	start, deadline := w.clock(), time.Now().Add(job.Budget)
	for o.Calls < job.Calls {
		if st.writes {
			s.exec(text, args[o.Calls]...)
		} else {
			s.query(nil, text, args[o.Calls]...)
		}
		o.Calls++
		if job.Budget > 0 && time.Now().After(deadline) {
			break
		}
	}
	o.Time = w.clock() - start
	o.Answer, err = s.finish()
	return o, err
}

// callCold opens the database anew first. The system's cache of files stays as it is.
func (w *worker) callCold(job Job) (Outcome, error) {
	w.disconnect()
	start := w.clock()
	w.connect(1)
	opening := w.clock() - start
	o, err := w.callWarm(job)
	o.Opening = opening
	return o, err
}

// contents sums up what the writes have left.
func (w *worker) contents(Job) (o Outcome, err error) {
	s := w.connect(1)
	s.query(nil, "SELECT COUNT(*), "+s.sum("n")+", "+s.sum("created")+" FROM items")
	s.query(nil, "SELECT * FROM items WHERE n > 0 ORDER BY created LIMIT 100")
	o.Answer, err = s.finish()
	return o, err
}

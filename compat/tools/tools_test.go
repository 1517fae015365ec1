// Package tools_test runs libraries that open MySQL by themselves, with nothing but the DSN that firntest gives.
package tools_test

import (
	"database/sql"
	"errors"
	"reflect"
	"testing"
	"testing/fstest"
	"time"

	"ariga.io/atlas/sql/migrate"
	atlas "ariga.io/atlas/sql/mysql"
	"ariga.io/atlas/sql/schema"
	"github.com/XSAM/otelsql"
	"github.com/go-testfixtures/testfixtures/v3"
	upper "github.com/upper/db/v4"
	uppermysql "github.com/upper/db/v4/adapter/mysql"

	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/firntest"
)

var library = firntest.FromFS(fstest.MapFS{"schema.sql": {Data: []byte(`
	CREATE TABLE author (id BIGINT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(40) NOT NULL UNIQUE COMMENT 'имя');
	CREATE TABLE book (
		id BIGINT PRIMARY KEY AUTO_INCREMENT, author_id BIGINT NOT NULL, title TEXT NOT NULL, tags JSON,
		price DECIMAL(6, 2) NOT NULL DEFAULT 0 CHECK (price >= 0), state ENUM('draft', 'sold') DEFAULT 'draft',
		length INT AS (CHAR_LENGTH(title)) STORED, added DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3),
		KEY by_title (title(10), price DESC), FOREIGN KEY (author_id) REFERENCES author (id) ON DELETE CASCADE)`)},
}, "*.sql", firntest.DSN("database=library_test"))

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func open(t *testing.T, s firntest.Server) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", s.DSN)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func TestTestfixtures(t *testing.T) {
	db := open(t, library.Serve(t))
	files := fstest.MapFS{
		"f/book.yml":   {Data: []byte("- {id: 1, author_id: 7, title: 吾輩は猫である, tags: [cat], added: 1905-01-01}")},
		"f/author.yml": {Data: []byte("- {id: 7, name: 夏目漱石}")},
	}
	fixtures, err := testfixtures.New(testfixtures.Database(db), testfixtures.Dialect("mysql"),
		testfixtures.FS(files), testfixtures.Directory("f"))
	check(t, err)
	for range 3 { // it loads again only the tables whose checksums have changed
		check(t, fixtures.Load())
		var found string
		check(t, db.QueryRow(`SELECT GROUP_CONCAT(name, title, tags) FROM author a JOIN book ON a.id = author_id`).
			Scan(&found))
		equal(t, found, `夏目漱石吾輩は猫である["cat"]`)
		_, err = db.Exec("UPDATE book SET title = 'spoilt'")
		check(t, err)
	}
}

func TestUpper(t *testing.T) {
	type author struct {
		ID   int64  `db:"id,omitempty"`
		Name string `db:"name"`
	}
	url, err := uppermysql.ParseURL(library.Serve(t).DSN)
	check(t, err)
	session, err := uppermysql.Open(url)
	check(t, err)
	defer func() { check(t, session.Close()) }()
	authors := session.Collection("author")
	first := author{Name: "Гоголь"}
	check(t, authors.InsertReturning(&first))
	equal(t, first.ID, 1)
	undone := errors.New("undone")
	equal(t, errors.Is(session.Tx(func(tx upper.Session) error {
		_, err := tx.Collection("author").Insert(author{Name: "Čapek"})
		return errors.Join(err, undone)
	}), undone), true)
	var all []author
	check(t, authors.Find(upper.Cond{"name LIKE": "%"}).OrderBy("-id").Paginate(10).Page(1).All(&all))
	equal(t, all, []author{first})
	check(t, authors.Find(first.ID).Delete())
	count, err := authors.Count()
	check(t, err)
	equal(t, count, 0)
}

// TestAtlas inspects a database, builds another from what it has found, and finds no difference.
func TestAtlas(t *testing.T) {
	inspect := func(s firntest.Server) (*schema.Schema, migrate.Driver) {
		d, err := atlas.Open(open(t, s))
		check(t, err)
		found, err := d.InspectSchema(t.Context(), "", nil)
		check(t, err)
		return found, d
	}
	wanted, _ := inspect(library.Serve(t))
	book, _ := wanted.Table("book")
	equal(t, []int{len(book.Columns), len(book.Indexes), len(book.ForeignKeys)}, []int{8, 2, 1})
	other := firntest.Serve(t, firntest.DSN("database=library_test"))
	empty, d := inspect(other)
	changes, err := d.SchemaDiff(empty, wanted)
	check(t, err)
	check(t, d.ApplyChanges(t.Context(), changes))
	built, _ := inspect(other)
	changes, err = d.SchemaDiff(built, wanted)
	check(t, err)
	equal(t, len(changes), 0)
}

func TestOtelsql(t *testing.T) {
	db, err := otelsql.Open("firn", ":memory:")
	check(t, err)
	defer func() { check(t, db.Close()) }()
	_, err = db.Exec("CREATE TABLE t (at DATETIME)")
	check(t, err)
	appender, err := driver.NewAppender(t.Context(), db, "t")
	check(t, err)
	check(t, errors.Join(appender.Append(time.Now()), appender.Close(), driver.Backup(t.Context(), db, t.TempDir())))
	var rows int
	check(t, db.QueryRow("SELECT COUNT(*) FROM t").Scan(&rows))
	equal(t, rows, 1)
}

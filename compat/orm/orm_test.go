// Package orm_test runs the libraries that Go applications use with MySQL, with their MySQL dialects, on Firn.
package orm_test

import (
	"database/sql"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/golang-migrate/migrate/v4"
	migratemysql "github.com/golang-migrate/migrate/v4/database/mysql"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"

	"github.com/firndb/firn/firntest"
)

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

func tables(t *testing.T, db *sql.DB) (names []string) {
	t.Helper()
	check(t, sqlx.NewDb(db, "mysql").Select(&names, "SHOW TABLES"))
	return names
}

func TestSqlx(t *testing.T) {
	type person struct {
		ID   int64
		Name string
		Born time.Time
		Note sql.NullString
	}
	db := sqlx.NewDb(firntest.New(t), "mysql")
	db.MustExec("CREATE TABLE person (id BIGINT PRIMARY KEY, name TEXT, born DATE, note TEXT)")
	day := time.Date(1990, 5, 17, 0, 0, 0, 0, time.UTC)
	people := []person{
		{1, "Ann", day, sql.NullString{}}, {2, "Bo", day, sql.NullString{String: "tall", Valid: true}}, {3, "Cy", day,
			sql.NullString{}},
	}
	_, err := db.NamedExec("INSERT INTO person (id, name, born, note) VALUES (:id, :name, :born, :note)", people)
	check(t, err)
	text, args, err := sqlx.In("SELECT * FROM person WHERE id IN (?) AND born = ? ORDER BY id", []int{1, 2}, day)
	check(t, err)
	var found []person
	check(t, db.Select(&found, db.Rebind(text), args...))
	equal(t, found, people[:2])
}

func TestGoose(t *testing.T) {
	db := firntest.New(t)
	provider, err := goose.NewProvider(goose.DialectMySQL, db, os.DirFS("testdata/goose"))
	check(t, err)
	for _, want := range []int{2, 0} {
		applied, err := provider.Up(t.Context())
		check(t, err)
		equal(t, len(applied), want)
	}
	var title string
	check(t, db.QueryRow("INSERT INTO post (title) VALUES ('ice'); SELECT title FROM post").Scan(&title))
	equal(t, title, "ICE")
	_, err = provider.DownTo(t.Context(), 0)
	check(t, err)
	equal(t, tables(t, db), []string{"goose_db_version"})
}

func TestMigrate(t *testing.T) {
	db := firntest.New(t)
	target, err := migratemysql.WithInstance(db, &migratemysql.Config{})
	check(t, err)
	source, err := iofs.New(os.DirFS("testdata"), "migrate")
	check(t, err)
	m, err := migrate.NewWithInstance("iofs", source, "mysql", target)
	check(t, err)
	check(t, m.Up())
	equal(t, m.Up(), migrate.ErrNoChange)
	equal(t, tables(t, db), []string{"author", "book", "schema_migrations"})
	check(t, m.Down())
	equal(t, tables(t, db), []string{"schema_migrations"})
	check(t, m.Drop())
	equal(t, tables(t, db), nil)
	check(t, target.Close())
}

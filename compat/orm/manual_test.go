package orm_test

import (
	"os"
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"github.com/golang-migrate/migrate/v4"
	migratemysql "github.com/golang-migrate/migrate/v4/database/mysql"
	_ "github.com/golang-migrate/migrate/v4/source/file"
	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"

	"github.com/firndb/firn/firntest"
)

// TestExamplesOfTheTestingPage has the lines of docs/testing.md.
func TestExamplesOfTheTestingPage(t *testing.T) {
	db := firntest.New(t)
	p, err := goose.NewProvider(goose.DialectMySQL, db, os.DirFS("testdata/goose"))
	check(t, err)
	_, err = p.Up(t.Context())
	check(t, err)

	target, err := migratemysql.WithInstance(db, &migratemysql.Config{})
	check(t, err)
	m, err := migrate.NewWithDatabaseInstance("file://testdata/migrate", "mysql", target)
	check(t, err)
	check(t, m.Up())

	g, err := gorm.Open(mysql.New(mysql.Config{Conn: db}), &gorm.Config{TranslateError: true})
	check(t, err)
	equal(t, g.Migrator().HasTable("schema_migrations"), true)

	drv := entsql.OpenDB(dialect.MySQL, db)
	check(t, drv.Exec(t.Context(), "CREATE TABLE seven AS SELECT 7", []any{}, nil))

	x := sqlx.NewDb(db, "mysql")
	var n int
	check(t, x.Get(&n, "TABLE seven"))
	equal(t, n, 7)
}

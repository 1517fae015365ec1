package firntest_test

import (
	"database/sql"
	"testing"

	"github.com/firndb/firn/firntest"
)

var shop = firntest.FromFiles("testdata/migrations/*.sql")

func TestCheckout(t *testing.T) {
	t.Parallel()
	db := shop.New(t) // a private copy, closed when the test ends
	if left := value(t, db, "DELETE FROM item WHERE name = 'axe'; SELECT name FROM item"); left != "rope" {
		t.Error(left)
	}
}

func TestServed(t *testing.T) {
	s := shop.Serve(t) // or firntest.Serve(t), for an empty database
	db, err := sql.Open("mysql", s.DSN)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close() //nolint:errcheck // as a program would write it
	if database := value(t, db, "SELECT DATABASE() FROM item"); database != s.Database {
		t.Error(database)
	}
}

func TestOrders(t *testing.T) {
	t.Parallel()
	db, _ := sql.Open("mysql", shop.Serve(t).DSN) // a private copy, with no port and no container
	defer db.Close()                              //nolint:errcheck // as a program would write it
	if _, err := db.Exec("DELETE FROM item"); err != nil {
		t.Fatal(err)
	}
}

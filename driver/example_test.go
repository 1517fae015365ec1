package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/driver"
)

func Example() {
	db, err := sql.Open("firn", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	_, err = db.Exec("CREATE TABLE users (email VARCHAR(99) PRIMARY KEY); INSERT INTO users VALUES (?), (?)",
		"a@example.com", "A@example.com")
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		fmt.Println(e.Number, e.Message)
	}
	fmt.Println(db.Close())
	// Output:
	// 1062 Duplicate entry 'A@example.com' for key 'users.PRIMARY'
	// <nil>
}

func ExampleAppender() {
	load := func(db *sql.DB) error {
		a, err := driver.NewAppender(context.Background(), db, "squares")
		if err != nil {
			return err
		}
		defer a.Abort()
		for n := range 1000 {
			if err := a.Append(n, n*n); err != nil {
				return err
			}
		}
		return a.Close()
	}

	db, _ := sql.Open("firn", ":memory:")
	_, err := db.Exec("CREATE TABLE squares (n INT, square BIGINT)")
	var sum int
	err = errors.Join(err, load(db), db.QueryRow("SELECT SUM(square) FROM squares").Scan(&sum), db.Close())
	fmt.Println(sum, err)
	// Output: 332833500 <nil>
}

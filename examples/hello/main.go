// Command hello is the README's example.
package main

import (
	"database/sql"
	"errors"
	"fmt"
	"log"

	_ "github.com/firndb/firn/driver"
)

func main() {
	db, err := sql.Open("firn", ":memory:") // or a folder, such as "./data"
	if err != nil {
		log.Fatal(err)
	}
	var pages int
	err = db.QueryRow(`CREATE TABLE visits (at DATETIME, page VARCHAR(100));
		INSERT INTO visits VALUES ('2026-01-05 09:00:00', '/'), ('2026-01-05 09:01:00', '/docs');
		SELECT COUNT(DISTINCT page) FROM visits WHERE DATE(at) = ?`, "2026-01-05").Scan(&pages)
	fmt.Println(pages, errors.Join(err, db.Close())) // 2 <nil>
}

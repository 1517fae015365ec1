package server_test

import (
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/server"
)

func Example() {
	provider, failure := backend.Open(backend.Options{})
	if failure != nil {
		log.Fatal(failure)
	}
	defer provider.Close() //nolint:errcheck // as a program would write it
	path := filepath.Join(os.TempDir(), fmt.Sprintf("firn%d.sock", os.Getpid()))

	s := server.New(provider, server.Options{})
	defer s.Close() //nolint:errcheck // as a program would write it
	err := s.ListenSocket(path)
	fmt.Println(err)

	db, _ := sql.Open("mysql", "root@unix("+path+")/main")
	defer db.Close() //nolint:errcheck // as a program would write it
	var version string
	err = db.QueryRow("SELECT VERSION()").Scan(&version)
	fmt.Println(version, err)
	// Output:
	// <nil>
	// 8.4.0-firn <nil>
}

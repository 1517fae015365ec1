// Package mysql_test holds a real MySQL to the transcripts that the driver's tests hold Firn to.
//
//	FIRN_MYSQL='root@unix(/path/to.sock)/' go test ./mysql [-record]
package mysql_test

import (
	"database/sql"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/internal/transcript"
)

var record = flag.Bool("record", false, "write MySQL's answers into the transcripts")

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func open(t *testing.T, database string) *sql.DB {
	config := must(mysql.ParseDSN(os.Getenv("FIRN_MYSQL")))(t)
	config.DBName = database
	config.ParseTime = true
	config.MultiStatements = true
	config.Collation = "utf8mb4_0900_ai_ci"
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	db := sql.OpenDB(must(mysql.NewConnector(config))(t))
	t.Cleanup(func() { must(0, db.Close())(t) })
	return db
}

func TestTranscripts(t *testing.T) {
	if os.Getenv("FIRN_MYSQL") == "" {
		t.Skip("FIRN_MYSQL names no server; the test drops and creates its databases firn_test and firn_other")
	}
	for _, name := range must(filepath.Glob("../../driver/testdata/mysql/*.txt"))(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			must(open(t,
				"").Exec("SET foreign_key_checks = 0; DROP DATABASE IF EXISTS firn_other; DROP DATABASE IF EXISTS " +
				"firn_test; CREATE DATABASE firn_test"))(t)
			var recorded strings.Builder
			for _, step := range must(transcript.Replay(t.Context(), open(t, "firn_test"),
				string(must(os.ReadFile(name))(t))))(t) {
				recorded.WriteString(step.Text + step.Got)
				if step.Got != step.Want && !*record {
					t.Errorf("line %d: %sMySQL gives\n%sbut the transcript has\n%s", step.Line, step.Text, step.Got,
						step.Want)
				}
			}
			if *record {
				must(0, os.WriteFile(name, []byte(recorded.String()), 0o600))(t)
			}
		})
	}
}

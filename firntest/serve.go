package firntest

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/server"
)

// Server is a test's database behind MySQL's protocol. It has no port, and ends with the test.
//
// It refuses what MySQL would refuse, unless the test has the option DSN("firn_mysql_only=0").
type Server struct {
	// DSN is for go-sql-driver/mysql, as in sql.Open("mysql", s.DSN). It sets parseTime and multiStatements.
	DSN string
	// Socket is for tools, which log in as root without a password.
	Socket string
	// Database is the name of the database in DSN.
	Database string
}

// Serve returns a server with an empty database.
func Serve(t testing.TB, options ...Option) Server {
	t.Helper()
	config, err := configure(options)
	if err != nil {
		t.Fatal(err)
	}
	provider, err := backend.Open(config.Options())
	if err != nil {
		t.Fatal(err)
	}
	closeAtEnd(t, provider, "database")
	return serve(t, config.WithProvider(provider))
}

// Serve returns a server with a copy of the template, as New makes it.
func (tp *Template) Serve(t testing.TB, options ...Option) Server {
	t.Helper()
	return serve(t, tp.clone(t, options))
}

func serve(t testing.TB, config driver.Config) Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "firn") //nolint:usetesting // the path of t.TempDir may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Remove(dir) }) // at worst an empty folder stays
	s := Server{Socket: filepath.Join(dir, "mysql.sock"), Database: cmp.Or(config.Database, engine.DefaultDatabase)}
	defaults := config.SessionOptions()
	defaults.Variables = map[string]string{"firn_mysql_only": "1"}
	maps.Copy(defaults.Variables, config.Variables)
	running := server.New(config.Provider, server.Options{Session: defaults})
	closeAtEnd(t, running, "server")
	if err := running.ListenSocket(s.Socket); err != nil {
		t.Fatal(err)
	}
	client := mysql.NewConfig()
	client.User, client.Net, client.Addr, client.DBName = "root", "unix", s.Socket, s.Database
	client.Loc = cmp.Or(config.Loc, client.Loc)
	client.ParseTime = !config.TimeAsText
	client.MultiStatements = !config.SingleStatement
	client.ClientFoundRows = config.ClientFoundRows
	client.ColumnsWithAlias = config.ColumnsWithAlias
	client.AllowAllFiles = config.AllowAllFiles
	if err := client.Apply(mysql.TimeTruncate(config.TimeTruncate)); err != nil {
		t.Fatal(err)
	}
	s.DSN = client.FormatDSN()
	return s
}

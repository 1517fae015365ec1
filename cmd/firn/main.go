// Command firn is a shell for Firn databases. It also imports and exports files, serves, checks, copies and
// dumps a database, and draws what a query read. docs/command.md is its manual.
package main

import (
	_ "time/tzdata" // named zones work where the system has none

	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/alecthomas/kong"
	"golang.org/x/term"
)

const description = "An embedded SQL database that speaks MySQL. " +
	"A DATABASE is a folder's path, perhaps with the options of a DSN."

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Shell   shellCommand   `cmd:"" default:"withargs" help:"Run SQL from the keyboard, from -e or from standard input (the default)."`
	Import  importCommand  `cmd:"" help:"Load CSV, TSV, JSON Lines or Parquet files into a table, all or nothing."`
	Export  exportCommand  `cmd:"" help:"Write a table, a query or a whole database to files."`
	Profile profileCommand `cmd:"" help:"Run a query, and draw its plan and the partitions that it read."`
	Serve   serveCommand   `cmd:"" help:"Serve a database to MySQL clients, until interrupted."`
	Check   checkCommand   `cmd:"" help:"Verify every table."`
	Backup  backupCommand  `cmd:"" help:"Copy a database to a new folder."`
	Dump    dumpCommand    `cmd:"" help:"Write a database as SQL that MySQL loads."`
}

// console is the process's streams.
type console struct {
	in       io.Reader
	out, err io.Writer
}

func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// tell writes a note for the user, apart from the results. There is nowhere to report that this fails.
func (c console) tell(format string, args ...any) { _, _ = fmt.Fprintf(c.err, format+"\n", args...) }

// The exit codes.
const (
	failed      = 1
	misused     = 2
	interrupted = 130
)

// version is what the go command recorded in the program.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return "firn " + build.Main.Version
	}
	return "firn (devel)"
}

func main() { os.Exit(run(os.Args[1:], console{os.Stdin, os.Stdout, os.Stderr})) }

// withHelpAsFlag turns "help import" into "import --help". Otherwise the shell would create a database named help.
// One that exists still opens.
func withHelpAsFlag(args []string) []string {
	if len(args) == 0 || args[0] != "help" {
		return args
	}
	if _, err := os.Stat(filepath.Join("help", "LOCK")); err == nil {
		return args
	}
	return slices.Concat(args[1:], []string{"--help"})
}

func run(args []string, c console) int {
	helped := false
	parser := kong.Must(&commands{},
		kong.Name("firn"),
		kong.Description(description),
		kong.Vars{"version": version()},
		kong.Writers(c.out, c.err),
		kong.Exit(func(int) { helped = true }), // after --help or --version
	)
	command, err := parser.Parse(withHelpAsFlag(args))
	if helped {
		return 0
	}
	if err != nil {
		c.tell("firn: %v (see firn --help)", err)
		return misused
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	command.BindTo(ctx, (*context.Context)(nil))
	switch err := command.Run(c); {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		c.tell("firn: interrupted")
		return interrupted
	default:
		c.tell("firn: %v", err)
		return failed
	}
}

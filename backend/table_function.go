package backend

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/firndb/firn/internal/inspect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/partitions"
)

// TableFunction is a function that stands in FROM, and gives a columnar table of the program's own.
type TableFunction struct {
	Name string
	// Open is called while a statement is planned, once for each list of arguments that it gives. Two methods of the
	// table are used if it has them:
	//
	//	Close() error  // is called when the statement has ended, and its rows have been read
	//	Changed() bool // says that Open would now give other data
	//
	// Changed is called once all of a query's tables are open. If it is true of any, all are opened again, so that the
	// query sees them as they were at one moment.
	Open func(ctx context.Context, call Call) (partitions.Table, error)
}

// Call is one call of a TableFunction. It is valid until Open returns.
type Call struct {
	// Args are the values of the arguments, as go-mysql-server holds them. They read no column.
	Args    []any
	session *session.Session
}

// FileRoot opens the session's file_dir, which the caller must close, and returns a path as it is called there. It
// refuses any path if there is no file_dir, and one that leaves it.
func (c Call) FileRoot(path string) (root *os.Root, name string, err error) {
	return c.session.FileRoot(path)
}

// byName returns functions as sessions call them.
func byName(functions []TableFunction) (map[string]session.TableFunction, error) {
	all := map[string]session.TableFunction{}
	for i, f := range functions {
		name := strings.ToLower(f.Name)
		if name == "" || all[name] != nil || inspect.IsTableFunction(name) {
			return nil, fmt.Errorf("firn: the name %q of TableFunctions[%d] is empty or taken", f.Name, i)
		}
		if f.Open == nil {
			return nil, fmt.Errorf("firn: TableFunctions[%d] has no Open", i)
		}
		all[name] = func(ctx context.Context, s *session.Session, args []any) (partitions.Table, error) {
			return f.Open(ctx, Call{Args: args, session: s})
		}
	}
	return all, nil
}

package catalog

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/expression/function"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

// Extensions are the databases and functions that a program adds to Firn's. They compare with ==, and so can key plans.
type Extensions struct {
	listed *listed // nil if there are none
	// Registry, if set, is the catalog of a go-mysql-server engine, with which the program may have registered
	// functions.
	Registry sql.FunctionProvider
}

// listed has lower-case keys, and never changes.
type listed struct {
	names     []string // of the databases
	databases map[string]sql.Database
	functions map[string]sql.Function
}

// NewExtensions returns the extensions that a program lists. isBuiltIn tells which names of functions are taken.
func NewExtensions(
	databases []sql.Database, functions []sql.Function, isBuiltIn func(string) bool,
) (_ Extensions, err error) {
	if len(databases)+len(functions) == 0 {
		return Extensions{}, nil
	}
	defer sqlerr.Guard(&err) // their names come from the program's code
	l := &listed{databases: map[string]sql.Database{}, functions: map[string]sql.Function{}}
	for i, db := range databases {
		if db == nil {
			return Extensions{}, fmt.Errorf("firn: Databases[%d] is nil", i)
		}
		name := strings.ToLower(db.Name())
		if l.databases[name] != nil || name == InformationSchema || name == "" {
			return Extensions{}, fmt.Errorf("firn: the name %q of Databases[%d] is empty or taken", db.Name(), i)
		}
		l.databases[name] = db
		l.names = append(l.names, db.Name())
	}
	for i, f := range functions {
		if f == nil {
			return Extensions{}, fmt.Errorf("firn: Functions[%d] is nil", i)
		}
		name := strings.ToLower(f.FunctionName())
		if l.functions[name] != nil || isBuiltIn(name) || name == "" {
			return Extensions{}, fmt.Errorf("firn: the name %q of Functions[%d] is empty or taken", f.FunctionName(), i)
		}
		l.functions[name] = f
	}
	return Extensions{listed: l}, nil
}

// Database returns the program's database of that name, or nil.
func (e Extensions) Database(name string) sql.Database {
	if e.listed == nil {
		return nil
	}
	return e.listed.databases[strings.ToLower(name)]
}

// DatabaseNames returns the names of the program's databases, as it gave them.
func (e Extensions) DatabaseNames() []string {
	if e.listed == nil {
		return nil
	}
	return e.listed.names
}

// stockFunctions are in every engine's catalog, and so are not the program's. Firn's table of functions says which of
// them can be called.
var stockFunctions = gms.NewRegistry()

// Function returns the program's function of a lower-case name, or nil. It is not to be asked about a built-in one.
func (e Extensions) Function(ctx *sql.Context, name string) sql.Function {
	if e.listed != nil && e.listed.functions[name] != nil {
		return e.listed.functions[name]
	}
	if e.Registry != nil && stockFunctions[name] == nil {
		if f, ok := e.Registry.Function(ctx, "", name); ok {
			return f
		}
	}
	return nil
}

// HasFunction reports whether the program, or the current database, has a function of a lower-case name.
func (n Names) HasFunction(ctx *sql.Context, name string) bool {
	stored, _, err := n.Definition(Function, dialect.Name{Name: name})
	return stored != nil || err != nil || n.Extensions.Function(ctx, name) != nil
}

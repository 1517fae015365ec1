package dialect

// Command is what a statement says. It is a pointer to one of this package's types that embed command.
type Command interface {
	// Tolerated returns MySQL's error for the first syntax, outside the command's queries, that only Firn accepts.
	Tolerated() error
	setTolerated(error)
}

type command struct{ tolerated error }

func (c *command) Tolerated() error       { return c.tolerated }
func (c *command) setTolerated(err error) { c.tolerated = err }

// Name is a table or another object. Database is empty for the current one.
type Name struct{ Database, Name string }

// Scope says what kind of variable a name is.
type Scope uint8

// The scopes.
const (
	Bare    Scope = iota // a routine's variable if there is one, else a system variable
	User                 // @name
	System               // @@name
	Session              // @@SESSION.name
	Global               // @@GLOBAL.name
	NewRow               // NEW.name
)

// Variable is something that can be assigned. Its name is in lower case.
type Variable struct {
	Scope Scope
	Name  string
}

// Select is a query.
type Select struct {
	command
	Query   *Query
	Locks   bool // it has FOR UPDATE or FOR SHARE somewhere
	Into    []Variable
	Outfile *Outfile
}

// Outfile is INTO OUTFILE, or INTO DUMPFILE if Raw.
type Outfile struct {
	Path   string
	Raw    bool
	Format FileFormat
}

// FileFormat is the FIELDS and LINES clauses.
type FileFormat struct {
	FieldEnd, Quote, Escape string
	LineStart, LineEnd      string
	QuoteOptional           bool
	Charset                 string
}

// Assignment is column = value. Table is the column's qualifier, if any.
type Assignment struct {
	Table, Column string
	Value         *Expr
}

// Insert is INSERT or REPLACE. It has Rows or a Source.
type Insert struct {
	command
	Replace, Ignore bool
	Table           Name
	Columns         []string
	Rows            [][]*Expr
	Source          *Query
	Alias           string // of the new row
	AliasColumns    []string
	OnDuplicate     []Assignment
}

// Update is UPDATE. Rows is SELECT 1 with the statement's tables, WHERE, ORDER BY and LIMIT.
type Update struct {
	command
	Ignore bool
	Rows   *Query
	Set    []Assignment
}

// Delete is DELETE. Rows is as in Update. Targets is empty in the form for one table.
type Delete struct {
	command
	Ignore  bool
	Rows    *Query
	Targets []Name
}

// LoadData is LOAD DATA. Each of its Fields is a user variable or, as a Bare name, a column.
type LoadData struct {
	command
	Path                   string
	Local, Replace, Ignore bool
	Table                  Name
	Format                 FileFormat
	SkipLines              uint64
	Fields                 []Variable
	Set                    []Assignment
}

// Explain is EXPLAIN or EXPLAIN ANALYZE.
type Explain struct {
	command
	Analyze bool
	Command Command
}

// Show is a SHOW that lists. Kind is "databases", "tables", "table status", "columns", "index", "triggers",
// "procedure status", "function status", "variables", "warnings", "errors", "collation", "charset",
// "engines", "events" or "plugins".
type Show struct {
	command
	Kind         string
	Full, Global bool
	Of           Name // the table, or only its Database
	Like         *string
	Where        *Expr
	Limit        []uint64 // a count, or an offset and a count
}

// ShowCreate is SHOW CREATE for a "database", "table", "view", "trigger", "procedure" or "function".
type ShowCreate struct {
	command
	Kind        string
	IfNotExists bool // for the statement that is shown, of a database
	Name        Name
}

// Set is SET, in all its forms.
type Set struct {
	command
	Targets []Variable
	Values  []*Expr
}

// Do evaluates expressions. Without any it is FLUSH, as Firn has nothing to flush.
type Do struct {
	command
	Values []*Expr
}

// Use changes the current database.
type Use struct {
	command
	Database string
}

// Begin is START TRANSACTION.
type Begin struct {
	command
	ReadOnly, ReadWrite, Snapshot bool
}

// End is COMMIT or ROLLBACK.
type End struct {
	command
	Commit, Chain bool
}

// Savepoint is SAVEPOINT, ROLLBACK TO or RELEASE SAVEPOINT; Verb is the first word, in lower case.
type Savepoint struct {
	command
	Verb, Name string
}

// Prepare is PREPARE, and with a nil Text DEALLOCATE PREPARE.
type Prepare struct {
	command
	Name string
	Text *Expr
}

// Execute is EXECUTE.
type Execute struct {
	command
	Name string
	Args []*Expr
}

// Call is CALL.
type Call struct {
	command
	Name Name
	Args []*Expr
}

// Maintain is "check", "optimize", "analyze" or "repair" TABLE.
type Maintain struct {
	command
	Verb   string
	Tables []Name
}

// PurgeHistory is PURGE HISTORY.
type PurgeHistory struct{ command }

// LockTables is LOCK TABLES, and without tables UNLOCK TABLES.
type LockTables struct {
	command
	Tables []Name
	Write  []bool // for each table
}

// Checksum is CHECKSUM TABLE.
type Checksum struct {
	command
	Tables []Name
	Quick  bool
}

// Kill is KILL QUERY or KILL CONNECTION.
type Kill struct {
	command
	ID        *Expr
	OnlyQuery bool
}

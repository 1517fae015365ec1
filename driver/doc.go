// Package driver registers Firn with database/sql, under the name "firn".
//
//	import _ "github.com/firndb/firn/driver"
//
//	db, err := sql.Open("firn", "./data?sync=off")
//
// A DSN is ":memory:" or the path of a folder, and then options as in a URL's query:
//
//	database        the current database, created if it is missing (main)
//	partition_rows  rows in a full micro-partition (65536)
//	threads         workers for one query (GOMAXPROCS)
//	memory_limit    beyond which operators spill, as in 256MB (half of what the process may use)
//	sync            full: a commit survives power loss; off: it survives the process (full)
//	readonly        refuse writes (false)
//	retention       how far back AS OF and UNDROP reach (1h in a folder, 0 in memory)
//	file_dir        the one folder that LOAD DATA, LOAD_FILE and INTO OUTFILE may use (none)
//
// The keys of go-sql-driver/mysql work as they do there, except that parseTime and multiStatements are true unless
// set, and those about the network are ignored. Any other key sets that system variable on each connection.
//
// [NewConnector] takes the same settings as a [Config], which may also name a backend.Provider that is already open,
// and go-mysql-server tables and functions for queries to use.
//
// Values, counts and column types are those of go-sql-driver/mysql against MySQL. The error of a statement is that
// package's *MySQLError, or the error of the statement's context.
package driver

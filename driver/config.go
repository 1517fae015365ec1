package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/internal/engine"
)

// Config says which database to open, and how. Zero values stand for the DSN's defaults.
type Config struct {
	Dir string // empty for a private database in memory

	// These belong to the database. A second open of a folder may leave them zero, but not contradict them.
	PartitionRows int
	MemoryLimit   int64 // in bytes
	Sync          Sync
	Retention     *time.Duration
	Now           func() time.Time // the clock of NOW() and AS OF
	// TableFunctions are the program's own, such as that of package parquet.
	TableFunctions []backend.TableFunction

	// Provider, if set, is the database, and the settings above must be left zero. The caller closes it.
	Provider *backend.Provider
	// Databases have the program's own tables, which queries may read and join with Firn's. One that has the name of a
	// database of Firn's adds its tables to those.
	Databases []sql.Database
	// Functions are the program's own scalar functions. None may have the name of a built-in one.
	Functions []sql.Function

	// Observe, if set, is told of each statement when it has ended, on the goroutine that ran it. See LogSlow.
	Observe func(context.Context, Statement)

	// These belong to each connection.
	Database  string
	Threads   int
	ReadOnly  bool
	FileDir   string
	Variables map[string]string // system variables; a value is SQL, or else a plain string

	// These are go-sql-driver/mysql's.
	Loc              *time.Location // in which a DATETIME is a time.Time
	TimeTruncate     time.Duration
	AllowAllFiles    bool // LOAD DATA LOCAL may read any file
	ClientFoundRows  bool
	ColumnsWithAlias bool
	TimeAsText       bool // parseTime=false
	SingleStatement  bool // multiStatements=false
}

// Sync says what a commit that has returned survives.
type Sync = backend.Sync

// The values of sync.
const (
	SyncFull = backend.SyncFull // the loss of power
	SyncOff  = backend.SyncOff  // the death of the process
)

const inMemory = ":memory:"

// serverDSN matches what names a server, and so is not meant as a folder.
var serverDSN = regexp.MustCompile(`^[a-z][a-z0-9+]+://|(^|@)(tcp[46]?|unix)(\(.*\))?/.*$|^[^/]*@/`)

// ParseDSN reads a DSN, which the package's comment describes.
func ParseDSN(dsn string) (Config, error) {
	dir, options, _ := strings.Cut(dsn, "?")
	c := Config{Dir: dir}
	switch {
	case dir == inMemory:
		c.Dir = ""
	case serverDSN.MatchString(dir) && strings.ContainsAny(dir, "@(:"):
		return Config{},
			errors.New(`firn: the DSN names a server; give ":memory:" or a folder's path, as in "./data?database=app"`)
	case strings.HasPrefix(dir, ":") || strings.HasPrefix(dir, "file:"):
		return Config{}, fmt.Errorf(`firn: the DSN begins with %q; give ":memory:" or a folder's path`, dir)
	}
	for option := range strings.SplitSeq(options, "&") {
		key, text, hasValue := strings.Cut(option, "=")
		if option == "" {
			continue
		}
		if !hasValue || key == "" {
			return Config{}, fmt.Errorf("firn: %q in the DSN is not key=value", option)
		}
		value, err := url.PathUnescape(text)
		if err == nil {
			err = c.set(key, value)
		}
		if err != nil {
			return Config{}, fmt.Errorf("firn: %s in the DSN: %w", option, err)
		}
	}
	return c, c.check()
}

func (c *Config) set(key, value string) (err error) {
	switch key {
	case "database":
		c.Database = value
	case "partition_rows":
		c.PartitionRows, err = parseCount(value, engine.MaxPartitionRows)
	case "threads":
		c.Threads, err = parseCount(value, engine.MaxThreads)
	case "memory_limit":
		c.MemoryLimit, err = parseSize(value)
	case "sync":
		c.Sync = Sync(strings.ToLower(value))
	case "readonly":
		c.ReadOnly, err = parseSwitch(value, true)
	case "retention":
		c.Retention = new(time.Duration)
		*c.Retention, err = parseDuration(value)
	case "file_dir":
		c.FileDir = value
	default:
		return c.setAsMySQL(key, value)
	}
	return err
}

func (c *Config) setAsMySQL(key, value string) (err error) {
	switch key {
	case "loc":
		c.Loc, err = time.LoadLocation(value)
	case "timeTruncate":
		c.TimeTruncate, err = parseDuration(value)
	case "allowAllFiles":
		c.AllowAllFiles, err = parseSwitch(value, true)
	case "clientFoundRows":
		c.ClientFoundRows, err = parseSwitch(value, true)
	case "columnsWithAlias":
		c.ColumnsWithAlias, err = parseSwitch(value, true)
	case "parseTime":
		c.TimeAsText, err = parseSwitch(value, false)
	case "multiStatements":
		c.SingleStatement, err = parseSwitch(value, false)
	case "tinyInt1IsBool":
		if on, err := parseSwitch(value, true); on || err != nil {
			return cmp.Or(err, errors.New("it is not supported; scan such a column into a bool"))
		}
	case "collation":
		c.setVariable("collation_connection", value)
	case "charset":
		if first, _, _ := strings.Cut(strings.ToLower(value), ","); !strings.HasPrefix(first, "utf8") {
			return errors.New("text is always exchanged as UTF-8; use utf8mb4")
		}
	case "allowCleartextPasswords", "allowFallbackToPlaintext", "allowNativePasswords", "allowOldPasswords",
		"checkConnLiveness", "compress", "connectionAttributes", "interpolateParams", "maxAllowedPacket", "readTimeout",
		"rejectReadOnly", "serverPubKey", "timeout", "tls", "writeTimeout":
	default:
		c.setVariable(key, value)
	}
	return err
}

func (c *Config) setVariable(name, value string) {
	if c.Variables == nil {
		c.Variables = map[string]string{}
	}
	c.Variables[name] = value
}

// Options returns the settings that belong to the database, for backend.Open.
func (c Config) Options() backend.Options {
	return backend.Options{
		Dir:           c.Dir,
		PartitionRows: c.PartitionRows,
		MemoryLimit:   c.MemoryLimit,
		Sync:          c.Sync,
		ReadOnly:      c.ReadOnly,
		Retention:     c.Retention,
		Now:           c.Now,

		TableFunctions: c.TableFunctions,
	}
}

// SessionOptions returns the settings that belong to each connection, for a backend.Provider or a server.
func (c Config) SessionOptions() backend.SessionOptions {
	return backend.SessionOptions{
		Database:  c.Database,
		Threads:   c.Threads,
		ReadOnly:  c.ReadOnly,
		FileDir:   c.FileDir,
		Variables: c.Variables,
	}
}

// WithProvider returns c for a database that is already open: without the settings that belong to the database.
func (c Config) WithProvider(p *backend.Provider) Config {
	c.Provider = p
	c.Dir, c.Sync = "", ""
	c.PartitionRows, c.MemoryLimit = 0, 0
	c.Retention, c.Now = nil, nil
	c.TableFunctions = nil
	return c
}

func (c *Config) check() error {
	if c.Threads < 0 || c.Threads > engine.MaxThreads {
		return engine.ErrThreads
	}
	if c.Provider == nil {
		return c.Options().Validate()
	}
	hasSizes := c.PartitionRows != 0 || c.MemoryLimit != 0
	hasTimes := c.Retention != nil || c.Now != nil
	if c.Dir != "" || c.Sync != "" || hasSizes || hasTimes || len(c.TableFunctions) > 0 {
		return errors.New("firn: with a Provider, give Dir, PartitionRows, MemoryLimit, Sync, Retention, Now and " +
			"TableFunctions to backend.Open")
	}
	return nil
}

// parseSwitch reports whether a boolean is the one wanted.
func parseSwitch(text string, want bool) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("want true or false")
	}
	return on == want, nil
}

func parseCount(text string, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("want a whole number from 1 to %d", most)
	}
	return n, nil
}

func parseDuration(text string) (time.Duration, error) {
	unit := int64(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, unit = days+"h", 24
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || int64(d) > math.MaxInt64/unit {
		return 0, errors.New("want a duration such as 90s, 1h or 7d")
	}
	return time.Duration(int64(d) * unit), nil
}

// parseSize reads bytes, or a number of units that go by 1024.
func parseSize(text string) (int64, error) {
	digits := strings.TrimRight(strings.ToUpper(text), "KMGTIB ")
	unit := strings.TrimSpace(strings.ToUpper(text)[len(digits):])
	n, err := strconv.ParseFloat(digits, 64)
	for i, prefix := range []string{"", "K", "M", "G", "T"} {
		size := math.Ldexp(n, 10*i)
		if (unit == prefix || unit == prefix+"B" || i > 0 && unit == prefix+"IB") && err == nil && size >= 1 &&
			size < 1<<62 {
			return int64(size), nil
		}
	}
	return 0, errors.New("want a size such as 256MB or 2GB")
}

package driver

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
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

	// These belong to each connection.
	Database  string
	Threads   int
	ReadOnly  bool
	FileDir   string
	Variables map[string]string // system variables; a value is SQL, or else a plain string

	// These are go-sql-driver/mysql's.
	Loc              *time.Location // in which a DATETIME is a time.Time
	TimeTruncate     time.Duration
	ClientFoundRows  bool
	ColumnsWithAlias bool
	TimeAsText       bool // parseTime=false
	SingleStatement  bool // multiStatements=false
}

// Sync says what a commit that has returned survives.
type Sync string

// The values of sync.
const (
	SyncFull Sync = "full" // the loss of power
	SyncOff  Sync = "off"  // the death of the process
)

const (
	inMemory         = ":memory:"
	maxPartitionRows = 1 << 24
	maxThreads       = 4096
)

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
		c.PartitionRows, err = parseCount(value, maxPartitionRows)
	case "threads":
		c.Threads, err = parseCount(value, maxThreads)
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
	case "allowAllFiles", "allowCleartextPasswords", "allowFallbackToPlaintext", "allowNativePasswords",
		"allowOldPasswords",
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

func (c *Config) check() error {
	switch {
	case c.Sync != "" && c.Sync != SyncFull && c.Sync != SyncOff:
		return fmt.Errorf("firn: sync is %q, but must be full or off", c.Sync)
	case c.PartitionRows < 0 || c.PartitionRows > maxPartitionRows:
		return fmt.Errorf("firn: partition_rows must be from 1 to %d", maxPartitionRows)
	case c.Threads < 0 || c.Threads > maxThreads:
		return fmt.Errorf("firn: threads must be from 1 to %d", maxThreads)
	case c.MemoryLimit < 0 || c.Retention != nil && *c.Retention < 0:
		return errors.New("firn: memory_limit and retention cannot be negative")
	case c.ReadOnly && c.Dir == "":
		return errors.New("firn: readonly needs a folder, as a database in memory starts empty")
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

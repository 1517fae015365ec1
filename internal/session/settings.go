package session

import (
	"cmp"
	"strings"
	"sync"
	"time"
	"unique"

	"github.com/dolthub/go-mysql-server/sql/analyzer"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/charset"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// Host is what a session's statements are run for: the driver, or a go-mysql-server engine.
type Host struct {
	// Analyzer optimizes the queries. With nil, only the rules that decide answers run.
	Analyzer   *analyzer.Analyzer
	Extensions catalog.Extensions
}

// PlanSettings is all that a compiled statement may depend on, besides the catalog and its arguments' types.
type PlanSettings struct {
	Host
	Database       string
	Mode           catalog.SQLMode
	CTE            plan.CTEMode
	DisabledRules  string
	Collation      *types.Collation
	Zone           types.ZoneID
	Locale         string // lc_time_names
	WeekFormat     int
	DivisionDigits int
	Temporaries    *catalog.Temporaries
	Locked         *LockedTables // nil unless LOCK TABLES is in force
	SelectLimit    uint64
	MySQLOnly      bool
	SafeUpdates    bool
}

// PlanKey is equal for equal PlanSettings, and as quick to compare as a pointer.
type PlanKey = unique.Handle[PlanSettings]

// Settings holds the system variables that statements consult, in the form in which they use them.
type Settings struct {
	PlanSettings
	PlanKey PlanKey
	// Semantics sums up those of them on which the value of a deterministic expression may depend.
	Semantics string

	// The character sets of statements and of results; nil for UTF-8.
	ClientCharset, ResultsCharset *charset.Set

	ImplicitTimestamps bool // explicit_defaults_for_timestamp is off
	Autocommit         bool
	ForeignKeyChecks   bool
	TxOptions          store.TxOptions
	DDLLockWait        time.Duration
	Net                NetTimeouts
	Timeout            time.Duration
	Timestamp          time.Time // the fixed time, if any
	AutoStep           uint64    // auto_increment_increment
	AutoOffset         uint64
	MaxRecursion       int // of a CTE
	MaxConcat          int
}

// NetTimeouts are how long a server waits for its client to send a command or more of a file, or to take a reply.
type NetTimeouts struct{ Idle, Read, Write time.Duration }

var defaultSettings = sync.OnceValue(func() (s Settings) {
	s.derive(nil)
	return s
})

var isolationLevels = map[string]store.Isolation{
	"READ-UNCOMMITTED": store.ReadCommitted,
	"READ-COMMITTED":   store.ReadCommitted,
	"REPEATABLE-READ":  store.RepeatableRead,
	"SERIALIZABLE":     store.Serializable,
}

var cteModes = map[string]plan.CTEMode{
	"auto":        plan.CTEAuto,
	"materialize": plan.CTEMaterialize,
	"inline":      plan.CTEInline,
}

var semanticVariables = []string{
	"sql_mode", "collation_connection", "time_zone", "lc_time_names", "default_week_format", "div_precision_increment",
}

// derive computes the settings from the variables. Those were checked when they were set, so nothing here fails.
func (s *Settings) derive(variables variableValues) {
	get := variables.value
	number := func(name string) int64 {
		v := get(name)
		return types.Cast(v.Value, v.Type, types.BigInt).Int()
	}
	seconds := func(name string) time.Duration { return time.Duration(number(name)) * time.Second }
	s.Mode, _ = catalog.ParseSQLMode(get("sql_mode").Text())
	s.CTE = cteModes[get("firn_cte").Text()]
	s.DisabledRules = get("firn_disabled_rules").Text()
	s.Collation, _ = schema.Collation(dialect.Charset{Collation: get("collation_connection").Text()}, types.Default)
	zone, _ := types.ParseZone(get("time_zone").Text())
	s.Zone = types.ZoneIDOf(zone)
	s.Semantics = ""
	for _, name := range semanticVariables {
		s.Semantics += get(name).Text() + "\n"
	}
	s.Locale = get("lc_time_names").Text()
	s.WeekFormat = int(number("default_week_format"))
	s.DivisionDigits = int(number("div_precision_increment"))
	s.SelectLimit = get("sql_select_limit").Value.Uint()
	s.MySQLOnly = number("firn_mysql_only") != 0
	s.SafeUpdates = number("sql_safe_updates") != 0
	s.intern()

	s.ClientCharset = foreignCharset(get("character_set_client"))
	s.ResultsCharset = foreignCharset(get("character_set_results"))
	s.ImplicitTimestamps = number("explicit_defaults_for_timestamp") == 0
	s.Autocommit = number("autocommit") != 0
	s.ForeignKeyChecks = number("foreign_key_checks") != 0
	s.TxOptions = store.TxOptions{
		Isolation: isolationLevels[get("transaction_isolation").Text()],
		ReadOnly:  number("transaction_read_only") != 0,
		LockWait:  seconds("innodb_lock_wait_timeout"),
	}
	s.DDLLockWait = seconds("lock_wait_timeout")
	s.Net = NetTimeouts{
		Idle: seconds("wait_timeout"), Read: seconds("net_read_timeout"), Write: seconds("net_write_timeout"),
	}
	s.Timeout = time.Duration(number("max_execution_time")) * time.Millisecond
	s.AutoStep = uint64(number("auto_increment_increment"))
	s.AutoOffset = uint64(number("auto_increment_offset"))
	s.MaxRecursion = int(number("cte_max_recursion_depth"))
	s.MaxConcat = int(min(uint64(number("group_concat_max_len")), expr.MaxValueBytes))
	s.Timestamp = time.Time{}
	if fixed := get("timestamp").Value.Float(); fixed > 0 {
		s.Timestamp = time.UnixMicro(int64(fixed*1e6 + 0.5))
	}
}

func (s *Settings) intern() { s.PlanKey = unique.Make(s.PlanSettings) }

// ForRules returns the settings that the rules heed.
func (p *PlanSettings) ForRules() plan.Settings {
	return plan.Settings{CTE: p.CTE, Disabled: catalog.SplitNames(p.DisabledRules)}
}

// Modes returns the settings that the binder heeds.
func (p *PlanSettings) Modes() bind.Modes {
	return bind.Modes{
		SignedSubtraction: p.Mode.SignedSubtraction,
		NoLikeEscape:      p.Mode.NoBackslashEscapes,
		CutsFractions:     p.Mode.CutsFractions,
		MySQLOnly:         p.MySQLOnly,
		RealAsFloat:       p.Mode.RealAsFloat,
		MoreDivision:      p.DivisionDigits - expr.DivisionDigits,
	}
}

func foreignCharset(name types.Typed) *charset.Set {
	c, err := types.DefaultCollationOf(name.Text())
	if err != nil || c.Charset.IsUTF8() {
		return nil
	}
	return c.Charset
}

// DecodeClientText returns what some bytes of the client's spell. ClientCharset is set.
func (s *Settings) DecodeClientText(data string) string {
	var out strings.Builder
	for i := range len(data) {
		character, _ := s.ClientCharset.Decode(data[i : i+1])
		out.WriteString(cmp.Or(character, "?"))
	}
	return out.String()
}

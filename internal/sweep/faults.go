package sweep

import (
	"regexp"
	"slices"
)

// fault is a kind of statement to which MySQL gives an answer that its manual, or its own answer to another spelling,
// contradicts. docs/compatibility.md lists each with an example.
type fault struct {
	name string
	// all must match the statement, followed by "Firn:" and "MySQL:" with their rows.
	all []*regexp.Regexp
}

func newFault(name string, patterns ...string) fault {
	f := fault{name: name}
	for _, pattern := range patterns {
		f.all = append(f.all, regexp.MustCompile(pattern))
	}
	return f
}

const (
	hugeNumber = `\b(imax|imin|umax|dwide|fbig|dt6?|ts)\b|TIMESTAMP '|1\.5e\+?30|\d{19}|0xffffffffffffffff`
	ofDates    = `DATE|TIME|DAY|WEEK|YEAR|MONTH|QUARTER|HOUR|MINUTE|SECOND|\b(d|dt6?|ts|t|tneg|y)\b`
)

var faults = []fault{
	newFault("a count or an amount beyond 32 or 63 bits wraps",
		`SELECT (REGEXP_|FORMAT\(|PERIOD_|(CONCAT|DATE_ADD|DATE_SUB)\(.*INTERVAL|ADDDATE|SUBDATE|TIMESTAMPADD)`,
		hugeNumber),
	newFault("2^64 - 1 is taken for -1",
		`umax|18446744073709551615.* FROM|INTO.*18446744073709551615|0xffffffffffffffff`,
		ofDates+`|JSON|sink`),
	newFault("an argument of 1.5e30 is taken for -2^63", `<- .*1\.5e\+30`,
		`[&|^]|<<|>>|~|^SELECT [A-Z_]+\(|DIV|`+ofDates),
	newFault("the number 0 is computed with as a date", `<- \{0\}|WEEK FROM i?0\)`,
		`^SELECT .*(`+ofDates+`|CONVERT_TZ)`),
	newFault("a date with a zero part, or before the year 1, is computed with",
		`'\d{4}-(00-\d\d|\d\d-00)'|'900:00:00'|'0001-01-01'.*(MySQL: ("0000-00-00|NULL)|IS NULL)`, `SELECT`),
	newFault("NULLIF gives its first argument as it was converted for the comparison", `^SELECT NULLIF`,
		`Firn: ".* MySQL: "`),
	newFault("an argument loses its time or its date",
		`^SELECT (HOUR|MINUTE|SECOND|MICROSECOND|TIME|TIME_TO_SEC|TIME_FORMAT|TIMEDIFF|ADDTIME|SUBTIME|EXTRACT)`+
			`\(.*\?|^SELECT CAST\(\? AS TIME`),
	newFault("a BIT is its digits in one function and its bytes in the next", `\bbits\b`,
		`IF\(|IFNULL|ANY_VALUE|COALESCE|UNION|GREATEST|LEAST|`+ofDates),
	newFault("a BIT takes the bytes of a constant, and the number of a column or an argument",
		`INTO sink1[456] (VALUES \((\?|DATE|TIME)|SELECT (dt6|tneg))`),
	newFault("IN does not find a TIME that = finds", `\? IN \((t|TIME)|^SELECT t IN \(\?`, `MySQL: "0"`),
	newFault("a DATE column gains or loses a time", `sink\d+ SELECT d FROM|\bd\b.*\bsdatetime\b|\bsdatetime\b.*\bd\b`),
	newFault("a test of a column that is NULL gives 0", `SELECT (IS_\w+|JSON_VALID)\(nul\)`),
	newFault("a number beside a YEAR is cut to 16 bits", `\by\b|AS YEAR`, `<- \{(-|\d{5})`),
	newFault("a DATETIME column does not fit a YEAR column", `sink31 SELECT (d|dt6?|ts|t|tneg) FROM`),
	newFault("TIME_FORMAT shows a date", `SELECT TIME_FORMAT\('\d{4}-`),
	newFault("TIMEDIFF subtracts a time from a date", `^SELECT TIMEDIFF.*MySQL: "-?838:59:59`),
	newFault("text is not converted to the character set of the result",
		`(_FORMAT|FROM_UNIXTIME|NULLIF)\(.*latin|CONVERT\(\? USING utf16`),
	newFault("a constant beside a BIGINT column is read as a number", `\b(imax|imin|umax)\b`, `STRCMP|AS JSON`),
	newFault("sorting and comparing disagree",
		`COLLATE (latin7_.*DENSE_RANK|utf8mb4_ja_0900_as_cs_ks.*(DENSE_RANK|LIKE))`),
	newFault("a condition is true in JSON, but 1 once it is grouped", `!n MEMBER OF .*COUNT`),
	newFault("ALL compares a SET otherwise than its operator does", `labels > ALL`),
	newFault("JSON_VALUE gives a value that its type cannot hold, or misreads an offset",
		`^SELECT JSON_VALUE\(JSON_ARRAY\((dwide|\d{21}\.|99\.995|'[^']*\+02:00')`),
	newFault("JSON that is no date is stored as zero from a column, and as NULL from a constant",
		`IGNORE INTO sink(2[5-9]|30) VALUES \(CAST\(.* AS JSON`),
	newFault("a FLOAT has other digits in a TEXT as a constant than as a column", `sink22 VALUES \(CAST\(4.7 AS FLOAT`),
}

// streamedNumber matches the statements in which MySQL sends a number with the zeros of the operand that it came from.
// Once the result is grouped or is a derived table, it has those of the result's type, as in Firn.
var streamedNumber = regexp.MustCompile(`^SELECT IF\(|zerofilled.* UNION ALL | UNION ALL .*zerofilled`)

var paddedNumber = regexp.MustCompile(`"(-?)0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?"`)

func withoutZeros(rows string) string { return paddedNumber.ReplaceAllString(rows, `"$1$2$3"`) }

// FaultOf returns the name of MySQL's fault that explains two answers, or "".
func FaultOf(s Statement, firn, mysql Outcome) string {
	if streamedNumber.MatchString(s.SQL) && withoutZeros(firn.Rows) == withoutZeros(mysql.Rows) {
		return "a number has other zeros in a result than in a temporary table"
	}
	text := s.String() + " Firn: " + firn.Rows + " MySQL: " + mysql.Rows
	for _, f := range faults {
		if !slices.ContainsFunc(f.all, func(re *regexp.Regexp) bool { return !re.MatchString(text) }) {
			return f.name
		}
	}
	return ""
}

// since84 matches the statements that MySQL 8.4, which Firn stands for, accepts and 9.6 does not.
var since84 = regexp.MustCompile(`(MD5|SHA1?)\(|\b(external|library|sets)\b`)

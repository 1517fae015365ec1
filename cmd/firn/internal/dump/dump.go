// Package dump writes a database as SQL that MySQL loads, and so does Firn.
package dump

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/render"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/types"
)

const preamble = `SET NAMES utf8mb4;
SET time_zone = '+00:00', foreign_key_checks = 0, sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
`

// dumper keeps the first error of its queries, as out does that of its writes.
type dumper struct {
	ctx context.Context
	db  *database.Database
	out *bufio.Writer
	err error

	spellings map[string]string // of the tables, views and databases, by their lower case
}

func (d *dumper) printf(format string, args ...any) { _, _ = fmt.Fprintf(d.out, format, args...) }

func (d *dumper) texts(query string, args ...string) (rows [][]string) {
	if d.err == nil {
		rows, d.err = d.db.Texts(d.ctx, query, args...)
	}
	return rows
}

// Write dumps one snapshot of the current database, or of all. It returns the others that have tables.
func Write(ctx context.Context, db *database.Database, out *bufio.Writer, all bool) (left []string, err error) {
	d := &dumper{ctx: ctx, db: db, out: out}
	d.texts("SET time_zone = '+00:00'")
	d.texts("START TRANSACTION WITH CONSISTENT SNAPSHOT")
	d.printf("%s", preamble)
	current := db.Database()
	var names []string
	const schemas = `SELECT schema_name FROM information_schema.schemata
		WHERE schema_name <> 'information_schema' ORDER BY 1`
	for _, row := range d.texts(schemas) {
		if all || row[0] == current {
			names = append(names, row[0])
		} else if len(d.texts("SELECT 1 FROM information_schema.tables WHERE table_schema = ?", row[0])) > 0 {
			left = append(left, row[0])
		}
	}
	use := func(name string) {
		d.texts("USE " + database.Name(name))
		d.learnSpellings()
		if all {
			d.printf("\nUSE %s;\n", database.Name(name))
		}
	}
	var views []view
	for _, name := range names {
		if all {
			for _, row := range d.texts("SHOW CREATE DATABASE " + database.Name(name)) {
				d.printf("\n%s;\n", strings.Replace(row[1], "CREATE DATABASE `", "CREATE DATABASE IF NOT EXISTS `", 1))
			}
		}
		use(name)
		views = append(views, d.tables(name)...)
		d.routines()
	}
	for _, v := range inOrderOfUse(views) {
		use(v.database)
		if v.mode == "" {
			d.printf("\n%s;\n", v.create)
		} else {
			d.printf("\nSET sql_mode = '%s';\n%s;\nSET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';\n", v.mode, v.create)
		}
	}
	d.printf("\nSET foreign_key_checks = 1, sql_mode = DEFAULT;\n")
	return left, d.err
}

// learnSpellings notes how names were spelled when they were created. The current database's tables come last, and win.
func (d *dumper) learnSpellings() {
	d.spellings = map[string]string{}
	for _, row := range d.texts(`SELECT table_schema, table_name FROM information_schema.tables
		WHERE table_schema <> 'information_schema' ORDER BY table_schema = DATABASE()`) {
		for _, name := range row {
			d.spellings[strings.ToLower(name)] = name
		}
	}
}

// spelled returns a statement with the names that MySQL finds where the case of a table's name counts.
func (d *dumper) spelled(statement, sqlMode string) string {
	return dialect.SpellNames(statement, dialect.ModeOf(strings.Split(sqlMode, ",")), d.spellings)
}

// reference is where a table's definition names the parent of a foreign key.
var reference = regexp.MustCompile("(?m)^(  CONSTRAINT .*\\) REFERENCES )((?:`(?:[^`]|``)*`\\.?)+)")

func (d *dumper) withParentsSpelled(create string) string {
	return reference.ReplaceAllStringFunc(create, func(clause string) string {
		parts := reference.FindStringSubmatch(clause)
		return parts[1] + d.spelled(parts[2], "")
	})
}

type view struct {
	database, name, create string
	mode                   string   // the sql_mode that its text needs, if any
	reads                  []string // the names of tables and views, in lower case
}

// viewMode is how SHOW CREATE VIEW ends a text that the default sql_mode would misread.
var viewMode = regexp.MustCompile(` /\* sql_mode=([A-Z_,]+) \*/$`)

func (d *dumper) view(schema, name, create string) view {
	v := view{database: schema, name: name, create: create}
	if found := viewMode.FindStringSubmatch(create); found != nil {
		v.create, v.mode = strings.TrimSuffix(create, found[0]), found[1]
	}
	v.create = d.spelled(v.create, v.mode)
	mode := dialect.ModeOf(strings.Split(v.mode, ","))
	const definition = "SELECT view_definition FROM information_schema.views WHERE table_schema = ? AND table_name = ?"
	for _, row := range d.texts(definition, schema, name) {
		var tree sqlparser.Statement
		query, err := dialect.ParseQuery(row[0], mode)
		if err == nil {
			tree, err = query.Tree(d.ctx)
		}
		d.err = err
		if err != nil {
			break
		}
		dialect.Walk(tree, func(n sqlparser.SQLNode) bool {
			if table, ok := n.(*sqlparser.AliasedTableExpr); ok {
				if name, ok := table.Expr.(sqlparser.TableName); ok {
					v.reads = append(v.reads, strings.ToLower(name.Name.String()))
				}
			}
			return true
		})
	}
	return v
}

// inOrderOfUse puts each view after those that it reads.
func inOrderOfUse(views []view) (ordered []view) {
	seen := make([]bool, len(views))
	var add func(i int)
	add = func(i int) {
		if seen[i] {
			return
		}
		seen[i] = true
		for k, other := range views {
			if slices.Contains(views[i].reads, strings.ToLower(other.name)) {
				add(k)
			}
		}
		ordered = append(ordered, views[i])
	}
	for i := range views {
		add(i)
	}
	return ordered
}

func (d *dumper) tables(schema string) (views []view) {
	for _, t := range d.texts("SHOW FULL TABLES") {
		for _, row := range d.texts("SHOW CREATE TABLE " + database.Name(t[0])) {
			if t[1] == "VIEW" {
				views = append(views, d.view(schema, t[0], row[1]))
				continue
			}
			d.printf("\n%s;\n", d.withParentsSpelled(dialect.WithoutClusterKey(row[1])))
			if d.err == nil {
				d.err = d.rows(t[0])
			}
		}
	}
	return views
}

// statementBytes is the size at which an INSERT is ended, well within MySQL's max_allowed_packet.
const statementBytes = 1 << 20

func (d *dumper) rows(table string) error {
	columns, err := d.db.Columns(d.ctx, table)
	if err != nil {
		return err
	}
	var names []string
	for _, c := range columns {
		if !c.Generated {
			names = append(names, database.Name(c.Name))
		}
	}
	list := strings.Join(names, ", ")
	result, err := d.db.Run(d.ctx, "SELECT "+cmp.Or(list, "0")+" FROM "+database.Name(table), nil)
	if err != nil {
		return err
	}
	var values []byte
	flush := func() {
		if len(values) > 0 {
			d.printf("INSERT INTO %s (%s) VALUES%s;\n", database.Name(table), list, values[:len(values)-1])
		}
		values = values[:0]
	}
	defer flush()
	return database.Each(result, func(row []types.Value) error {
		values = append(values, "\n("...)
		for i := range names { // none if all are generated
			if i > 0 {
				values = append(values, ',')
			}
			values = appendLiteral(values, result.Columns[i].Type, row[i])
		}
		values = append(values, "),"...)
		if len(values) > statementBytes {
			flush()
		}
		return nil
	})
}

func appendLiteral(dst []byte, t types.Type, v types.Value) []byte {
	switch {
	case v.IsNull():
		return append(dst, "NULL"...)
	case render.IsBinary(t) && v.Str() == "":
		return append(dst, "''"...)
	case t.Kind == types.Float32:
		return types.AppendText(dst, types.Double, v)
	case t.IsNumber() || render.IsBinary(t):
		return render.AppendText(dst, t, v)
	}
	return append(dst, dialect.QuoteString(types.ToText(t, v))...)
}

// routines follow the rows, which must not fire the triggers.
func (d *dumper) routines() {
	routines := d.texts(`SELECT routine_type, routine_name FROM information_schema.routines
		WHERE routine_schema = DATABASE() ORDER BY 1, 2`)
	triggers := d.texts(`SELECT 'TRIGGER', trigger_name FROM information_schema.triggers
		WHERE trigger_schema = DATABASE() ORDER BY event_object_table, event_manipulation, action_timing, action_order`)
	for _, r := range slices.Concat(routines, triggers) {
		for _, row := range d.texts("SHOW CREATE " + r[0] + " " + database.Name(r[1])) {
			delimiter := "$$"
			for strings.Contains(row[2], delimiter) {
				delimiter += "$"
			}
			d.printf("\nSET sql_mode = %s;\n", dialect.QuoteString(row[1]))
			d.printf("DELIMITER %s\n%s\n%[1]s\nDELIMITER ;\n", delimiter, d.spelled(row[2], row[1]))
			d.printf("SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';\n")
		}
	}
}

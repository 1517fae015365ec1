package main

import "strings"

type table struct{ name, columns, rows string }

var (
	tableT = table{"t", "id int primary key, k int, u int, v int, key (k), unique key (u)",
		"(1,1,1,1),(3,2,3,2),(5,2,5,1)"}
	tableS = table{"s", "id int primary key, v int", "(1,2),(3,1),(4,3)"}
	tableP = table{"p", "id int primary key, v int", "(1,1),(2,1),(3,1)"}
	tableC = table{"c", "id int primary key, p int, foreign key (p) references p (id)", "(1,1)"}
	tableD = table{"d", "id int primary key, p int, " +
		"foreign key (p) references p (id) on delete cascade on update cascade", "(1,2)"}
	tableW = table{"w", "a varchar(9) collate utf8mb4_0900_ai_ci, b int, v int, primary key (a, b)",
		"('a',1,1),('a',3,2),('C',2,1)"}
	tableH = table{"h", "k int, v int", "(1,1),(2,1),(2,1)"}
)

// moreIndexes cover the other columns that statements search by. With them, InnoDB passes over fewer rows.
const moreIndexes = "alter table t add key (v); alter table s add key (v); alter table w add key (b);" +
	"alter table h add key (k), add key (v)"

// A theme keeps a schedule to few tables, so that its statements collide.
type theme struct {
	statement string
	tables    []table // parents before their children
}

var (
	oneTable    = theme{"<one table>", []table{tableT}}
	twoTables   = theme{"<two tables>", []table{tableT, tableS}}
	foreignKeys = theme{"<foreign keys>", []table{tableP, tableC, tableD}}
	textKey     = theme{"<text key>", []table{tableW}}
	noKey       = theme{"<no key>", []table{tableH}}

	themes = []theme{
		oneTable, oneTable, oneTable, oneTable, twoTables, twoTables, twoTables,
		foreignKeys, foreignKeys, textKey, noKey,
	}
	everyTable = theme{tables: []table{tableT, tableS, tableP, tableC, tableD, tableW, tableH}}
)

func (th theme) names() (names []string) {
	for _, t := range th.tables {
		names = append(names, t.name)
	}
	return names
}

// setup makes the tables anew.
func (th theme) setup() []string {
	texts := []string{"drop table if exists " + strings.Join(th.names(), ", ")}
	for _, t := range th.tables {
		texts = append(texts, "create table "+t.name+" ("+t.columns+")", "insert into "+t.name+" values "+t.rows)
	}
	return texts
}

// refill stands in for setup on MySQL, whose DDL would take most of the time.
func (th theme) refill() string {
	var deletes, inserts string
	for _, t := range th.tables {
		deletes = "delete from " + t.name + ";" + deletes
		inserts += "insert into " + t.name + " values " + t.rows + ";"
	}
	return "begin;" + deletes + inserts + "commit"
}

package inspect

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/types"
)

func (s *collector) engines() {
	s.add(cells{
		{"ENGINE", text("InnoDB")},
		{"SUPPORT", text("DEFAULT")},
		{"COMMENT", text("Firn's micro-partitions, under the name that tools expect")},
		{"TRANSACTIONS", text("YES")},
		{"XA", text("NO")},
		{"SAVEPOINTS", text("YES")},
	})
}

func defaultCollationOf(charset sql.CharacterSetID) sql.CollationID {
	if charset == sql.CharacterSet_utf8mb4 {
		return types.Default.ID
	}
	return charset.DefaultCollation()
}

func (s *collector) characterSets() {
	all := sql.NewCharacterSetsIterator()
	for set, more := all.Next(); more; set, more = all.Next() {
		charset := set.ID
		if !types.HasCollation(defaultCollationOf(charset)) {
			continue
		}
		s.add(cells{
			{"CHARACTER_SET_NAME", text(charset.Name())},
			{"DEFAULT_COLLATE_NAME", text(defaultCollationOf(charset).Name())},
			{"DESCRIPTION", text(charset.Description())},
			{"MAXLEN", integer(charset.MaxLength())},
		})
	}
}

// eachCollation calls f for the collations whose weights Firn has.
func eachCollation(f func(sql.Collation)) {
	all := sql.NewCollationsIterator()
	for c, more := all.Next(); more; c, more = all.Next() {
		if c.ID != sql.Collation_Unspecified && types.HasCollation(c.ID) {
			f(c)
		}
	}
}

func (s *collector) collations() {
	eachCollation(func(c sql.Collation) {
		s.add(cells{
			{"COLLATION_NAME", text(c.Name)},
			{"CHARACTER_SET_NAME", text(c.CharacterSet.Name())},
			{"ID", integer(uint16(c.ID))},
			{"IS_DEFAULT", textIf(c.ID == defaultCollationOf(c.CharacterSet), "Yes", "")},
			{"IS_COMPILED", text("Yes")},
			{"SORTLEN", integer(c.SortLength)},
			{"PAD_ATTRIBUTE", text(c.PadAttribute)},
		})
	})
}

func (s *collector) collationCharsets() {
	eachCollation(func(c sql.Collation) {
		s.add(cells{{"COLLATION_NAME", text(c.Name)}, {"CHARACTER_SET_NAME", text(c.CharacterSet.Name())}})
	})
}

package partitions

// Table is columnar data that a program keeps itself, such as a set of files. A query scans it as it does a stored
// table: it asks for the statistics of each partition, skips those that they exclude, and reads the columns that it
// needs of the others.
//
// A Table never changes, and its methods are called from several goroutines at once.
type Table interface {
	Columns() []Column
	// Len returns the number of partitions.
	Len() int
	// Rows returns the number of rows in a partition, from 1 to 16,777,216.
	Rows(partition int) int
	// Describe says where a partition is, for errors.
	Describe(partition int) string
	// Statistics returns what is known of a partition's column without reading it. Answers rest on its being true.
	Statistics(partition, column int) Statistics
	// Read appends the whole of a partition's column to dst, which is empty and may have memory to use again.
	Read(partition, column int, dst *Values) error
}

// Column is a column of a Table. Any may hold NULL.
type Column struct {
	Name string
	Type string // as in CREATE TABLE, such as DECIMAL(10,2) or VARCHAR(20) COLLATE utf8mb4_bin
}

// Statistics describes a column of one partition. Its zero value says that nothing is known.
type Statistics struct {
	// Min and Max bound the values other than NULL, in the order of the column's type and collation. Each is an int64,
	// a float64 or a string, with the meaning that it has in Values. Either may be nil.
	Min, Max any
	// Exact says that both are values of the column, so that they can answer MIN and MAX.
	Exact bool
	// Nulls is the number of rows that are NULL, if NullsKnown is set.
	Nulls      int
	NullsKnown bool
	// Distinct estimates the number of different values, for the order of joins. It is 0 if nothing is known.
	Distinct int64
}

// Values is a column of one partition. Its entries are in one of Ints, Floats and Text. A value that the column's type
// cannot hold fails the query that reads it. All of its memory becomes Firn's.
type Values struct {
	// Ints holds integers; a DECIMAL without its point; a DATE in days, and a DATETIME or TIMESTAMP in microseconds,
	// since 1970; a TIME in microseconds; and an ENUM or SET as its number.
	Ints []int64
	// Floats holds a FLOAT or DOUBLE.
	Floats []float64
	// Text holds entry i from Offsets[i] to Offsets[i+1]. It may stand for any type, and is then read as a literal is.
	Text    []byte
	Offsets []uint32

	// Codes is empty if there is an entry for each row. Otherwise the entries are a dictionary, and row i has entry
	// Codes[i]. Filters then test each entry only once.
	Codes []uint32
	// Nulls is empty, or says of each row whether it is NULL. Such a row has an entry or a code, which is ignored.
	Nulls []bool
}

// Entries returns the number of entries.
func (v *Values) Entries() int { return max(len(v.Ints), len(v.Floats), len(v.Offsets)-1) }

// AppendText adds an entry to Text.
func (v *Values) AppendText(s string) {
	if len(v.Offsets) == 0 {
		v.Offsets = append(v.Offsets, uint32(len(v.Text)))
	}
	v.Text = append(v.Text, s...)
	v.Offsets = append(v.Offsets, uint32(len(v.Text)))
}

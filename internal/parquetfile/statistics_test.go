package parquetfile

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/partitions"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

// kind is a column of the generated files. Its values are numbered from 0 to steps-1, mostly in order.
type kind struct {
	name, sqlType string
	node          parquet.Node
	value         func(step int) (stored parquet.Value, literal string)
}

const steps = 12

var (
	words = [steps]string{"", "A", "B", "Zebra", "a", "a\t", "a ", "ab", "b", "zebra", "Ärger", "é"}
	reals = [steps]float64{math.Inf(-1), -2.5, -1, math.Copysign(0, -1), 0, 0.5, math.NaN(), 1, 3, 1e30, math.Inf(1), 4}
)

func word(step int) (parquet.Value, string) {
	return parquet.ByteArrayValue([]byte(words[step])), "'" + words[step] + "'"
}

func timeLiteral(micros int64) string {
	return time.UnixMicro(micros).UTC().Format("'2006-01-02 15:04:05.000000'")
}

var kinds = []kind{
	{"a_int", "INT", parquet.Int(32), func(s int) (parquet.Value, string) {
		return parquet.Int32Value(int32(s - 5)), fmt.Sprint(s - 5)
	}},
	{"b_uint", "INT UNSIGNED", parquet.Uint(32), func(s int) (parquet.Value, string) {
		n := uint32(s) * (math.MaxUint32 / steps)
		return parquet.Int32Value(int32(n)), fmt.Sprint(n)
	}},
	{"c_biguint", "BIGINT UNSIGNED", parquet.Uint(64), func(s int) (parquet.Value, string) {
		n := uint64(s) * (math.MaxUint64 / steps)
		return parquet.Int64Value(int64(n)), fmt.Sprint(n)
	}},
	{"d_double", "DOUBLE", parquet.Leaf(parquet.DoubleType), func(s int) (parquet.Value, string) {
		if isNotFinite(reals[s]) {
			return parquet.DoubleValue(reals[s]), "NULL"
		}
		return parquet.DoubleValue(reals[s]), fmt.Sprintf("%e", reals[s])
	}},
	{"e_decimal", "DECIMAL(30,2)", parquet.Decimal(2, 30, parquet.FixedLenByteArrayType(13)),
		func(s int) (parquet.Value, string) {
			n := new(big.Int).Exp(big.NewInt(int64(s-5)*60), big.NewInt(9), nil)
			stored := new(big.Int).Mod(n, new(big.Int).Lsh(big.NewInt(1), 13*8)).FillBytes(make([]byte, 13))
			return parquet.FixedLenByteArrayValue(stored), new(big.Rat).SetFrac(n, big.NewInt(100)).FloatString(2)
		}},
	{"f_text", "LONGTEXT", parquet.String(), word},
	{"g_bytes", "LONGBLOB", parquet.Leaf(parquet.ByteArrayType), word},
	{"h_date", "DATE", parquet.Date(), func(s int) (parquet.Value, string) {
		days := int64(s-3) * 20
		return parquet.Int32Value(int32(days)), timeLiteral(days * 86400e6)[:11] + "'"
	}},
	{"i_nanos", "DATETIME(6)", parquet.Timestamp(parquet.Nanosecond), func(s int) (parquet.Value, string) {
		nanos := int64(s-4) * 700
		return parquet.Int64Value(nanos), timeLiteral(time.Unix(0, nanos).UnixMicro())
	}},
	{"j_bool", "BOOLEAN", parquet.Leaf(parquet.BooleanType), func(s int) (parquet.Value, string) {
		return parquet.BooleanValue(s > 5), fmt.Sprint(s > 5)
	}},
	{"k_list", "JSON", nil, nil},
}

const listKind = 10

func encodingFor(random *rand.Rand, node parquet.Node) encoding.Encoding {
	switch node.Type().Kind() {
	case parquet.Boolean:
		return pick[encoding.Encoding](random, &parquet.Plain, &parquet.RLE)
	case parquet.Double:
		return pick[encoding.Encoding](random, &parquet.Plain, &parquet.RLEDictionary, &parquet.ByteStreamSplit)
	case parquet.ByteArray:
		return pick[encoding.Encoding](random,
			&parquet.Plain, &parquet.RLEDictionary, &parquet.DeltaByteArray, &parquet.DeltaLengthByteArray)
	case parquet.FixedLenByteArray:
		return pick[encoding.Encoding](random, &parquet.Plain, &parquet.RLEDictionary, &parquet.DeltaByteArray)
	}
	return pick[encoding.Encoding](random,
		&parquet.Plain, &parquet.RLEDictionary, &parquet.DeltaBinaryPacked, &parquet.ByteStreamSplit)
}

// writeRandomFile returns the rows that it wrote, as SQL. Each row group has a narrow range of each column, so that
// there is much to skip.
func writeRandomFile(random *rand.Rand, path string, firstID int) (literals []string) {
	group := parquet.Group{"l_id": parquet.Int(64), "k_list": parquet.Repeated(parquet.Int(32))}
	for _, k := range kinds[:listKind] {
		group[k.name] = parquet.Optional(parquet.Encoded(k.node, encodingFor(random, k.node)))
	}
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	file := must(os.Create(path))
	w := parquet.NewWriter(file, parquet.NewSchema("generated", group), parquet.DataPageVersion(1+random.IntN(2)),
		parquet.Compression(pick[compress.Codec](random, &parquet.Uncompressed, &parquet.Snappy, &parquet.Lz4Raw)),
		parquet.PageBufferSize(pick(random, 16, 1<<16)), parquet.DictionaryMaxBytes(pick[int64](random, 0, 10)))
	for range 1 + random.IntN(4) {
		var starts, spans, nulls [listKind]int
		for c := range starts {
			starts[c], spans[c], nulls[c] = random.IntN(steps), pick(random, 1, 2, 3, 6), pick(random, 0, 0, 0, 3, 10)
		}
		for range pick(random, 1, 4, 11) {
			var row parquet.Row
			var texts []string
			for c, k := range kinds[:listKind] {
				v, literal := k.value(min(starts[c]+random.IntN(spans[c]), steps-1))
				v = v.Level(0, 1, c)
				if random.IntN(10) < nulls[c] {
					v, literal = parquet.NullValue().Level(0, 0, c), "NULL"
				}
				row, texts = append(row, v), append(texts, literal)
			}
			id, length := firstID+len(literals), random.IntN(3)
			for i := range max(length, 1) {
				row = append(row, parquet.Int32Value(int32(id)).Level(min(i, 1), min(length, 1), listKind))
			}
			list := strings.Join(slices.Repeat([]string{fmt.Sprint(id)}, length), ",")
			must(w.WriteRows([]parquet.Row{append(row, parquet.Int64Value(int64(id)).Level(0, 0, listKind+1))}))
			literals = append(literals, fmt.Sprintf("%s, '[%s]', %d", strings.Join(texts, ", "), list, id))
		}
		must(0, w.Flush())
	}
	must(0, w.Close())
	must(0, file.Close())
	return literals
}

// restate replaces a file's statistics by others that some writer gives, and that the format allows.
func restate(random *rand.Rand, f *file) {
	isOld := random.IntN(5) == 0
	if isOld {
		f.ColumnOrders = nil
	}
	for _, group := range f.RowGroups {
		for i := range group.Columns {
			s, leaf := &group.Columns[i].Chunk.Statistics, f.leaves[i]
			isExact := thrift.Null[bool]{V: true, Valid: true}
			switch choice := random.IntN(10); {
			case leaf.order != signed && (isOld || choice == 5):
				// Bounds in another order, which here are those of a group with other values altogether.
				other := f.RowGroups[0].Columns[i].Chunk.Statistics
				s.SignedMin, s.SignedMax, s.Min, s.Max = other.Min, other.Max, other.Min, other.Max
				if !isOld {
					s.Min, s.Max = nil, nil
				}
			case choice == 0:
				*s = statistics{}
			case choice == 1:
				s.Nulls = thrift.Null[int64]{}
			case choice == 2 && leaf.physical == format.ByteArray && len(s.Min) > 0 && len(s.Max) > 0:
				s.Min, s.Max = s.Min[:1], []byte{s.Max[0] + 1}
			case choice == 2 && leaf.name == "a_int" && s.Min != nil:
				s.Min, s.Max = parquet.Int32Value(-9).Bytes(), parquet.Int32Value(9).Bytes()
				s.IsMinExact.Valid, s.IsMaxExact.Valid = true, true
			case choice == 2 && leaf.physical == format.Double:
				s.Min, s.Max = parquet.DoubleValue(math.NaN()).Bytes(), parquet.DoubleValue(-9).Bytes()
			case choice == 3 && leaf.order == signed:
				s.SignedMin, s.SignedMax, s.Min, s.Max = s.Min, s.Max, nil, nil
			case choice > 5:
				s.IsMinExact, s.IsMaxExact = isExact, isExact
			}
		}
	}
}

func randomFilter(random *rand.Rand, depth int) string {
	k := pick(random, kinds[:listKind]...)
	literal := func() string {
		_, text := k.value(random.IntN(steps))
		return text
	}
	switch choice := random.IntN(13); {
	case choice < 3 && depth > 0:
		return fmt.Sprintf(pick(random, "(%s AND %s)", "(%s OR %s)", "NOT (%s OR %s)"),
			randomFilter(random, depth-1), randomFilter(random, depth-1))
	case choice == 3:
		return k.name + pick(random, " IS NULL", " IS NOT NULL")
	case choice == 4:
		return fmt.Sprintf(pick(random, "%s IN (%s, %s)", "%s NOT IN (%s, %s)", "%s BETWEEN %s AND %s"),
			k.name, literal(), literal())
	case choice == 5:
		return pick(random, "f_text LIKE 'a%'", "g_bytes LIKE 'Z%'", "MONTH(h_date) = 2", "a_int % 3 = 0", "-a_int > 2",
			"day = 1", "day > 1", "day IS NULL", "land = 'NO'", "land > 'O'", "DATE(i_nanos) = '1970-01-01'",
			"k_list->'$[0]' > 20", "k_list->>'$.a' IS NULL")
	}
	return k.name + pick(random, " = ", " <> ", " < ", " <= ", " > ", " >= ", " <=> ") + literal()
}

// randomQuery reads the table T. Its answer does not depend on which of two equal texts is met first.
func randomQuery(random *rand.Rand) string {
	column := pick(random, kinds[:listKind]...).name
	where := pick(random, "TRUE", randomFilter(random, 0), randomFilter(random, 2))
	shown := func(e string) string {
		switch column {
		case "f_text":
			return fmt.Sprintf("(SELECT COUNT(*) FROM loaded WHERE f_text <= %s)", e)
		case "d_double":
			return e + " + 0e0" // the zeros are equal too
		}
		return e
	}
	switch random.IntN(7) {
	case 0:
		return fmt.Sprintf("SELECT %s, %s FROM (SELECT MIN(%s) lo, MAX(%[3]s) hi FROM T WHERE %s) x",
			shown("lo"), shown("hi"), column, where)
	case 1:
		return fmt.Sprintf("SELECT COUNT(*), COUNT(%s), %s FROM T WHERE %s",
			column, pick(random, "0", "SUM(a_int)"), where)
	case 2:
		return fmt.Sprintf("SELECT %s FROM (SELECT %s k FROM T WHERE %s ORDER BY k %s LIMIT %d) x ORDER BY 1",
			shown("k"), column, where, pick(random, "ASC", "DESC"), pick(random, 1, 3, 9))
	case 3:
		return fmt.Sprintf("SELECT f.l_id, s.l_id FROM T f JOIN loaded s ON f.%s = s.%[1]s WHERE s.l_id %% 50 = %d "+
			"ORDER BY 1, 2", column, random.IntN(10))
	case 4:
		return fmt.Sprintf("SELECT COUNT(*) FROM T WHERE %s GROUP BY %s ORDER BY 1",
			where, pick(random, column, "day", "land"))
	case 5:
		return fmt.Sprintf("SELECT l_id FROM T WHERE %s = (SELECT MAX(%[1]s) FROM T) ORDER BY 1", column)
	}
	return fmt.Sprintf("SELECT l_id FROM T WHERE %s ORDER BY 1", randomFilter(random, 2))
}

func answer(conn *sql.Conn, query string) (text string) {
	rows, err := conn.QueryContext(context.Background(), query)
	if err != nil {
		return err.Error()
	}
	defer rows.Close()
	row := make([]any, len(must(rows.Columns())))
	for rows.Next() {
		for i := range row {
			row[i] = new(sql.NullString)
		}
		must(0, rows.Scan(row...))
		for _, v := range row {
			text += fmt.Sprint(*v.(*sql.NullString))
		}
		text += "\n"
	}
	return text + fmt.Sprint(rows.Err())
}

// TestNoStatisticChangesAnAnswer holds queries on generated files to the same on a stored table, which gets the rows
// as SQL.
func TestNoStatisticChangesAnAnswer(t *testing.T) {
	defer func(rows int64, files int) { maxPartRows, maxHeldFiles = rows, files }(maxPartRows, maxHeldFiles)
	var read, total int
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 18))
		maxPartRows, maxHeldFiles = pick[int64](random, 3, 100, 100), pick(random, 1, 100)
		r, n := checkRandomFiles(t, random, seed)
		read, total = read+r, total+n
	}
	if read > total*3/4 {
		t.Errorf("%d of %d partitions were read, so the statistics were hardly used", read, total)
	}
}

func checkRandomFiles(t *testing.T, random *rand.Rand, seed uint64) (read, total int) {
	dir, collation := t.TempDir(), pick(random, "utf8mb4_0900_ai_ci", "utf8mb4_0900_bin", "utf8mb4_bin")
	var names, rows []string
	for i := range 3 {
		day, land := pick(random, "1", "2", "NULL"), pick(random, "NO", "no", "SE")
		if i == 0 {
			day = "3" // so that the column has a type
		}
		names = append(names, fmt.Sprintf("day=%s/land=%s/%d.parquet", day, land, i))
		for _, row := range writeRandomFile(random, filepath.Join(dir, names[i]), len(rows)) {
			rows = append(rows, fmt.Sprintf("(%s, %s, '%s')", row, day, land))
		}
	}
	root := must(os.OpenRoot(dir))
	table := must(Open(t.Context(), root, names, Options{Collation: collation}))
	for _, f := range table.files {
		restate(random, f)
	}
	open := func(context.Context, backend.Call) (partitions.Table, error) {
		return struct{ partitions.Table }{table}, nil // which stays open
	}
	db := sql.OpenDB(must(driver.NewConnector(driver.Config{
		TableFunctions: []backend.TableFunction{{Name: "files", Open: open}}, TimeAsText: true,
	})))
	conn := must(db.Conn(t.Context()))
	defer func() { _, _, _, _ = conn.Close(), db.Close(), table.Close(), root.Close() }()
	var columns []string
	for _, k := range kinds {
		columns = append(columns, k.name+" "+k.sqlType)
	}
	must(conn.ExecContext(t.Context(), fmt.Sprintf(
		"CREATE TABLE loaded (%s, l_id BIGINT, day BIGINT, land LONGTEXT) COLLATE %s; INSERT INTO loaded VALUES %s",
		strings.Join(columns, ", "), collation, strings.Join(rows, ", "))))
	for i := range 60 {
		query := "SELECT * FROM T ORDER BY l_id"
		if i > 0 {
			query = randomQuery(random)
		}
		want := answer(conn, strings.ReplaceAll(query, "FROM T", "FROM loaded"))
		got := answer(conn, strings.ReplaceAll(query, "FROM T", "FROM files()"))
		if got != want || !strings.HasSuffix(want, "<nil>") {
			t.Fatalf("seed %d, %s: %s\n got %.1500s\nwant %.1500s", seed, collation, query, got, want)
		}
		var r, n int
		must(0, conn.QueryRowContext(t.Context(), `SELECT COALESCE(SUM(partitions_scanned), 0),
			COALESCE(SUM(partitions_total), 0) FROM query_profile() WHERE detail LIKE 'files%'`).Scan(&r, &n))
		read, total = read+r, total+n
	}
	return read, total
}

package firn_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

const smallLimit = 16 << 20

// textFolder returns a folder whose table has 48 MB of text in 24 partitions, opened with a third of that.
func textFolder(t *testing.T) (s *session, dir string) {
	dir = t.TempDir()
	s = connect(t, dir+"?sync=off&partition_rows=2000")
	s.exec(`CREATE TABLE t (id INT, n INT, body TEXT);
		INSERT INTO t SELECT i, i % 2000, CONCAT(i, REPEAT(MD5(i), 31))
		FROM (SELECT seq4() AS i FROM TABLE(GENERATOR(ROWCOUNT => 48000))) g`)
	s.close()
	return connect(t, dir+"?memory_limit=16MB&threads=4"), dir
}

func TestOpenResultsStayWithinTheLimit(t *testing.T) {
	s, _ := textFolder(t)
	before := liveHeap()
	var open []*sql.Rows
	for i := range 24 {
		rows, err := s.db.QueryContext(t.Context(), "SELECT id, body FROM t WHERE id >= ? AND n % 5 > 0", 2000*i)
		if err != nil {
			t.Fatal(err)
		}
		if !rows.Next() {
			t.Fatal("no row:", rows.Err())
		}
		defer rows.Close()
		open = append(open, rows)
	}
	if grown := liveHeap() - before; grown > 2*smallLimit {
		t.Errorf("%d open results hold %d bytes", len(open), grown)
	}
	for i, rows := range slices.Backward(open[20:]) { // these have found no room, and read by pages
		var id, count int
		var body string
		for more := true; more; more = rows.Next() {
			count++
			if err := rows.Scan(&id, &body); err != nil || id%5 == 0 || len(body) != 5+31*32 {
				t.Fatalf("row %d has %d bytes: %v", id, len(body), err)
			}
		}
		if want := 1600 * (4 - i); count != want || rows.Err() != nil {
			t.Errorf("got %d rows, want %d: %v", count, want, rows.Err())
		}
	}
}

func TestFewSortedRowsDoNotHoldTheirPartitions(t *testing.T) {
	s, _ := textFolder(t)
	before := liveHeap()
	rows, err := s.QueryContext(t.Context(), "SELECT body FROM t WHERE body LIKE '%00a%' ORDER BY n")
	if err != nil {
		t.Fatal(err)
	}
	if !rows.Next() {
		t.Fatal("no row:", rows.Err())
	}
	defer rows.Close()
	if grown := liveHeap() - before; grown > smallLimit {
		t.Errorf("the sorted rows hold %d bytes", grown)
	}
}

func TestFolderSpillsInsideItself(t *testing.T) {
	s, dir := textFolder(t)
	left := filepath.Join(dir, ".firn-spill-of-an-earlier-crash")
	if err := os.WriteFile(left, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", filepath.Join(dir, "missing"))
	s.expect("SELECT COUNT(*) FROM (SELECT DISTINCT body FROM t) d", "48000")
	if s.profile().spilled() == 0 {
		t.Error("nothing was spilled")
	}
	if _, err := os.Stat(left); err == nil {
		t.Error("the file that a crash left is still there")
	}
}

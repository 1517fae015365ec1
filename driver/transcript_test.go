package driver_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/firndb/firn/internal/transcript"
)

// TestTranscripts replays sessions that were recorded from MySQL through go-sql-driver/mysql, by bench/mysql.
func TestTranscripts(t *testing.T) {
	names, err := filepath.Glob("testdata/mysql/*.txt")
	if err != nil || len(names) == 0 {
		t.Fatal("no transcripts", err)
	}
	for _, name := range names {
		for mode, dsn := range map[string]string{"memory": ":memory:?", "folder": t.TempDir() + "?partition_rows=2&sync=off&"} {
			t.Run(filepath.Base(name)+"/"+mode, func(t *testing.T) {
				t.Parallel()
				text, err := os.ReadFile(name)
				check(t, err)
				steps, err := transcript.Replay(t.Context(), open(t, dsn+"database=firn_test"), string(text))
				check(t, err)
				for _, step := range steps {
					if step.Got != step.Want {
						t.Errorf("line %d: %sFirn:\n%sMySQL:\n%s", step.Line, step.Text, step.Got, step.Want)
					}
				}
			})
		}
	}
}

package driver_test

import (
	"database/sql"
	"os"
	"testing"

	"github.com/firndb/firn/internal/transcript/schedule"
)

// TestSchedules holds interleaved transactions to outcomes recorded from MySQL 9.6. Firn may wait less than MySQL, but
// not more. The test must not be parallel, as it counts the process's goroutines that wait for a lock.
func TestSchedules(t *testing.T) {
	playSchedules(t, "testdata/schedules.txt")
	playSchedules(t, "testdata/locks.txt")
}

func playSchedules(t *testing.T, file string) {
	text, err := os.ReadFile(file)
	check(t, err)
	setup, all, err := schedule.Parse(string(text))
	check(t, err)
	for _, s := range all {
		for level, want := range s.Outcomes {
			t.Run(s.Name+"/"+level, func(t *testing.T) {
				db := open(t, "")
				player := schedule.Player{
					Conns:   []*sql.Conn{connect(t, db), connect(t, db)},
					Blocked: schedule.ParkedInFirn,
				}
				for _, conn := range player.Conns {
					run(t, conn, "SET SESSION TRANSACTION ISOLATION LEVEL "+level)
				}
				got, err := player.Play(t.Context(), setup, s.Steps, []string{"t", "b", "p", "c"})
				check(t, err)
				if !got.Agrees(want) || waitsMore(got, want) {
					t.Errorf("\n got %v\nwant %v", got, want)
				}
			})
		}
	}
}

func waitsMore(got, want schedule.Outcome) bool {
	for i, waited := range got.Waited {
		if waited && !want.Waited[i] {
			return true
		}
	}
	return false
}

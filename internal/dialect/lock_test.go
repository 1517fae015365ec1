package dialect

import (
	"reflect"
	"testing"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

func TestLockingClauses(t *testing.T) {
	for clause, want := range map[string]*Lock{
		"":                             nil,
		"FOR UPDATE":                   {},
		"FOR UPDATE NOWAIT":            {NoWait: true},
		"FOR UPDATE OF t, `nowait`":    {Of: []string{"t", "nowait"}},
		"FOR SHARE":                    {Shared: true},
		"FOR SHARE SKIP LOCKED":        {Shared: true, SkipLocked: true},
		"FOR SHARE OF t":               {Shared: true, Of: []string{"t"}},
		"FOR SHARE OF t, u NOWAIT":     {Shared: true, NoWait: true, Of: []string{"t", "u"}},
		"FOR SHARE OF `x skip locked`": {Shared: true, Of: []string{"x skip locked"}},
		"FOR UPDATE OF t SKIP LOCKED":  {SkipLocked: true, Of: []string{"t"}},
		"LOCK IN SHARE MODE":           {Shared: true},
	} {
		s := tree(t, "SELECT 1 FROM t "+clause, Mode{}).(*sqlparser.Select)
		if got := LockOf(s.Lock); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", clause, got, want)
		}
	}
}

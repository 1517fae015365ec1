package dialect

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// Lock is FOR UPDATE or FOR SHARE.
type Lock struct {
	Shared, NoWait, SkipLocked bool
	Of                         []string // the aliases of its tables; nil for all
	Otherwise                  []string // those among them that a further clause locks in the other mode
}

// LockOf describes the locking clause of a SELECT. It returns nil if there is none.
func LockOf(clause *sqlparser.Lock) *Lock {
	if clause == nil || clause.Type == "" {
		return nil
	}
	lock := &Lock{Shared: strings.HasPrefix(clause.Type, forShare)}
	for _, table := range clause.Tables {
		lock.Of = append(lock.Of, table.Name.String())
		if table.DbQualifier.String() == inOtherMode {
			lock.Otherwise = append(lock.Otherwise, table.Name.String())
		}
	}
	// Type ends with the names of the tables, unless one of these follows.
	names := make([]string, len(clause.Tables))
	for i, table := range clause.Tables {
		names[i] = table.String()
	}
	if len(names) == 0 || !strings.HasSuffix(clause.Type, " of "+strings.Join(names, ", ")) {
		lock.NoWait = strings.HasSuffix(clause.Type, " nowait")
		lock.SkipLocked = strings.HasSuffix(clause.Type, " skip locked")
	}
	return lock
}

const forShare = " for share"

// sharedLock marks FOR SHARE. It needs no node, since vitess's has room for any text.
type sharedLock struct{}

// markForShare respells FOR SHARE [OF t] as FOR UPDATE OF §[, t].
func (r *respelling) markForShare(i int) {
	marker := r.markers.name(i, sharedLock{})
	if r.at(i + 2).is("of") {
		r.replace(i+1, "UPDATE OF", marker+",")
	} else {
		r.replace(i+1, "UPDATE OF "+marker)
	}
}

// inOtherMode stands as the database of a table that a further locking clause names.
const inOtherMode = "in the other mode"

// joinLockClauses respells FOR UPDATE OF a FOR SHARE OF b, whose first FOR is at i, as one clause.
func (r *respelling) joinLockClauses(first int) {
	qualifier := ""
	for i := first + 3; r.at(i).isName(); i += 2 {
		r.texts[i] = qualifier + r.texts[i]
		switch {
		case r.at(i + 1).is(","):
		case r.at(i+1).is("for") && r.at(i+2).isAny("update", "share") && r.at(i+3).is("of"):
			qualifier = ""
			if !strings.EqualFold(r.tokens[i+2].text, r.tokens[first+1].text) {
				qualifier = QuoteName(inOtherMode) + "."
			}
			r.drop(i+1, i+3)
			r.texts[i+1] = ","
			i += 2
		default:
			return
		}
	}
}

// markShareMode does the same for LOCK IN SHARE MODE.
func (r *respelling) markShareMode(i int) {
	r.replace(i, "FOR", "UPDATE", "OF", r.markers.name(i, sharedLock{}))
}

func (ms markers) liftSharedLock(clause *sqlparser.Lock) {
	if clause == nil || len(clause.Tables) == 0 {
		return
	}
	marker := clause.Tables[0]
	if _, ok := take[sharedLock](ms.named(marker.Name.String())); !ok {
		return
	}
	_, rest, _ := strings.Cut(clause.Type, marker.String())
	if others, ok := strings.CutPrefix(rest, ","); ok {
		rest = " of" + others
	}
	clause.Type = forShare + rest
	clause.Tables = slices.Clone(clause.Tables[1:])
}

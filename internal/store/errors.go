package store

import (
	"errors"
	"fmt"
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store/lock"
	"github.com/firndb/firn/internal/types"
)

// ErrSchemaChanged means that a Table is no longer the latest definition. Look it up again, and retry.
var ErrSchemaChanged error = sqlerr.ErrTableDefChanged.New("Table definition has changed, please retry the statement")

var (
	// errSnapshotTooOld means that a table or index is younger than the transaction's snapshot.
	errSnapshotTooOld = sqlerr.ErrTableDefChanged.New("Table definition has changed, please retry transaction")
	errClosed         = sqlerr.ErrServerShutdown.New("The database is closed")
	errFinished       = errors.New("the transaction has ended")
	errReadOnly       = sqlerr.ErrOptionPreventsStatement.New(
		"The database was opened with the readonly option so it cannot execute this statement")
	errReadOnlyTx = sqlerr.ErrReadOnlyTransaction.New("Cannot execute statement in a READ ONLY transaction.")
	errPast       = sqlerr.ErrNonUpdatableTable.New("A table cannot be changed or locked AS OF a time")
	errNoWait     = sqlerr.ErrLockNoWait.New(
		"Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set.")
)

func lockError(err error) error {
	switch {
	case err == nil:
	case errors.Is(err, lock.ErrDeadlock):
		return sqlerr.ErrDeadlock.New("Deadlock found when trying to get lock; try restarting transaction")
	case errors.Is(err, lock.ErrClosed):
		return errClosed
	case errors.Is(err, lock.ErrTimeout):
		return sqlerr.ErrLockWaitTimeout.New("Lock wait timeout exceeded; try restarting transaction")
	}
	return err
}

func noDatabase(name string) error { return sqlerr.ErrUnknownDB.New("Unknown database '%s'", name) }

// shownKey is how many characters of a duplicate key MySQL prints.
const shownKey = 64

func duplicateError(t *Table, ix *index, row []types.Value) error {
	parts := make([]string, len(ix.Columns))
	for k, col := range ix.Columns {
		typ := t.fields[col].Type
		parts[k] = types.ToText(typ, ix.keyPart(k, row[col]))
		if typ.Collation == types.Binary {
			parts[k] = escapeBinary(parts[k])
		}
	}
	return sqlerr.ErrDupEntry.New("Duplicate entry '%s' for key '%s.%s'",
		types.Prefix(strings.Join(parts, "-"), shownKey), t.name, ix.Name)
}

func escapeBinary(s string) string {
	var text []byte
	for _, b := range []byte(s[:min(len(s), shownKey)]) {
		if b >= ' ' && b <= '~' {
			text = append(text, b)
		} else {
			text = fmt.Appendf(text, `\x%02X`, b)
		}
	}
	return string(text)
}

// catchPanic turns a panic into an error. It is for work outside any statement, where a panic would end the host's
// process.
func catchPanic(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = sqlerr.ErrInternal.New("Internal error: %v", p)
		}
	}()
	return work()
}

package backend

import (
	"slices"
	"sync"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// link is a foreign key, resolved. Both ends are probed by locking reads of the latest commit,
// so the key holds between concurrent transactions.
type link struct {
	key           *schema.ForeignKey
	child, parent linkEnd
}

type linkEnd struct {
	table   *schema.Table // nil for a parent that does not exist, or does not fit
	columns []int
	index   int
	target  func() (*target, error)
}

const maxCascade = 15

var errCascadeDepth = sqlerr.ErrFKDepthExceeded.New("Foreign key cascade delete/update exceeds max depth of %d.",
	maxCascade)

func newLinkEnd(catalog *store.Catalog, t *schema.Table, columns []string) linkEnd {
	index := t.IndexOn(columns)
	if index == nil {
		return linkEnd{}
	}
	return linkEnd{
		t, t.Positions(columns), index.Position, sync.OnceValues(func() (*target, error) {
			return newTarget(catalog, t)
		}),
	}
}

func newLink(catalog *store.Catalog, child *schema.Table, key *schema.ForeignKey) (*link, error) {
	l := &link{key: key, child: newLinkEnd(catalog, child, key.Columns)}
	if stored := storedIn(catalog, child.ParentOf(key)); stored != nil {
		parent, err := schema.Of(stored)
		if err != nil {
			return nil, err
		}
		if child.CheckForeignKey(key, parent) == nil && child.CanMatch(key, parent) {
			l.parent = newLinkEnd(catalog, parent, key.ParentColumns)
		}
	}
	return l, nil
}

func parentLinks(catalog *store.Catalog, t *schema.Table) (links []*link, err error) {
	links = make([]*link, len(t.ForeignKeys))
	for i := range links {
		if links[i], err = newLink(catalog, t, &t.ForeignKeys[i]); err != nil {
			return nil, err
		}
	}
	return links, nil
}

func childLinks(catalog *store.Catalog, t *schema.Table) (links []*link, err error) {
	if t.Temporary {
		return nil, nil
	}
	err = eachReference(catalog, dialect.Name{Database: t.Database, Name: t.Name},
		func(child *schema.Table, key *schema.ForeignKey) error {
			l, err := newLink(catalog, child, key)
			if err == nil && l.parent.table != nil {
				links = append(links, l)
			}
			return err
		})
	return links, err
}

// eachReference calls f for each foreign key that names parent.
func eachReference(catalog *store.Catalog, parent dialect.Name, f func(*schema.Table, *schema.ForeignKey) error) error {
	parent = lowerName(parent)
	return eachTied(catalog, []tie{parentTie(parent)}, func(child *schema.Table) error {
		for i := range child.ForeignKeys {
			if key := &child.ForeignKeys[i]; lowerName(child.ParentOf(key)) == parent {
				if err := f(child, key); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// keyOf returns the end's columns of row, or nil if there is no row or one of them is NULL.
func (e *linkEnd) keyOf(row []types.Value) (key []types.Value) {
	for _, i := range e.columns {
		if row == nil || row[i].IsNull() {
			return nil
		}
		key = append(key, row[i])
	}
	return key
}

func (l *link) error(number sqlerr.Code) error {
	what := "add or update a child"
	if number == sqlerr.ErrRowIsReferenced {
		what = "delete or update a parent"
	}
	return number.New("Cannot %s row: a foreign key constraint fails (%s.%s, %s)",
		what, dialect.QuoteName(l.child.table.Database), dialect.QuoteName(l.child.table.Name), l.key)
}

// exists reports whether a row has key at this end, and locks it against change.
func (e *linkEnd) exists(x *execution, key []types.Value) (found bool, err error) {
	if e.table == nil {
		return false, nil
	}
	locker, err := x.begun().Locker(x.ctx, e.table.Stored)
	if err != nil {
		return false, err
	}
	err = locker.Find(e.index, key, store.Shared, func(store.RowID, []types.Value) (bool, error) {
		found = true
		return false, nil
	})
	return found, err
}

// checkParents checks the references that row has and old, which may be nil, had not.
func (w *rowWriter) checkParents(old, row []types.Value) error {
	if len(w.ForeignKeys) == 0 || !w.x.settings.foreignKeyChecks {
		return nil
	}
	links, err := w.parents()
	if err != nil {
		return err
	}
	for _, l := range links {
		if key := l.child.keyOf(row); key != nil && !slices.Equal(key, l.child.keyOf(old)) {
			found, err := l.parent.exists(w.x, key)
			if err != nil {
				return err
			}
			if !found {
				return l.error(sqlerr.ErrNoReferencedRow)
			}
		}
	}
	return nil
}

func (t *target) isReferenced() bool {
	links, _ := t.children() // a delete has met the error, if there is one
	return len(links) > 0
}

// followChildren does what the keys to this table say, now that old has become row, or is gone if row is nil.
func (w *rowWriter) followChildren(old, row []types.Value) error {
	if !w.x.settings.foreignKeyChecks {
		return nil
	}
	links, err := w.children()
	w.updating, w.leaving = row != nil, old
	for i := 0; i < len(links) && err == nil; i++ {
		l := links[i]
		key, action := l.parent.keyOf(old), l.key.OnUpdate
		if row == nil {
			action = l.key.OnDelete
		}
		switch {
		case key == nil || slices.Equal(key, l.parent.keyOf(row)):
		case action == "CASCADE" || action == "SET NULL":
			err = w.cascadeTo(l, key, row, action == "SET NULL")
		default:
			var found bool
			found, err = l.child.exists(w.x, key)
			if found {
				err = l.error(sqlerr.ErrRowIsReferenced)
			}
		}
	}
	return err
}

// cascadeTo changes the children that have key. As in InnoDB, their triggers do not fire.
func (w *rowWriter) cascadeTo(l *link, key, parent []types.Value, setNull bool) error {
	t, err := l.child.target()
	if err != nil {
		return err
	}
	child := w.related[t.Stored]
	if child == nil {
		child = &rowWriter{
			x: w.x, target: t, strict: true, strictNull: true, number: 1, cascade: w.cascade + 1, origin: w,
		}
		if child.stored, err = w.x.begun().Writer(w.x.ctx, t.Stored); err != nil {
			return err
		}
		if w.related == nil {
			w.related = map[*store.Table]*rowWriter{}
		}
		w.related[t.Stored] = child
	}
	// within one table, MySQL still finds the rows that began it
	for from := w; child.cascade >= maxCascade && from != nil; from = from.origin {
		if from.Stored == t.Stored && w.Stored == t.Stored && slices.Equal(key, l.child.keyOf(from.leaving)) {
			return errCascadeDepth
		}
	}
	return child.stored.Find(l.child.index, key, store.Exclusive,
		func(id store.RowID, old []types.Value) (bool, error) {
			if child.cascade >= maxCascade {
				return false, errCascadeDepth
			}
			if parent == nil && !setNull {
				return true, child.remove(id, old)
			}
			for from := w; from != nil; from = from.origin { // as in InnoDB, an update may not come back to its table
				if from.updating && from.Stored == t.Stored {
					return false, l.error(sqlerr.ErrRowIsReferenced)
				}
			}
			row := slices.Clone(old)
			for k, i := range l.child.columns {
				row[i] = types.Value{}
				if !setNull {
					from := l.parent.columns[k]
					v := w.x.settings.fromRow(parent[from], w.Columns[from].Type)
					if v.Type.IsLabelled() { // such keys match by position
						v.Type = types.BigUint
					}
					if child.set(row, i, v) != nil {
						return false, l.error(sqlerr.ErrRowIsReferenced)
					}
				}
			}
			if err := child.validate(row); err != nil {
				return false, err
			}
			return true, child.overwrite(id, old, row)
		})
}

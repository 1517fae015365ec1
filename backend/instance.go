package backend

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/engine"
)

// instance is an open database, which the providers of one folder share.
type instance struct {
	engine  *engine.Engine
	options engine.Options
	folder  os.FileInfo // nil in memory
	users   int
}

// folders has the instances that are open on a folder. Its lock is held while one opens or closes.
var folders struct {
	sync.Mutex
	open []*instance
}

func openInstance(o Options) (_ *instance, err error) {
	in := &instance{options: o.withDefaults(), users: 1}
	if o.Dir == "" {
		in.engine, err = engine.Open(in.options)
		return in, err
	}
	folders.Lock()
	defer folders.Unlock()
	if folder, err := os.Stat(o.Dir); err == nil {
		for _, shared := range folders.open {
			if os.SameFile(shared.folder, folder) && (o.ReadOnly || !shared.options.ReadOnly) {
				return shared, shared.join(o)
			}
		}
	}
	if in.engine, err = engine.Open(in.options); err != nil {
		return nil, err
	}
	if in.folder, err = os.Stat(o.Dir); err != nil {
		return nil, cmp.Or(in.engine.Close(), err)
	}
	folders.open = append(folders.open, in)
	return in, nil
}

// join adds a user, unless its settings contradict those with which the folder is open.
func (in *instance) join(o Options) error {
	if key := o.contradiction(in.options); key != "" {
		return fmt.Errorf("firn: %s is already open in this process with another value of %s; "+
			"leave that out, or close the other *sql.DB or provider", o.Dir, key)
	}
	in.users++
	return nil
}

func (in *instance) release() error {
	if in.folder == nil {
		return in.engine.Close()
	}
	folders.Lock()
	defer folders.Unlock()
	in.users--
	if in.users > 0 {
		return nil
	}
	folders.open = slices.DeleteFunc(folders.open, func(other *instance) bool { return other == in })
	return in.engine.Close()
}

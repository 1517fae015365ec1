package driver

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/internal/api"
	"github.com/firndb/firn/internal/store"
)

// instance is an open database, which the connectors of one folder share.
type instance struct {
	engine  api.Engine
	options api.Options
	folder  os.FileInfo // nil in memory
	users   int
}

// folders has the instances that are open on a folder. Its lock is held while one opens or closes.
var folders struct {
	sync.Mutex
	open []*instance
}

func (c *Config) engineOptions() api.Options {
	o := api.Options{
		Dir: c.Dir, PartitionRows: cmp.Or(c.PartitionRows, store.DefaultPartitionRows), MemoryLimit: c.MemoryLimit,
		NoSync: c.Sync == SyncOff, ReadOnly: c.ReadOnly, Now: c.Now,
	}
	if c.Retention != nil {
		o.Retention = *c.Retention
	} else if c.Dir != "" {
		o.Retention = time.Hour
	}
	return o
}

func openInstance(c *Config) (_ *instance, err error) {
	in := &instance{options: c.engineOptions(), users: 1}
	if c.Dir == "" {
		in.engine, err = backend.Open(in.options)
		return in, err
	}
	folders.Lock()
	defer folders.Unlock()
	if folder, err := os.Stat(c.Dir); err == nil {
		for _, shared := range folders.open {
			if os.SameFile(shared.folder, folder) {
				return shared, shared.join(c)
			}
		}
	}
	if in.engine, err = backend.Open(in.options); err != nil {
		return nil, err
	}
	if in.folder, err = os.Stat(c.Dir); err != nil {
		return nil, cmp.Or(in.engine.Close(), err)
	}
	folders.open = append(folders.open, in)
	return in, nil
}

// join adds a user, unless its settings contradict those with which the folder is open.
func (in *instance) join(c *Config) error {
	has, wants := in.options, c.engineOptions()
	var key string
	switch {
	case c.PartitionRows != 0 && wants.PartitionRows != has.PartitionRows:
		key = "partition_rows"
	case c.MemoryLimit != 0 && wants.MemoryLimit != has.MemoryLimit:
		key = "memory_limit"
	case c.Sync != "" && wants.NoSync != has.NoSync:
		key = "sync"
	case c.Retention != nil && wants.Retention != has.Retention:
		key = "retention"
	case has.ReadOnly && !wants.ReadOnly:
		key = "readonly"
	case c.Now != nil:
		key = "the clock"
	default:
		in.users++
		return nil
	}
	return fmt.Errorf(
		"firn: %s is already open in this process with another value of %s; leave that out, or close the other "+
			"*sql.DB", c.Dir, key)
}

func (in *instance) release() error {
	if in.folder != nil {
		folders.Lock()
		defer folders.Unlock()
		in.users--
		if in.users > 0 {
			return nil
		}
		folders.open = slices.DeleteFunc(folders.open, func(other *instance) bool { return other == in })
	}
	return in.engine.Close()
}

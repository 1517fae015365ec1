package store

import (
	"context"
	"sync"
	"time"
)

// Stalls tells how maintenance has held up commits. A stall is a time in which a commit waited for maintenance or did
// its work, or in which maintenance kept all commits out.
type Stalls struct {
	Count          int64
	Total, Longest time.Duration
}

type stallCounter struct {
	mu sync.Mutex
	Stalls
}

func (c *stallCounter) addSince(start time.Time) {
	elapsed := time.Since(start)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Count++
	c.Total += elapsed
	c.Longest = max(c.Longest, elapsed)
}

// Stalls returns those since the store was opened.
func (s *Store) Stalls() Stalls {
	s.stalls.mu.Lock()
	defer s.stalls.mu.Unlock()
	return s.stalls.Stalls
}

// stall is maintain for a commit.
func (s *Store) stall(ctx context.Context, work func() error) error {
	defer s.stalls.addSince(time.Now())
	return s.maintain(ctx, work)
}

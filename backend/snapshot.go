package backend

import (
	"context"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/partitions"
)

// snapshot is what go-mysql-server's own executor reads. It calls Partitions again for each outer row of a join, so a
// session keeps one snapshot for a whole statement. The last holder to release it closes it.
type snapshot struct {
	source  *store.Snapshot
	private *store.Tx // begun just for it, if it is not the session's
	holders atomic.Int32
}

// snapshotFor returns the snapshot of ctx's statement, for the caller to release. A session that is not one of p's has
// nowhere to keep it, and gets the latest commit each time.
func (p *Provider) snapshotFor(ctx *sql.Context) (*snapshot, error) {
	if _, err := engine.Of(p); err != nil {
		return nil, err
	}
	if s := p.sessionOf(ctx); s != nil {
		return s.statementSnapshot(ctx), nil
	}
	return p.latestSnapshot(ctx), nil
}

func (p *Provider) latestSnapshot(ctx context.Context) *snapshot {
	tx := p.store().Begin(store.TxOptions{Isolation: store.ReadCommitted, ReadOnly: true})
	s := snapshotOf(ctx, tx)
	s.private = tx
	return s
}

func snapshotOf(ctx context.Context, tx *store.Tx) *snapshot {
	s := &snapshot{source: tx.Read(ctx)}
	s.holders.Store(1)
	return s
}

func (s *snapshot) release() {
	if s.holders.Add(-1) > 0 {
		return
	}
	s.source.Close()
	if s.private != nil {
		s.private.Rollback()
	}
}

func (s *snapshot) partitionsOf(t *store.Table) (*partitions.Set, error) {
	reader, err := s.source.Open(t)
	if err != nil {
		return nil, err
	}
	return reader.Partitions()
}

// statementSnapshot returns the snapshot of the statement in hand, which it opens if this is the first call.
func (s *Session) statementSnapshot(ctx context.Context) *snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch state := s.state(); {
	case s.snapshot != nil:
	case state.InTransaction() || !state.Settings.Autocommit:
		s.snapshot = snapshotOf(ctx, state.Tx())
	default:
		s.snapshot = s.provider.latestSnapshot(ctx)
	}
	s.snapshot.holders.Add(1)
	return s.snapshot
}

// endStatement gives up the session's own hold on the snapshot.
func (s *Session) endStatement() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.snapshot != nil {
		s.snapshot.release()
		s.snapshot = nil
	}
}

package session

import (
	"context"
	"errors"
	"testing"
)

// lateParent has ended, but has not yet told its children.
type lateParent struct{ context.Context }

func (lateParent) Done() <-chan struct{} { return nil }

func TestAStatementThatSeesItsEndSeesTheCause(t *testing.T) {
	cause := errors.New("the time is up")
	parent, cancel := context.WithCancelCause(t.Context())
	k := new(Session).newKillable(lateParent{parent})
	cancel(cause)
	if err := k.Err(); err == nil || !errors.Is(context.Cause(k), cause) {
		t.Errorf("it has ended with %v, for %v", err, context.Cause(k))
	}
}

package admission

import (
	"sync"
	"time"

	"billet/internal/link"
)

// Imports and exports last long, so they have limits of their own, and no one
// owner can use them all.
const (
	maxTransfers         = 16
	maxTransfersPerOwner = 4
)

// Transfers counts the imports and exports under way on this creator. The zero value is ready to use.
type Transfers struct {
	mu      sync.Mutex
	total   int
	byOwner map[string]int
}

// Begin counts one more, or refuses it. The caller must call end when it is over.
func (t *Transfers) Begin(owner string) (end func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.total >= maxTransfers || t.byOwner[owner] >= maxTransfersPerOwner {
		refusal := link.Refuse(link.Overloaded, "", "too many imports and exports are under way: the limit is %d for an owner and %d in all", maxTransfersPerOwner, maxTransfers)
		refusal.RetryAfter = 10 * time.Second
		return nil, refusal
	}
	if t.byOwner == nil {
		t.byOwner = map[string]int{}
	}
	t.total++
	t.byOwner[owner]++
	return func() { t.end(owner) }, nil
}

func (t *Transfers) end(owner string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total--
	t.byOwner[owner]--
	if t.byOwner[owner] == 0 {
		delete(t.byOwner, owner)
	}
}

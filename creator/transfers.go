package creator

import (
	"sync"
	"time"

	"billet/internal/link"
)

// These bound the imports and exports on one creator. They last long, so they
// have places of their own, and no owner can take them all.
const (
	maxTransfers      = 16
	maxOwnerTransfers = 4
)

type transfers struct {
	mu      sync.Mutex
	all     int
	byOwner map[string]int
}

func (t *transfers) enter(owner string) (leave func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.all >= maxTransfers || t.byOwner[owner] >= maxOwnerTransfers {
		refusal := link.Refuse(link.Overloaded, "", "too many imports and exports are under way: the limit is %d for an owner and %d in all", maxOwnerTransfers, maxTransfers)
		refusal.RetryAfter = 10 * time.Second
		return nil, refusal
	}
	if t.byOwner == nil {
		t.byOwner = map[string]int{}
	}
	t.all++
	t.byOwner[owner]++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.all--
		if t.byOwner[owner]--; t.byOwner[owner] == 0 {
			delete(t.byOwner, owner)
		}
	}, nil
}

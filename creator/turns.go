package creator

import (
	"context"
	"sync"

	"billet/internal/link"
)

// turns lets one request at a time write to a row. Cassandra's default Paxos
// collapses under a hundred rivals, and copes with one from each creator.
// Turns are taken in the order Idempotency-Key, reuse claim, link.
type turns struct {
	mu   sync.Mutex
	rows map[link.Digest]*turn
}

type turn struct {
	held    chan struct{}
	wanters int
}

func linkTurn(ref link.Ref) link.Digest { return link.DigestOf("link", ref.String()) }

// with runs act in the row's turn, and tells it whether another came first.
func (t *turns) with(ctx context.Context, row link.Digest, act func(waited bool) error) error {
	t.mu.Lock()
	mine, waited := t.rows[row]
	if !waited {
		if t.rows == nil {
			t.rows = map[link.Digest]*turn{}
		}
		mine = &turn{held: make(chan struct{}, 1)}
		t.rows[row] = mine
	}
	mine.wanters++
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if mine.wanters--; mine.wanters == 0 {
			delete(t.rows, row)
		}
	}()

	select {
	case mine.held <- struct{}{}:
		defer func() { <-mine.held }()
		return act(waited)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// unless runs act in the row's turn, unless look finds the work already done.
// The first look is outside the turn, so that repeats do not queue.
func (t *turns) unless(ctx context.Context, row link.Digest, look func() (done bool, err error), act func() error) error {
	if done, err := look(); done || err != nil {
		return err
	}
	return t.with(ctx, row, func(waited bool) error {
		if waited {
			if done, err := look(); done || err != nil {
				return err
			}
		}
		return act()
	})
}

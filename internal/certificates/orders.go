package certificates

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/caddyserver/certmagic"

	"billet/internal/backoff"
)

// Let's Encrypt allows an account 300 new orders in three hours. The last of those are kept for the base URL's
// host, and hosts that keep failing get only half, so that they cannot shut out new domains and renewals.
const (
	orderWindow = 3 * time.Hour

	ordersForBaseHost = 300
	ordersForOthers   = 280
	ordersForRetries  = 150

	ordersFile = "recent-orders.json"
)

// orderBook keeps count of the orders. It is in the folder, so a restart brings no new allowance.
type orderBook struct {
	folder certmagic.Storage

	mu    sync.Mutex
	times []time.Time // oldest first
}

func openOrderBook(folder certmagic.Storage) *orderBook {
	book := &orderBook{folder: folder}
	// Without a readable file the count starts at nothing, which is right for a new folder.
	if saved, err := folder.Load(context.Background(), ordersFile); err == nil {
		_ = json.Unmarshal(saved, &book.times)
	}
	return book
}

// await returns once there have been fewer orders than the limit in the window, and counts one more. It calls onWait before it waits.
func (b *orderBook) await(ctx context.Context, limit int, onWait func(time.Duration)) error {
	for {
		wait, err := b.take(ctx, limit)
		if wait == 0 {
			return err
		}
		if onWait != nil {
			onWait(wait)
			onWait = nil
		}
		if err := backoff.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func (b *orderBook) take(ctx context.Context, limit int) (wait time.Duration, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.times = slices.DeleteFunc(b.times, func(t time.Time) bool { return now.Sub(t) >= orderWindow })
	if len(b.times) >= limit {
		return orderWindow - now.Sub(b.times[len(b.times)-limit]), nil
	}
	b.times = append(b.times, now)
	saved, _ := json.Marshal(b.times) // which are recent
	if err := b.folder.Store(ctx, ordersFile, saved); err != nil {
		return 0, fmt.Errorf("record the order: %w", err)
	}
	return 0, nil
}

// awaitTurnToOrder is called before each try for a certificate, new or renewed.
func (m *Manager) awaitTurnToOrder(ctx context.Context, host string) error {
	limit := ordersForBaseHost
	if host != m.baseHost {
		select {
		case <-m.baseTried:
		case <-ctx.Done():
			return ctx.Err()
		}
		limit = ordersForOthers
		if failures, _ := ctx.Value(certmagic.AttemptsCtxKey).(*int); failures != nil && *failures > 0 {
			limit = ordersForRetries
		}
	}
	return m.orders.await(ctx, limit, func(wait time.Duration) {
		m.log.Info("a certificate must wait, to stay within the authority's limit on orders", "host", host, "at_least", wait.Round(time.Second))
	})
}

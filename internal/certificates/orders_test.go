package certificates

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyserver/certmagic"
)

func TestOrdersStayWithinTheLimitAcrossARestartAndTheBaseHostGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := &certmagic.FileStorage{Path: t.TempDir()}
		start := func() *Manager {
			return &Manager{orders: openOrderBook(folder), baseHost: "sho.rt", baseTried: make(chan struct{}), log: slog.New(slog.DiscardHandler)}
		}
		var placed atomic.Int64
		var asking sync.WaitGroup
		ask := func(ctx context.Context, m *Manager, host string, times int) {
			for range times {
				asking.Go(func() {
					if m.awaitTurnToOrder(ctx, host) == nil {
						placed.Add(1)
					}
				})
			}
		}
		expect := func(when string, want int64) {
			t.Helper()
			if synctest.Wait(); placed.Load() != want {
				t.Fatalf("%s, %d orders were placed, want %d", when, placed.Load(), want)
			}
		}

		m := start()
		running, stop := context.WithCancel(t.Context())
		ask(running, m, "other.test", 400)
		expect("before the base host's", 0)
		close(m.baseTried)
		expect("after it", ordersForOthers)
		stop()
		asking.Wait()

		m = start()
		close(m.baseTried)
		ask(t.Context(), m, "other.test", 100)
		ask(t.Context(), m, "sho.rt", 25)
		time.Sleep(orderWindow - time.Second)
		expect("after a restart", 300)
		time.Sleep(time.Second)
		expect("three hours on", 405)
	})
}

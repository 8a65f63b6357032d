package auth

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"billet/creator/admission"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
)

// lastUsePrecision is how long after it has stored a token's use a creator waits before it stores another.
const lastUsePrecision = 5 * time.Minute

// useRecorder stores when tokens were used, in the background and only now and then.
type useRecorder struct {
	store   store.Records
	log     *slog.Logger
	pending chan account.TokenUse
	writer  sync.WaitGroup
	stop    context.CancelFunc

	mu     sync.Mutex
	latest map[string]time.Time // by token id
	queued map[string]time.Time
}

func startUseRecorder(s store.Records, log *slog.Logger) *useRecorder {
	ctx, stop := context.WithCancel(context.Background())
	r := &useRecorder{
		store: s, log: log, stop: stop, pending: make(chan account.TokenUse, account.MaxTokens),
		latest: map[string]time.Time{}, queued: map[string]time.Time{},
	}
	r.writer.Go(func() {
		for {
			select {
			case use := <-r.pending:
				r.write(ctx, use)
			case <-ctx.Done():
				return
			}
		}
	})
	return r
}

func (r *useRecorder) close() {
	r.stop()
	r.writer.Wait()
}

// note never waits for the store.
func (r *useRecorder) note(id string) {
	now := link.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest[id] = now
	if now.Sub(r.queued[id]) < lastUsePrecision {
		return
	}
	select {
	case r.pending <- account.TokenUse{Token: id, At: now}:
		r.queued[id] = now
	default: // the store is far behind, and the next use tries again
	}
}

func (r *useRecorder) write(ctx context.Context, use account.TokenUse) {
	writing, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	if err := StoreUse(writing, r.store, use); err != nil && ctx.Err() == nil {
		r.log.Warn("cannot store when a token was used", "token", use.Token, "error", err)
	}
}

// StoreUse records a token's use, unless a later one is known.
func StoreUse(ctx context.Context, s store.Records, use account.TokenUse) error {
	_, err := store.TokenUses.AddOrUpdate(ctx, s, use, func(stored account.TokenUse) (account.TokenUse, error) {
		return account.TokenUse{Token: use.Token, At: link.Later(stored.At, use.At)}, nil
	})
	return err
}

// all returns the last use of each token that has had one. This creator's own are exact.
func (r *useRecorder) all(ctx context.Context) (map[string]time.Time, error) {
	stored, err := store.TokenUses.All(ctx, r.store)
	times := map[string]time.Time{}
	for _, use := range stored {
		times[use.Token] = use.At
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, at := range r.latest {
		times[id] = link.Later(times[id], at)
	}
	return times, err
}

// forget is for a token that is being revoked.
func (r *useRecorder) forget(ctx context.Context, id string) error {
	r.mu.Lock()
	delete(r.latest, id)
	delete(r.queued, id)
	r.mu.Unlock()
	return r.store.DeleteRecord(ctx, string(store.TokenUses), id)
}

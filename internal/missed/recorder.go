package missed

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/units"
)

// flushTimeout keeps a store that is away from holding up a stop for the sake of missed keys.
const flushTimeout = 3 * time.Second

// Recorder is one redirector's tally, on its way to the store.
type Recorder struct {
	store  store.MissWriter
	writer int64
	log    *slog.Logger

	mu      sync.Mutex // never held across a call to the store
	tally   *tally
	changes int64

	// These belong to whoever flushes.
	day           units.Day
	storedChanges int64
	warnings      rate.Sometimes

	stop     context.CancelFunc
	flushing sync.WaitGroup
}

// NewRecorder returns a Recorder that flushes at each interval until Close.
func NewRecorder(s store.MissWriter, interval time.Duration, log *slog.Logger) *Recorder {
	ctx, stop := context.WithCancel(context.Background())
	r := &Recorder{
		store: s, writer: rand.Int64(), log: log, tally: newTally(),
		day: units.DayOf(time.Now()), warnings: rate.Sometimes{Interval: time.Hour}, stop: stop,
	}
	r.flushing.Go(func() {
		for backoff.Sleep(ctx, interval) == nil {
			r.flush(context.WithoutCancel(ctx))
		}
	})
	return r
}

// Add counts a visit to an unknown key. It never waits for the store. The key may point into a request's buffer.
func (r *Recorder) Add(ref link.Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tally.add(ref.String()) {
		r.changes++
	}
}

// flush writes running totals, so the next one makes up for a failure. Only the end of a day can be lost.
func (r *Recorder) flush(ctx context.Context) {
	day := r.day
	r.mu.Lock()
	changes := r.changes
	var top store.Misses
	if changes != r.storedChanges {
		top = r.tally.top()
	}
	if today := units.DayOf(time.Now()); today > day {
		r.day, r.storedChanges = today, changes
		clear(r.tally.repeated)
	}
	r.mu.Unlock()
	if top == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	if err := r.store.PutMisses(ctx, day, r.writer, top); err != nil {
		r.warnings.Do(func() { r.log.Warn("cannot store the keys that visitors missed; will try again", "error", err) })
		return
	}
	r.storedChanges = changes
}

// Close flushes once more.
func (r *Recorder) Close(ctx context.Context) {
	r.stop()
	r.flushing.Wait()
	r.flush(ctx)
}

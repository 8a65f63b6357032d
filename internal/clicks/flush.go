package clicks

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"billet/internal/backoff"
	"billet/internal/link"
)

// flushChunk is about how many rows are encoded before they are sent.
const flushChunk = 4000

// writable reports whether a day's rows may still be written. Writers give up a
// day after it has ended, so that it can then be summed once and for all.
func writable(day link.Day, now time.Time) bool { return day >= link.DayOf(now)-1 }

func (c *Counter) run(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-c.crowded:
		}
		err := c.flush(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			c.failedFlushes.Inc()
		}
		if failing := err != nil; failing != c.failing {
			if c.failing = failing; failing {
				c.log.Warn("cannot store clicks; keeping them in memory", "error", err)
			} else {
				c.log.Info("storing clicks again")
			}
		}
		// Full memory asks for a flush with each visit.
		if backoff.Sleep(ctx, min(interval/2, time.Second)) != nil {
			return
		}
	}
}

// Close stores all that was counted, trying until ctx ends. No more may be counted.
func (c *Counter) Close(ctx context.Context) error {
	c.stop()
	c.stopped.Wait()
	for failure := 0; ; failure++ {
		err := c.flush(ctx)
		if err == nil {
			return nil
		}
		if backoff.Pause(ctx, failure) != nil {
			if c.waiting() == 0 {
				return fmt.Errorf("the links' clicks are stored, but the last of them are missing from their owners' totals: %w", err)
			}
			return fmt.Errorf("up to %d clicks were lost, because the store did not take them: %w", c.waiting(), err)
		}
	}
}

// chunk is rows on their way to the store, with the accumulators that they came from.
type chunk struct {
	rows    []link.ClickRow
	sources []*accumulator
	details []byte
}

// flush writes each accumulator that has grown. A row holds running totals, so a
// write that failed needs no care: the next flush covers it. After a failure,
// the rest is only tidied, and the next flush starts where this one failed.
func (c *Counter) flush(ctx context.Context) (err error) {
	var pending chunk
	var scratch Tally
	for i, first := 0, c.nextShard; i < len(c.shards); i++ {
		n := (first + i) % len(c.shards)
		if err == nil {
			c.collect(&c.shards[n], &pending, &scratch)
		}
		if len(pending.rows) >= flushChunk || len(pending.rows) > 0 && i == len(c.shards)-1 {
			if err = c.send(ctx, pending); err != nil {
				c.nextShard = n + 1
			}
			// The driver may still be reading the old buffers after a timeout.
			pending = chunk{}
		}
	}
	if err == nil {
		err = c.boards.flush(ctx, c.store)
	}
	c.tidy()
	return err
}

func (c *Counter) collect(s *shard, into *chunk, scratch *Tally) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, a := range s.accumulators {
		if a.idle++; a.Count == a.stored || !writable(key.day, now) {
			continue
		}
		a.idle = 0
		a.tally(scratch)
		start := len(into.details)
		into.details = scratch.Append(into.details)
		into.rows = append(into.rows, link.ClickRow{Link: key.link, Day: key.day, Writer: a.writer, Count: a.Count, Detail: into.details[start:]})
		into.sources = append(into.sources, a)
	}
}

// send needs no lock for what it changes, which only the flushing goroutine touches.
func (c *Counter) send(ctx context.Context, pending chunk) error {
	if err := c.store.PutClicks(ctx, pending.rows); err != nil {
		return err
	}
	for i, row := range pending.rows {
		a := pending.sources[i]
		c.stored.Add(row.Visits() - a.stored.Visits())
		c.boards.add(a.owner, a.name, row, link.Count{Clicks: row.Clicks - a.stored.Clicks, Bots: row.Bots - a.stored.Bots})
		a.stored = row.Count
	}
	return nil
}

// tidy lets go of what the store has, if its day is over or memory is short. The
// longest idle go first, since a link that is visited again needs a new row. If
// memory is still nearly full, the store is away, and names make room for totals.
func (c *Counter) tidy() {
	now := time.Now()
	c.lostFromBoards.Add(float64(c.boards.tidy(now)))
	c.sweep(func(key accumulatorKey, a *accumulator) bool {
		return !writable(key.day, now) || key.day < link.DayOf(now) && a.Count == a.stored
	})
	for _, idle := range []int32{360, 30, 3, 0} {
		if c.used.Load() > c.limit/2 {
			c.sweep(func(_ accumulatorKey, a *accumulator) bool {
				return a.idle >= idle && a.Count == a.stored && c.used.Load() > c.limit/2
			})
		}
	}
	if c.used.Load() > c.limit/8*7 {
		c.sweep(func(_ accumulatorKey, a *accumulator) bool {
			if c.used.Load() > c.limit/4*3 {
				freed, folded := a.shed()
				c.used.Add(-int64(freed))
				c.folded.Add(float64(folded))
			}
			return false
		})
	}
}

// sweep drops the unwanted accumulators. It starts anywhere, so that a sweep
// that stops half-way does not always fall on the same links.
func (c *Counter) sweep(unwanted func(accumulatorKey, *accumulator) bool) {
	for _, i := range rand.Perm(len(c.shards)) {
		s := &c.shards[i]
		s.mu.Lock()
		for key, a := range s.accumulators {
			if unwanted(key, a) {
				waiting := a.Visits() - a.stored.Visits()
				delete(s.accumulators, key)
				c.used.Add(-int64(a.bytes))
				c.abandoned.Add(waiting)
				c.lostToAge.Add(float64(waiting))
			}
		}
		s.mu.Unlock()
	}
}

package counting

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/internal/backoff"
	"billet/internal/clicks"
	"billet/internal/store"
)

const (
	// batchRows is about how many rows are encoded before they are sent.
	batchRows = 4000
	// hurriedParts is how many parts of a batch are written at once when memory is short.
	hurriedParts = 8
)

// flushUntilDone flushes at each interval, and sooner when memory is short.
func (c *Counter) flushUntilDone(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	wasFailing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-c.memoryShort:
		}
		err := c.flush(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			c.failedFlushes.Inc()
		}
		if err != nil && !wasFailing {
			c.log.Warn("cannot store clicks; keeping them in memory", "error", err)
		}
		if err == nil && wasFailing {
			c.log.Info("storing clicks again")
		}
		wasFailing = err != nil
		// While memory is short every visit asks for a flush, so flushes need a pause between them.
		if backoff.Sleep(ctx, min(interval/2, time.Second)) != nil {
			return
		}
	}
}

// Close stores all that was counted, trying until ctx ends. Count must not be called again.
func (c *Counter) Close(ctx context.Context) error {
	c.stop()
	c.background.Wait()
	for failures := 0; ; failures++ {
		err := c.flush(ctx)
		if err == nil {
			return nil
		}
		if backoff.Pause(ctx, failures) == nil {
			continue
		}
		if c.waiting() == 0 {
			return fmt.Errorf("the links' clicks are stored, but the last of them are missing from their owners' totals: %w", err)
		}
		return fmt.Errorf("up to %d clicks were lost, because the store did not take them: %w", c.waiting(), err)
	}
}

// batch is rows on their way to the store.
type batch struct {
	rows    []store.ClickRow
	sources []*accumulator // one for each row
	details []byte         // the buffer that the rows' Details point into
}

// flush writes every row that has grown, and then frees memory. A row holds
// running totals, so a failed write needs no retry: the next flush covers it.
//
// It stops at the first batch that fails. The next flush then starts with the
// shards after it, so that the same ones are not always left out.
func (c *Counter) flush(ctx context.Context) error {
	defer c.freeMemory()
	c.queue.countAll()
	var pending batch
	var scratch clicks.Tally
	isHurried := false // once it is, it stays so for the rest of the flush
	for i := range len(c.shards) {
		index := (c.firstShard + i) % len(c.shards)
		c.shards[index].collect(&pending, &scratch)
		isLast := i == len(c.shards)-1
		if len(pending.rows) < batchRows && !isLast {
			continue
		}
		isHurried = isHurried || c.used.Load() >= c.limits.hurry
		if err := c.send(ctx, pending, isHurried); err != nil {
			c.firstShard = index + 1
			return err
		}
		if isHurried {
			c.evictStored() // the visits that keep coming cannot wait for the end of a long flush
		}
		// The buffers are not reused, because the driver may still be reading them after a timeout.
		pending = batch{}
	}
	return nil
}

// collect adds a row to the batch for each accumulator that has grown.
func (s *shard) collect(into *batch, scratch *clicks.Tally) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, a := range s.accumulators {
		if a.fullyStored() || !clicks.Writable(key.day(), now) {
			a.idleFlushes++
			continue
		}
		a.idleFlushes = 0
		a.fillTally(scratch, key.hour)
		start := len(into.details)
		into.details = scratch.Append(into.details)
		into.rows = append(into.rows, store.ClickRow{
			Link: key.link, Day: key.day(), Writer: a.writer, Count: a.Count, Detail: into.details[start:], IsRepeat: a.stored.Visits() > 0,
		})
		into.sources = append(into.sources, a)
	}
}

// send stores a batch. It takes no lock, because only the flushing goroutine
// touches what it changes.
func (c *Counter) send(ctx context.Context, pending batch, isHurried bool) error {
	if len(pending.rows) == 0 {
		return nil
	}
	// A store writes clicks gently, so that visitors' reads do not queue behind them. That is too slow for
	// a burst of clicks on many links, and slower reads are better than lost clicks.
	partRows := len(pending.rows)
	if isHurried {
		partRows = partRows/hurriedParts + 1
	}
	var writes errgroup.Group
	for part := range slices.Chunk(pending.rows, partRows) {
		writes.Go(func() error { return c.store.PutClicks(ctx, part) })
	}
	if err := writes.Wait(); err != nil {
		return err
	}
	for i, row := range pending.rows {
		a := pending.sources[i]
		if !a.isTotal() {
			c.stored.Add(row.Visits() - a.stored.Visits())
		}
		a.stored = row.Count
	}
	return nil
}

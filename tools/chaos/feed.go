package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"billet/client"
	"billet/internal/backoff"
	"billet/test/testbed"
)

// maxFeedRead is how long a read of the feed may take while a node is frozen.
const maxFeedRead = 2500 * time.Millisecond

// feedReader follows the feed of events through a fault, and never retries, so that a stall cannot hide.
type feedReader struct {
	api    *client.Client
	cursor string
	events []client.Event

	reads, failed int
	slowest       time.Duration
	lastError     error
}

// newFeedReader reads to the end of the feed. The client must not retry.
func newFeedReader(ctx context.Context, api *client.Client) (*feedReader, error) {
	r := &feedReader{api: api}
	for page, err := range api.EventPages(ctx, client.EventQuery{Limit: 1000}) {
		if err != nil {
			return nil, err
		}
		r.cursor = page.NextCursor
	}
	return r, nil
}

// during reads four times a second while work runs.
func (r *feedReader) during(ctx context.Context, work func() error) error {
	reading, stop := context.WithCancel(ctx)
	var reader sync.WaitGroup
	defer reader.Wait()
	defer stop()
	reader.Go(func() {
		for backoff.Sleep(reading, 250*time.Millisecond) == nil {
			r.read(ctx)
		}
	})
	return work()
}

func (r *feedReader) read(ctx context.Context) {
	began := time.Now()
	page, err := r.api.EventPage(ctx, client.EventQuery{Cursor: r.cursor, Limit: 1000})
	r.reads++
	r.slowest = max(r.slowest, time.Since(began))
	if err != nil {
		r.failed, r.lastError = r.failed+1, err
		return
	}
	r.cursor, r.events = page.NextCursor, append(r.events, page.Events...)
}

// verdict fails if a read failed or was slow, or if there was nothing to read.
func (r *feedReader) verdict() (string, error) {
	note := fmt.Sprintf("With a node frozen, %d of %d reads of the feed failed, and the slowest took %v. They brought %d events.",
		r.failed, r.reads, r.slowest.Round(time.Millisecond), len(r.events))
	if r.failed > 0 || r.slowest > maxFeedRead || len(r.events) == 0 {
		return note, errors.Join(errors.New("the feed stalled: "+note), r.lastError)
	}
	return note, nil
}

// farFeed reads the feed in one datacenter while links are made in another, whose nodes freeze in turn.
func (p plan) farFeed(ctx context.Context, bed *testbed.Bed, out io.Writer) error {
	t, err := startSpread(ctx, bed, out, 2, 5)
	if err != nil {
		return err
	}
	far, near := t.sites[0], t.sites[1]
	var failures error
	for _, node := range t.ring.Nodes[:3] {
		feed, err := newFeedReader(ctx, near.Client)
		if err != nil {
			return err
		}
		var made []string
		err = feed.during(ctx, func() error {
			node.Freeze()
			defer node.Thaw()
			for end := time.Now().Add(p.hold); time.Now().Before(end); {
				// A create that fails promises no event.
				if l, err := far.Create(ctx, client.CreateRequest{URL: "https://example.com/far", Reuse: new(false)}); err == nil {
					made = append(made, l.Key)
				}
				if err := backoff.Sleep(ctx, 200*time.Millisecond); err != nil {
					return err
				}
			}
			return nil
		})
		if err := errors.Join(err, feed.awaitEventsOf(ctx, made)); err != nil {
			return err
		}
		note, stalled := feed.verdict()
		fmt.Fprintf(out, "%s The reader in dc2 got the events of all %d links that dc1 made meanwhile.\n", note, len(made))
		failures = errors.Join(failures, stalled, t.ring.Start())
	}
	return errors.Join(failures, t.feedWaitsForLostDatacenter())
}

func (r *feedReader) awaitEventsOf(ctx context.Context, keys []string) error {
	return testbed.Eventually(ctx, 30*time.Second, func() error {
		r.read(ctx)
		for _, key := range keys {
			if !slices.ContainsFunc(r.events, func(e client.Event) bool { return e.Data.Link.Key == key }) {
				return fmt.Errorf("the feed has no event of %s", key)
			}
		}
		return nil
	})
}

// feedWaitsForLostDatacenter fails if the feed goes on without dc1, whose last events it might then skip.
func (t spread) feedWaitsForLostDatacenter() error {
	feed, err := newFeedReader(t.ctx, t.sites[1].Client)
	if err != nil {
		return err
	}
	last, err := t.sites[0].Create(t.ctx, client.CreateRequest{URL: "https://example.com/last"})
	if err != nil {
		return err
	}
	for _, node := range t.ring.Nodes[:3] {
		node.Kill()
	}
	for range 3 {
		feed.read(t.ctx)
	}
	if feed.failed < feed.reads {
		return errors.New("the feed went on without dc1")
	}
	if err := errors.Join(t.ring.Start(), feed.awaitEventsOf(t.ctx, []string{last.Key})); err != nil {
		return err
	}
	fmt.Fprintln(t.out, "With dc1 killed, the feed in dc2 waited. Once dc1 was back, it gave the last event from there.")
	return nil
}

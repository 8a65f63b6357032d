package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/client"
	"billet/test/testbed"
)

// traffic sends visits, which are never retried, and writes, which the Go client retries as it does by default.
type traffic struct {
	ctx     context.Context
	public  string
	api     *client.Client
	ledger  *ledger
	limited limitedLinks // none is made unless needsNew is set
	targets atomic.Int64
	random  *rand.Rand
	// onlyVisitors stops the writes, for a time when no creator is meant to run.
	onlyVisitors bool
}

// results sums up the traffic that began during one fault.
type results struct {
	mu               sync.Mutex
	visits           [wrong + 1]int // by verdict
	latencies        []time.Duration
	creates, changes writes
}

type writes struct {
	sent, failed int
	slowest      time.Duration
	lastError    error
}

func (r *results) addWrite(w *writes, began time.Time, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w.sent++
	w.slowest = max(w.slowest, time.Since(began))
	if err != nil {
		w.failed++
		w.lastError = err
	}
}

var browser = &http.Transport{MaxIdleConnsPerHost: 256, IdleConnTimeout: 10 * time.Second}

func visit(ctx context.Context, server, key string) testbed.Answer {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	got, _ := testbed.Visit(ctx, browser, http.MethodGet, server+"/"+key) // the ledger judges a status of 0
	return got
}

func (t *traffic) newTarget() string { return fmt.Sprint("https://example.com/", t.targets.Add(1)) }

// redirects fails unless the redirector sends a visitor to the link's target.
func redirects(ctx context.Context, redirector *testbed.Billet, l client.Link) error {
	if got := visit(ctx, redirector.Public, l.Key); got != redirectTo(l.URL) {
		return fmt.Errorf("on %s, %s answers %v and not %s", redirector.Name, l.Key, got, l.URL)
	}
	return nil
}

func (t *traffic) create(ctx context.Context, api *client.Client, reuse bool) error {
	target := t.newTarget()
	l, err := api.Create(ctx, client.CreateRequest{URL: target, Reuse: &reuse})
	if err == nil {
		t.ledger.created(l.Key, target)
	}
	return err
}

// burst makes links as fast as it can until it is ended. Only the ledger judges them.
func (t *traffic) burst() (end func()) {
	ctx, cancel := context.WithCancel(t.ctx)
	var writers sync.WaitGroup
	for i := range 16 {
		writers.Go(func() {
			for ctx.Err() == nil {
				_ = t.create(ctx, t.api, i%2 == 0)
			}
		})
	}
	return func() {
		cancel()
		writers.Wait()
	}
}

// each runs n jobs, a few at a time.
func each(n int, job func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error { return job(i) })
	}
	return group.Wait()
}

// during sends rate visits a second while work runs, whether or not the earlier
// ones have been answered. Each 1,000 visits come with 10 creates, 5 edits, a
// delete and 5 races for a link with a limit. It returns once every request has ended.
func (t *traffic) during(rate int, work func() error) (*results, error) {
	sum, done := &results{}, make(chan error)
	go func() { done <- work() }()
	var requests sync.WaitGroup
	defer requests.Wait()
	for n, start := 0, time.Now(); ; n++ {
		due := start.Add(time.Duration(n) * time.Second / time.Duration(rate))
		select {
		case err := <-done:
			return sum, err
		case <-time.After(time.Until(due)):
		}
		key := t.ledger.pick(t.random)
		requests.Go(func() {
			v := t.ledger.judge(key, time.Now(), visit(t.ctx, t.public, key))
			sum.mu.Lock()
			defer sum.mu.Unlock()
			sum.visits[v]++
			sum.latencies = append(sum.latencies, time.Since(due))
		})
		switch {
		case t.onlyVisitors:
		case n%100 == 0:
			// Every other create asks for reuse, since reuse and idempotency keys are separate guards against a retry.
			requests.Go(func() { sum.addWrite(&sum.creates, due, t.create(t.ctx, t.api, n%200 == 0)) })
		case n%200 == 50:
			requests.Go(func() { t.change(sum, key, t.newTarget(), due) })
		case n%200 == 150:
			requests.Go(t.visitLimited)
		case n%1000 == 25:
			requests.Go(func() { t.change(sum, key, "", due) })
		}
	}
}

// change edits a link, or with no target deletes it.
func (t *traffic) change(sum *results, key, target string, due time.Time) {
	sent, err := t.ledger.change(key, target, func() (err error) {
		if target == "" {
			return t.api.Delete(t.ctx, client.Ref{Key: key})
		}
		_, err = t.api.Edit(t.ctx, client.Ref{Key: key}, client.Patch{URL: &target})
		return err
	})
	if sent {
		sum.addWrite(&sum.changes, due, err)
	}
}

// audit asks a redirector for every link, once the traffic has ended.
func (t *traffic) audit(server string) error {
	return each(len(t.ledger.keys), func(i int) error {
		t.ledger.judgeAtRest(t.ledger.keys[i], visit(t.ctx, server, t.ledger.keys[i]))
		return t.ctx.Err()
	})
}

// auditForTwins fails if two links have one target, which only a retry that made a second link could cause.
func (t *traffic) auditForTwins() error {
	var export bytes.Buffer
	if err := t.api.Export(t.ctx, &export, client.ExportOptions{}); err != nil {
		return err
	}
	keyOf := map[string]string{}
	for line := range bytes.Lines(export.Bytes()) {
		var l struct{ Key, URL string }
		if err := json.Unmarshal(line, &l); err != nil {
			return err
		}
		if twin, has := keyOf[l.URL]; has && l.URL != "" {
			return fmt.Errorf("one create made both %s and %s", twin, l.Key)
		}
		keyOf[l.URL] = l.Key
	}
	if len(keyOf) < len(t.ledger.keys)/2 {
		return fmt.Errorf("the export has only %d targets", len(keyOf))
	}
	return nil
}

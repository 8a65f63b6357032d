package events

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/client"
	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	// windowSize is how many of a webhook's events are being tried at a time. So an event
	// that its receiver always refuses holds up no other, unless there are this many.
	windowSize = 64
	readAhead  = 500
	// The pause after a failure doubles from the first to the last.
	firstRetry, lastRetry = time.Second, 5 * time.Minute
)

// Status is how a webhook is doing.
type Status struct {
	Oldest          time.Time `json:"oldest,omitzero"` // when the oldest event that it has yet to accept was logged
	LastDeliveredAt time.Time `json:"delivered_at,omitzero"`
	LastError       string    `json:"error,omitempty"`
	LastErrorAt     time.Time `json:"error_at,omitzero"`
}

// Lag is 0 if nothing waits.
func (s Status) Lag() time.Duration {
	if s.Oldest.IsZero() {
		return 0
	}
	return max(0, time.Since(s.Oldest))
}

// checkpoint is what a sender stores, as JSON, for whichever creator goes on after it.
type checkpoint struct {
	Status
	Window []string `json:"window,omitempty"` // the cursors of its events
	Next   string   `json:"next"`             // the cursor of the first event after them
}

func parseCheckpoint(text string) (c checkpoint, err error) {
	if text != "" {
		err = json.Unmarshal([]byte(text), &c)
	}
	return c, err
}

// attempt is an event in the window.
type attempt struct {
	loggedEvent
	delivered bool
	pause     time.Duration // after its last failure
	dueAt     time.Time
}

// sender follows the log for one webhook, while this creator has its lease.
type sender struct {
	*Dispatcher
	hook   link.Webhook
	poster *poster
	save   func(checkpoint string)

	window []*attempt // oldest first
	ahead  batch      // what has been read, and is not in the window yet

	mu     sync.Mutex // guards the status, which posts and metrics reach too
	status Status
}

func (s *sender) wanted() filter { return filter{s.hook.Owner, s.hook.Types} }

// run returns only when ctx ends, the webhook is gone, or the store fails.
func (s *sender) run(ctx context.Context, from string) error {
	if err := s.resume(ctx, from); err != nil {
		return err
	}
	for {
		if err := s.fillWindow(ctx); err != nil {
			return err
		}
		s.saveCheckpoint()
		due := s.dueNow()
		if len(due) == 0 {
			if s.ahead.hasMore && len(s.window) < windowSize {
				continue
			}
			if err := backoff.Sleep(ctx, pollEvery); err != nil {
				return err
			}
			continue
		}
		// Another creator may have removed it, and its owner expects nothing more from then on.
		if _, err := store.Webhooks.Get(ctx, s.store, s.hook.ID); err != nil {
			return err
		}
		s.postAll(ctx, due)
		s.window = slices.DeleteFunc(s.window, s.isFinished)
		s.saveCheckpoint()
	}
}

// errHeldBack means that this creator's clock is behind that of the last, which had read further.
var errHeldBack = errors.New("an event that was being sent cannot be read yet")

// resume reads the window's events again.
func (s *sender) resume(ctx context.Context, from string) error {
	saved, err := parseCheckpoint(from)
	if err != nil {
		return err
	}
	s.setStatus(func(status *Status) { *status = saved.Status })
	for _, text := range saved.Window {
		at, err := parseCursor(text)
		if err != nil {
			return err
		}
		if at.hasExpired() {
			s.expired.Inc()
			continue
		}
		found, err := s.log.read(ctx, s.wanted(), at, 1)
		if err != nil {
			return err
		}
		if len(found.events) == 0 && !found.hasMore && found.next == at {
			return errHeldBack
		}
		if len(found.events) > 0 && found.events[0].at == at {
			s.window = append(s.window, &attempt{loggedEvent: found.events[0]})
		}
	}
	s.ahead.next, err = parseCursor(cmp.Or(saved.Next, cursorAt(s.hook.Since).String()))
	return err
}

func (s *sender) fillWindow(ctx context.Context) error {
	if len(s.ahead.events) == 0 && len(s.window) < windowSize {
		if s.ahead.next.hasExpired() {
			s.logger.Warn("a webhook has fallen behind by more than the log keeps, and skips to its oldest event", "webhook", s.hook.ID)
			s.expired.Inc()
			s.ahead.next = oldestCursor()
		}
		found, err := s.log.read(ctx, s.wanted(), s.ahead.next, readAhead)
		if err != nil {
			return err
		}
		s.ahead = found
	}
	for len(s.ahead.events) > 0 && len(s.window) < windowSize {
		s.window, s.ahead.events = append(s.window, &attempt{loggedEvent: s.ahead.events[0]}), s.ahead.events[1:]
	}
	return nil
}

// dueNow leaves out a change to a link that has an earlier one in the window, so that they arrive in order.
func (s *sender) dueNow() (due []*attempt) {
	now, changing := time.Now(), map[string]bool{}
	for _, a := range s.window {
		if a.Type != client.LinkClicked {
			if changing[a.Data.Link.ShortURL] {
				continue
			}
			changing[a.Data.Link.ShortURL] = true
		}
		if !a.dueAt.After(now) {
			due = append(due, a)
		}
	}
	return due
}

func (s *sender) postAll(ctx context.Context, due []*attempt) {
	var posts errgroup.Group
	posts.SetLimit(parallelPosts)
	for _, a := range due {
		posts.Go(func() error {
			// A request that a stop cut short says nothing of the receiver.
			if result := s.poster.post(ctx, a.Event); result.Delivered || ctx.Err() == nil {
				s.record(a, result)
			}
			return nil
		})
	}
	_ = posts.Wait() // each attempt keeps its own outcome
}

func (s *sender) record(a *attempt, result outcome) {
	now := link.Now()
	if a.delivered = result.Delivered; a.delivered {
		s.delivered.Inc()
		s.setStatus(func(status *Status) { status.LastDeliveredAt = now })
		return
	}
	s.failed.Inc()
	a.pause = min(max(firstRetry, 2*a.pause), lastRetry)
	a.dueAt = now.Add(min(max(a.pause, result.retryAfter), lastRetry))
	s.setStatus(func(status *Status) {
		if now.Sub(status.LastErrorAt) > 2*lastRetry {
			s.logger.Warn("a webhook has begun to fail", "webhook", s.hook.ID, "owner", s.hook.Owner, "error", result.Error)
		}
		status.LastError, status.LastErrorAt = result.Error, now
	})
}

func (s *sender) isFinished(a *attempt) bool {
	isExpired := !a.delivered && time.Since(a.at.Time()) > store.EventLifetime
	if isExpired {
		s.expired.Inc()
	}
	return a.delivered || isExpired
}

func (s *sender) setStatus(change func(*Status)) Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.status)
	return s.status
}

func (s *sender) lag() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status.Lag()
}

func (s *sender) saveCheckpoint() {
	var oldest time.Time
	c := checkpoint{Next: s.ahead.next.String()}
	if len(s.ahead.events) > 0 {
		oldest, c.Next = s.ahead.events[0].at.Time(), s.ahead.events[0].at.String()
	}
	if len(s.window) > 0 {
		oldest = s.window[0].at.Time()
	}
	for _, a := range s.window {
		c.Window = append(c.Window, a.at.String())
	}
	c.Status = s.setStatus(func(status *Status) { status.Oldest = oldest })
	text, _ := json.Marshal(c) // which holds only texts and recent times
	s.save(string(text))
}

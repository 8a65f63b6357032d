package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"billet/client"
	"billet/test/testbed"
	"billet/test/testbed/receiver"
)

// listen has a webhook send every event to a receiver, from before the first link is made.
func (t *traffic) listen() (*receiver.Receiver, error) {
	r := receiver.Start()
	hook, err := t.api.CreateWebhook(t.ctx, client.WebhookRequest{URL: r.URL})
	if err != nil {
		return r, err
	}
	return r, r.Trust(hook.Secret)
}

// withoutEvents returns the changes that were acknowledged, or that a visitor saw, for which none of the events stands, and the number of all.
func (l *ledger) withoutEvents(events []client.Event) (missing []string, stored int) {
	type change struct{ key, target string }
	heard := map[change]bool{}
	for _, e := range events {
		if e.Type == client.LinkDeleted {
			e.Data.Link.URL = ""
		}
		heard[change{e.Data.Link.Key, e.Data.Link.URL}] = true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, h := range l.links {
		for _, v := range h.versions {
			if !v.acknowledged && v.seen.IsZero() {
				continue
			}
			if stored++; !heard[change{key, v.target}] {
				missing = append(missing, fmt.Sprintf("%s to %q", key, v.target))
			}
		}
	}
	return missing, stored
}

// auditEvents fails unless every change that is known to be stored has reached the receiver, which followed the log through the faults.
func (t *traffic) auditEvents(r *receiver.Receiver, out io.Writer) error {
	var events []client.Event
	var stored int
	err := testbed.Eventually(t.ctx, 2*time.Minute, func() (err error) {
		var missing []string
		events, _, err = r.Received()
		if missing, stored = t.ledger.withoutEvents(events); len(missing) > 0 {
			return fmt.Errorf("%d stored changes never reached the webhook, such as %s", len(missing), missing[0])
		}
		return err
	})
	if err != nil {
		return err
	}
	if missing, _ := t.ledger.withoutEvents(events[len(events)/2:]); len(missing) == 0 {
		return errors.New("the audit of events does not notice the loss of half of them")
	}
	ids := map[string]bool{}
	for _, e := range events {
		ids[e.ID] = true
	}
	fmt.Fprintf(out, "All %d changes that were acknowledged or seen by a visitor reached the webhook. It got %d events, and %d repeats of them.\n", stored, len(ids), len(events)-len(ids))
	return nil
}

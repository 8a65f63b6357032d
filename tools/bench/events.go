package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"billet/client"
	"billet/internal/link"
	"billet/test/testbed/receiver"
)

// events measures what click events cost a redirector, and how fast the feed and one webhook then carry them.
func (b *bench) events() error {
	plain, err := b.plain()
	if err != nil {
		return err
	}
	withEvents, err := b.storeInKeyspace("events", changed(plain.links, func(l *link.Link) {
		l.Options = link.Options{ClickEvents: true, ExternalID: "order-" + l.Key, Metadata: map[string]string{"channel": "newsletter"}}
	}))
	if err != nil {
		return err
	}
	// The webhook is added first, so that it has all the clicks to catch up with once its creator runs again.
	server, err := b.serveEmpty(onCassandra, "events", "--webhook-allow", "127.0.0.1")
	if err != nil {
		return err
	}
	defer server.Kill()
	r := receiver.Start()
	defer r.Close()
	hook, err := server.client.CreateWebhook(b.ctx, client.WebhookRequest{URL: r.URL})
	if err := errors.Join(err, server.Stop()); err != nil {
		return err
	}

	redirects, err := b.compareContenders(result{name: "CPU a redirect with a click event", against: "a counted click"},
		contender{b.Binary, withEvents}, contender{b.Binary, plain}, flushOnceARound(b.duration)...)
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	if err := b.feedRate(server, redirects); err != nil {
		return err
	}
	if err := r.Trust(hook.Secret); err != nil {
		return err
	}
	return b.webhookRate(server, r)
}

// feedRate reads the whole log, and compares that with the rate at which one redirector made the events.
func (b *bench) feedRate(server apiServer, redirects int) error {
	time.Sleep(5 * time.Second) // the feed stays behind the present
	start, events, clickIDs := time.Now(), 0, map[string]bool{}
	for event, err := range server.client.Events(b.ctx, client.EventQuery{Limit: 1000}) {
		if err != nil {
			return err
		}
		if events++; event.Type == client.LinkClicked {
			clickIDs[event.ID] = true
		}
	}
	b.logf("wrk counted %d answers, and the feed has %d click events", redirects, len(clickIDs))
	if len(clickIDs) < redirects {
		return errors.New("some click events were dropped, so their cost is understated")
	}
	madeIn := time.Duration(b.rounds) * b.duration
	b.recordOnce(result{name: "Click events through the feed", unit: "/s", against: "redirects that made them"},
		float64(events)/time.Since(start).Seconds(), float64(redirects)/madeIn.Seconds())
	return nil
}

// webhookRate compares a webhook that has a backlog with a bare loop that posts to a receiver which checks nothing.
func (b *bench) webhookRate(server apiServer, r *receiver.Receiver) error {
	const parallelPosts = 8 // as a webhook has
	err := server.Await(6*time.Minute, func() error {
		if r.Count() < 1000 {
			return errors.New("the webhook has yet to try again")
		}
		return nil
	})
	if err != nil {
		return err
	}
	start, before := time.Now(), r.Count()
	time.Sleep(2 * b.duration)
	delivered := float64(r.Count()-before) / time.Since(start).Seconds()
	if _, _, err := r.Received(); err != nil {
		return err
	}
	server.Kill()

	unchecked, poster := receiver.Start(), &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: parallelPosts}}
	defer unchecked.Close()
	bare, err := b.repeating(parallelPosts, func() error {
		response, err := poster.Post(unchecked.URL, "application/json", strings.NewReader(fmt.Sprintf("%600s", "{}")))
		if err != nil {
			return err
		}
		return response.Body.Close()
	})(b.duration)
	b.recordOnce(result{name: "Click events to one webhook", unit: "/s", against: "bare posts"}, delivered, bare.perSecond())
	return err
}

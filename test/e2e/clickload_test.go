package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"billet/client"
	"billet/test/testbed"
)

// clickLoad sends clicks to one owner's links, and keeps its own count of them
// to compare with Billet's.
type clickLoad struct {
	user
	links []client.Link
	sent  []int64 // for each link
	// redirectors are two that no other test uses. They have every link cached, and flush each second.
	redirectors []*testbed.Billet
}

func (f fixture) newClickLoad(links int) *clickLoad {
	f.Helper()
	c := &clickLoad{user: f.member(), sent: make([]int64, links)}
	for range 2 {
		c.redirectors = append(c.redirectors, f.startRedirector("--click-flush", "1s"))
	}
	c.links = f.viaRedirector(c.redirectors...).as(c.owner, c.token, 0).createMany(links)
	return c
}

// click sends n clicks through each redirector, over 16 connections each.
func (c *clickLoad) click(n int, redirectors ...*testbed.Billet) {
	c.Helper()
	const connections, popularLinks = 16, 7
	requests := make([]bytes.Buffer, connections*len(redirectors))
	for i := range n * len(redirectors) {
		// Half of the clicks go to all links in turn, and half to a few popular ones.
		chosen := i / 2 % len(c.links)
		if i%2 == 1 {
			chosen = i % popularLinks
		}
		c.sent[chosen]++
		fmt.Fprintf(&requests[i/3%len(requests)], "GET /%s HTTP/1.1\r\nHost: x\r\nUser-Agent: %s\r\n\r\n", c.links[chosen].Key, chrome)
	}
	c.inParallel(len(requests), len(requests), func(i int) error {
		return sendPipelined(redirectors[i%len(redirectors)], &requests[i])
	})
}

// sendPipelined writes requests without waiting for responses, which keeps the
// client from being the slow part. Each must get a 302.
func sendPipelined(redirector *testbed.Billet, requests *bytes.Buffer) error {
	conn, err := net.Dial("tcp", strings.TrimPrefix(redirector.Public, "http://"))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	unanswered := bytes.Count(requests.Bytes(), []byte("GET /"))
	go func() { _, _ = io.Copy(conn, requests) }() // a failure shows as missing responses
	lines := bufio.NewScanner(conn)
	for unanswered > 0 && lines.Scan() {
		if line := lines.Text(); line == "HTTP/1.1 302 Found" {
			unanswered--
		} else if strings.HasPrefix(line, "HTTP/") {
			return errors.New(line)
		}
	}
	if unanswered > 0 {
		return fmt.Errorf("%d requests got no response", unanswered)
	}
	return nil
}

// storedAtLeast checks that each link's stored clicks are no fewer than in least, and no more than were sent.
func (c *clickLoad) storedAtLeast(least []int64) error {
	page, err := c.List(c.Context(), client.Query{Limit: len(c.links)})
	if err != nil {
		return err
	}
	stored := map[string]int64{}
	for _, l := range page.Links {
		stored[l.Key] = l.Clicks
	}
	for i, l := range c.links {
		if stored[l.Key] > c.sent[i] {
			return fmt.Errorf("link %d has %d clicks stored, but only %d were sent", i, stored[l.Key], c.sent[i])
		}
		if stored[l.Key] < least[i] {
			return fmt.Errorf("link %d has %d clicks stored, want at least %d", i, stored[l.Key], least[i])
		}
	}
	return nil
}

// awaitFlush waits until the redirectors report that the store has acknowledged every click.
func (c *clickLoad) awaitFlush() {
	c.Helper()
	c.eventually(2*time.Minute, func() error {
		for _, r := range c.redirectors {
			if waiting := c.metric(r, "billet_clicks_waiting"); waiting > 0 {
				return fmt.Errorf("%v clicks wait in %s", waiting, r.Name)
			}
		}
		return nil
	})
}

// expectExactCounts waits until each link's stored clicks are exactly those that were sent.
func (c *clickLoad) expectExactCounts() {
	c.Helper()
	c.awaitFlush()
	c.eventually(2*time.Minute, func() error { return c.storedAtLeast(c.sent) })
}

// clickWhileWritesFail sends clicks before and after some of a redirector's writes have failed.
func (c *clickLoad) clickWhileWritesFail() {
	c.Helper()
	const failedWrites = `billet_cassandra_query_errors_total{kind="write"}`
	before := c.metric(c.redirectors[0], failedWrites)
	c.click(2000, c.redirectors...)
	c.eventually(time.Minute, func() error {
		if c.metric(c.redirectors[0], failedWrites) < before+3 {
			return errors.New("too few writes have failed yet")
		}
		return nil
	})
	c.click(2000, c.redirectors...)
}

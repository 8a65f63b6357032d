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

// crowd is a thousand links, and the clicks that they have really had.
type crowd struct {
	user
	links []client.Link
	truth []int64
	pair  []*testbed.Billet // redirectors of its own, which flush each second
}

func (w world) crowd() *crowd {
	stock := w.stock()
	c := &crowd{user: w.as(stock.owner, stock.token, 0), links: stock.links[:1000], truth: make([]int64, 1000)}
	for range 2 {
		r := w.role("redirector", "--cassandra", w.Cassandra.Hosts(), "--click-flush", "1s")
		w.check(r.Start())
		w.through(r).allLead(c.links) // as bots, which are not clicks
		c.pair = append(c.pair, r)
	}
	return c
}

// clicks sends n through each redirector, over 16 connections each. The
// requests are pipelined, which keeps the client from being the slow part.
func (c *crowd) clicks(n int, redirectors ...*testbed.Billet) {
	c.Helper()
	const connections = 16
	requests := make([]bytes.Buffer, connections*len(redirectors))
	for i := range n * len(redirectors) {
		// Every link gets some, and a few get most.
		pick := i / 2 % len(c.links)
		if i%2 == 1 {
			pick = i % 7
		}
		c.truth[pick]++
		fmt.Fprintf(&requests[i/3%len(requests)], "GET /%s HTTP/1.1\r\nHost: x\r\nUser-Agent: %s\r\n\r\n", c.links[pick].Key, chrome)
	}
	c.inParallel(len(requests), len(requests), func(i int) error {
		conn, err := net.Dial("tcp", strings.TrimPrefix(redirectors[i%len(redirectors)].Public, "http://"))
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		left := bytes.Count(requests[i].Bytes(), []byte("GET /"))
		go func() { _, _ = io.Copy(conn, &requests[i]) }() // a failure shows as missing answers
		for answers := bufio.NewScanner(conn); left > 0 && answers.Scan(); {
			if line := answers.Text(); line == "HTTP/1.1 302 Found" {
				left--
			} else if strings.HasPrefix(line, "HTTP/") {
				return errors.New(line)
			}
		}
		if left > 0 {
			return fmt.Errorf("%d requests got no answer", left)
		}
		return nil
	})
}

// stored checks that each link's clicks lie between those of least and the truth.
func (c *crowd) stored(least []int64) error {
	page, err := c.List(c.Context(), client.Query{Limit: len(c.links)})
	if err != nil {
		return err
	}
	got := map[string]int64{}
	for _, l := range page.Links {
		got[l.Key] = l.Clicks
	}
	for i, l := range c.links {
		if got[l.Key] > c.truth[i] {
			return fmt.Errorf("link %d has %d clicks stored, but only had %d", i, got[l.Key], c.truth[i])
		}
		if got[l.Key] < least[i] {
			return fmt.Errorf("link %d has %d clicks stored, want at least %d", i, got[l.Key], least[i])
		}
	}
	return nil
}

// settle waits until the redirectors have stored everything, and checks every link.
func (c *crowd) settle(redirectors ...*testbed.Billet) {
	c.Helper()
	c.eventually(2*time.Minute, func() error {
		for _, r := range redirectors {
			if waiting := c.metric(r, "billet_clicks_waiting"); waiting > 0 {
				return fmt.Errorf("%v clicks wait in %s", waiting, r.Name)
			}
		}
		return c.stored(c.truth)
	})
}

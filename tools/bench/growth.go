package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"billet/client"
	"billet/test/testbed"
)

const fewLinks, manyLinks = 20_000, 200_000

// shop is a Billet whose one owner has made a number of links through the API.
type shop struct {
	*client.Client
	process *testbed.Billet
	links   int
	middle  string // a cursor halfway down the list
}

// growth compares what a request costs with many links stored and with few.
func (b *bench) growth() error {
	for _, store := range []string{"SQLite", "Cassandra"} {
		few, err := b.newShop(store, fewLinks)
		if err != nil {
			return err
		}
		many, err := b.newShop(store, manyLinks)
		if err != nil {
			return err
		}
		for _, c := range []struct {
			name    string
			request func(s shop, i int) error
		}{
			{"First page of a list", func(s shop, _ int) error { return b.page(s, client.Query{}) }},
			{"Middle page of a list", func(s shop, _ int) error { return b.page(s, client.Query{Cursor: s.middle}) }},
			{"Page of a tag", func(s shop, i int) error { return b.page(s, client.Query{Tag: shopLink(i).Tags[0]}) }},
			{"Create that reuses a link", func(s shop, _ int) error {
				_, err := s.Create(b.ctx, shopLink(mathrand.IntN(s.links)))
				return err
			}},
			{"Create that finds none to reuse", func(s shop, _ int) error {
				_, err := s.Shorten(b.ctx, targetPrefix+rand.Text())
				return err
			}},
		} {
			r := row{name: c.name + ", " + store, unit: "ms", against: "a tenth of the links", target: 1.5}
			err := b.compare(r, b.rounds,
				func() (float64, error) { return meanMillis(many, c.request) },
				func() (float64, error) { return meanMillis(few, c.request) })
			if err != nil {
				return err
			}
		}
		few.process.Kill()
		many.process.Kill()
	}
	return nil
}

func meanMillis(s shop, request func(shop, int) error) (float64, error) {
	const requests = 50
	start := time.Now()
	for i := range requests {
		if err := request(s, i); err != nil {
			return 0, err
		}
	}
	return time.Since(start).Seconds() * 1000 / requests, nil
}

func (b *bench) page(s shop, q client.Query) error {
	page, err := s.List(b.ctx, q)
	if err == nil && len(page.Links) != 50 {
		err = fmt.Errorf("a page has %d links", len(page.Links))
	}
	return err
}

func shopLink(i int) client.CreateRequest {
	return client.CreateRequest{URL: fmt.Sprint(targetPrefix, i), Tags: []string{fmt.Sprint("tag", i%10)}}
}

// serve starts the single process on an empty store. Hashed keys spare it MySQL.
func (b *bench) serve(store, keyspace string, flags ...string) (*testbed.System, *client.Client, error) {
	flags = append(flags, "--log-level", "warn")
	if store == "Cassandra" {
		cfg, err := b.keyspace(keyspace)
		if err != nil {
			return nil, nil, err
		}
		flags = append(flags, "--cassandra", cfg.Hosts, "--keyspace", cfg.Keyspace, "--keys", "hash")
	}
	system, err := b.Single(flags...)
	if err != nil {
		return nil, nil, err
	}
	c, err := client.New(system.Creators[0].API, system.Token)
	return system, c, err
}

func (b *bench) newShop(store string, links int) (shop, error) {
	system, c, err := b.serve(store, fmt.Sprint("growth", links))
	if err != nil {
		return shop{}, err
	}
	s, start := shop{Client: c, process: system.Creators[0], links: links}, time.Now()
	b.say("Creating %d links on %s", links, store)
	for first := 0; first < links; first += client.MaxBatch {
		reqs := make([]client.CreateRequest, client.MaxBatch)
		for i := range reqs {
			reqs[i] = shopLink(first + i)
		}
		results, err := c.CreateBatch(b.ctx, reqs)
		for _, r := range results {
			if r.Error != nil {
				err = r.Error
			}
		}
		if first == links/2 {
			page, listErr := c.List(b.ctx, client.Query{})
			s.middle, err = page.NextCursor, errors.Join(err, listErr)
		}
		if err != nil {
			return s, err
		}
	}
	b.say("That was %.0f a second", float64(links)/time.Since(start).Seconds())
	return s, nil
}

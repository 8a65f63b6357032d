package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"billet/client"
)

const fewLinks, manyLinks = 20_000, 200_000

// filledServer is a Billet whose one owner has made a number of links through the API.
type filledServer struct {
	apiServer
	links        int
	middleCursor string // halfway down the list
}

// growth compares what a request costs with many links stored and with few.
func (b *bench) growth() error {
	if err := b.growthOn(onSQLite); err != nil {
		return err
	}
	return b.growthOn(onCassandra)
}

func (b *bench) growthOn(store storeKind) error {
	few, err := b.serveFilled(store, fewLinks)
	if err != nil {
		return err
	}
	defer few.Kill()
	many, err := b.serveFilled(store, manyLinks)
	if err != nil {
		return err
	}
	defer many.Kill()
	for _, c := range []struct {
		name    string
		request func(s filledServer, i int) error
	}{
		{"First page of a list", func(s filledServer, _ int) error { return b.listPage(s.client, client.Query{}) }},
		{"Middle page of a list", func(s filledServer, _ int) error { return b.listPage(s.client, client.Query{Cursor: s.middleCursor}) }},
		{"Page of a tag", func(s filledServer, i int) error {
			return b.listPage(s.client, client.Query{Tag: numberedLink(i).Tags[0]})
		}},
		{"Create that reuses a link", func(s filledServer, _ int) error {
			_, err := s.client.Create(b.ctx, numberedLink(rand.IntN(s.links)))
			return err
		}},
		{"Create that finds none to reuse", func(s filledServer, _ int) error { return b.createOne(s.apiServer) }},
	} {
		r := result{name: fmt.Sprintf("%s, %s", c.name, store), unit: "ms", against: "a tenth of the links", target: 1.5}
		err := b.compare(r, b.rounds,
			meanMillis(func(i int) error { return c.request(many, i) }),
			meanMillis(func(i int) error { return c.request(few, i) }))
		if err != nil {
			return err
		}
	}
	return nil
}

// listPage fails unless the page is full.
func (b *bench) listPage(c *client.Client, query client.Query) error {
	page, err := c.List(b.ctx, query)
	if err != nil {
		return err
	}
	if len(page.Links) != 50 {
		return fmt.Errorf("a page has %d links", len(page.Links))
	}
	return nil
}

func numberedLink(i int) client.CreateRequest {
	return client.CreateRequest{URL: fmt.Sprint(targetPrefix, i), Tags: []string{fmt.Sprint("tag", i%10)}}
}

func (b *bench) serveFilled(store storeKind, links int) (filledServer, error) {
	empty, err := b.serveEmpty(store, fmt.Sprint("growth", links))
	if err != nil {
		return filledServer{}, err
	}
	server := filledServer{apiServer: empty, links: links}
	b.logf("Creating %d links on %s", links, store)
	start := time.Now()
	for first := 0; first < links; first += client.MaxBatch {
		if err := b.createEach(server.client, func(row int) client.CreateRequest { return numberedLink(first + row) }); err != nil {
			return server, err
		}
		if first == links/2 {
			page, err := server.client.List(b.ctx, client.Query{})
			if err != nil {
				return server, err
			}
			server.middleCursor = page.NextCursor
		}
	}
	b.logf("That was %.0f a second", float64(links)/time.Since(start).Seconds())
	return server, nil
}

// createEach sends one full batch, and fails unless every row succeeds.
func (b *bench) createEach(c *client.Client, request func(row int) client.CreateRequest) error {
	requests := make([]client.CreateRequest, client.MaxBatch)
	for i := range requests {
		requests[i] = request(i)
	}
	rows, err := c.CreateBatch(b.ctx, requests)
	for _, row := range rows {
		if row.Error != nil {
			return row.Error
		}
	}
	return err
}

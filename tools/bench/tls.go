package main

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/client"
	"billet/internal/link"
	"billet/test/testbed"
)

// tlsLinks is few, since what TLS adds to a request does not depend on their number.
const tlsLinks = 200

// tlsCost compares the CPU for a cached redirect over HTTPS with that over plain
// HTTP. The baseline always has the redirector's own listener, which is the fastest.
func (b *bench) tlsCost() error {
	certificate, err := b.Certificate()
	if err != nil {
		return err
	}
	plain, links, err := b.serveWithLinks(certificate)
	if err != nil {
		return err
	}
	defer plain.Kill()
	shared := b.Address()
	for _, side := range []struct {
		name  string
		flags []string
	}{
		{"HTTPS", nil},
		{"HTTPS, port shared with the API", []string{"--redirect-listen", shared, "--api-listen", shared}},
	} {
		secure, _, err := b.serveWithLinks(certificate, slices.Concat(certificate.Flags(), side.flags)...)
		if err != nil {
			return err
		}
		err = b.compareTLS("CPU a redirect, "+side.name, certificate, secure, plain, links)
		secure.Kill()
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) compareTLS(name string, certificate *testbed.Certificate, secure, plain *testbed.Billet, links []link.Link) error {
	load, err := b.newPinnedLoad(links, zipf(len(links)), keptAlive)
	if err != nil {
		return err
	}
	r := result{name: name + ", " + string(keptAlive), against: "plain HTTP", unit: "µs"}
	if err := b.compareCPU(r, b.rounds, b.duration, underLoad(secure, load), underLoad(plain, load)); err != nil {
		return err
	}
	// wrk would resume its TLS sessions, which most visitors of a short link cannot. Go's client makes a full handshake.
	transport, err := testbed.Trusting(certificate.Authority)
	if err != nil {
		return err
	}
	r.name = name + ", " + string(newConnection)
	return b.compare(r, b.rounds,
		func() (float64, error) { return b.microsPerNewConnection(secure, transport, links) },
		func() (float64, error) { return b.microsPerNewConnection(plain, transport, links) })
}

// microsPerNewConnection is the server's CPU for each visit in one turn.
func (b *bench) microsPerNewConnection(server *testbed.Billet, transport *http.Transport, links []link.Link) (float64, error) {
	before, beforeErr := server.CPU()
	visits, end := make([]int, connections), time.Now().Add(b.duration)
	var visitors errgroup.Group
	for i := range visits {
		visitors.Go(func() error {
			for ; time.Now().Before(end); visits[i]++ {
				got, err := testbed.Visit(b.ctx, transport, http.MethodGet, server.Public+"/"+links[visits[i]%len(links)].Key)
				if err != nil || !strings.HasPrefix(got.Location, targetPrefix) {
					return errors.Join(err, fmt.Errorf("%s answered %+v", server.Name, got))
				}
			}
			return nil
		})
	}
	visitErr := visitors.Wait()
	after, afterErr := server.CPU()
	var total int
	for _, n := range visits {
		total += n
	}
	return float64((after - before).Microseconds()) / float64(total), errors.Join(beforeErr, visitErr, afterErr)
}

// serveWithLinks starts a billet serve on the server's core. Each gets the same keys, and has them cached.
func (b *bench) serveWithLinks(certificate *testbed.Certificate, flags ...string) (*testbed.Billet, []link.Link, error) {
	const token = "the-token-of-a-benchmark"
	server, err := b.Billet("serve", append(flags, "--admin-token", token, "--log-level", "warn")...)
	if err != nil {
		return nil, nil, err
	}
	server.Pin(serverCore)
	transport, err := testbed.Trusting(certificate.Authority)
	if err := errors.Join(err, server.Start()); err != nil {
		return nil, nil, err
	}
	api, err := client.New(server.API, token, client.WithHTTPClient(&http.Client{Transport: transport}))
	if err != nil {
		return nil, nil, err
	}
	links := make([]link.Link, tlsLinks)
	for i := range links {
		links[i].Key = fmt.Sprint("key", i)
		if _, err := api.Create(b.ctx, client.CreateRequest{Key: links[i].Key, URL: targetPrefix + links[i].Key}); err != nil {
			return nil, nil, err
		}
		if _, err := testbed.Visit(b.ctx, transport, http.MethodGet, server.Public+"/"+links[i].Key); err != nil {
			return nil, nil, err
		}
	}
	return server, links, nil
}

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/client"
	"billet/internal/backoff"
	"billet/test/testbed"
)

const (
	greedyLinks, expiredLinks = 100_000, 60_000
	// These are what others may have to wait, at the 95th percentile.
	redirectLimit, writeLimit = 10 * time.Millisecond, 100 * time.Millisecond
)

// fairness is a Billet on SQLite, with one owner who asks for too much and one who does not.
type fairness struct {
	*bench
	server      apiServer
	greedyToken string
	modest      *client.Client
	nextKey     atomic.Int64 // of a link that no visitor has asked for yet
}

// fairShares measures what visitors and writers feel while a reader floods Billet with expensive requests, or an operator purges.
func (b *bench) fairShares() error {
	data, err := b.Folder("fair")
	if err != nil {
		return err
	}
	f := &fairness{bench: b}
	if f.server, err = b.serveEmpty(onSQLite, "", "--data", filepath.Join(data, "data")); err != nil {
		return err
	}
	defer f.server.Kill()
	if err := f.fill(); err != nil {
		return err
	}
	for _, load := range []struct {
		name string
		run  func() error
	}{
		{"idle", func() error { return backoff.Sleep(b.ctx, b.duration) }},
		{"under 100 callers for QR codes", f.flood(100, "/links/live-0/qr?size=2048")},
		{"under 400 callers for searches", f.flood(400, "/links?q=nowhere")},
		{"under 4 callers for exports", f.flood(4, "/export")},
		{"during a purge", func() error {
			binary, err := b.Binary()
			if err == nil {
				_, err = b.Output(binary, "purge", "--expired-for", "30d", "--data", filepath.Join(data, "data"))
			}
			return err
		}},
	} {
		if err := f.measureDuring(load.name, load.run); err != nil {
			return fmt.Errorf("%s: %w", load.name, err)
		}
	}
	return nil
}

func (f *fairness) fill() error {
	f.logf("Importing %d links", greedyLinks+expiredLinks)
	file := bytes.NewBufferString("key,url,title,expires_at\n")
	for i := range expiredLinks {
		fmt.Fprintf(file, "old-%d,%sold/%[1]d,Last year's offer number %[1]d,2020-01-01\n", i, targetPrefix)
	}
	for i := range greedyLinks {
		fmt.Fprintf(file, "live-%d,%slive/%[1]d,This year's offer number %[1]d,\n", i, targetPrefix)
	}
	_, importErr := f.server.client.Import(f.ctx, file, client.ImportOptions{Owner: "greedy"}, nil)
	greedy, greedyErr := f.server.client.CreateToken(f.ctx, client.TokenRequest{Owner: "greedy", Role: "reader"})
	modest, err := f.server.client.CreateToken(f.ctx, client.TokenRequest{Owner: "modest", Role: "member"})
	if err := errors.Join(importErr, greedyErr, err); err != nil {
		return err
	}
	f.greedyToken = greedy.Token
	f.modest, err = client.New(f.server.API, modest.Token, client.WithRetryFor(0))
	return err
}

// flood returns a load in which each caller asks again as soon as it is answered, whatever Retry-After says.
func (f *fairness) flood(callers int, path string) func() error {
	return func() error {
		ctx, cancel := context.WithTimeout(f.ctx, 4*f.duration)
		defer cancel()
		transport := &http.Transport{MaxIdleConnsPerHost: callers}
		defer transport.CloseIdleConnections()
		var served, refused atomic.Int64
		var flood errgroup.Group
		for range callers {
			flood.Go(func() error {
				for {
					switch status, err := f.get(ctx, transport, path); {
					case ctx.Err() != nil:
						return nil
					case status == http.StatusTooManyRequests:
						refused.Add(1)
					case status == http.StatusOK && err == nil:
						served.Add(1)
					default:
						return errors.Join(fmt.Errorf("%s answered %d", path, status), err)
					}
				}
			})
		}
		err := flood.Wait()
		f.logf("%d of the flood's requests were served, and %d refused", served.Load(), refused.Load())
		return err
	}
}

func (f *fairness) get(ctx context.Context, via http.RoundTripper, path string) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.server.API+"/api/v1"+path, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+f.greedyToken)
	response, err := via.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

// measureDuring records how long others wait while a load runs.
func (f *fairness) measureDuring(name string, load func() error) error {
	browser := &http.Transport{MaxIdleConnsPerHost: 64}
	defer browser.CloseIdleConnections()
	visit := func(key int64) error {
		got, err := testbed.Visit(f.ctx, browser, http.MethodGet, fmt.Sprint(f.server.Public, "/live-", key))
		if err == nil && got.Status != http.StatusFound {
			err = fmt.Errorf("a visitor got %d", got.Status)
		}
		return err
	}
	probes := []*probe{
		{name: "a cached redirect", limit: redirectLimit, try: func() error { return visit(0) }},
		{name: "an uncached redirect", limit: redirectLimit, try: func() error { return visit(f.nextKey.Add(1) % greedyLinks) }},
		{name: "another owner's create", limit: writeLimit, try: func() error {
			_, err := f.modest.Shorten(f.ctx, newTarget())
			return err
		}},
	}
	ctx, stop := context.WithCancel(f.ctx)
	var probing errgroup.Group
	for _, p := range probes {
		probing.Go(func() error { return p.repeat(ctx) })
	}
	began, loadErr := time.Now(), load()
	stop()
	resident, memoryErr := residentMiB(f.server.Billet)
	if err := errors.Join(loadErr, probing.Wait(), memoryErr); err != nil {
		return err
	}
	f.logf("It ran %s for %v, and then had %.0f MiB", name, time.Since(began).Round(time.Second), resident)
	for _, p := range probes {
		slices.Sort(p.times)
		f.logf("The slowest of %d: %s in %v", len(p.times), p.name, p.times[len(p.times)-1].Round(time.Millisecond))
		f.recordOnce(result{name: fmt.Sprintf("p95 of %s, %s", p.name, name), unit: "ms", against: "the limit", target: 1},
			1000*p.times[len(p.times)*95/100].Seconds(), 1000*p.limit.Seconds())
	}
	return nil
}

// probe times one kind of request.
type probe struct {
	name  string
	limit time.Duration
	try   func() error
	times []time.Duration
}

// repeat sends 25 a second whether or not the earlier ones were answered, so a long stall counts for all whom it would meet.
func (p *probe) repeat(ctx context.Context) error {
	var mu sync.Mutex
	var requests errgroup.Group
	for backoff.Sleep(ctx, 40*time.Millisecond) == nil {
		requests.Go(func() error {
			began := time.Now()
			err := p.try()
			mu.Lock()
			defer mu.Unlock()
			p.times = append(p.times, time.Since(began))
			return err
		})
	}
	return requests.Wait()
}

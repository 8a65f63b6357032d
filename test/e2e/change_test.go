package e2e

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/client"
	"billet/creator"
	"billet/internal/clientip"
	"billet/internal/link"
	"billet/internal/store"
)

// change alters a link, and returns a check that redirectors have seen the change.
type change func(f fixture, c *client.Client, l client.Link) (seen func(fixture) error)

func changes() map[string]change {
	return map[string]change{
		"edit": func(f fixture, c *client.Client, l client.Link) func(fixture) error {
			moved, err := c.Edit(f.Context(), l.Ref(), client.Patch{URL: new(l.URL + "moved")}, client.IfVersion(l.Version))
			f.check(err)
			return func(f fixture) error { return f.visit("", "/"+moved.Key, 302, l.URL+"moved") }
		},
		"delete": func(f fixture, c *client.Client, l client.Link) func(fixture) error {
			f.check(c.Delete(f.Context(), l.Ref()))
			return func(f fixture) error { return f.isGone(l) }
		},
		"block": func(f fixture, c *client.Client, l client.Link) func(fixture) error {
			_, err := c.AddBlock(f.Context(), client.BlockRequest{Host: link.Split(l.URL).Host})
			f.check(err)
			return func(f fixture) error { return f.isGone(l) }
		},
	}
}

// newCachedLink makes a link on a host of its own, and has every redirector cache it.
func (f fixture) newCachedLink() client.Link {
	f.Helper()
	l := f.admin().create(client.CreateRequest{URL: unique() + ".example"})
	f.check(f.redirects(l))
	return l
}

func TestAChangeToACachedLinkIsSeenWithinTwoSeconds(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		for _, apply := range changes() {
			seen := apply(f, f.admin().Client, f.newCachedLink())
			f.withinTwoSeconds(func() error { return seen(f) })
		}
	})
}

func TestAHotLinkIsReadOnceWhileOthersChange(t *testing.T) {
	onEachSystem(t, func(f fixture) {
		const reads = "billet_cache_load_duration_seconds_count"
		hot, other := f.newCachedLink(), f.newCachedLink()
		moved := f.admin().edit(other, client.Patch{URL: new("https://example.com/")})
		f.withinTwoSeconds(func() error { return f.redirects(moved) })
		before := f.metric(f.Redirectors[0], reads)
		f.inParallel(200, 4, func(int) error { return f.redirects(hot) })
		if more := f.metric(f.Redirectors[0], reads) - before; more != 0 {
			f.Errorf("the store was read %v times", more)
		}
	})
}

func TestAFrozenRedirectorWakesToTheChangesThatItMissed(t *testing.T) {
	t.Parallel()
	f := cluster(t)
	frozen := f.startRedirector()
	f = f.viaRedirector(f.Redirectors[0], frozen)
	var links []client.Link
	for range changes() {
		links = append(links, f.newCachedLink())
	}
	frozen.Freeze()
	defer frozen.Thaw()
	var checks []func(fixture) error
	for _, apply := range changes() {
		checks = append(checks, apply(f, f.admin().Client, links[len(checks)]))
	}
	// The freeze outlasts the 5 seconds of notices that a redirector reads again, and these
	// visits wait in the kernel until it ends. Their very first answers must be right.
	thaw := time.AfterFunc(8*time.Second, frozen.Thaw)
	defer thaw.Stop()
	f.inParallel(len(checks), len(checks), func(i int) error { return checks[i](f.viaRedirector(frozen)) })
	for _, seen := range checks {
		f.check(seen(f))
	}
}

// dying is a store that aborts the request in place of publishing a notice, as if
// its creator had died between a change and that notice.
type dying struct {
	store.Store
	died atomic.Bool
}

func (d *dying) PublishNotice(context.Context, link.Notice) error {
	d.died.Store(true)
	panic(http.ErrAbortHandler)
}

// No signal can be timed to fall between two writes, so the creator that dies
// runs in this process. A load balancer then sends the retry to a real one.
func TestARetryAnnouncesTheChangeOfACreatorThatDied(t *testing.T) {
	t.Parallel()
	f, quiet := cluster(t), slog.New(slog.DiscardHandler)
	db, reg := &dying{Store: f.openStore()}, prometheus.NewRegistry()
	doomed, err := creator.New(t.Context(), creator.Config{AdminToken: f.Token, Workers: 1}, link.Base{}, db, nil, quiet, reg)
	f.check(err)
	defer func() { f.check(doomed.Close()) }()
	survivor, err := url.Parse(f.Creators[1].API)
	f.check(err)

	first, _ := doomed.Handlers(clientip.Proxies{}, nil, quiet, reg)
	second := httputil.NewSingleHostReverseProxy(survivor)
	balancer := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if db.died.Load() {
			second.ServeHTTP(rw, r)
		} else {
			first.ServeHTTP(rw, r)
		}
	}))
	defer balancer.Close()
	retrying, err := client.New(balancer.URL, f.Token)
	f.check(err)

	for name, apply := range changes() {
		db.died.Store(false)
		seen := apply(f, retrying, f.newCachedLink())
		if !db.died.Load() {
			t.Fatalf("the %s never reached the creator that dies", name)
		}
		f.withinTwoSeconds(func() error { return seen(f) })
	}

	// curl sends no Idempotency-Key, so its retry is refused; that announces the change too.
	db.died.Store(false)
	l := f.newCachedLink()
	for _, want := range []int{0, 404} {
		if a, _ := f.send(http.MethodDelete, balancer.URL+"/api/v1/links/"+l.Key, "", "Authorization", "Bearer "+f.Token); a.status != want {
			t.Fatalf("got %d, want %d", a.status, want)
		}
	}
	f.withinTwoSeconds(func() error { return f.isGone(l) })
}

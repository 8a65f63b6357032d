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
	"billet/creator/api"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra"
	"billet/test/testbed"
)

// change is one that redirectors must follow. It returns what they should then do.
type change func(w world, c *client.Client, l client.Link) (seen func(world) error)

func changes() map[string]change {
	return map[string]change{
		"edit": func(w world, c *client.Client, l client.Link) func(world) error {
			moved, err := c.Edit(w.Context(), l.Ref(), client.Patch{URL: new(l.URL + "moved")}, client.IfVersion(l.Version))
			w.check(err)
			return func(w world) error { return w.visit("", "/"+moved.Key, 302, l.URL+"moved") }
		},
		"delete": func(w world, c *client.Client, l client.Link) func(world) error {
			w.check(c.Delete(w.Context(), l.Ref()))
			return func(w world) error { return w.gone(l) }
		},
		"block": func(w world, c *client.Client, l client.Link) func(world) error {
			_, err := c.AddBlock(w.Context(), client.BlockRequest{Host: link.Split(l.URL).Host})
			w.check(err)
			return func(w world) error { return w.gone(l) }
		},
	}
}

// cached makes a link on a host of its own, and has every redirector hold it.
func (w world) cached() client.Link {
	w.Helper()
	l := w.admin().create(client.CreateRequest{URL: unique() + ".example"})
	w.check(w.leads(l))
	return l
}

func TestAChangeToACachedLinkIsSeenWithinTwoSeconds(t *testing.T) {
	everywhere(t, func(w world) {
		for _, apply := range changes() {
			seen := apply(w, w.admin().Client, w.cached())
			w.promised(func() error { return seen(w) })
		}
	})
}

func TestAHotLinkIsReadOnceWhileOthersChange(t *testing.T) {
	everywhere(t, func(w world) {
		const reads = "billet_cache_load_duration_seconds_count"
		hot, other := w.cached(), w.cached()
		moved := w.admin().edit(other, client.Patch{URL: new("https://example.com/")})
		w.promised(func() error { return w.leads(moved) })
		before := w.metric(w.Redirectors[0], reads)
		w.inParallel(200, 4, func(int) error { return w.leads(hot) })
		if more := w.metric(w.Redirectors[0], reads) - before; more != 0 {
			w.Errorf("the store was read %v times", more)
		}
	})
}

func TestAFrozenRedirectorWakesToTheChangesThatItMissed(t *testing.T) {
	w := cluster(t)
	var links []client.Link
	for range changes() {
		links = append(links, w.cached())
	}
	frozen := w.Redirectors[1]
	frozen.Freeze()
	defer frozen.Thaw()
	var checks []func(world) error
	for _, apply := range changes() {
		checks = append(checks, apply(w, w.admin().Client, links[len(checks)]))
	}
	// The freeze outlasts the follower's overlap, and these visits wait in the
	// kernel until it ends. Their very first answers must be right.
	thaw := time.AfterFunc(8*time.Second, frozen.Thaw)
	defer thaw.Stop()
	w.inParallel(len(checks), len(checks), func(i int) error { return checks[i](w.through(frozen)) })
	for _, seen := range checks {
		w.check(seen(w))
	}
}

// dying is the cluster's store, for a creator that dies between a change and its notice.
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
	w, quiet := cluster(t), slog.New(slog.DiscardHandler)
	s, err := cassandra.Open(t.Context(), w.Cassandra.Config(testbed.Database), quiet, prometheus.NewRegistry())
	w.check(err)
	defer func() { w.check(s.Close()) }()
	db, reg := &dying{Store: s}, prometheus.NewRegistry()
	doomed, err := creator.New(t.Context(), creator.Config{AdminToken: w.Token, Workers: 1}, link.Base{}, db, nil, quiet, reg)
	w.check(err)
	defer func() { w.check(doomed.Close()) }()
	survivor, err := url.Parse(w.Creators[1].API)
	w.check(err)

	first, _ := api.Handler(doomed, nil, quiet, reg)
	second := httputil.NewSingleHostReverseProxy(survivor)
	balancer := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if db.died.Load() {
			second.ServeHTTP(rw, r)
		} else {
			first.ServeHTTP(rw, r)
		}
	}))
	defer balancer.Close()
	retrying, err := client.New(balancer.URL, w.Token)
	w.check(err)

	for name, apply := range changes() {
		db.died.Store(false)
		seen := apply(w, retrying, w.cached())
		if !db.died.Load() {
			t.Fatalf("the %s never reached the creator that dies", name)
		}
		w.promised(func() error { return seen(w) })
	}

	// curl sends no Idempotency-Key, so its retry is refused; that announces the change too.
	db.died.Store(false)
	l := w.cached()
	for _, want := range []int{0, 404} {
		if a, _ := send(t.Context(), http.MethodDelete, balancer.URL+"/api/v1/links/"+l.Key, "", "Authorization", "Bearer "+w.Token); a.status != want {
			t.Fatalf("got %d, want %d", a.status, want)
		}
	}
	w.promised(func() error { return w.gone(l) })
}

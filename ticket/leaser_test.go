package ticket

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/link"
)

// odds is a Source that counts in memory.
type odds struct {
	mu    sync.Mutex
	used  uint64
	sizes []int
	delay time.Duration
	err   error
}

func (o *odds) Lease(_ context.Context, count int) (Lease, error) {
	o.mu.Lock()
	lease, err := Lease{First: o.used + 1, Count: count}, o.err
	o.used += uint64(count) * Step
	o.sizes = append(o.sizes, count)
	o.mu.Unlock()
	time.Sleep(o.delay)
	return lease, err
}

func (o *odds) Raise(_ context.Context, floor uint64) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.used = max(o.used, floor+floor%Step)
	return nil
}

func take(t *testing.T, l *Leaser, n int) (tickets []uint64) {
	t.Helper()
	for range n {
		ticket, err := l.Next(t.Context())
		check(t, err)
		tickets = append(tickets, ticket)
		synctest.Wait()
	}
	return tickets
}

func TestLeasesStartSmallAndFollowDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &odds{}
		l := NewLeaser(source, prometheus.NewRegistry())
		for i, ticket := range take(t, l, 12_000) {
			if ticket != uint64(2*i+1) {
				t.Fatalf("ticket number %d is %d", i, ticket)
			}
		}
		if want := []int{8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 4096, 4096}; !slices.Equal(source.sizes, want) {
			t.Errorf("leased %v, want %v", source.sizes, want)
		}
		time.Sleep(time.Hour)
		take(t, l, 2500)
		if last := source.sizes[len(source.sizes)-1]; last != MaxLease/2 {
			t.Errorf("after a quiet hour it leased %d", last)
		}
	})
}

func TestTheNextLeaseArrivesBeforeItIsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLeaser(&odds{delay: time.Second}, prometheus.NewRegistry())
		check(t, l.Fill(t.Context()))
		for i := range 200 {
			before := time.Now()
			take(t, l, 1)
			if waited := time.Since(before); waited > 0 {
				t.Fatalf("ticket number %d waited %v", i, waited)
			}
			time.Sleep(400 * time.Millisecond)
		}
		check(t, l.Close())
	})
}

func TestTicketsInHandOutlastTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &odds{}
		l := NewLeaser(source, prometheus.NewRegistry())
		take(t, l, 1)
		source.err = errors.New("down")
		take(t, l, minLease-1)
		if _, err := l.Next(t.Context()); !errors.Is(err, source.err) {
			t.Errorf("with no tickets left, got %v", err)
		}
		source.err = nil
		take(t, l, 1)
	})
}

func TestRaisingDropsTheLeaseInHandAndTheOneOnItsWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLeaser(&odds{delay: time.Second}, prometheus.NewRegistry())
		take(t, l, minLease-1)
		check(t, l.Raise(t.Context(), 1000))
		if lowest := slices.Min(take(t, l, 30)); lowest <= 1000 {
			t.Errorf("got ticket %d", lowest)
		}
		check(t, l.Close())
	})
}

func serve(t *testing.T, source Source, secrets ...string) *httptest.Server {
	server := httptest.NewServer(Handler(source, SecretConfig{Secrets: secrets}))
	t.Cleanup(server.Close)
	return server
}

func dial(t *testing.T, secrets []string, urls ...string) *Client {
	t.Helper()
	c, err := NewClient(ClientConfig{URLs: urls, SecretConfig: SecretConfig{Secrets: secrets}}, quiet)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

func TestTheClientFailsOverBetweenServices(t *testing.T) {
	dead, sick, well := serve(t, &odds{}), serve(t, &odds{err: errors.New("down")}), serve(t, &odds{})
	dead.Close()
	c := dial(t, nil, dead.URL, sick.URL, well.URL+"/")
	var l ledger
	for range 6 {
		l.lease(t, c, 4)
	}
	check(t, c.Raise(t.Context(), 500))
	if lease := l.lease(t, c, 4); lease.First != 501 {
		t.Errorf("after a raise, got %+v", lease)
	}
}

func TestAnySharedSecretIsEnough(t *testing.T) {
	server := serve(t, &odds{}, "old", "new")
	for _, secrets := range [][]string{{"old"}, {"new"}, {"newer", "new"}} {
		_, err := dial(t, secrets, server.URL).Lease(t.Context(), 1)
		check(t, err)
	}
	for _, secrets := range [][]string{nil, {""}, {"older"}} {
		_, err := dial(t, secrets, server.URL).Lease(t.Context(), 1)
		if _, ok := errors.AsType[link.SetupError](err); !ok {
			t.Errorf("with the secrets %q, got %v", secrets, err)
		}
	}
}

func TestTheServiceRefusesNumbersOutOfRange(t *testing.T) {
	for _, path := range []string{"/v1/lease", "/v1/lease?count=0", "/v1/lease?count=4097", "/v1/raise?floor=-1", "/v1/raise?floor=839299365868340224"} {
		w := httptest.NewRecorder()
		Handler(&odds{}, SecretConfig{}).ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, nil))
		if w.Code != http.StatusUnprocessableEntity {
			t.Errorf("%s: got %d", path, w.Code)
		}
	}
}

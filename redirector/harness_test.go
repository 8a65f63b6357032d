package redirector

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

const firstTarget, secondTarget = "https://example.com/1", "https://example.com/2"

var errStoreDown = errors.New("the store is down")

// faults is what may go wrong between a redirector and its store.
type faults struct {
	noQuorum, noReplica, noNotices bool
	// replicaLags makes a single replica know no links.
	replicaLags bool
	// linkDelay holds back each link's answer after it has been read.
	linkDelay time.Duration
}

// faultyStore is the SQLite store, with faults and a count of the links read.
type faultyStore struct {
	store.Store
	mu     sync.Mutex
	faults faults
	reads  int
	// published has the ids of the notices of links that are let through.
	published sync.Map
}

func (s *faultyStore) setFaults(f faults) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = f
}

func (s *faultyStore) currentFaults() faults {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.faults
}

// takeReads returns the count of reads, and starts it again.
func (s *faultyStore) takeReads() (reads int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reads, s.reads = s.reads, 0
	return reads
}

func (s *faultyStore) LinkForRedirect(ctx context.Context, ref link.Ref) (link.Link, error) {
	s.mu.Lock()
	s.reads++
	s.mu.Unlock()
	f := s.currentFaults()
	defer time.Sleep(f.linkDelay)
	if f.noQuorum {
		return link.Link{}, errStoreDown
	}
	return s.Store.LinkForRedirect(ctx, ref)
}

func (s *faultyStore) LinkFromAnyReplica(ctx context.Context, ref link.Ref) (link.Link, error) {
	f := s.currentFaults()
	if f.noReplica {
		return link.Link{}, errStoreDown
	}
	if f.replicaLags {
		return link.Link{}, store.ErrNotFound
	}
	return s.Store.LinkFromAnyReplica(ctx, ref)
}

func (s *faultyStore) PutVisitCount(ctx context.Context, c link.VisitCount, spentBefore int64) (link.VisitCount, error) {
	if s.currentFaults().noQuorum {
		return c, errStoreDown
	}
	return s.Store.PutVisitCount(ctx, c, spentBefore)
}

func (s *faultyStore) Notices(ctx context.Context, from, to time.Time, limit int) ([]link.Notice, error) {
	f := s.currentFaults()
	if f.noQuorum || f.noNotices {
		return nil, errStoreDown
	}
	notices, err := s.Store.Notices(ctx, from, to, limit)
	return slices.DeleteFunc(notices, func(n link.Notice) bool {
		_, published := s.published.Load(n.ID)
		return n.Subject == link.AboutLink && !published
	}), err
}

// harness is a redirector on a faultyStore.
type harness struct {
	testing.TB
	*Redirector
	db *faultyStore
}

func newHarness(t testing.TB, cacheSize ByteSize) harness {
	db := &faultyStore{Store: storetest.SQLite(t)}
	cfg := Config{CacheSize: cacheSize, ClickConfig: ClickConfig{ClickFlush: 10 * time.Second, ClickMemory: 1 << 20}}
	r, err := New(t.Context(), cfg, Front{}, db, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close(context.Background()) })
	return harness{t, r, db}
}

// withFakeClock runs a test on a clock that moves only while every goroutine sleeps.
func withFakeClock(t *testing.T, test func(h harness)) {
	synctest.Test(t, func(t *testing.T) { test(newHarness(t, 64<<10)) })
}

// storeLink writes the next version of a custom link, whose own notice is held back.
func (h harness) storeLink(key, target string, changes ...func(*link.Link)) link.Link {
	h.Helper()
	l := storetest.NewLink()
	l.Key, l.URL, l.Custom = key, target, true
	previous, _ := h.db.Link(h.Context(), l.Ref)
	l.Version = previous.Version + 1
	for _, change := range changes {
		change(&l)
	}
	if _, err := storetest.Put(h.Context(), h.db, l); err != nil {
		h.Fatal(err)
	}
	return l
}

func (h harness) publishNotice(l link.Link) {
	h.Helper()
	notice := l.Notice()
	h.db.published.Store(notice.ID, true)
	if err := h.db.PublishNotice(h.Context(), notice); err != nil {
		h.Fatal(err)
	}
}

// expect visits a path, checks the answer, and returns its headers.
func (h harness) expect(path string, status int, location string) http.Header {
	h.Helper()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	if w.Code != status || w.Header().Get("Location") != location {
		h.Errorf("%s: got %d %q, want %d %q", path, w.Code, w.Header().Get("Location"), status, location)
	}
	return w.Header()
}

// expectReads checks how many links were read from the store since the last call.
func (h harness) expectReads(want int) {
	h.Helper()
	if got := h.db.takeReads(); got != want {
		h.Errorf("the store was read %d times, want %d", got, want)
	}
}

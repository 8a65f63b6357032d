package redirector

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

var errAway = errors.New("the store is away")

// faults is what may go wrong between a redirector and its store.
type faults struct {
	noQuorum, noReplica, noNotices bool
	// replicaLags makes a single replica know no links.
	replicaLags bool
	// slowLinks holds back each link's answer after it has been read.
	slowLinks time.Duration
}

// watched is the SQLite store, with faults and a count of the links read.
type watched struct {
	store.Store
	mu     sync.Mutex
	faults faults
	reads  int
}

func (w *watched) set(f faults) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faults = f
}

func (w *watched) get(reads int) faults {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reads += reads
	return w.faults
}

func (w *watched) LinkForRedirect(ctx context.Context, ref link.Ref) (link.Link, error) {
	f := w.get(1)
	defer time.Sleep(f.slowLinks)
	if f.noQuorum {
		return link.Link{}, errAway
	}
	return w.Link(ctx, ref)
}

func (w *watched) LinkFromAnyReplica(ctx context.Context, ref link.Ref) (link.Link, error) {
	switch f := w.get(0); {
	case f.noReplica:
		return link.Link{}, errAway
	case f.replicaLags:
		return link.Link{}, store.ErrNotFound
	}
	return w.Link(ctx, ref)
}

func (w *watched) Notices(ctx context.Context, from, to time.Time, limit int) ([]link.Notice, error) {
	if f := w.get(0); f.noQuorum || f.noNotices {
		return nil, errAway
	}
	return w.Store.Notices(ctx, from, to, limit)
}

type harness struct {
	*testing.T
	*Redirector
	db *watched
}

func newHarness(t *testing.T, size ByteSize) harness {
	db := &watched{Store: storetest.SQLite(t)}
	r, err := New(t.Context(), Config{CacheSize: size, ClickConfig: ClickConfig{ClickFlush: 10 * time.Second, ClickMemory: 1 << 20}}, link.Base{}, nil, db, db, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close(context.Background()) })
	return harness{t, r, db}
}

// inBubble runs a test on a clock that moves only while everything sleeps.
func inBubble(t *testing.T, test func(h harness)) {
	synctest.Test(t, func(t *testing.T) { test(newHarness(t, 64<<10)) })
}

// put writes the next version of a custom link, and tells nobody.
func (h harness) put(key, target string, changes ...func(*link.Link)) link.Link {
	h.Helper()
	l := storetest.NewLink()
	l.Key, l.URL, l.Custom = key, target, true
	held, _ := h.db.Link(h.Context(), l.Ref)
	l.Version = held.Version + 1
	for _, change := range changes {
		change(&l)
	}
	if _, err := h.db.PutLink(h.Context(), l); err != nil {
		h.Fatal(err)
	}
	return l
}

func (h harness) announce(l link.Link) {
	h.Helper()
	if err := h.db.PublishNotice(h.Context(), link.Notice{ID: link.NewID(), Subject: link.AboutLink, Name: l.String(), Version: l.Version}); err != nil {
		h.Fatal(err)
	}
}

func (h harness) expect(path string, status int, location string) http.Header {
	h.Helper()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	if w.Code != status || w.Header().Get("Location") != location {
		h.Errorf("%s: got %d %q, want %d %q", path, w.Code, w.Header().Get("Location"), status, location)
	}
	return w.Header()
}

func (h harness) expectReads(want int) {
	h.Helper()
	h.db.mu.Lock()
	defer h.db.mu.Unlock()
	if h.db.reads != want {
		h.Errorf("the store was read %d times, want %d", h.db.reads, want)
	}
	h.db.reads = 0
}

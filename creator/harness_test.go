package creator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/sqlite"
	"billet/internal/store/storetest"
)

var (
	admin  = link.Token{ID: "a", Owner: "admin", Role: link.Admin}
	member = link.Token{ID: "m", Owner: "shop", Role: link.Member}

	errCrash = errors.New("the creator died here")
)

// traced is the SQLite store, with a hook before each call that a create makes.
type traced struct {
	*sqlite.Store
	mu    sync.Mutex
	calls []string
	hook  func(call string) error
	// padding is how many more records each set seems to have.
	padding map[string]int
}

func (s *traced) Records(ctx context.Context, kind string) ([]string, error) {
	bodies, err := s.Store.Records(ctx, kind)
	for i := range s.padding[kind] {
		bodies = append(bodies, fmt.Sprintf(`{"id":"%d","host":"%[1]d.test"}`, i))
	}
	return bodies, err
}

func (s *traced) before(call string) error {
	s.mu.Lock()
	s.calls = append(s.calls, call)
	hook := s.hook
	s.mu.Unlock()
	if hook == nil {
		return nil
	}
	return hook(call)
}

func (s *traced) Link(ctx context.Context, ref link.Ref) (link.Link, error) {
	if err := s.before("Link"); err != nil {
		return link.Link{}, err
	}
	return s.Store.Link(ctx, ref)
}

func (s *traced) Claim(ctx context.Context, name link.Digest) (link.Claim, error) {
	if err := s.before("Claim"); err != nil {
		return link.Claim{}, err
	}
	return s.Store.Claim(ctx, name)
}

func (s *traced) PutClaim(ctx context.Context, c link.Claim) (link.Claim, error) {
	if err := s.before("PutClaim"); err != nil {
		return link.Claim{}, err
	}
	return s.Store.PutClaim(ctx, c)
}

func (s *traced) AddToIndex(ctx context.Context, e store.Entry, terms []store.Term) error {
	if err := s.before("Index"); err != nil {
		return err
	}
	return s.Store.AddToIndex(ctx, e, terms)
}

func (s *traced) PutLink(ctx context.Context, l link.Link) (link.Link, error) {
	if err := s.before("PutLink"); err != nil {
		return link.Link{}, err
	}
	held, err := s.Store.PutLink(ctx, l)
	return held, errors.Join(err, s.before("PutLink's answer"))
}

type harness struct {
	*testing.T
	*Service
	db *traced
}

func newHarness(t *testing.T, changes ...func(*Config)) harness {
	return harness{T: t, db: &traced{Store: storetest.SQLite(t)}}.another(changes...)
}

// another starts a second creator on the same store.
func (h harness) another(changes ...func(*Config)) harness {
	cfg := Config{Keys: Scrambled, Workers: 8, Queue: 100}
	for _, change := range changes {
		change(&cfg)
	}
	base, err := link.ParseBase("https://sho.rt")
	h.check(err)
	s, err := New(h.Context(), cfg, base, h.db, h.db, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	h.check(err)
	h.Cleanup(func() { h.check(s.Close()) })
	return harness{h.T, s, h.db}
}

func keys(style KeyStyle) func(*Config) { return func(c *Config) { c.Keys = style } }

func (h harness) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func to(url string) Request { return Request{Settings: link.Settings{URL: url}} }

func (h harness) make(req Request) Result {
	h.Helper()
	res, err := h.Create(h.Context(), member, req, "")
	h.check(err)
	return res
}

func (h harness) all(f Filter) (links []Counted) {
	h.Helper()
	for cursor := ""; ; {
		page, err := h.List(h.Context(), admin, f, cursor, 0)
		h.check(err)
		if links, cursor = append(links, page.Links...), page.Next; cursor == "" {
			return links
		}
	}
}

func (h harness) refused(code link.Code, err error) link.Error {
	h.Helper()
	refusal, ok := errors.AsType[*link.Error](err)
	if !ok || refusal.Code != code {
		h.Fatalf("got %v, want %s", err, code)
	}
	return *refusal
}

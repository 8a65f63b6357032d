package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"billet/client"
	"billet/test/testbed/seeded"
)

// modelLink is all that the model knows of a key.
type modelLink struct {
	key                        string
	owner                      int
	url, tag                   string
	request                    string // what made it
	deleted, disabled, expired bool
}

func (l *modelLink) active() bool { return !l.deleted && !l.disabled && !l.expired }

// model is a simple in-memory Billet, which predicts the results of two owners' requests.
type model struct {
	fixture
	owners  [2]user
	stem    string
	links   []*modelLink // oldest first
	byKey   map[string]*modelLink
	reusing map[string]*modelLink // by owner and request
}

func TestRandomCreatesAndChangesFollowTheModel(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		seeded.Check(f.T, 8, func(t *rapid.T) {
			m := &model{fixture: f, owners: [2]user{f.member(), f.member()}, stem: unique(), byKey: map[string]*modelLink{}, reusing: map[string]*modelLink{}}
			for range 50 {
				who := rapid.IntRange(0, 1).Draw(t, "owner")
				u := m.owners[who].viaCreator(rapid.IntRange(0, 1).Draw(t, "creator"))
				if len(m.links) == 0 || rapid.Bool().Draw(t, "create") {
					m.create(t, u, who)
				} else {
					m.change(t, u, who)
				}
			}
			m.verify(t)
		})
	})
}

func drawURL(t *rapid.T) string {
	return fmt.Sprint("https://example.com/", rapid.IntRange(0, 2).Draw(t, "url"))
}

func drawTag(t *rapid.T) string { return rapid.SampledFrom([]string{"red", "blue"}).Draw(t, "tag") }

func (m *model) create(t *rapid.T, u user, who int) {
	l := &modelLink{owner: who, url: drawURL(t), tag: drawTag(t)}
	if n := rapid.IntRange(-3, 2).Draw(t, "custom key"); n >= 0 {
		l.key = fmt.Sprint(m.stem, n)
	}
	reuse := rapid.IntRange(0, 3).Draw(t, "reuse") < 3
	l.request = fmt.Sprint(who, l.url, l.tag, l.key)
	got, err := u.Create(m.Context(), client.CreateRequest{URL: l.url, Key: l.key, Tags: []string{l.tag}, Reuse: &reuse})

	// held is the link that may answer or block this request.
	held := m.reusing[l.request]
	if l.key != "" {
		held = m.byKey[l.key]
	}
	switch {
	case held != nil && reuse && held.active() && held.request == l.request && held.url == l.url:
		if got.Key != held.key {
			t.Fatalf("got %+v, %v; want %s again", got, err, held.key)
		}
	case held != nil && l.key != "" && (held.owner != who || !held.deleted && !held.expired):
		if statusOf(err) != 409 {
			t.Fatalf("got %+v, %v; want 409", got, err)
		}
	default:
		if err != nil || l.key == "" && m.byKey[got.Key] != nil || l.key != "" && got.Key != l.key {
			t.Fatalf("got %+v, %v; want a new link", got, err)
		}
		if l.key == "" && reuse {
			m.reusing[l.request] = l
		}
		l.key = got.Key
		m.links = append(slices.DeleteFunc(m.links, func(old *modelLink) bool { return old.key == l.key }), l)
		m.byKey[l.key] = l
		// The visit puts the link in every cache, so later changes must invalidate it.
		if err := m.redirects(got); err != nil {
			t.Fatal(err)
		}
	}
}

func (m *model) change(t *rapid.T, u user, who int) {
	l := m.links[rapid.IntRange(0, len(m.links)-1).Draw(t, "link")]
	next, ref := *l, client.Ref{Key: l.key}
	var p client.Patch
	switch rapid.SampledFrom([]string{"retarget", "retag", "disable", "expire", "delete"}).Draw(t, "change") {
	case "retarget":
		next.url = drawURL(t)
		p.URL = &next.url
	case "retag":
		next.tag = drawTag(t)
		p.Tags = &[]string{next.tag}
	case "disable":
		next.disabled = !l.disabled
		p.Disabled = &next.disabled
	case "expire":
		next.expired = !l.expired
		p.ExpiresAt = new(time.Time) // the zero time clears the expiry
		if next.expired {
			*p.ExpiresAt = time.Now().Add(30 * time.Millisecond)
			defer func() { time.Sleep(time.Until(*p.ExpiresAt)) }()
		}
	case "delete":
		next.deleted = true
	}
	var err error
	if p == (client.Patch{}) {
		err = u.Delete(m.Context(), ref)
	} else {
		_, err = u.Edit(m.Context(), ref, p)
	}
	if hidden := l.deleted || l.owner != who; hidden && statusOf(err) != 404 || !hidden && err != nil {
		t.Fatalf("changing %+v as owner %d: %v", l, who, err)
	}
	if err == nil {
		*l = next
	}
}

func (m *model) verify(t *rapid.T) {
	err := within(2*time.Second, func() (err error) {
		for _, l := range m.links {
			if l.active() {
				err = errors.Join(err, m.visit("", "/"+l.key, 302, l.url))
			} else {
				err = errors.Join(err, m.visit("", "/"+l.key, 410, ""))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for who, u := range m.owners {
		for _, q := range []client.Query{{Limit: 3}, {Tag: "red"}, {URL: "https://example.com/0"}} {
			var want []string
			for _, l := range slices.Backward(m.links) {
				if l.owner == who && !l.deleted && (q.Tag == "" || q.Tag == l.tag) && (q.URL == "" || q.URL == l.url) {
					want = append(want, l.key)
				}
			}
			if got := u.listKeys(q); !slices.Equal(got, want) {
				t.Fatalf("owner %d, %+v: got %q, want %q", who, q, got, want)
			}
		}
	}
}

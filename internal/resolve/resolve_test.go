package resolve_test

import (
	"testing"
	"time"

	"billet/internal/link"
	"billet/internal/resolve"
)

const target = "https://example.com/page?a=1#top"

func TestDecide(t *testing.T) {
	now := time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)
	gone := func(why resolve.Cause) resolve.Answer {
		return resolve.Answer{Outcome: resolve.Gone, Status: 410, Cause: why}
	}
	merging := link.Settings{ForwardQuery: true, Options: link.Options{MergeQuery: true}}
	notStarted := resolve.Answer{Outcome: resolve.NotFound, Status: 404, Cause: resolve.NotStarted}
	temporary := func(status int, target string) resolve.Answer {
		return resolve.Answer{Outcome: resolve.Redirect, Target: target, Status: status}
	}
	permanent := func(status int, maxAge time.Duration) resolve.Answer {
		return resolve.Answer{Outcome: resolve.Redirect, Target: target, Status: status, Permanent: true, MaxAge: maxAge}
	}
	for _, c := range []struct {
		name     string
		settings link.Settings // the target and the default status are filled in
		link     link.Link     // all but the settings
		block    string        // a blocked host
		prefix   string        // of the blocked paths on it
		query    string
		preview  bool
		want     resolve.Answer
	}{
		{name: "a plain link", want: temporary(302, target)},
		{name: "307 is not cached", settings: link.Settings{Status: 307}, want: temporary(307, target)},
		{name: "301 is cached briefly", settings: link.Settings{Status: 301}, want: permanent(301, 90*time.Second)},
		{name: "308 is cached briefly", settings: link.Settings{Status: 308}, want: permanent(308, 90*time.Second)},
		{name: "301 is not cached past the expiry", settings: link.Settings{Status: 301, ExpiresAt: now.Add(10 * time.Second)}, want: permanent(301, 10*time.Second)},
		{name: "301 that expires in the year 9030", settings: link.Settings{Status: 301, ExpiresAt: now.AddDate(7000, 0, 0)}, want: permanent(301, 90*time.Second)},

		{name: "a query is dropped", query: "b=2", want: temporary(302, target)},
		{name: "a query is forwarded", settings: link.Settings{ForwardQuery: true}, query: "b=%2F", want: temporary(302, "https://example.com/page?a=1&b=%2F#top")},
		{name: "no query to forward", settings: link.Settings{ForwardQuery: true}, want: temporary(302, target)},
		{name: "a repeated name is sent twice", settings: link.Settings{ForwardQuery: true}, query: "a=2", want: temporary(302, "https://example.com/page?a=1&a=2#top")},
		{name: "a merged name replaces the target's", settings: merging, query: "%61=2&a=3", want: temporary(302, "https://example.com/page?%61=2&a=3#top")},
		{name: "merging keeps other names", settings: merging, query: "A=2", want: temporary(302, "https://example.com/page?a=1&A=2#top")},
		{name: "blocked by a merged value of the same length", block: "example.com", prefix: "/page?a=2", settings: merging, query: "a=2", want: gone(resolve.AdditionBlocked)},

		{name: "just before the start", settings: link.Settings{StartsAt: now.Add(time.Millisecond)}, want: notStarted},
		{name: "at the start", settings: link.Settings{StartsAt: now}, want: temporary(302, target)},
		{name: "just before the expiry", settings: link.Settings{ExpiresAt: now.Add(time.Millisecond)}, want: temporary(302, target)},
		{name: "at the expiry", settings: link.Settings{ExpiresAt: now}, want: gone(resolve.PastExpiry)},

		{name: "deleted", link: link.Link{Deleted: true}, want: gone(resolve.TurnedOff)},
		{name: "disabled by its owner", link: link.Link{Disabled: link.DisabledByOwner}, want: gone(resolve.TurnedOff)},
		{name: "disabled by an admin", link: link.Link{Disabled: link.DisabledByAdmin}, want: gone(resolve.TurnedOff)},
		{name: "disabled before the start", link: link.Link{Disabled: link.DisabledByOwner}, settings: link.Settings{StartsAt: now.Add(time.Hour)}, want: gone(resolve.TurnedOff)},

		{name: "blocked", block: "example.com", want: gone(resolve.TargetBlocked)},
		{name: "blocked before the start", block: "example.com", settings: link.Settings{StartsAt: now.Add(time.Hour)}, want: gone(resolve.TargetBlocked)},
		{name: "blocked by the forwarded query", block: "example.com", prefix: "/page?a=1&v=bad", settings: link.Settings{ForwardQuery: true}, query: "v=%62ad", want: gone(resolve.AdditionBlocked)},
		{name: "a blocked query that is dropped", block: "example.com", prefix: "/page?a=1&v=bad", query: "v=bad", want: temporary(302, target)},
		{name: "another host is blocked", block: "example.org", want: temporary(302, target)},

		{name: "a preview", preview: true, want: resolve.Answer{Outcome: resolve.Preview, Status: 200, Target: target}},
		{
			name: "a preview shows the forwarded query", preview: true, settings: link.Settings{ForwardQuery: true}, query: "b=2",
			want: resolve.Answer{Outcome: resolve.Preview, Status: 200, Target: "https://example.com/page?a=1&b=2#top"},
		},
		{name: "no preview before the start", preview: true, settings: link.Settings{StartsAt: now.Add(time.Hour)}, want: notStarted},
		{name: "no preview after the expiry", preview: true, settings: link.Settings{ExpiresAt: now}, want: gone(resolve.PastExpiry)},
		{
			name: "a preview shows the page for after the end", preview: true, settings: link.Settings{ExpiresAt: now, Options: link.Options{ExpiredURL: "over"}},
			want: resolve.Answer{Outcome: resolve.Preview, Status: 200, Target: "over", Cause: resolve.PastExpiry},
		},
		{name: "no preview of a blocked target", preview: true, block: "example.com", want: gone(resolve.TargetBlocked)},
	} {
		t.Run(c.name, func(t *testing.T) {
			stored := c.link
			stored.Settings = c.settings
			stored.URL = target
			if stored.Status == 0 {
				stored.Status = link.DefaultStatus
			}
			site := link.NewSite(nil, nil)
			if c.block != "" {
				site = link.NewSite(nil, []link.Block{{Host: c.block, PathPrefix: c.prefix}})
			}
			l := resolve.NewLink(stored)
			if got := resolve.Decide(&l, site, resolve.Visitor{At: now, Query: c.query, WantsPreview: c.preview}); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestALinkFollowsABlockThatComesAndGoes(t *testing.T) {
	block := link.Block{Host: "example.com"}
	before := link.NewSite(nil, nil)
	blocked := before.With(nil, []link.Block{block}, nil)
	lifted := blocked.With(nil, nil, []string{block.Name()})

	l := resolve.NewLink(link.Link{Settings: link.Settings{URL: target, Status: link.DefaultStatus}})
	for i, step := range []struct {
		site *link.Site
		want resolve.Outcome
	}{
		{before, resolve.Redirect}, {blocked, resolve.Gone}, {blocked, resolve.Gone}, {lifted, resolve.Redirect}, {lifted, resolve.Redirect},
	} {
		if got := resolve.Decide(&l, step.site, resolve.Visitor{At: time.Now()}).Outcome; got != step.want {
			t.Errorf("visit %d: got %s, want %s", i+1, got, step.want)
		}
	}
}

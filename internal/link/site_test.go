package link

import (
	"testing"
	"time"
)

func TestBlocksCoverSubdomainsAndOtherSpellingsOfAPath(t *testing.T) {
	site := NewSite(nil, []Block{
		{Host: "evil.test"}, {Host: "pages.test", PathPrefix: "/phish/"}, {Host: "video.test", PathPrefix: "/watch?v=bad"},
	})
	for target, want := range map[string]bool{
		"https://evil.test/":              true,
		"http://a.b.evil.test.:8080/x":    true,
		"https://good.test@evil.test/":    true,
		"https://notevil.test/":           false,
		"https://evil.test.good.test/":    false,
		"https://evil.test@good.test/":    false,
		"https://good.test/?evil.test":    false,
		"https://pages.test/phish/login":  true,
		"https://www.pages.test/phish?x":  true,
		"https://pages.test//%70hish/50%": true,
		"https://pages.test/phishing":     false,
		"https://pages.test/#/phish/":     false,
		"https://video.test/watch?v=bad":  true,
		"https://video.test/watch?v=good": false,
		"mailto:a@evil.test":              false,
	} {
		if _, got := site.Block(target); got != want {
			t.Errorf("Block(%q) = %t", target, got)
		}
	}
}

func TestASnapshotOfTheRulesNeverChanges(t *testing.T) {
	a, b := Block{Host: "x.test", PathPrefix: "/a"}, Block{Host: "x.test", PathPrefix: "/b"}
	before := NewSite(nil, []Block{a})
	after := before.With(nil, []Block{b}, []string{a.Name()})
	for site, want := range map[*Site][2]bool{before: {true, false}, after: {false, true}} {
		_, gotA := site.Block("https://x.test/a")
		_, gotB := site.Block("https://x.test/b")
		if [2]bool{gotA, gotB} != want {
			t.Errorf("generation %d blocks /a: %t, /b: %t", site.Generation(), gotA, gotB)
		}
	}
}

func TestALinkIsActiveFromItsStartUpToItsExpiry(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	l := Link{Settings: Settings{StartsAt: start, ExpiresAt: start.Add(time.Hour)}}
	for offset, want := range map[time.Duration]State{-1: Scheduled, 0: Active, time.Hour - 1: Active, time.Hour: Expired} {
		if got := l.State(start.Add(offset)); got != want {
			t.Errorf("%v after the start: %s, want %s", offset, got, want)
		}
	}
}

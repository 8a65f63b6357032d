package abuse_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator"
	"billet/creator/abuse"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

type site struct{ creatortest.Harness }

// newSite is public, and has the link "bad".
func newSite(t *testing.T) site { return newBusySite(t, "0", 0) }

// newBusySite seems to have so many other reports waiting.
func newBusySite(t *testing.T, limit string, others int) site {
	db := &creatortest.Store{Store: storetest.SQLite(t), Padding: map[string]int{"abuse report": others}}
	h := creatortest.Harness{T: t, DB: db}.Another(func(c *creator.Config) {
		c.Public = true
		if err := c.PublicRateLimit.UnmarshalText([]byte(limit)); err != nil {
			t.Fatal(err)
		}
	})
	h.Create(links.Request{Key: "bad", Settings: link.Settings{URL: "evil.example/login", Options: link.Options{ExpiredURL: "worse.example", ForwardPath: true}}})
	return site{h}
}

func (s site) report(url, reason string) error {
	return s.Abuse.Add(s.Context(), netip.MustParseAddr("192.0.2.1"), url, reason, "")
}

func (s site) waiting() []abuse.Reported {
	s.Helper()
	list, err := s.Abuse.List(s.Context(), creatortest.Admin())
	s.Check(err)
	return list
}

func TestReportsOfOneLinkAreGatheredHoweverItsAddressIsWritten(t *testing.T) {
	s := newSite(t)
	for i, url := range []string{"https://sho.rt/bad", " sho.rt/BAD+ ", "http://SHO.RT/bad?utm=1#top", "sho.rt/bad/deep/path", "sho.rt/bad", "sho.rt/bad", "sho.rt/bad"} {
		s.Check(s.report(url, fmt.Sprint("reason ", max(i, 1))))
	}
	s.Refused(link.NotFound, s.report("sho.rt/unknown", ""))
	s.Refused(link.Invalid, s.report("https://evil.example/login", ""))
	s.Refused(link.OverLimit, s.report("sho.rt/bad", strings.Repeat("x", abuse.MaxReason+1)))
	if list := s.waiting(); len(list) != 1 || list[0].Count != 7 || len(list[0].Reasons) != 5 || fmt.Sprint(list[0].Hosts()) != "[evil.example worse.example]" {
		t.Errorf("got %+v", list)
	}
	_, err := s.Abuse.List(t.Context(), creatortest.Member())
	s.Refused(link.Forbidden, err)
	s.Refused(link.NotFound, site{s.Another()}.report("sho.rt/bad", "on a creator that is not public"))
}

func TestReportsAreLimitedForEachAddressAndInAll(t *testing.T) {
	s := newBusySite(t, "2/h", store.MaxAbuseReports)
	s.Refused(link.Overloaded, s.report("sho.rt/bad", ""))
	s.Refused(link.NotFound, s.report("sho.rt/guess", ""))
	s.Refused(link.RateLimited, s.report("sho.rt/bad", ""))
}

func TestResolvingAReportActsOnItsLinkAndTakesItOffTheList(t *testing.T) {
	for action, want := range map[abuse.Action]link.State{abuse.Disable: link.Disabled, abuse.Block: link.Blocked, abuse.Dismiss: link.Active} {
		s := newSite(t)
		s.Check(s.report("sho.rt/bad", ""))
		id := s.waiting()[0].Name()
		s.Refused(link.Forbidden, s.Abuse.Resolve(t.Context(), creatortest.Member(), id, abuse.Resolution{Action: action}))

		// Its owner deletes it until the storm is over.
		ref := link.Ref{Key: "bad"}
		s.Check(s.Editor.Delete(t.Context(), creatortest.Member(), ref, links.Precondition{}))
		s.Check(s.Abuse.Resolve(t.Context(), creatortest.Admin(), id, abuse.Resolution{Action: action}))
		back, err := s.Editor.Restore(t.Context(), creatortest.Member(), ref, 0, links.Precondition{})
		if got := s.Site.State(back.Link); err != nil || got != want || len(s.waiting()) > 0 {
			t.Errorf("after %s the link is %s, %v", action, got, err)
		}
		s.Refused(link.NotFound, s.Abuse.Resolve(t.Context(), creatortest.Admin(), id, abuse.Resolution{Action: action}))
	}
}

func TestAnOwnerGainsNothingByChangingAReportedLink(t *testing.T) {
	for action, want := range map[abuse.Action]string{abuse.Disable: "disabled false", abuse.Block: "active true"} {
		s := newSite(t)
		s.Check(s.report("sho.rt/bad", ""))
		s.Check(s.Editor.Delete(t.Context(), creatortest.Member(), link.Ref{Key: "bad"}, links.Precondition{}))
		s.Create(links.Request{Key: "bad", Settings: link.Settings{URL: "harmless.example"}})
		s.Check(s.Abuse.Resolve(t.Context(), creatortest.Admin(), s.waiting()[0].Name(), abuse.Resolution{Action: action}))
		_, blocked := s.Site.Snapshot().Block("https://evil.example/")
		if got := fmt.Sprint(s.Site.State(s.Get("bad").Link), " ", blocked); got != want {
			t.Errorf("after %s, the new link's state and the old host's block are %s, want %s", action, got, want)
		}
	}
}

func TestADeletedLinkCanBeReportedWhileItsOwnerCanBringItBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.Check(s.Editor.Delete(t.Context(), creatortest.Member(), link.Ref{Key: "bad"}, links.Precondition{}))
		s.Check(s.report("sho.rt/bad", "in time"))
		s = site{s.Restart(link.UndoTime + time.Second)}
		s.Check(s.report("sho.rt/bad", "too late"))
		if list := s.waiting(); len(list) != 1 || fmt.Sprint(list[0].Reasons) != "[in time]" {
			t.Errorf("got %+v", list)
		}
	})
}

func TestReportsThatCameAfterTheAdminLookedStayOnTheList(t *testing.T) {
	for action, want := range map[abuse.Action]link.State{abuse.Dismiss: link.Active, abuse.Disable: link.Disabled} {
		s := newSite(t)
		s.Check(s.report("sho.rt/bad", "seen"))
		seen := s.waiting()[0]
		s.Check(s.report("sho.rt/bad", "unseen"))
		s.Refused(link.VersionMismatch, s.Abuse.Resolve(t.Context(), creatortest.Admin(), seen.Name(), abuse.Resolution{Action: action, SeenUpTo: seen.LastAt}))
		list := s.waiting()
		if len(list) != 1 || list[0].Count != 2 || s.Site.State(list[0].Link) != want {
			t.Fatalf("after %s, got %+v", action, list)
		}
		s.Check(s.Abuse.Resolve(t.Context(), creatortest.Admin(), seen.Name(), abuse.Resolution{Action: action, SeenUpTo: list[0].LastAt}))
	}
}

func TestAReportHasEveryTargetThatItsLinkHadWhileItWasReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		setRules := func(stem string, count int) {
			time.Sleep(time.Second)
			var rules []link.Rule
			for i := range count {
				rules = append(rules, link.Rule{If: link.Condition{Query: map[string]string{"n": fmt.Sprint(i)}}, URL: fmt.Sprint(stem, i, ".example/page")})
			}
			patch := links.Patch{Fields: []string{"rules"}, Values: link.Settings{Options: link.Options{Rules: rules}}}
			_, err := s.Editor.Edit(t.Context(), creatortest.Member(), link.Ref{Key: "bad"}, patch, links.Precondition{})
			s.Check(err)
			time.Sleep(time.Second)
		}
		setRules("before", 1)
		setRules("during", 30)
		s.Check(s.report("sho.rt/bad", ""))
		if got := s.waiting()[0]; len(got.Hosts()) != 32 || got.FormerTargets != nil {
			t.Errorf("before an edit, the hosts are %q and the former targets %q", got.Hosts(), got.FormerTargets)
		}
		setRules("after", 1)
		setRules("now", 1)
		got := s.waiting()[0]
		if hosts := got.Hosts(); len(got.FormerTargets) != 30 || got.FormerTargets[29] != "https://during29.example/page" || len(hosts) != 33 || !slices.Contains(hosts, "now0.example") {
			t.Errorf("the hosts are %q and the former targets %q", hosts, got.FormerTargets)
		}
	})
}

package web_test

import (
	"net/http"
	"net/netip"
	"testing"

	"billet/creator"
	"billet/creator/abuse"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
)

func TestAddedIsSaidOnlyOfWhatTheFormAdded(t *testing.T) {
	b := adminTab(t)
	form := b.open("admin/domains").fill("host", "go.test")
	form.press("Add a domain").expect(http.StatusOK, "Added.")
	next := form.press("Add a domain").expect(http.StatusOK, "Added.")
	next.fill("host", "GO.test").press("Add a domain").expect(http.StatusOK, "That domain was there already").expectNo("Added.")

	form = b.open("admin/blocks").fill("host", "evil.test", "reason", "Spam")
	form.press("Add a block").expect(http.StatusOK, "Added.")
	form.press("Add a block").expect(http.StatusOK, "Added.")
	form.fill("reason", "Malware").press("Add a block").expect(http.StatusOK, "That block was there already", "Spam").expectNo("Added.")

	_, _, err := b.Blocks.Add(t.Context(), creatortest.Admin(), "worse.test", "", "Spam")
	b.Check(err)
	form.fill("host", "worse.test").press("Add a block").expect(http.StatusOK, "That block was there already")
}

func TestAMembersSecondClickOnRevokeIsNoRefusal(t *testing.T) {
	b := memberTab(t)
	id, _ := b.newToken()
	asking := b.open("admin/tokens/" + id + "/remove")
	asking.press("Revoke").expect(http.StatusOK, "Revoked 1 token.")
	asking.press("Revoke").expect(http.StatusOK, "Removed already")
}

func TestABlockThatWouldStopLinksIsAskedAbout(t *testing.T) {
	b := adminTab(t)
	for _, target := range []string{"docs.test/a/1", "www.docs.test/a/2", "docs.test/b", "otherdocs.test/a", "other.test"} {
		b.Create(creatortest.To(target))
	}
	add := func(host, path string) *tab {
		return b.open("admin/blocks").fill("host", host, "path_prefix", path, "reason", "Phishing").press("Add a block")
	}
	add("docs.test", "/c").expect(http.StatusOK, "Added.")
	add("docs.test", "a/").expect(http.StatusUnprocessableEntity, "Block docs.test/a/?", "It would stop 2 links.")
	add("intranet", "").expect(http.StatusUnprocessableEntity, "any to its subdomains, which cannot be counted")
	asking := add("Docs.test", "").expect(http.StatusUnprocessableEntity, "It would stop 3 links.").expectValues("reason", "Phishing")
	asking.fill("host", "other.test").press("Block it").expect(http.StatusUnprocessableEntity, "It would stop 1 link.")
	if _, blocks := b.Site.Snapshot().Counts(); blocks != 1 {
		t.Fatalf("there are %d blocks before any answer", blocks)
	}
	asking.press("Block it").expect(http.StatusOK, "Added.")
	asking.press("Block it").expect(http.StatusOK, "Added.")
	add("www.docs.test", "").expect(http.StatusOK, "Added.") // which stops none that is not stopped

	b.DB.TooManyToCount = true
	add("other.test", "").expect(http.StatusUnprocessableEntity, "too many links to count").press("Block it").expect(http.StatusOK, "Added.")
}

func TestAReportShowsEveryTargetAndAsksBeforeABlock(t *testing.T) {
	b := newTab(t, func(c *creator.Config) { c.Public = true }).open("sign-in").signIn(creatortest.AdminToken)
	b.Create(creatortest.To("innocent.test/other"))
	bad := b.Create(links.Request{Key: "bad", Settings: link.Settings{URL: "innocent.test", Options: link.Options{
		ExpiredURL: "late.test", Split: []link.Variant{{URL: "innocent.test", Weight: 1}, {URL: "half.test", Weight: 1}},
		Rules: []link.Rule{{If: link.Condition{Systems: []string{"ios"}}, URL: "evil.test/login"}},
	}}}).Link
	report := func() { b.Check(b.Abuse.Add(t.Context(), netip.Addr{}, "sho.rt/bad", "", "")) }
	report()
	page := b.open("admin/abuse").expect(http.StatusOK, "The long URL · Variant 1 https://innocent.test/", "Variant 2 https://half.test/",
		"Rule 1 https://evil.test/login", "Once it has expired https://late.test/").expectNo("have been changed")
	page.follow("Block innocent.test").expect(http.StatusOK, "It would stop 2 links.")

	_, err := b.Editor.Edit(t.Context(), creatortest.Member(), bad.Ref, links.Patch{Fields: []string{"rules"}}, links.Precondition{})
	b.Check(err)
	asking := b.open("admin/abuse").expect(http.StatusOK, "have been changed", "When it was reported https://evil.test/login").
		follow("Block evil.test").expect(http.StatusOK, "No link leads there now.")
	if _, blocks := b.Site.Snapshot().Counts(); blocks != 0 {
		t.Fatalf("there are %d blocks before any answer", blocks)
	}
	report()
	page = asking.press("Block it").expect(http.StatusOK, "The host is blocked. The link was reported again", "evil.test blocked")

	asking = page.follow("Block half.test")
	waiting, err := b.Abuse.List(t.Context(), creatortest.Admin())
	b.Check(err)
	b.open("admin/abuse/"+waiting[0].Name()+"/block?host=unrelated.test").expect(http.StatusNotFound, "does not lead to that host")
	b.Check(b.Abuse.Resolve(t.Context(), creatortest.Admin(), waiting[0].Name(), abuse.Resolution{Action: abuse.Dismiss}))
	asking.press("Block it").expect(http.StatusOK, "nothing more was done").expectNo("is blocked")
}

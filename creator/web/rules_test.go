package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/password"
)

func (b *tab) expectRules(want ...link.Rule) {
	b.Helper()
	if diff := cmp.Diff(want, b.Get("k").Rules); diff != "" {
		b.Fatalf("(-want +got)\n%s", diff)
	}
}

func TestRulesAreAddedMovedAndRemovedInPlainControls(t *testing.T) {
	ios := link.Rule{If: link.Condition{Systems: []string{"ios"}, After: time.Date(2030, 1, 1, 0, 0, 30, 0, time.UTC)}, URL: "https://ios.test/"}
	german := link.Rule{
		If:    link.Condition{Languages: []string{"de"}, Countries: []string{"DE", "AT"}, Query: map[string]string{"a": "b c"}},
		Split: []link.Variant{{URL: "https://x.test/", Weight: 1}, {URL: "https://y.test/", Weight: 1}},
	}
	b := linkTab(t).follow("Rules").fill("rules[0].if.systems", "ios", "rules[0].if.after", "2030-01-01T00:00:30", "rules[0].url", "ios.test").press("Save").
		expect(http.StatusOK, "Saved", "1. iOS · from 2030-01-01 00:00:30 → ios.test/")
	b.expectRules(ios)

	// The new rule is moved up, so its mistake must show at the first place.
	b = b.fill("rules[1].if.languages", "DE", "rules[1].if.countries", "de, uk", "rules[1].if.query", "?a=b c", "rules[1].position", "1",
		"rules[1].split[0].url", "x.test", "rules[1].split[2].url", "y.test").press("Save").
		expect(http.StatusUnprocessableEntity, "Nothing was saved", "write GB").expectValues("rules[0].if.countries", "de, uk", "rules[1].url", "https://ios.test/")
	b = b.fill("rules[0].if.countries", "de at").press("Save").expect(http.StatusOK, "Saved")
	b.expectRules(german, ios)

	b = b.fill("rules[0].position", "2").press("Save")
	b.expectRules(ios, german)
	b.follow("Settings").fill("title", "Only this").press("Save")
	b.expectRules(ios, german)
	b.fill("rules[0].remove", "true").press("Save")
	b.expectRules(german)
	b.fill("rules[1].if.languages", "fr").press("Save").expect(http.StatusPreconditionFailed, "Somebody changed this link", "language fr")
}

func TestASplitIsEditedInRows(t *testing.T) {
	b := linkTab(t).follow("Rules").fill("split[0].url", "x.test", "split[0].weight", "70%").press("Save").expect(http.StatusUnprocessableEntity, "at least 2 targets").
		fill("split[1].url", "y.test").press("Save").expect(http.StatusUnprocessableEntity, "must be a whole number").
		fill("split[1].weight", "30").press("Save").expect(http.StatusOK, "Saved")
	if diff := cmp.Diff([]link.Variant{{URL: "https://x.test/", Weight: 70}, {URL: "https://y.test/", Weight: 30}}, b.Get("k").Split); diff != "" {
		t.Error(diff)
	}
	if b.fill("split[0].url", "", "split[1].url", "").press("Save"); b.Get("k").Split != nil {
		t.Error("the split is still there")
	}
}

func TestAPasswordIsSetKeptAndRemoved(t *testing.T) {
	b := linkTab(t).fill("password", "sesame").press("Save").expectValues("password", "").fill("title", "New").press("Save")
	if !password.Matches(b.Get("k").PasswordHash, "sesame") {
		t.Error("the password is not set")
	}
	if b.fill("remove_password", "true").press("Save"); b.Get("k").PasswordHash != "" {
		t.Error("the password is not removed")
	}
}

func TestALinkIsTriedOnItsPage(t *testing.T) {
	b := memberTab(t)
	rules := []link.Rule{{If: link.Condition{Systems: []string{"android"}, Countries: []string{"DE"}}, URL: "android.test"}}
	b.Create(links.Request{Key: "c/spring", Password: "x", Settings: link.Settings{URL: "a.test", Options: link.Options{Rules: rules}}})
	b.open("links").follow("sho.rt/").follow("Rules").fill("visitor", "android", "country", "de").press("Try").
		expect(http.StatusOK, "Rule 1 matches. This visitor is asked for the password, and then goes to: https://android.test/").
		fill("country", "Germany").press("Try").expect(http.StatusUnprocessableEntity, "is not a country's ISO code")
}

func TestARuleThatIsNotSavedYetIsTriedAndKept(t *testing.T) {
	b := linkTab(t).follow("Rules").fill("rules[0].if.countries", "uk", "rules[0].url", "gb.test", "country", "GB").
		press("Try").expect(http.StatusUnprocessableEntity, "write GB").
		fill("rules[0].if.countries", "gb").press("Try").expect(http.StatusOK, "Rule 1 matches. This visitor goes to: https://gb.test/")
	b.expectRules()
	b.press("Save").expect(http.StatusOK, "Saved")
	b.expectRules(link.Rule{If: link.Condition{Countries: []string{"GB"}}, URL: "https://gb.test/"})
}

func TestADomainIsKeptForOwnersAsAPersonListsThem(t *testing.T) {
	b := adminTab(t).open("admin/domains/default")
	b.newToken()
	saved := b.fill("owners", "shop, suport").press("Save").expect(http.StatusOK, "Saved").expectValues("owners", "shop\r\nsuport")
	if warning := textOf(saved.find("p", "The owner")); !strings.Contains(warning, "suport") {
		t.Errorf("the warning is %q", warning)
	}
	b.fill("owners", "legal").press("Save").expect(http.StatusPreconditionFailed, "Somebody changed this domain", "Kept for legal shop suport")
}

func TestADomainsPagesAreEditedByAnAdmin(t *testing.T) {
	b := adminTab(t).open("admin/domains").follow("Settings of the default domain")
	b.fill("home_url", "home.test", "assetlinks", "{").press("Save").expect(http.StatusUnprocessableEntity, "is not JSON").
		fill("assetlinks", "[ 1 ]").press("Save").expect(http.StatusOK, "Saved")
	b.fill("not_found_url", "lost.test").press("Save") // from a page that was opened before
	domain, err := b.Domains.Get(t.Context(), creatortest.Admin(), "default")
	if want := (link.DomainPages{HomeURL: "https://home.test/", NotFoundURL: "https://lost.test/", AssetLinks: "[1]"}); err != nil || domain.DomainPages != want {
		t.Errorf("got %+v, %v", domain, err)
	}
	memberTab(t).open("admin/domains/default").expect(http.StatusForbidden)
}

func TestRulesAndVariantsAreNamedInTheForm(t *testing.T) {
	b := linkTab(t).follow("Rules").fill("rules[0].if.systems", "ios", "rules[0].url", "ios.test", "rules[0].name", " <b>App</b> ",
		"split[0].url", "x.test", "split[0].name", "split[1]", "split[1].url", "y.test").press("Save").
		expect(http.StatusUnprocessableEntity, "which reports use for clicks without a name").
		fill("split[0].name", "Blue button").press("Save").expect(http.StatusOK, "Saved", "iOS → <b>App</b>: ios.test/")
	b.follow("Settings").fill("title", "Only this").press("Save")
	b.expectRules(link.Rule{If: link.Condition{Systems: []string{"ios"}}, URL: "https://ios.test/", Name: "<b>App</b>"})
	if diff := cmp.Diff([]link.Variant{{URL: "https://x.test/", Weight: 1, Name: "Blue button"}, {URL: "https://y.test/", Weight: 1}}, b.Get("k").Split); diff != "" {
		t.Error(diff)
	}
}

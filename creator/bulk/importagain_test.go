package bulk_test

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator"
	"billet/creator/abuse"
	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/transfer"
)

var (
	updating  = bulk.ImportOptions{Update: true}
	insisting = bulk.ImportOptions{Update: true, Force: true}
)

// expectTitles takes each link's target and title, in alphabetical order.
func expectTitles(h creatortest.Harness, want string) {
	h.Helper()
	var got []string
	for _, l := range h.List(search.Filter{}) {
		got = append(got, strings.Trim(strings.TrimPrefix(l.URL, "https://"), "/")+" "+l.Title)
	}
	if slices.Sort(got); strings.Join(got, ", ") != want {
		h.Fatalf("the links are %q, want %q", strings.Join(got, ", "), want)
	}
}

func retarget(h creatortest.Harness, ref link.Ref, url string) {
	h.Helper()
	_, err := h.Editor.Edit(h.Context(), creatortest.Member(), ref, links.Patch{Fields: []string{"url"}, Values: link.Settings{URL: url}}, links.Precondition{})
	h.Check(err)
}

func TestARowThatIsOlderThanItsLinkFailsUnlessTheCallerInsists(t *testing.T) {
	for _, format := range []transfer.Format{transfer.CSV, transfer.JSONLines} {
		h, member := creatortest.New(t), creatortest.Member()
		mustImport(h, member, bulk.ImportOptions{}, "key,url,title,created\na,a.test,Old,2024-01-01\nb,broken.test,Old,2025-01-01\n", 2, 0)
		var exported strings.Builder
		h.Check(h.Exporter.Export(t.Context(), member, bulk.ExportOptions{Format: format}, &exported))
		retarget(h, link.Ref{Key: "b"}, "mended.test")
		file := strings.ReplaceAll(exported.String(), "Old", "New")

		mustImport(h, member, bulk.ImportOptions{Update: true, DryRun: true}, file, 0, 0, "2 version_mismatch")
		mustImport(h, member, updating, file, 0, 0, "2 version_mismatch")
		mustImport(h, member, updating, file, 0, 1, "2 version_mismatch") // as after an interruption
		expectTitles(h, "a.test New, mended.test Old")
		mustImport(h, member, insisting, file, 0, 1)
		expectTitles(h, "a.test New, broken.test New")
	}
}

func TestAFileWithoutKeysMakesNoLinkTwiceWhateverHasBecomeOfIt(t *testing.T) {
	h, member := creatortest.New(t), creatortest.Member()
	const file = "url,title\nkept.test,Tilte\ndeleted.test,Tilte\nbroken.test,Tilte\ngiven.test,Tilte\n"
	mustImport(h, member, bulk.ImportOptions{}, file, 4, 0)
	refTo := func(url string) link.Ref { return h.List(search.Filter{URL: url})[0].Ref }
	h.Check(h.Editor.Delete(t.Context(), member, refTo("deleted.test"), links.Precondition{}))
	retarget(h, refTo("broken.test"), "mended.test")
	_, err := h.Editor.Edit(t.Context(), creatortest.Admin(), refTo("given.test"), links.Patch{Owner: new("ads")}, links.Precondition{})
	h.Check(err)

	for _, o := range []bulk.ImportOptions{{}, updating, {DryRun: true}} {
		if sum := mustImport(h, member, o, file, 0, 4); sum.Warnings != 3 {
			t.Errorf("%+v gave %+v", o, sum)
		}
	}
	corrected := strings.ReplaceAll(file, "Tilte", "Title")
	mustImport(h, member, bulk.ImportOptions{Update: true, DryRun: true}, corrected, 0, 2)
	expectTitles(h, "given.test Tilte, kept.test Tilte, mended.test Tilte")
	mustImport(h, member, updating, corrected, 0, 2)
	for _, o := range []bulk.ImportOptions{updating, {}} {
		mustImport(h, member, o, corrected, 0, 4)
	}
	mustImport(h, member, updating, file, 0, 4) // the older file again
	expectTitles(h, "given.test Tilte, kept.test Title, mended.test Title")
}

func TestAnUpdateWithoutKeysTellsLinksToOneTargetApartOrAsks(t *testing.T) {
	h, member := creatortest.New(t), creatortest.Member()
	h.Create(links.Request{Key: "chosen", Settings: link.Settings{URL: "a.test", Title: "Chosen"}})
	mustImport(h, member, updating, "url,title\na.test,Mail\na.test,Poster\n", 2, 0)
	mustImport(h, member, updating, "url,title\na.test,Mail\na.test,Posters\n", 0, 1)
	mustImport(h, member, updating, "url,title\na.test,Mails\na.test,Posters\n", 0, 1, "2 invalid")
	mustImport(h, member, updating, "url,title,external id\na.test,Ann,1\na.test,Bob,2\n", 2, 0)
	mustImport(h, member, updating, "url,title,external id\nb.test,Anne,1\na.test,Bob,2\n", 0, 1)
	expectTitles(h, "a.test Bob, a.test Chosen, a.test Mail, a.test Posters, b.test Anne")
}

// warnings keeps those of an import.
type warnings struct {
	creatortest.Unwatched
	texts []string
}

func (w *warnings) Row(o bulk.Outcome) error {
	if o.Err != nil {
		return o.Err
	}
	if o.Warning != "" {
		w.texts = append(w.texts, o.Warning)
	}
	return nil
}

func restore(h creatortest.Harness, backup string) string {
	h.Helper()
	var w warnings
	_, err := h.Importer.Import(h.Context(), creatortest.Admin(), strings.NewReader(backup), bulk.ImportOptions{}, &w)
	h.Check(err)
	return strings.Join(w.texts, "\n")
}

func TestARestoreCompletesADomainThatWasAddedFirstAndSaysWhatDiffers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, h, admin := creatortest.New(t), creatortest.New(t), creatortest.Admin()
		_, _, err := old.Domains.Add(t.Context(), admin, "go.test", site.PagesPatch{Owners: &[]string{"ads"}, HomeURL: new("home.test"), NotFoundURL: new("old.test")})
		h.Check(err)
		_, _, err = h.Domains.Add(t.Context(), admin, "go.test", site.PagesPatch{NotFoundURL: new("new.test")})
		h.Check(err)
		backup := mustExport(old, admin)
		expect := func(warning, want string) {
			t.Helper()
			warned := restore(h, backup)
			d, err := h.Domains.Get(t.Context(), admin, "go.test")
			if got := fmt.Sprint(d.Owners, " ", d.HomeURL, " ", d.NotFoundURL); err != nil || got != want || !strings.Contains(warned, warning) {
				t.Errorf("got %s, %v, and the warning %q", got, err, warned)
			}
		}
		expect(`here: its not_found_url is "https://new.test/" here and "https://old.test/" in the file`, "[ads] https://home.test/ https://new.test/")
		_, err = h.Domains.Get(t.Context(), creatortest.Member(), "go.test")
		h.Refused(link.NotFound, err)

		_, err = h.Domains.Edit(t.Context(), admin, "go.test", site.PagesPatch{Owners: &[]string{}})
		h.Check(err)
		expect(`its list of owners is "" here and "ads" in the file`, "[] https://home.test/ https://new.test/")
	})
}

func TestABackupHasTheSitesHistoryReportsPeopleAndLastUses(t *testing.T) {
	configure := func(c *creator.Config) { c.Public, c.SSO.Map = true, []string{"staff=shop:member"} }
	old, h, admin := creatortest.New(t, configure), creatortest.New(t, configure), creatortest.Admin()
	session, err := old.Sessions.StartForPerson(t.Context(), auth.Identity{ID: "17", Address: "ada@corp.test", Groups: []string{"staff"}})
	h.Check(err)
	ada, err := old.Sessions.Verify(t.Context(), session)
	h.Check(err)
	token, secret, err := old.Tokens.Create(t.Context(), ada, auth.TokenRequest{Role: account.Member})
	h.Check(err)
	usedAt := link.Now().Add(-time.Hour)
	h.Check(auth.StoreUse(t.Context(), old.DB, account.TokenUse{Token: token.ID, At: usedAt}))
	for _, letter := range "ab" { // a change between two of the largest files is longer than a row may be
		file := link.JSONText(`["` + strings.Repeat(`\"`, 8000) + string(letter) + `"]`)
		_, err = old.Domains.Edit(t.Context(), admin, "default", site.PagesPatch{AssetLinks: &file})
		h.Check(err)
	}
	old.Create(links.Request{Key: "bad", Settings: link.Settings{URL: "evil.test"}})
	h.Check(old.Abuse.Add(t.Context(), netip.Addr{}, "sho.rt/bad", "phishing", ""))
	backup := mustExport(old, admin)
	time.Sleep(2 * time.Millisecond) // ids have whole milliseconds

	for range 2 {
		restore(h, backup)
	}
	tokens, tokensErr := h.Tokens.List(t.Context(), admin, auth.TokenFilter{})
	reports, reportsErr := h.Abuse.List(t.Context(), admin)
	changes, _, historyErr := h.SiteHistory.Page(t.Context(), admin, "", 0)
	_, err = h.Authenticator.Authenticate(t.Context(), secret)
	h.Check(errors.Join(tokensErr, reportsErr, historyErr, err))
	// The import's own two changes follow the three that it brought.
	if !tokens[0].LastUsedAt.Equal(usedAt) || len(reports) != 1 || reports[0].Reasons[0] != "phishing" || len(changes) != 5 || changes[4].By != "ada@corp.test" {
		t.Errorf("got %+v\n%+v\nand %d changes", tokens, reports, len(changes))
	}

	h.Check(old.Abuse.Resolve(t.Context(), admin, reports[0].Name(), abuse.Resolution{Action: abuse.Dismiss}))
	restore(old, backup)
	if reports, err := old.Abuse.List(t.Context(), admin); err != nil || len(reports) > 0 {
		t.Errorf("a report that was dismissed is back: %+v, %v", reports, err)
	}
}

package bulk_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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

const campaign = "key,url,title,tags,created\na,a.test/1,A,\"Spring,keep\",2024-01-01\nb,a.test/2,B,spring,2024-02-01\nc,a.test/3,C,spring,2024-03-01\nd,a.test/4,D,autumn,2024-04-01\n"

func spring() search.Filter { return search.Filter{Tags: []string{"spring"}} }

func patch(p links.Patch) links.BulkEdit { return links.BulkEdit{Patch: p} }

// expectUpdate takes the counts, and then each failure as "key code" and each warning as "key warning".
func expectUpdate(h creatortest.Harness, caller auth.Principal, update bulk.Update, want string) {
	h.Helper()
	var failed []string
	sum, err := h.Updater.Update(h.Context(), caller, update, bulk.UpdateWatcher{Link: func(l bulk.UpdatedLink) error {
		if l.Refusal != nil {
			failed = append(failed, l.Key+" "+string(l.Refusal.Code))
		}
		if l.Warning != "" {
			failed = append(failed, l.Key+" warning")
		}
		return nil
	}})
	slices.Sort(failed)
	if got := fmt.Sprintf("{%d %d %d} %v", sum.Matched, sum.Changed, sum.Failed, failed); err != nil || got != want || sum.Warnings != int64(strings.Count(want, "warning")) {
		h.Fatalf("got %s, %v; want %s", got, err, want)
	}
}

func expectLinks(h creatortest.Harness, want string) {
	h.Helper()
	var got []string
	for _, l := range h.List(search.Filter{}) {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(l.Key, " v", l.Version, " ", l.Title, " ", l.Tags, " ", l.Disabled)), " "))
	}
	if slices.Sort(got); strings.Join(got, "; ") != want {
		h.Fatalf("got  %s\nwant %s", strings.Join(got, "; "), want)
	}
}

func TestAnUpdateChangesWhatMatchesAndNamesWhatItCannot(t *testing.T) {
	h := creatortest.New(t)
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, campaign, 4, 0)
	mustImport(h, creatortest.Admin(), bulk.ImportOptions{}, "key,url,tags\ne,a.test,spring\n", 1, 0)
	expectUpdate(h, creatortest.Admin(), bulk.Update{Refs: []link.Ref{{Key: "c"}, {Key: "z"}}, BulkEdit: patch(links.Patch{Disabled: new(true)})}, "{2 1 1} [z not_found]")

	rename := bulk.Update{Filter: spring(), BulkEdit: patch(links.Patch{AddTags: []string{"old"}, RemoveTags: []string{"SPRING"}})}
	rename.DryRun = true
	expectUpdate(h, creatortest.Member(), rename, "{3 2 1} [c forbidden]")
	rename.DryRun = false
	expectUpdate(h, creatortest.Member(), rename, "{3 2 1} [c forbidden]")
	expectUpdate(h, creatortest.Member(), rename, "{1 0 1} [c forbidden]")
	expectLinks(h, "a v2 A [keep old]; b v2 B [old]; c v2 C [spring] admin; d v1 D [autumn]; e v1 [spring]")

	february, err := search.ParseFilter(map[string][]string{"created_from": {"2024-02-01"}, "created_to": {"2024-02-29"}}, time.UTC)
	h.Check(err)
	expectUpdate(h, creatortest.Member(), bulk.Update{Filter: february, BulkEdit: links.BulkEdit{Delete: true}}, "{1 1 0} []")
	expectLinks(h, "a v2 A [keep old]; c v2 C [spring] admin; d v1 D [autumn]; e v1 [spring]")
}

func TestAnUpdateThatCouldNeverWorkIsRefusedWhole(t *testing.T) {
	h := creatortest.New(t)
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, campaign, 4, 0)
	disable := patch(links.Patch{Disabled: new(true)})
	for says, update := range map[string]bulk.Update{
		"filter: must not be empty":       {Filter: search.Filter{Search: " \u0301", Tags: []string{""}}, BulkEdit: disable},
		"nothing to change":               {Filter: spring()},
		"cannot go with":                  {Filter: spring(), BulkEdit: links.BulkEdit{Delete: true, Patch: disable.Patch}},
		"redirect_status":                 {Filter: spring(), BulkEdit: patch(links.Patch{Fields: []string{"redirect_status"}, Values: link.Settings{Status: 200}})},
		"only an admin may give":          {Filter: spring(), BulkEdit: patch(links.Patch{Owner: new("other")})},
		"replace.from: must not be empty": {Filter: spring(), BulkEdit: replace(" ", "a.test")},
		"replace.to: must not be empty":   {Filter: spring(), BulkEdit: replace("a.test", "")},
		"replace.to: the scheme":          {Filter: spring(), BulkEdit: replace("a.test", "javascript:")},
		"replace.to: is the same":         {Filter: spring(), BulkEdit: replace("A.test", "https://a.test:443/")},
		"delete: cannot go with":          {Filter: spring(), BulkEdit: links.BulkEdit{Delete: true, Replace: &links.Replacement{From: "a.test", To: "b.test"}}},
		"replace: cannot go with":         {Filter: spring(), BulkEdit: links.BulkEdit{Patch: setURL("c.test").Patch, Replace: &links.Replacement{From: "a.test", To: "b.test"}}},
		"expect: must be 0 or more":       {Filter: spring(), BulkEdit: disable, Expect: new(int64(-1))},
		"is 3, not the expected 0":        {Filter: spring(), BulkEdit: disable, Expect: new(int64(0))},
		"is 3, not the expected 4":        {Filter: spring(), BulkEdit: disable, Expect: new(int64(4))},
		"is 1, not the expected 2":        {Refs: []link.Ref{{Key: "a"}}, BulkEdit: disable, Expect: new(int64(2))},
		"only an admin may see":           {Filter: search.Filter{Owner: "other"}, BulkEdit: disable},
	} {
		if sum, err := h.Updater.Update(t.Context(), creatortest.Member(), update, bulk.UpdateWatcher{}); sum.Matched > 0 || !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("got %+v, %v; want %q", sum, err, says)
		}
	}
}

func TestAnUpdateThatDiesAtAnyStepIsFinishedByTheNext(t *testing.T) {
	handOver := bulk.Update{Filter: search.Filter{Owner: "shop"}, BulkEdit: patch(links.Patch{Owner: new("heir"), AddTags: []string{"x"}})}
	for step, died := int64(1), true; died; step += 3 {
		h := creatortest.New(t)
		mustImport(h, creatortest.Member(), bulk.ImportOptions{}, campaign, 4, 0)
		var calls atomic.Int64
		h.DB.Hook = func(string) error {
			if calls.Add(1) >= step {
				return creatortest.ErrCrash
			}
			return nil
		}
		_, err := h.Updater.Update(t.Context(), creatortest.Admin(), handOver, bulk.UpdateWatcher{})
		died, h.DB.Hook = errors.Is(err, creatortest.ErrCrash) || errors.Is(err, context.Canceled), nil
		_, err = h.Updater.Update(t.Context(), creatortest.Admin(), handOver, bulk.UpdateWatcher{})
		h.Check(err)
		expectLinks(h, "a v2 A [Spring keep x]; b v2 B [spring x]; c v2 C [spring x]; d v2 D [autumn x]")
		if left, got := h.List(search.Filter{Owner: "shop"}), h.List(search.Filter{Owner: "heir"}); len(left) > 0 || len(got) != 4 {
			t.Fatalf("after a death at step %d, %d links are left and %d arrived", step, len(left), len(got))
		}
	}
}

func TestAnImportWithUpdateAppliesAnEditedSpreadsheet(t *testing.T) {
	h := creatortest.New(t)
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, campaign, 4, 0)
	mustImport(h, creatortest.Admin(), bulk.ImportOptions{}, "key,url\ne,a.test\n", 1, 0)
	expectUpdate(h, creatortest.Member(), bulk.Update{Refs: []link.Ref{{Key: "d"}}, BulkEdit: patch(links.Patch{Disabled: new(true), Password: new("secret")})}, "{1 1 0} []")
	expectUpdated := func(caller auth.Principal, dryRun bool, file string, updated, created, existing int64, failed ...string) {
		t.Helper()
		if sum := mustImport(h, caller, bulk.ImportOptions{Update: true, DryRun: dryRun}, file, created, existing, failed...); sum.Updated != updated {
			t.Fatalf("%d links were updated, want %d", sum.Updated, updated)
		}
	}

	// A column that is not there changes nothing, and an empty cell clears.
	const file = "Key;URL;Title\na;a.test/1;New\nb;a.test/2;\nc;a.test/3;C\nd;a.test/moved;D\ne;a.test/mine;\nf;a.test/6;F\na;a.test/1;Rival\n"
	expectUpdated(creatortest.Member(), true, file, 3, 1, 1, "6 key_taken", "8 invalid")
	expectUpdated(creatortest.Member(), false, file, 3, 1, 1, "6 key_taken", "8 invalid")
	expectUpdated(creatortest.Member(), false, file, 0, 0, 5, "6 key_taken", "8 invalid")
	expectLinks(h, "a v2 New [Spring keep]; b v2 [spring]; c v1 C [spring]; d v3 D [autumn] owner; e v1 []; f v1 F []")
	if d := h.Get("d"); d.URL != "https://a.test/moved" || d.PasswordHash == "" {
		t.Errorf("got %+v, want the new target behind the old password", d.Settings)
	}

	var exported strings.Builder
	h.Check(h.Exporter.Export(t.Context(), creatortest.Admin(), bulk.ExportOptions{Format: transfer.CSV}, &exported))
	expectUpdated(creatortest.Admin(), false, exported.String(), 0, 0, 6)
	expectUpdated(creatortest.Admin(), false, strings.Replace(exported.String(), ",true,shop,", ",FALSE,shop,", 1), 1, 0, 5)
	expectLinks(h, "a v2 New [Spring keep]; b v2 [spring]; c v1 C [spring]; d v4 D [autumn]; e v1 []; f v1 F []")
}

func TestAnImportKeepsOffADomainThatIsKeptForOthers(t *testing.T) {
	h := creatortest.New(t)
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, "key,url\nold,a.test\n", 1, 0)
	_, err := h.Domains.Edit(t.Context(), creatortest.Admin(), site.DefaultDomain, site.PagesPatch{Owners: &[]string{"legal"}})
	h.Check(err)
	for _, dryRun := range []bool{true, false} {
		mustImport(h, creatortest.Member(), bulk.ImportOptions{DryRun: dryRun}, "key,url\nold,a.test\nnew,a.test\n,b.test\n", 0, 1, "3 forbidden", "4 forbidden")
	}
}

func TestAnExportCarriesHistoryAndAPurgeErasesIt(t *testing.T) {
	h := creatortest.New(t)
	l := h.Create(links.Request{Key: "a", Settings: link.Settings{URL: "a.test/first-secret"}})
	moved := patch(links.Patch{Fields: []string{"url"}, Values: link.Settings{URL: "a.test/second"}})
	expectUpdate(h, creatortest.Member(), bulk.Update{Refs: []link.Ref{l.Ref}, BulkEdit: moved}, "{1 1 0} []")
	h.Check(h.Editor.Delete(t.Context(), creatortest.Admin(), l.Ref, links.Precondition{}))
	file := mustExport(h, creatortest.Admin())

	copied := creatortest.New(t)
	mustImport(copied, creatortest.Admin(), bulk.ImportOptions{}, strings.Replace(file, `"version":2`, `"version":1`, 1), 0, 0, "2 invalid")
	mustImport(copied, creatortest.Admin(), bulk.ImportOptions{}, file, 1, 0)
	if again := mustExport(copied, creatortest.Admin()); again != file {
		t.Fatalf("the copy exports\n%s\nand not\n%s", again, file)
	}
	if back, err := copied.Editor.Restore(t.Context(), creatortest.Member(), l.Ref, 1, links.Precondition{}); err != nil || back.URL != l.URL || back.Version != 4 {
		t.Errorf("going back in the copy gave %+v, %v", back, err)
	}

	// A member's file cannot put a change in another's name.
	own := creatortest.New(t)
	mustImport(own, auth.Principal{ID: "importer", Owner: "shop", Role: account.Member}, bulk.ImportOptions{}, file, 1, 0)
	if got := mustExport(own, creatortest.Admin()); strings.Count(got, `"by":"importer"`) != 3 {
		t.Errorf("a member's import gave %s", got)
	}

	_, err := bulk.Purge(t.Context(), h.DB, bulk.PurgeOptions{EndedBefore: time.Now().Add(time.Second)}, func(bulk.PurgeSummary) {})
	h.Check(err)
	if left, err := h.DB.Revisions(t.Context(), l.ID, 99, 99); err != nil || len(left) > 0 || strings.Contains(mustExport(h, creatortest.Admin()), "a.test") {
		t.Errorf("the purge left %v, %v", left, err)
	}
	_, err = h.Editor.Restore(t.Context(), creatortest.Member(), l.Ref, 1, links.Precondition{})
	h.Refused(link.NotFound, err)
}

func TestAPurgeSparesALinkThatIsBroughtBackMeanwhile(t *testing.T) {
	h := creatortest.New(t)
	l := h.Create(creatortest.To("a.test"))
	h.Click(time.Now(), l.Link)
	h.Check(h.Editor.Delete(t.Context(), creatortest.Member(), l.Ref, links.Precondition{}))
	sum, err := bulk.Purge(t.Context(), meddling{h.DB, func() {
		_, err := h.Editor.Restore(t.Context(), creatortest.Member(), l.Ref, 0, links.Precondition{})
		h.Check(err)
	}}, bulk.PurgeOptions{EndedBefore: time.Now().Add(time.Second)}, func(bulk.PurgeSummary) {})
	if clicks := h.Get(l.Key).Clicks; err != nil || sum.Spared != 1 || clicks != 1 {
		t.Errorf("got %+v, %v, and the link has %d clicks", sum, err, clicks)
	}
}

func TestAnOldOrForeignSpreadsheetUndoesNoProtectionAndHitsNoOtherLink(t *testing.T) {
	h, update := creatortest.New(t), bulk.ImportOptions{Update: true}
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, campaign, 4, 0)
	var old strings.Builder
	h.Check(h.Exporter.Export(t.Context(), creatortest.Admin(), bulk.ExportOptions{Format: transfer.CSV}, &old))
	expectUpdate(h, creatortest.Admin(), bulk.Update{Refs: []link.Ref{{Key: "a"}}, BulkEdit: patch(links.Patch{Disabled: new(true), Password: new("secret")})}, "{1 1 0} []")
	// This is how a German Excel saves it.
	mustImport(h, creatortest.Admin(), update, strings.ReplaceAll(old.String(), "false", "FALSCH"), 0, 4)
	mustImport(h, creatortest.Member(), update, "short url,long url\nhttps://bit.ly/b,other.test\n", 0, 0, "2 invalid")
	mustImport(h, creatortest.Admin(), update, "key,url\nb,other.test\n", 0, 0, "2 key_taken")

	_, _, err := h.Blocks.Add(t.Context(), creatortest.Admin(), "a.test", "", "")
	h.Check(err)
	mustImport(h, creatortest.Member(), update, "short url,long url,title\nhttps://sho.rt/b,a.test/2,Blocked\nsho.rt/c,a.test/new,\nsho.rt/e,a.test,\n", 0, 0, "3 target_blocked", "4 target_blocked")
	expectLinks(h, "a v2 A [Spring keep] admin; b v2 Blocked [spring]; c v1 C [spring]; d v1 D [autumn]")
}

func TestASpreadsheetsExternalIDIsEditedInItsOwnColumn(t *testing.T) {
	for _, c := range []struct{ stored, exported, saved, want string }{
		{"order-1", "order-1", "order-2", "order-2"},
		{"order-1", "order-1", "", ""},
		{"", "", "order-1", "order-1"},
		{"=1+1", "'=1+1", "'=1+1", "=1+1"},
		{"1000001", "1000001", "1000002", "1000002"},
		{"007", "007", "7", "007"},
		{"1234567890123456789", "1234567890123456789", "1.23457E+18", "1234567890123456789"},
		{"1234567890123456789", "1234567890123456789", "1234567890123450000", "1234567890123456789"},
	} {
		h := creatortest.New(t)
		h.Create(links.Request{Key: "a", Settings: link.Settings{URL: "a.test", Options: link.Options{ExternalID: c.stored}}})
		var file strings.Builder
		h.Check(h.Exporter.Export(t.Context(), creatortest.Member(), bulk.ExportOptions{Format: transfer.CSV}, &file))
		start, isLast := strings.CutSuffix(file.String(), ","+c.exported+"\n")
		if !isLast {
			t.Fatalf("%q does not end in %s", file.String(), c.exported)
		}
		var unchanged int64
		if c.want == c.stored {
			unchanged = 1
		}
		mustImport(h, creatortest.Member(), bulk.ImportOptions{Update: true}, start+","+c.saved+"\n", 0, unchanged)
		if got := h.Get("a").ExternalID; got != c.want {
			t.Errorf("%q saved as %q became %q, want %q", c.stored, c.saved, got, c.want)
		}
	}
}

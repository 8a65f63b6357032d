package bulk_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/reports"
	"billet/creator/search"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/transfer"
	"billet/internal/units"
)

// failures keeps each failed row as "line code".
type failures []string

func (f *failures) Progress(bulk.ImportSummary) error { return nil }

func (f *failures) Row(o bulk.Outcome) error {
	if o.Err != nil {
		*f = append(*f, fmt.Sprint(o.Line, " ", o.Err.Code))
	}
	return nil
}

// mustImport checks the links created and already there, and the rows that fail.
func mustImport(h creatortest.Harness, caller auth.Principal, o bulk.ImportOptions, file string, created, existing int64, failed ...string) bulk.ImportSummary {
	h.Helper()
	var got failures
	sum, err := h.Importer.Import(h.Context(), caller, strings.NewReader(file), o, &got)
	h.Check(err)
	if sum.Created != created || sum.Existing != existing || sum.Failed != int64(len(failed)) || !slices.Equal(got, failed) {
		h.Fatalf("got %+v and the failures %q; want %d created, %d there and %q", sum, got, created, existing, failed)
	}
	return sum
}

func mustExport(h creatortest.Harness, caller auth.Principal) string {
	h.Helper()
	var out strings.Builder
	h.Check(h.Exporter.Export(h.Context(), caller, bulk.ExportOptions{Format: transfer.JSONLines}, &out))
	return out.String()
}

// addDomains does not wait for redirectors, as adding one through the creator would.
func addDomains(h creatortest.Harness, hosts ...string) {
	for _, host := range hosts {
		_, err := store.Domains.Add(h.Context(), h.DB, link.Domain{Host: host})
		h.Check(errors.Join(err, h.DB.PublishNotice(h.Context(), link.NewNotice(link.AboutDomain, host))))
	}
	h.Site.Follower.CatchUp(time.Now())
}

func backup(h creatortest.Harness) string {
	file, err := os.ReadFile("../../internal/transfer/testdata/format-1.jsonl")
	h.Check(err)
	return string(file)
}

func TestAnImportKeepsWhatTheFileSaysAndOverwritesNothing(t *testing.T) {
	h := creatortest.New(t, func(c *creator.Config) { _ = c.Retention.UnmarshalText([]byte("1d")) })
	addDomains(h, "go.test")
	_, _, err := h.Blocks.Add(t.Context(), creatortest.Admin(), "bad.test", "", "")
	h.Check(err)
	for _, key := range []string{"taken", "gone"} {
		_, err = h.Maker.Create(t.Context(), creatortest.Admin(), links.Request{Settings: link.Settings{URL: "a.test"}, Key: key}, "")
		h.Check(err)
	}
	h.Check(h.Editor.Delete(t.Context(), creatortest.Admin(), link.Ref{Key: "gone"}, links.Precondition{}))

	const file = `short url,url,created,expires,clicks
bit.test/aB1,a.test/1,2019-05-01,,7
bit.test/ab1,a.test/2,2021-05-01,2022-01-01,
go.test/aB1,a.test/3,2020-05-01,,
other.test/aB1,a.test/4,,,
other.test/ab1,a.test/2,,,
taken,a.test,,,
gone,a.test,,,
TAKEN,a.test,,,
x,bad.test,,,
y,javascript:alert(1),,,
z,a.test,2999-01-01,,
,a.test/5,2018-05-01,2019-01-01,3
,a.test/5,2018-05-01,2019-01-01,3
`
	failed := []string{"5 key_taken", "7 key_taken", "8 key_taken", "9 key_taken", "10 target_blocked", "11 invalid", "12 invalid"}
	before := mustExport(h, creatortest.Admin())
	planned := mustImport(h, creatortest.Member(), bulk.ImportOptions{DryRun: true}, file, 4, 2, failed...)
	if after := mustExport(h, creatortest.Admin()); after != before {
		t.Errorf("a dry run wrote %s", cmp.Diff(before, after))
	}
	sum := mustImport(h, creatortest.Member(), bulk.ImportOptions{}, file, 4, 2, failed...)
	if want := []bulk.HostCount{{Host: "bit.test", Links: 2}, {Host: "go.test", Domain: "go.test", Links: 1}, {Host: "other.test", Links: 1}}; !slices.Equal(sum.Hosts, want) || !slices.Equal(planned.Hosts, want) {
		t.Errorf("the hosts are %v, and %v in the dry run", sum.Hosts, planned.Hosts)
	}
	var got []string
	for _, l := range h.List(search.Filter{Owner: creatortest.Member().Owner}) {
		got = append(got, fmt.Sprint(l.URL, " ", l.CreatedAt.Year(), " ", l.ExpiresAt.Year(), " ", l.Clicks, " ", l.Imported))
	}
	if diff := cmp.Diff([]string{
		"https://a.test/2 2021 2022 0 true", "https://a.test/3 2020 1 0 true", "https://a.test/1 2019 1 7 true", "https://a.test/5 2018 2019 3 false",
	}, got); diff != "" {
		t.Error(diff)
	}
	for r, want := range map[clicks.Range]int64{{Zone: time.UTC}: 7, {Zone: time.UTC, From: time.Now()}: 0} {
		if stats, err := h.Reporter.ForLink(t.Context(), h.Get("aB1").Link, reports.Period{Range: r}); err != nil || stats.Clicks != want {
			t.Errorf("from %v: %d clicks, %v; want %d", r.From, stats.Clicks, err, want)
		}
	}

	// What its owner does to a link afterwards also stands.
	_, err = h.Editor.Edit(t.Context(), creatortest.Member(), link.Ref{Key: "aB1"}, links.Patch{Fields: []string{"url"}, Values: link.Settings{URL: "b.test"}}, links.Precondition{})
	h.Check(errors.Join(err, h.Editor.Delete(t.Context(), creatortest.Member(), link.Ref{Key: "ab1"}, links.Precondition{})))
	before = mustExport(h, creatortest.Admin())
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, file, 0, 6, failed...)
	if after := mustExport(h, creatortest.Admin()); after != before {
		t.Errorf("a repeat changed %s", cmp.Diff(before, after))
	}
}

func TestOnlyAnAdminImportsForOthersOrForTheSite(t *testing.T) {
	h := creatortest.New(t)
	addDomains(h, "go.example", "old.example")
	mustImport(h, creatortest.Member(), bulk.ImportOptions{}, backup(h), 4, 0, "2 forbidden", "3 forbidden", "4 forbidden", "5 forbidden")
	if l := h.Get("go.example/sale"); l.CreatedBy != creatortest.Member().ID || l.Clicks != 14 {
		t.Errorf("got %+v", l)
	}
	_, err := h.Importer.Import(t.Context(), creatortest.Member(), strings.NewReader("a.test"), bulk.ImportOptions{Owner: "blog"}, new(failures))
	h.Refused(link.Forbidden, err)
	mustImport(h, creatortest.Admin(), bulk.ImportOptions{Owner: "blog"}, "key,url,owner\nb,a.test,shop", 1, 0)
	if l := h.Get("b"); l.Owner != "blog" {
		t.Errorf("it is %s's", l.Owner)
	}
	if own := mustExport(h, creatortest.Member()); strings.Count(own, `"type":"link"`) != 3 || strings.Contains(own, "blog") || strings.Contains(own, "purged") {
		t.Errorf("a member's export is %s", own)
	}
}

func TestAnImportThatDiesAtAnyStepIsFinishedByTheNext(t *testing.T) {
	h := creatortest.New(t)
	// Domains are left out, since adding one takes 2 seconds.
	lines := slices.DeleteFunc(strings.SplitAfter(backup(h), "\n")[1:], func(line string) bool { return strings.Contains(line, `"type":"domain"`) })
	file := strings.Join(lines, "") + `{"url":"a.test","clicks":5,"created_at":"2020-01-01","expires_at":"2021-01-01"}`
	for step := int32(1); ; step++ {
		h := creatortest.New(t, creatortest.Keys(links.Hash))
		addDomains(h, "go.example", "old.example")
		var calls atomic.Int32
		h.DB.Hook = func(string) error {
			if calls.Add(1) >= step {
				return creatortest.ErrCrash
			}
			return nil
		}
		_, died := h.Importer.Import(t.Context(), creatortest.Admin(), strings.NewReader(file), bulk.ImportOptions{}, new(failures))
		h.DB.Hook = nil
		sum, err := h.Importer.Import(t.Context(), creatortest.Admin(), strings.NewReader(file), bulk.ImportOptions{}, new(failures))
		out := mustExport(h, creatortest.Admin())
		if err != nil || sum.Created+sum.Existing != 5 || h.Get("go.example/sale").Clicks != 14 || strings.Count(out, `"type":"link"`) != 5 ||
			strings.Count(out, `"type":"clicks"`) != 2 || strings.Count(out, `"clicks":5`) != 1 || strings.Count(out, `"reused":true`) != 2 {
			t.Fatalf("after dying at step %d: %+v, %v\n%s", step, sum, err, out)
		}
		if died == nil {
			if step < 15 {
				t.Errorf("there were only %d steps", step)
			}
			return
		}
	}
}

func TestAMembersImportKeepsToItsRateLimit(t *testing.T) {
	h, limited := creatortest.New(t), creatortest.Member()
	rate := func(id, text string) {
		limited.ID, limited.RateLimit = id, new(units.Rate)
		h.Check(limited.RateLimit.UnmarshalText([]byte(text)))
	}
	rate("waits", "2/s")
	mustImport(h, limited, bulk.ImportOptions{}, "a.test/1\na.test/2\na.test/3\n", 3, 0)
	rate("fails", "1/h")
	mustImport(h, limited, bulk.ImportOptions{}, "key,url\nk,a.test/4", 1, 0)
	mustImport(h, limited, bulk.ImportOptions{}, "key,url\nk,a.test/4\nl,a.test/5", 0, 1, "3 rate_limited")
}

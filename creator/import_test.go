package creator

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/transfer"
)

// failures keeps each failed row as "line code".
type failures []string

func (f *failures) Progress(ImportSummary) error { return nil }

func (f *failures) Row(o Outcome) error {
	if o.Err != nil {
		*f = append(*f, fmt.Sprint(o.Line, " ", o.Err.Code))
	}
	return nil
}

// imports checks the links created and already there, and the rows that fail.
func (h harness) imports(caller link.Token, o ImportOptions, file string, created, existing int64, failed ...string) ImportSummary {
	h.Helper()
	var got failures
	sum, err := h.Import(h.Context(), caller, strings.NewReader(file), o, &got)
	h.check(err)
	if sum.Created != created || sum.Existing != existing || sum.Failed != int64(len(failed)) || !slices.Equal(got, failed) {
		h.Fatalf("got %+v and the failures %q; want %d created, %d there and %q", sum, got, created, existing, failed)
	}
	return sum
}

func (h harness) exports(caller link.Token, format transfer.Format) string {
	h.Helper()
	var out strings.Builder
	h.check(h.Export(h.Context(), caller, "", format, &out))
	return out.String()
}

func (h harness) get(key string) Counted {
	h.Helper()
	l, err := h.Get(h.Context(), admin, link.ParseRef(key))
	h.check(err)
	return l
}

func (h harness) backup() string {
	file, err := os.ReadFile("../internal/transfer/testdata/format-1.jsonl")
	h.check(err)
	return string(file)
}

func TestAnImportKeepsWhatTheFileSaysAndOverwritesNothing(t *testing.T) {
	h := newHarness(t, func(c *Config) { _ = c.Retention.UnmarshalText([]byte("1d")) })
	_, err := store.Domains.Add(t.Context(), h.db, link.Domain{Host: "go.test"})
	h.check(errors.Join(err, h.announceRule(t.Context(), link.AboutDomain, "go.test")))
	_, _, err = h.AddBlock(t.Context(), admin, "bad.test", "", "")
	h.check(err)
	for _, key := range []string{"taken", "gone"} {
		_, err = h.Create(t.Context(), admin, Request{Settings: link.Settings{URL: "a.test"}, Key: key}, "")
		h.check(err)
	}
	h.check(h.Delete(t.Context(), admin, link.Ref{Key: "gone"}, Guard{}))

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
	before := h.exports(admin, transfer.JSONLines)
	planned := h.imports(member, ImportOptions{DryRun: true}, file, 4, 2, failed...)
	if after := h.exports(admin, transfer.JSONLines); after != before {
		t.Errorf("a dry run wrote %s", cmp.Diff(before, after))
	}
	sum := h.imports(member, ImportOptions{}, file, 4, 2, failed...)
	if want := []HostCount{{"bit.test", "", 2}, {"go.test", "go.test", 1}, {"other.test", "", 1}}; !slices.Equal(sum.Hosts, want) || !slices.Equal(planned.Hosts, want) {
		t.Errorf("the hosts are %v, and %v in the dry run", sum.Hosts, planned.Hosts)
	}
	var got []string
	for _, l := range h.all(Filter{Owner: member.Owner}) {
		got = append(got, fmt.Sprint(l.URL, " ", l.CreatedAt.Year(), " ", l.ExpiresAt.Year(), " ", l.Clicks, " ", l.Imported))
	}
	if diff := cmp.Diff([]string{
		"https://a.test/2 2021 2022 0 true", "https://a.test/3 2020 1 0 true", "https://a.test/1 2019 1 7 true", "https://a.test/5 2018 2019 3 false",
	}, got); diff != "" {
		t.Error(diff)
	}
	for r, want := range map[clicks.Range]int64{{Zone: time.UTC}: 7, {Zone: time.UTC, From: time.Now()}: 0} {
		if stats, err := h.Stats(t.Context(), member, link.Ref{Key: "aB1"}, r); err != nil || stats.Clicks != want {
			t.Errorf("from %v: %d clicks, %v; want %d", r.From, stats.Clicks, err, want)
		}
	}

	// What its owner does to a link afterwards also stands.
	_, err = h.Edit(t.Context(), member, link.Ref{Key: "aB1"}, Patch{URL: new("b.test")}, Guard{})
	h.check(errors.Join(err, h.Delete(t.Context(), member, link.Ref{Key: "ab1"}, Guard{})))
	before = h.exports(admin, transfer.JSONLines)
	h.imports(member, ImportOptions{}, file, 0, 6, failed...)
	if after := h.exports(admin, transfer.JSONLines); after != before {
		t.Errorf("a repeat changed %s", cmp.Diff(before, after))
	}
}

func TestOnlyAnAdminImportsForOthersOrForTheSite(t *testing.T) {
	h := newHarness(t)
	h.imports(member, ImportOptions{}, h.backup(), 3, 0, "2 forbidden", "3 forbidden", "4 forbidden", "5 forbidden", "11 forbidden")
	if l := h.get("sale"); l.CreatedBy != member.ID || l.Clicks != 14 {
		t.Errorf("got %+v", l)
	}
	h.imports(member, ImportOptions{Owner: member.Owner}, h.backup(), 1, 3, "2 forbidden", "3 forbidden", "4 forbidden", "5 forbidden")
	_, err := h.Import(t.Context(), member, strings.NewReader("a.test"), ImportOptions{Owner: "blog"}, new(failures))
	h.refused(link.Forbidden, err)
	h.imports(admin, ImportOptions{Owner: "blog"}, "key,url,owner\nb,a.test,shop", 1, 0)
	if l := h.get("b"); l.Owner != "blog" {
		t.Errorf("it is %s's", l.Owner)
	}
	if own := h.exports(member, transfer.JSONLines); strings.Count(own, `"type":"link"`) != 3 || strings.Contains(own, "blog") || strings.Contains(own, "purged") {
		t.Errorf("a member's export is %s", own)
	}
}

func TestAnImportThatDiesAtAnyStepIsFinishedByTheNext(t *testing.T) {
	h := newHarness(t)
	// Domains are left out, since adding one takes 2 seconds.
	lines := slices.DeleteFunc(strings.SplitAfter(h.backup(), "\n")[1:], func(line string) bool { return strings.Contains(line, `"type":"domain"`) })
	file := strings.Join(lines, "") + `{"url":"a.test","clicks":5,"created_at":"2020-01-01","expires_at":"2021-01-01"}`
	for step := int32(1); ; step++ {
		h := newHarness(t, keys(Hash))
		var calls atomic.Int32
		h.db.hook = func(string) error {
			if calls.Add(1) >= step {
				return errCrash
			}
			return nil
		}
		_, died := h.Import(t.Context(), admin, strings.NewReader(file), ImportOptions{}, new(failures))
		h.db.hook = nil
		sum, err := h.Import(t.Context(), admin, strings.NewReader(file), ImportOptions{}, new(failures))
		out := h.exports(admin, transfer.JSONLines)
		if err != nil || sum.Created+sum.Existing != 5 || h.get("sale").Clicks != 14 || strings.Count(out, `"type":"link"`) != 5 ||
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
	h, limited := newHarness(t), member
	rate := func(id, text string) {
		limited.ID, limited.RateLimit = id, new(link.Rate)
		h.check(limited.RateLimit.UnmarshalText([]byte(text)))
	}
	rate("waits", "2/s")
	h.imports(limited, ImportOptions{}, "a.test/1\na.test/2\na.test/3\n", 3, 0)
	rate("fails", "1/h")
	h.imports(limited, ImportOptions{}, "key,url\nk,a.test/4", 1, 0)
	h.imports(limited, ImportOptions{}, "key,url\nk,a.test/4\nl,a.test/5", 0, 1, "3 rate_limited")
}

func TestAnOwnerCannotTakeEveryPlaceForTransfers(t *testing.T) {
	h := newHarness(t)
	for range maxOwnerTransfers {
		leave, err := h.transfers.enter(member.Owner)
		h.check(err)
		defer leave()
	}
	h.refused(link.Overloaded, h.Export(t.Context(), member, "", transfer.CSV, io.Discard))
	h.exports(admin, transfer.CSV)
}

func TestLinksThatShareOneMinutePastAPartitionsSizeAreListedByArrival(t *testing.T) {
	var c crowds
	midnight := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range 60_000 {
		if c.full(midnight) {
			t.Fatalf("the minute is full at %d", i)
		}
	}
	if !c.full(midnight.Add(time.Second)) || c.full(midnight.AddDate(0, 0, 1)) {
		t.Error("the crowd is not that minute's alone")
	}
}

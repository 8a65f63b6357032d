package importfile_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/internal/link"
	"billet/internal/link/linktest"
	"billet/internal/transfer"
	"billet/internal/transfer/importfile"
)

func onlyLinkIn(t *testing.T, file string) (l link.Link) {
	t.Helper()
	for record, err := range importfile.Read(strings.NewReader(file), importfile.Options{Zone: time.UTC, Prefix: "/"}) {
		if err != nil || record.Err != nil {
			t.Fatalf("%s: %v, %v", file, err, record.Err)
		}
		if record.Link != nil {
			l = record.Link.Link
		}
	}
	return l
}

func TestOtherProductsRulesAndLimitsAreCarriedOver(t *testing.T) {
	ios, android := link.Condition{Systems: []string{"ios"}}, link.Condition{Systems: []string{"android"}}
	test := []link.Variant{{URL: "a.test", Weight: 60}, {URL: "b.test", Weight: 40}}
	const dubTest = `{"key":"k","url":"a.test","testVariants":[{"url":"a.test","percentage":60},{"url":"b.test","percentage":40}],"testCompletedAt":`
	for file, want := range map[string]struct {
		link.Options
		spent int64
	}{
		`{"shortCode":"k","longUrl":"a.test","meta":{"maxVisits":5},"visitsSummary":{"total":4,"nonBots":3},"deviceLongUrls":{"android":"b.test","ios":null,"desktop":"c.test"}}`: {
			link.Options{MaxVisits: 5, Rules: []link.Rule{{If: android, URL: "b.test"}, {If: link.Condition{Devices: []string{"desktop"}}, URL: "c.test"}}}, 4,
		},
		`{"key":"k","url":"a.test","ios":"i.test","android":null,"geo":{"DE":"d.test","NO":"n.test","AT":"d.test"},"expiredUrl":"over.test","testVariants":null}`: {
			Options: link.Options{ExpiredURL: "over.test", Rules: []link.Rule{
				{If: ios, URL: "i.test"}, {If: link.Condition{Countries: []string{"AT", "DE"}}, URL: "d.test"}, {If: link.Condition{Countries: []string{"NO"}}, URL: "n.test"},
			}},
		},
		`{"key":"k","url":"a.test","testVariants":[{"url":"a.test","percentage":0.2},{"url":"b.test","percentage":0}]}`: {
			Options: link.Options{Split: []link.Variant{{URL: "a.test", Weight: 1}, {URL: "b.test"}}},
		},
		dubTest + `null}`:                   {Options: link.Options{Split: test}},
		dubTest + `"2090-01-01T00:00:00Z"}`: {Options: link.Options{Rules: []link.Rule{{If: link.Condition{Before: time.Date(2090, 1, 1, 0, 0, 0, 0, time.UTC)}, Split: test}}}},
		dubTest + `"2020-01-01T00:00:00Z"}`: {},
		"URL;Key;Click limit;Clicks;iOS URL;Forward path\na.test;k;1.000;7;i.test;yes": {
			link.Options{MaxVisits: 1000, ForwardPath: true, Rules: []link.Rule{{If: ios, URL: "i.test"}}}, 7,
		},
		"Short link,Deep link (link),Android fallback link (afl),iOS fallback link (ifl),iOS iPad fallback link (ipfl),Social image link (si)\n" +
			"https://x.page.link/k,a.test,b.test,i.test,p.test,https://a.test/a.png": {Options: link.Options{Rules: []link.Rule{
			{If: link.Condition{Systems: []string{"ios"}, Devices: []string{"tablet"}}, URL: "p.test"}, {If: ios, URL: "i.test"}, {If: android, URL: "b.test"},
		}}},
		"url,key,iOS,Android,Geo\na.test,k,1.200,n/a,Europe":                     {},
		"/docs/* https://a.test/manual/:splat 302":                               {Options: link.Options{ForwardPath: true}},
		`{"Short":"k","Long":"http://a.test","LastEdit":"2024-01-01T00:00:00Z"}`: {Options: link.Options{ForwardPath: true}},
	} {
		got := onlyLinkIn(t, file)
		if diff := cmp.Diff(want.Options, got.Options); diff != "" || got.VisitsSpent != want.spent || got.Disabled != link.Enabled || got.Key == "" {
			t.Errorf("%s has the key %q, spent %d visits, is disabled by %q (-want +got)\n%s", file, got.Key, got.VisitsSpent, got.Disabled, diff)
		}
	}
}

func TestBothFormatsKeepEveryOptionAndTheVisitsSpent(t *testing.T) {
	base, err := link.ParseBase("https://sho.rt")
	if err != nil {
		t.Fatal(err)
	}
	want := link.Link{Ref: link.Ref{Key: "node.js/Spring"}, Settings: linktest.Full(t), VisitsSpent: 3, ImportedClicks: 9}
	for _, format := range []transfer.Format{transfer.CSV, transfer.JSONLines} {
		var file bytes.Buffer
		w := transfer.NewWriter(&file, format, base)
		if err, finishErr := w.Link(transfer.Link{Link: want, Clicks: 9}), w.Finish(); err != nil || finishErr != nil {
			t.Fatal(err, finishErr)
		}
		got := onlyLinkIn(t, file.String())
		if diff := cmp.Diff(want.Settings, got.Settings); diff != "" || got.VisitsSpent != 3 || got.Key != want.Key {
			t.Errorf("%s: %s spent %d visits (-want +got)\n%s", format, got.Key, got.VisitsSpent, diff)
		}
	}
}

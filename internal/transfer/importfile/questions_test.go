package importfile

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/internal/transfer/rows"
)

func choosing(t *testing.T, texts ...string) Options {
	t.Helper()
	choices, err := rows.ParseChoices(texts)
	if err != nil {
		t.Fatal(err)
	}
	return Options{Columns: choices}
}

func TestWhatCannotBeKnownStopsTheImportUntilAChoiceSettlesIt(t *testing.T) {
	for _, test := range []struct {
		file, question  string
		offered, chosen []string
		want            string
	}{
		{
			lines("Landing page URL,Final URL (with UTM),Short link,Start date,End date", "https://a.test/,https://a.test/?utm_source=x,s.test/a,2024-03-01,2033-01-01"),
			`"Final URL (with UTM)" holds URLs, beside the targets in "Landing page URL"`, []string{"Final URL (with UTM)=FIELD"}, []string{"final url (with utm)=url"},
			"s.test/a > https://a.test/?utm_source=x expires=2033-01-01T00:00:00Z",
		},
		{
			lines("url,Offer ends,Checked", "a.test,1 Jan 2033,03/04/2024 09:00 EST"), `"Offer ends" holds dates; "Checked" holds dates`,
			[]string{"Offer ends=FIELD", "Checked=FIELD"}, []string{"Offer ends=expires", "Checked=ignore"}, " > a.test expires=2033-01-01T00:00:00Z",
		},
		{
			`[{"url":"a.test","dies":null},{"url":"a.test","dies":2000000000}]`, `"dies" holds dates`,
			[]string{"dies=FIELD"}, []string{"dies=expires_at"}, " > a.test\n > a.test expires=2033-05-18T03:33:20Z",
		},
		{
			`[{"short_link":"d.test/a","destination_url":"a.test","created_at":"","ends_on":"2033-01-01"}]`, `"ends_on" holds dates`,
			[]string{"ends_on=FIELD"}, []string{"ends_on=expires"}, "d.test/a > a.test expires=2033-01-01T00:00:00Z",
		},
		{
			lines("url,target", "a.test,b.test"), `"url" and "target" could each be the link's url`,
			[]string{"url=url"}, []string{"url=ignore"}, " > b.test",
		},
		{
			lines("url,slug,alias", "a.test,a,b"), `"slug" and "alias" could each be the link's key`,
			[]string{"slug=key"}, []string{"alias=key"}, "b > a.test",
		},
		{
			lines("url,key,url", "a.test,a,b.test"), `"url" and "url" could each`,
			[]string{"1=url"}, []string{"3=url"}, "a > b.test",
		},
		{
			lines("Short link,Destination URL,Created at,Updated at,Mine", "d.test/a,a.test,,2024-03-01,2033-01-01"), `"Mine" holds dates;`,
			[]string{"Mine=FIELD"}, []string{"Mine=ignore"}, "d.test/a > a.test",
		},
		{
			lines("Meine Links", "Adresse;Kurz", "https://a.test/x;abc"), `no column is named url, long url, target or destination; "Adresse" holds URLs`,
			[]string{"Adresse=url"}, []string{"Adresse=url", "Kurz=key"}, "abc > https://a.test/x",
		},
		{
			lines("abc,https://a.test/"), "no column is named url, long url, target or destination; column 2 holds URLs",
			[]string{"2=url"}, []string{"2=url", "1=key"}, "abc > https://a.test/",
		},
		{
			lines("https://a.test/,https://s.test/a"), "no column is named url, long url, target or destination; column 1 holds URLs; column 2 holds URLs",
			[]string{"1=FIELD", "2=FIELD"}, []string{"1=url", "2=short_url"}, "s.test/a > https://a.test/",
		},
	} {
		for record, err := range Read(strings.NewReader(test.file), Options{Zone: time.UTC}) {
			question, asked := errors.AsType[*rows.Question](err)
			if !asked || !strings.HasPrefix(err.Error(), "column: "+test.question) || !cmp.Equal(question.Answers, test.offered) {
				t.Errorf("%q gave %+v, %#v: %v", test.file, record, question, err)
			}
		}
		expectRead(t, choosing(t, test.chosen...), test.file, strings.Split(test.want, "\n")...)
	}
}

func TestAColumnThatCannotMatterRaisesNoQuestion(t *testing.T) {
	expectRead(t, Options{}, lines("url,title,description,Budget,File,IP,Empty", "a.test,T,D,45000.50,report.pdf,10.0.0.1,"), " > a.test title=T")
	notes := summarize(strings.NewReader("url,Notes\n"+strings.Repeat("a.test,fine\n", 20)+"a.test,https://b.test/\n"), Options{})
	if len(notes) != 21 {
		t.Errorf("one URL among notes gave %q", notes)
	}
}

func TestAColumnThatIsEmptyAtFirstStopsTheImportWhereItIsNot(t *testing.T) {
	got := summarize(strings.NewReader("url,Ends\n"+strings.Repeat("a.test,\n", lookAhead+1)+"b.test,2033-01-01\n"), Options{})
	if len(got) != lookAhead+2 || !strings.HasPrefix(got[lookAhead+1], `stop: column: "Ends" holds dates`) {
		t.Errorf("got %d lines, and last %q", len(got), got[len(got)-1])
	}
}

func TestAChoiceThatFitsNoColumnIsRefused(t *testing.T) {
	const file = "url,a,b\na.test,x,y\n"
	expectRead(t, choosing(t, "c=key"), file, `stop: column: "c" is none of the file's columns, which are "url", "a", "b"`)
	expectRead(t, choosing(t, "a=key", "b=key"), file, `stop: column: "a" and "b" could each be the link's key…`)
	expectRead(t, choosing(t, "url=ignore"), file, "stop: column: no column is named url…")
	expectRead(t, choosing(t, "a=key"), "url,a\n")
	for _, text := range []string{"a", "=key", "a=colour", "a="} {
		if _, err := rows.ParseChoices([]string{text}); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestARelativeTargetNeedsItsSite(t *testing.T) {
	const file = "/old,/about,0,301\n/two,team/a.html,0,302\n/three,b.test/c,0,302\n/(.*),https://x.test/,1,301\n"
	const pattern = `line 4: key: "/(.*)" is a regular expression…`
	expectRead(t, Options{Site: "https://a.test/blog"}, file,
		"old > https://a.test/about status=301", "two > https://a.test/blog/team/a.html", "three > b.test/c", pattern)
	expectRead(t, Options{}, file, `line 1: url: "/about" is relative; say which site it is on`, `line 2: url: "team/a.html" is relative…`, "three > b.test/c", pattern)
}

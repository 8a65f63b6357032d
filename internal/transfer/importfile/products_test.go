package importfile

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestATableOfRedirectsKeepsItsPathsAndStatuses(t *testing.T) {
	for _, file := range []string{
		lines("source,target,code,hits", "/old,https://a.test/,301,0"),
		lines("source,target,regex,code,type,hits,title,status", "/old,https://a.test/,0,301,url,0,,active"),
		lines("Source;Destination;Status code", "/old;https://a.test/;301"),
		lines("from,to,status", "/old,https://a.test/,301"),
		lines("Old URL,New URL,Code", "/old,https://a.test/,301"),
		lines("code,url,status", "old,https://a.test/,301"),
	} {
		expectRead(t, Options{}, file, "old > https://a.test/ status=301")
	}
	expectRead(t, Options{}, lines("url,code", "https://a.test/,301"), "line 2: key: the code 301 could be a key or a status…")
}

func TestAColumnOfChosenKeysIsFoundUnderManyHeadings(t *testing.T) {
	for _, heading := range []string{"Custom short URL", "custom_link", "Vanity URL", "Preferred short code", "Desired slug"} {
		expectRead(t, Options{}, lines("Long URL,"+heading, "https://a.test/,promo", "https://b.test/,s.test/two"), "promo > https://a.test/", "s.test/two > https://b.test/")
	}
	expectRead(t, Options{}, lines("Long URL,Short URL,Custom short URL", "https://a.test/,s.test/x1,promo"), "s.test/x1 > https://a.test/", "promo > https://a.test/")
}

func TestNullInACellIsEmpty(t *testing.T) {
	expectRead(t, Options{}, lines("key,url,title,tags,owner,domain,expires", `a,https://a.test/,null,NULL,Null,\N,(null)`, "null,https://b.test/,,,,,"),
		"a > https://a.test/", " > https://b.test/ warning=its key null is read as empty; if it is meant, write /null")
	expectRead(t, Options{}, lines("key,url", "/null,https://a.test/"), "null > https://a.test/")
	expectRead(t, Options{}, lines("keyword,url", "null,https://a.test/"), "null > https://a.test/")
	expectRead(t, Options{}, `{"key":"null","url":"https://a.test/","title":"null"}`, "null > https://a.test/ title=null")
}

func TestATitleOrTagsOverTheLimitAreCutAndTheLinkIsKept(t *testing.T) {
	expectRead(t, Options{}, lines("url,title,tags", "a.test,"+strings.Repeat("é", 501)+",", "b.test,,"+strings.Repeat("t", 51), "c.test,,"+strings.Repeat("t|", 21)),
		" > a.test title="+strings.Repeat("é", 500)+" warning=its title…",
		" > b.test tags="+strings.Repeat("t", 50)+" warning=its tag…",
		" > c.test tags="+strings.Repeat("t+", 19)+"t warning=only the first 20 of its 21 tags are kept")
}

// shlinkPage is one page of a list of two links, as Shlink's API writes it.
func shlinkPage(page int, item string) string {
	return fmt.Sprintf(`{"shortUrls":{"data":[%s],"pagination":{"currentPage":%d,"pagesCount":2,"itemsPerPage":1,"totalItems":2}}}`, item, page)
}

const shlinkItem = `{"shortCode":"aB1","shortUrl":"https://s.test/aB1","longUrl":"https://a.test/","dateCreated":"2024-03-01T10:30:00+01:00",
	"tags":["x"],"meta":{"validSince":null,"validUntil":"2030-01-01T00:00:00+00:00","maxVisits":null},"domain":null,"title":null,
	"crawlable":false,"forwardQuery":true,"visitsSummary":{"total":9,"nonBots":7,"bots":2},"hasRedirectRules":false}`

func TestPagesOfShlinksAPIKeepTheirExpiries(t *testing.T) {
	const first = "s.test/aB1 > https://a.test/ tags=x created=2024-03-01T09:30:00Z expires=2030-01-01T00:00:00Z clicks=7"
	limited := strings.NewReplacer(`"maxVisits":null`, `"maxVisits":5`, `"hasRedirectRules":false`, `"hasRedirectRules":true`).Replace(shlinkItem)
	expectRead(t, Options{}, shlinkPage(1, shlinkItem)+shlinkPage(2, limited),
		first, first+" warning=it had redirect rules…")
}

func TestOnePageOfManyIsNotTakenForAll(t *testing.T) {
	const item = `{"long_url":"a.test"}`
	for file, want := range map[string]string{
		shlinkPage(1, item): "warning: the file says that there are 2 links, and holds only 1…",
		`{"total":30,"limit":1,"skip":0,"data":[` + item + `]}`:                     "warning: the file says that there are 30 links, and holds only 1…",
		`{"links":[` + item + `],"pagination":{"next":"https://b.test/","size":1}}`: "warning: the file says that another page of links follows…",
		`{"links":[` + item + `],"next_cursor":"abc"}`:                              "warning: the file says that another page of links follows…",
	} {
		expectRead(t, Options{}, file, " > a.test", want)
	}
	expectRead(t, Options{}, `{"links":[`+item+`],"next_cursor":"abc"} {"links":[]}`, " > a.test")
}

func TestALinkThatWasDeletedThereIsNotLive(t *testing.T) {
	expectRead(t, Options{}, `{"links":[{"long_url":"a.test","is_deleted":true},{"long_url":"b.test","is_deleted":false}]}`,
		" > a.test disabled=owner warning=it was deleted, so it comes in disabled", " > b.test")
}

const golinkLine = `{"Short":"v1.2","Long":"https://a.test/","Created":"2024-03-01T09:30:00Z","LastEdit":"2024-03-02T09:30:00Z","Owner":"a@b.test"}`

func TestGolinksLinesAreReadWithTheirTemplates(t *testing.T) {
	expectRead(t, Options{}, lines(golinkLine, `{"Short":"who","Long":"https://b.test/{{.Path}}"}`),
		"v1.2 > https://a.test/ created=2024-03-01T09:30:00Z owner=a@b.test", "who > https://b.test/{path}")
}

func TestNetlifysRulesBecomeLinksOrNameWhatCannot(t *testing.T) {
	file := lines(
		"# Moved pages", "",
		"/docs   https://a.test/docs?x=1#top",
		"  /chat\thttps://b.test/ 302! # for now",
		"https://old.test/caf%C3%A9 https://c.test/ 308",
		"/*/news https://a.test/news",
		"/app /index.html 200",
		"/home /",
		"/store id=7 https://a.test/ 301",
		"/nz https://a.test/ 302 Country=nz",
		"/alone",
	)
	expectRead(t, Options{}, file,
		"docs > https://a.test/docs?x=1#top status=301", "chat > https://b.test/", "old.test/café > https://c.test/ status=308",
		`line 6: "/*/news" is not a fixed key…`, `line 7: "/app" answers 200…`, `line 8: url: "/" is relative…`,
		`line 9: "/store" depends on "id=7"…`, `line 10: "/nz" depends on "Country=nz"…`, `line 11: "/alone" is not a rule…`)
}

func TestLinksBehaveAsTheyDidInTheirProduct(t *testing.T) {
	type habits struct{ ForwardsQuery, ForwardsPath, NeedsDomain bool }
	for file, want := range map[string]habits{
		lines("createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits", ",DEFAULT,a,s.test/a,a.test,,,0"): {ForwardsQuery: true},
		lines("createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits", ",s.test,a,s.test/a,a.test,,,0"):  {ForwardsQuery: true, NeedsDomain: true},
		shlinkPage(1, strings.Replace(shlinkItem, `"forwardQuery":true`, `"forwardQuery":false`, 1)):             {},

		lines("Short link,Destination URL,Clicks,Created at", "dub.test/aB,a.test,0,"):                         {ForwardsQuery: true},
		`[{"domain":"dub.test","key":"aB","url":"a.test","shortLink":"https://dub.test/aB","archived":false}]`: {ForwardsQuery: true},

		golinkLine:             {ForwardsQuery: true, ForwardsPath: true},
		"/a https://a.test/\n": {ForwardsQuery: true},

		lines("Short link,Destination URL,Domain", "s.test/aB,a.test,s.test"): {},
	} {
		var got []habits
		for record, err := range Read(strings.NewReader(file), Options{Zone: time.UTC, Prefix: "/"}) {
			if l := record.Link; err == nil && l != nil {
				got = append(got, habits{l.ForwardQuery, l.ForwardPath, l.NeedsDomain})
			}
		}
		if diff := cmp.Diff([]habits{want}, got); diff != "" {
			t.Errorf("%q (-want +got)\n%s", file, diff)
		}
	}
}

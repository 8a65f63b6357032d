package transfer

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"billet/client"
	"billet/internal/link"
)

// said reads a file, and gives a line for each record but the notes.
func said(file io.Reader, o Options) (lines []string) {
	if o.Zone == nil {
		o.Zone = time.UTC
	}
	if o.Prefix == "" {
		o.Prefix = "/"
	}
	for r, err := range Read(file, o) {
		switch {
		case err != nil:
			lines = append(lines, "stop: "+err.Error())
		case r.Err != nil:
			lines = append(lines, fmt.Sprintf("line %d: %s", r.Line, r.Err))
		case r.Link != nil:
			lines = append(lines, describe(r))
		}
	}
	return lines
}

func describe(r Record) string {
	l := r.Link
	text := l.String() + " > " + l.URL
	for _, part := range [][2]string{
		{"title", l.Title}, {"tags", strings.Join(l.Tags, "+")}, {"made", formatTime(l.CreatedAt)}, {"ends", formatTime(l.ExpiresAt)},
		{"clicks", strings.TrimPrefix(fmt.Sprint(l.ImportedClicks), "0")}, {"off", string(l.Disabled)}, {"owner", l.Owner}, {"warning", r.Warning},
	} {
		if part[1] != "" {
			text += " " + part[0] + "=" + part[1]
		}
	}
	return text
}

// expect takes the file, and then what each line of the result must be. One that ends in … need only start so.
func expect(t *testing.T, o Options, file string, want ...string) {
	t.Helper()
	for _, r := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
		got := said(r, o)
		for i := range min(len(got), len(want)) {
			if start, open := strings.CutSuffix(want[i], "…"); open && strings.HasPrefix(got[i], start) {
				got[i] = want[i]
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%.200q (-want +got)\n%s", file, diff)
			return
		}
		if len(file) > 10_000 {
			return
		}
	}
}

func TestEveryShapeIsKnownByItsHeader(t *testing.T) {
	const made = " made=2024-03-01T09:30:00Z"
	for name, c := range map[string][]string{
		"Shlink": {"createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n" +
			"2024-03-01T10:30:00+01:00,DEFAULT,abc,https://s.test/abc,https://a.test/,One,\"x|y,z\",3\n" +
			"2024-03-01T09:30:00+00:00,go.test,caf%C3%A9,https://go.test/base/caf%C3%A9,https://b.test/,,\"p,q\",0\n",
			"s.test/abc > https://a.test/ title=One tags=x+y,z" + made + " clicks=3", "go.test/café > https://b.test/ tags=p,q" + made},
		"older Shlink": {"createdAt,shortUrl,longUrl,title,tags,visits\n2024-03-01T09:30:00+00:00,https://s.test:8443/%F0%9F%8E%89,https://a.test/,,,1\n",
			"s.test/🎉 > https://a.test/" + made + " clicks=1"},
		"YOURLS table": {"\"keyword\",\"url\",\"title\",\"timestamp\",\"ip\",\"clicks\"\n" +
			"\"aB1\",\"https://a.test/\",NULL,\"2024-03-01 09:30:00\",\"::1\",\"7\"\n\"0\",\"https://b.test/\",\"T\",\"0000-00-00 00:00:00\",\"::1\",\"0\"\n",
			"aB1 > https://a.test/" + made + " clicks=7", "0 > https://b.test/ title=T"},
		"YOURLS plugin": {"source,target,hits\r\n/abc/,https://a.test/,4\r\n/v1.2/,https://b.test/,0\r\n", "abc > https://a.test/ clicks=4", "v1.2 > https://b.test/"},
		"Dub": {"Short link,Destination URL,Clicks,Created at,Title,Tags,Archived\n" +
			"https://dub.test/-x,https://a.test/,12,2024-03-01T09:30:00.000Z,'=1+1,\"'@home, b\",Yes\ndub.test/y,https://b.test/,0,,'tis,,No\n",
			"dub.test/-x > https://a.test/ title==1+1 tags=@home+b" + made + " clicks=12", "dub.test/y > https://b.test/ title='tis"},
		"Bitly CSV": {"Link,Custom Link,Date created,Title,Destination URL,Engagements,Status\n" +
			"bit.test/3xY,my.test/sale,2024-03-01 09:30:00 +0000 UTC,T,a.test/x,\"1,204\",Active\nbit.test/4z,,\"Mar 1, 2024 9:30 AM\",,https://b.test/,0,Deleted\n",
			"bit.test/3xY > a.test/x title=T" + made + " clicks=1204", "my.test/sale > a.test/x title=T" + made,
			"bit.test/4z > https://b.test/" + made + " off=owner warning=its status was deleted…"},
		"Bitly API, two pages": {`{"links": [{"link": "https://bit.test/a", "custom_bitlinks": ["https://my.test/b", "https://bit.test/a"], "long_url": "https://a.test/",
			"title": "T", "tags": ["x,y"], "created_at": "2024-03-01T09:30:00+0000", "references": {"links": []}}], "pagination": {"next": "links"}}
			{"pagination": {}, "links": [{"link": "https://bit.test/c", "custom_bitlinks": [], "long_url": "https://c.test/", "title": null, "tags": []}]}`,
			"bit.test/a > https://a.test/ title=T tags=x,y" + made, "my.test/b > https://a.test/ title=T tags=x,y" + made, "bit.test/c > https://c.test/"},
		"Kutt API": {`{"total": 3, "data": [
			{"address": "a", "target": "https://a.test/", "description": "D", "created_at": "2024-03-01T09:30:00.000Z", "expire_in": "2025-01-01T00:00:00.000Z", "visit_count": 9, "password": false, "banned": false},
			{"address": "b", "target": "https://b.test/", "password": true, "banned": false}, {"address": "c", "target": "https://c.test/", "password": false, "banned": true}]}`,
			"a > https://a.test/ title=D" + made + " ends=2025-01-01T00:00:00Z clicks=9",
			"b > https://b.test/ off=owner warning=it had a password…", "c > https://c.test/ off=admin warning=it was banned…"},
		"a list": {"My links\n\nhttps://a.test/x,y\n# note\n\"https://b.test/p;q,r\"\n  c.test/?u=1,https://d.test \n",
			" > https://a.test/x,y", " > https://b.test/p;q,r", " > c.test/?u=1,https://d.test"},
		"a list under a header":   {"URL\nhttps://a.test/x,y\nhttps://b.test/x,y\nhttps://c.test/x,y", " > https://a.test/x,y", " > https://b.test/x,y", " > https://c.test/x,y"},
		"a list of map addresses": {"https://m.test/?q=1,2\nhttps://m.test/?q=3,4\nhttps://m.test/?q=5,6\n", " > https://m.test/?q=1,2", " > https://m.test/?q=3,4", " > https://m.test/?q=5,6"},
		"a sheet of campaigns":    {"Source,Link,Name\nnewsletter,https://a.test/,One\n", " > https://a.test/ title=One"},
		"a JSON list":             {`[{"url": "https://a.test/", "key": "a", "tags": [{"name": "x"}]}]`, "a > https://a.test/ tags=x"},
		"links list --json":       {`{"key":"a","domain":"go.test","url":"https://a.test/","disabled":true,"owner":"shop","expires_at":null}`, "go.test/a > https://a.test/ off=owner owner=shop"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, Options{}, c[0], c[1:]...) })
	}
}

func TestASheetReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "key,url,title,clicks\na,https://a.test/,Déjà vu,1200\nb,https://b.test/,Two,0\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for _, file := range []string{
		clean, "\ufeff" + clean, utf16, with(",", ";"), with(",", "|"), with(",", " , "), with("\n", "\r\n"), with("\n", "\r"), with("\n", ",,\n"),
		strings.TrimSpace(clean), with("\n", "\n\n,,,\n"), with("key,url,title", "KEY, Long URL ,Title"), with("key,url", "short_code,Destination"),
		"sep=;\n" + with(",", ";"), "Links\nExported from https://old.test on 03/04/2024,,,\nSite,https://old.test\n\n" + clean,
		with("1200", `"1,200"`), with("1200", "1.200"), with("1200", "1\u00a0200"), with("1200", "1200.0"), with("1200", "1.2E+03"),
		with("\nb", "\n\ufeffkey,url,title,clicks\nb"), with("Two", ` "Two"`), with(",0\n", "\n"), with("\na,", "\n/a,"),
	} {
		expect(t, Options{}, file, "a > https://a.test/ title=Déjà vu clicks=1200", "b > https://b.test/ title=Two")
	}
}

func TestABadRowNamesItsLineAndStopsNoOther(t *testing.T) {
	for row, want := range map[string]string{
		`x,https://x.test/,"open,1`:                             "a cell's quotes do not pair up…",
		`x,https://x.test/,"say \"hi\"",1`:                      "a cell's quotes do not pair up…",
		"x,https://x.test/?a,b,T,1":                             "the row has 5 cells and the header 4…",
		"x,https://x.test/,caf\xe9,1":                           "the row is not UTF-8…",
		"x,https://x.test/,T,many":                              `clicks: "many" is not a whole number…`,
		"x,https://x.test/,T,1.5":                               `clicks: "1.5" is not a whole number…`,
		"x,https://x.test/,T,-1":                                `clicks: "-1" is not a whole number…`,
		"https://old.test/,https://x.test/,T,1":                 `key: "https://old.test/" has no key after its host`,
		"x,https://x.test/" + strings.Repeat("x", MaxRow) + ",": "the row is over the limit of 64 KiB",
	} {
		expect(t, Options{}, "key,url,title,clicks\na,https://a.test/,\"Two\nlines\",\n"+row+"\nb,https://b.test/,5\",\nc,https://c.test/,\"Hi\" there,\n",
			"a > https://a.test/ title=Two\nlines", "line 4: "+want, `b > https://b.test/ title=5"`, `c > https://c.test/ title="Hi" there`)
	}
	expect(t, Options{}, "short_url,key,url\nhttps://s.test/007,7,https://a.test/\n", `line 2: key: "7" is not the end of…`)
	expect(t, Options{}, "https://a.test/\nhttps://b.test/\tTitle\nhttps://c.test,key\nhttps://d.test/x, My title\n",
		" > https://a.test/", "line 2: the line seems to hold more…", "line 3: the line seems to hold more…", "line 4: the line seems to hold more…")
	expect(t, Options{}, "{\"url\":\n{\"url\":\"https://a.test/\"}\n[1]\n{\"key\":\"x\"}\n",
		"line 1: the row is not a JSON object", " > https://a.test/", "line 3: the row is not a JSON object", "line 4: the object has no url…")
	expect(t, Options{}, "{\"data\": [\n{\"url\":\n\"https://a.test/\"},\n7,\n{\"url\": \""+strings.Repeat("x", MaxRow)+"\"},\n{\"url\": \"https://b.test/\"}]}",
		" > https://a.test/", "line 4: the row is not a JSON object", "line 5: the row is over the limit…", " > https://b.test/")
}

func TestAFileThatCannotBeReadSafelyIsRefusedWithItsCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                   "is empty",
		"PK\x03\x04\x14\x00\x00\x00\x08\x00": "this is a workbook or an archive…",
		"k\x00e\x00y\x00,\x00u\x00r\x00l\x00\n\x00":                       "is not text in UTF-8…",
		"abc,https://a.test/\n":                                           "no column is named url…",
		"Adresse;Kurz\nhttps://a.test/x;abc\n":                            `the lines seem to have columns divided by ";"…`,
		"https://a.test/x,a\nhttps://b.test/x,b\nhttps://c.test/x,c\n":    `the lines seem to have columns divided by ","…`,
		"url,key,URL\nhttps://a.test/,a,https://b.test/\n":                `line 1: two columns are named "url"…`,
		"url,target\nhttps://a.test/,https://b.test/\n":                   `line 1: both "url" and "target"…`,
		"{\n\"items\": [{\"url\": \"https://a.test/\"}]}":                 `the JSON has no list named…`,
		`{"links": [{"url": "` + strings.Repeat("x", 2*maxValue) + `"}]}`: "item 1 is far over the limit…",
		`{"type":"export","format":2}` + "\n":                             "it is in format 2…",
	} {
		expect(t, Options{}, file, "stop: file: "+want)
	}
}

func TestHalfARowIsNeverImported(t *testing.T) {
	const start = "key,url\na,https://a.test/\n"
	broken := io.MultiReader(strings.NewReader(start+"b,https://b.te"), iotest.ErrReader(errors.New("the connection broke")))
	if diff := cmp.Diff([]string{"a > https://a.test/", "stop: the connection broke"}, said(broken, Options{})); diff != "" {
		t.Error(diff)
	}
	expect(t, Options{}, start+"b,https://b.te"+client.CutShort+"\n", "a > https://a.test/", "stop: file: the export that made it was cut short at line 3…")
	expect(t, Options{}, `{"links": [{"url": "https://a.test/"}, {"url": "https://b.te`, " > https://a.test/", "stop: file: the JSON stops before its end…")
	expect(t, Options{}, "key,url,title\nb,https://b.te", "b > https://b.te warning=the last row has fewer cells…")
}

func TestAShortURLLosesOnlyThisBilletsPrefix(t *testing.T) {
	expect(t, Options{Prefix: "/s/"}, "short url,url\nhttps://x.test/s/a,a.test\nhttps://x.test/t/b,b.test\nhttps://x.test/c?ref=1,c.test\n",
		"x.test/a > a.test", "x.test/t/b > b.test", "x.test/c > c.test")
	if _, err := link.CheckKey("t/b"); err == nil {
		t.Error("the creator would take a path for a key")
	}
}

func TestRowsAreYieldedBeforeTheFileEnds(t *testing.T) {
	for _, start := range []string{"key,url\na,a.test\nb,b.test\n", `{"url":"a.test"}` + "\n", `{"data":[{"url":"a.test"},`, strings.Repeat("https://a.test/\n", 5)} {
		file := io.MultiReader(strings.NewReader(start), readerFunc(func([]byte) (int, error) {
			t.Errorf("%q: the reader waited for more", start)
			return 0, io.EOF
		}))
		for r, err := range Read(file, Options{}) {
			if err != nil || r.Link != nil {
				break
			}
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

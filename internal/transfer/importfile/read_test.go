package importfile

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"billet/client"
	"billet/internal/transfer"
	"billet/internal/transfer/dates"
)

func TestEachSourceIsRecognisedByItsHeader(t *testing.T) {
	const created = " created=2024-03-01T09:30:00Z"
	tests := []struct {
		name string
		file string
		want []string
	}{
		{
			name: "Shlink",
			file: lines(
				`createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits`,
				`2024-03-01T10:30:00+01:00,DEFAULT,abc,https://s.test/abc,https://a.test/,One,"x|y,z",3`,
				`2024-03-01T09:30:00+00:00,go.test,caf%C3%A9,https://go.test/base/caf%C3%A9,https://b.test/,,"p,q",0`,
			),
			want: []string{
				"s.test/abc > https://a.test/ title=One tags=x+y,z" + created + " clicks=3",
				"go.test/café > https://b.test/ tags=p,q" + created,
			},
		},
		{
			name: "older Shlink",
			file: lines(
				`createdAt,shortUrl,longUrl,title,tags,visits`,
				`2024-03-01T09:30:00+00:00,https://s.test:8443/%F0%9F%8E%89,https://a.test/,,,1`,
			),
			want: []string{"s.test/🎉 > https://a.test/" + created + " clicks=1"},
		},
		{
			name: "YOURLS table",
			file: lines(
				`"keyword","url","title","timestamp","ip","clicks"`,
				`"aB1","https://a.test/",NULL,"2024-03-01 09:30:00","::1","7"`,
				`"0","https://b.test/","T","0000-00-00 00:00:00","::1","0"`,
			),
			want: []string{"aB1 > https://a.test/" + created + " clicks=7", "0 > https://b.test/ title=T"},
		},
		{
			name: "YOURLS plugin",
			file: "source,target,hits\r\n/abc/,https://a.test/,4\r\n/v1.2/,https://b.test/,0\r\n",
			want: []string{"abc > https://a.test/ clicks=4", "v1.2 > https://b.test/"},
		},
		{
			name: "Dub",
			file: lines(
				`Short link,Destination URL,Clicks,Created at,Title,Tags,Archived`,
				`https://dub.test/-x,https://a.test/,12,2024-03-01T09:30:00.000Z,'=1+1,"'@home, b",Yes`,
				`dub.test/y,https://b.test/,0,,'tis,,No`,
			),
			want: []string{
				"dub.test/-x > https://a.test/ title==1+1 tags=@home+b" + created + " clicks=12",
				"dub.test/y > https://b.test/ title='tis",
			},
		},
		{
			name: "Bitly CSV",
			file: lines(
				`Link,Custom Link,Date created,Title,Destination URL,Engagements,Status`,
				`bit.test/3xY,my.test/sale,2024-03-01 09:30:00 +0000 UTC,T,a.test/x,"1,204",Active`,
				`bit.test/4z,,"Mar 1, 2024 9:30 AM",,https://b.test/,0,Deleted`,
			),
			want: []string{
				"bit.test/3xY > a.test/x title=T" + created + " clicks=1204",
				"my.test/sale > a.test/x title=T" + created,
				"bit.test/4z > https://b.test/" + created + " disabled=owner warning=its status was deleted…",
			},
		},
		{
			name: "Bitly API, two pages",
			file: `{"links": [{"link": "https://bit.test/a", "custom_bitlinks": ["https://my.test/b", "https://bit.test/a"],
					"long_url": "https://a.test/", "title": "T", "tags": ["x,y"], "created_at": "2024-03-01T09:30:00+0000",
					"references": {"links": []}}],
				"pagination": {"next": "links"}}
				{"pagination": {},
				"links": [{"link": "https://bit.test/c", "custom_bitlinks": [], "long_url": "https://c.test/", "title": null, "tags": []}]}`,
			want: []string{
				"bit.test/a > https://a.test/ title=T tags=x,y" + created,
				"my.test/b > https://a.test/ title=T tags=x,y" + created,
				"bit.test/c > https://c.test/",
			},
		},
		{
			name: "Kutt API",
			file: `{"total": 3, "data": [
				{"address": "a", "target": "https://a.test/", "description": "D", "created_at": "2024-03-01T09:30:00.000Z",
					"expire_in": "2025-01-01T00:00:00.000Z", "visit_count": 9, "password": false, "banned": false},
				{"address": "b", "target": "https://b.test/", "password": true, "banned": false},
				{"address": "c", "target": "https://c.test/", "password": false, "banned": true}]}`,
			want: []string{
				"a > https://a.test/ title=D" + created + " expires=2025-01-01T00:00:00Z clicks=9",
				"b > https://b.test/ disabled=owner warning=it had a password…",
				"c > https://c.test/ disabled=admin warning=it was banned…",
			},
		},
		{
			name: "chhoto-url",
			file: `[{"shortlink":"otter","longlink":"https://a.test/o","expiry_time":2000000000},{"shortlink":"v.x","longlink":"b.test","hits":2,"expiry_time":0}]`,
			want: []string{"otter > https://a.test/o expires=2033-05-18T03:33:20Z", "v.x > b.test clicks=2"},
		},
		{
			name: "a list",
			file: lines(`My links`, ``, `https://a.test/x,y`, `# note`, `"https://b.test/p;q,r"`, `  c.test/?u=1,https://d.test `),
			want: []string{` > https://a.test/x,y warning=",y" is read as a part of the URL…`, " > https://b.test/p;q,r", " > c.test/?u=1,https://d.test"},
		},
		{
			name: "a list under a header",
			file: "URL\nhttps://a.test/x,y\nhttps://b.test/x,y\nhttps://c.test/x,y",
			want: []string{" > https://a.test/x,y", " > https://b.test/x,y", " > https://c.test/x,y"},
		},
		{
			name: "a list of map addresses",
			file: lines(`https://m.test/?q=1,2`, `https://m.test/?q=3,4`, `https://m.test/?q=5,6`),
			want: []string{" > https://m.test/?q=1,2", " > https://m.test/?q=3,4", " > https://m.test/?q=5,6"},
		},
		{
			name: "a sheet of campaigns",
			file: lines(`Source,Link,Name`, `newsletter,https://a.test/,One`),
			want: []string{" > https://a.test/ title=One"},
		},
		{
			name: "a JSON list",
			file: `[{"url": "https://a.test/", "key": "a", "tags": [{"name": "x"}]}]`,
			want: []string{"a > https://a.test/ tags=x"},
		},
		{
			name: "links list --json",
			file: `{"key":"a","domain":"go.test","url":"https://a.test/","disabled":true,"owner":"shop","expires_at":null}`,
			want: []string{"go.test/a > https://a.test/ disabled=owner owner=shop"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { expectRead(t, Options{}, test.file, test.want...) })
	}
}

func TestASheetReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := lines(
		`key,url,title,clicks`,
		`a,https://a.test/,Déjà vu,1200`,
		`b,https://b.test/,Two,0`,
	)
	replace := func(before, after string) string { return strings.ReplaceAll(clean, before, after) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"clean":                       clean,
		"a byte order mark":           "\ufeff" + clean,
		"UTF-16 with tabs":            utf16,
		"semicolons":                  replace(",", ";"),
		"pipes":                       replace(",", "|"),
		"spaces around cells":         replace(",", " , "),
		"CRLF":                        replace("\n", "\r\n"),
		"CR":                          replace("\n", "\r"),
		"empty columns":               replace("\n", ",,\n"),
		"no last line ending":         strings.TrimSpace(clean),
		"empty rows":                  replace("\n", "\n\n,,,\n"),
		"names in other case":         replace("key,url,title", "KEY, Long URL ,Title"),
		"other names":                 replace("key,url", "short_code,Destination"),
		"Excel's sep line":            "sep=;\n" + replace(",", ";"),
		"text above the header":       lines("Links", "Exported from https://old.test on 03/04/2024,,,", "Site,https://old.test", "") + clean,
		"thousands with a comma":      replace("1200", `"1,200"`),
		"thousands with a dot":        replace("1200", "1.200"),
		"thousands with a space":      replace("1200", "1\u00a0200"),
		"a count with a fraction":     replace("1200", "1200.0"),
		"a count with an exponent":    replace("1200", "1.2E+03"),
		"two files joined":            replace("\nb", "\n\ufeffkey,url,title,clicks\nb"),
		"a space before a quote":      replace("Two", ` "Two"`),
		"an empty last cell left out": replace(",0\n", "\n"),
		"a key written as a path":     replace("\na,", "\n/a,"),
	} {
		t.Run(name, func(t *testing.T) {
			expectRead(t, Options{}, file, "a > https://a.test/ title=Déjà vu clicks=1200", "b > https://b.test/ title=Two")
		})
	}
}

func TestABadRowOfATableNamesItsLineAndStopsNoOther(t *testing.T) {
	for _, test := range []struct{ row, want string }{
		{`x,https://x.test/,"open,1`, "a cell's quotes do not pair up…"},
		{`x,https://x.test/,"Heroes" (album),1`, "a cell's quotes do not pair up…"},
		{`x,https://x.test/,"say \"hi\"",1`, "a cell's quotes do not pair up…"},
		{"x,https://x.test/?a,b,T,1", "the row has 5 cells and the header 4…"},
		{"x,https://x.test/,caf\xe9,1", "the row is not UTF-8…"},
		{"x,https://x.test/,T,many", `clicks: "many" is not a whole number…`},
		{"x,https://x.test/,T,1.5", `clicks: "1.5" is not a whole number…`},
		{"x,https://x.test/,T,-1", `clicks: "-1" is not a whole number…`},
		{"https://old.test/,https://x.test/,T,1", `key: "https://old.test/" has no key after its host`},
		{"x,https://x.test/" + strings.Repeat("x", transfer.MaxRow) + ",", "the row is over the limit of 64 KiB"},
	} {
		// The rows after the bad one have quotes with which its own could pair up.
		file := lines(
			`key,url,title,clicks`,
			`a,https://a.test/,"Two`,
			`lines",`,
			test.row,
			`b,https://b.test/,5",`,
			`c,https://c.test/,Say "Hi",`,
		)
		expectRead(t, Options{}, file,
			"a > https://a.test/ title=Two\nlines",
			"line 4: "+test.want,
			`b > https://b.test/ title=5"`,
			`c > https://c.test/ title=Say "Hi"`)
	}
}

func TestABadLineOfAListStopsNoOther(t *testing.T) {
	file := lines("https://a.test/", "https://b.test/\tTitle", "https://c.test,key", "https://d.test/x, My title")
	expectRead(t, Options{}, file,
		" > https://a.test/",
		"line 2: the line seems to hold more…",
		"line 3: the line seems to hold more…",
		"line 4: the line seems to hold more…")
}

func TestABadLineOfJSONLinesStopsNoOther(t *testing.T) {
	file := lines(`{"url":`, `{"url":"https://a.test/"}`, `[1]`, `{"key":"x"}`)
	expectRead(t, Options{}, file,
		"line 1: the row is not a JSON object",
		" > https://a.test/",
		"line 3: the row is not a JSON object",
		"line 4: the object has no url…")
}

func TestABadItemOfAJSONDocumentStopsNoOther(t *testing.T) {
	file := lines(
		`{"data": [`,
		`{"url":`,
		`"https://a.test/"},`,
		`7,`,
		`{"url": "`+strings.Repeat("x", transfer.MaxRow)+`"},`,
	) + `{"url": "https://b.test/"}]}`
	expectRead(t, Options{}, file,
		" > https://a.test/",
		"line 4: the row is not a JSON object",
		"line 5: the row is over the limit…",
		" > https://b.test/")
}

func TestAKeyThatASpreadsheetTurnedIntoANumberIsRefused(t *testing.T) {
	file := lines(`short_url,key,url`, `https://s.test/007,7,https://a.test/`)
	expectRead(t, Options{}, file, `line 2: key: "7" is not the end of…`)
}

func TestAFileThatCannotBeReadSafelyIsRefusedWithItsCause(t *testing.T) {
	for _, test := range []struct{ file, want string }{
		{"", "is empty"},
		{"PK\x03\x04\x14\x00\x00\x00\x08\x00", "this is an archive, or a workbook that is damaged…"},
		{"k\x00e\x00y\x00,\x00u\x00r\x00l\x00\n\x00", "is not text in UTF-8…"},
		{lines("Ours", `url,"key`, "a.test,a"), "line 2: the header's quotes do not pair up"},
		{lines("Plans", "to come"), "no column is named url…"},
		{lines("https://a.test/g,promo1"), `line 1 ends in ",promo1", which could be a key…`},
		{lines("https://a.test/g?x=1;promo1", "https://b.test/?y=2;promo2", "https://c.test/?z;p3"), `line 1 ends in ";promo1"…`},
		{lines("https://a.test/g promo1", "https://b.test/h promo2"), `line 1 ends in " promo1"…`},
		{lines("-- MySQL dump 10.13", "", "INSERT INTO `yourls_url` (`keyword`, `url`, `title`) VALUES"), "this is a database or its SQL dump; export the table of links as CSV…"},
		{lines("INSERT INTO links (keyword, url, title) VALUES", "('a', 'https://a.test/', '');"), "this is a database or its SQL dump…"},
		{"SQLite format 3\x00\x10\x00", "this is a database or its SQL dump…"},
		{lines(`{"type":"export","format":"one"}`), "line 1 begins an export, but its format is not a number…"},
		{"{\n" + `"items": [{"url": "https://a.test/"}]}`, `the JSON has no list named…`},
		{`{"links": [{"url": "` + strings.Repeat("x", 2*maxJSONValue) + `"}]}`, "item 1 is far over the limit…"},
		{lines(`{"type":"export","format":2}`), "it is in format 2…"},
	} {
		expectRead(t, Options{}, test.file, "stop: file: "+test.want)
	}
}

func TestHalfARowIsNeverImportedSilently(t *testing.T) {
	const halfAFile = "key,url\na,https://a.test/\nb,https://b.te"
	t.Run("the upload breaks", func(t *testing.T) {
		file := io.MultiReader(strings.NewReader(halfAFile), iotest.ErrReader(errors.New("the connection broke")))
		want := []string{"a > https://a.test/", "stop: the connection broke"}
		if diff := cmp.Diff(want, summarize(file, Options{})); diff != "" {
			t.Error(diff)
		}
	})
	t.Run("the export was cut short", func(t *testing.T) {
		expectRead(t, Options{}, halfAFile+client.CutShort+"\n",
			"a > https://a.test/", "stop: file: the export that made it was cut short at line 3…")
	})
	t.Run("the JSON stops early", func(t *testing.T) {
		expectRead(t, Options{}, `{"links": [{"url": "https://a.test/"}, {"url": "https://b.te`,
			" > https://a.test/", "stop: file: the JSON stops before its end…")
	})
	t.Run("the last row lacks cells", func(t *testing.T) {
		expectRead(t, Options{}, "key,url,title\nb,https://b.te", "b > https://b.te warning=the last row has fewer cells…")
	})
}

func TestOnlyThisBilletsPrefixIsRemovedFromAShortURL(t *testing.T) {
	file := lines(
		`short url,url`,
		`https://x.test/s/a,a.test`,
		`https://x.test/t/b,b.test`,
		`https://x.test/c?ref=1,c.test`,
	)
	expectRead(t, Options{Prefix: "/s/"}, file, "x.test/a > a.test", "x.test/t/b > b.test", "x.test/c > c.test")
}

func TestRowsAreYieldedBeforeTheFileEnds(t *testing.T) {
	for name, start := range map[string]string{
		"a table":         lines("key,url", "a,a.test", "b,b.test"),
		"JSON Lines":      lines(`{"url":"a.test"}`),
		"a JSON document": `{"data":[{"url":"a.test"},`,
		"a list":          strings.Repeat("https://a.test/\n", 5),
	} {
		t.Run(name, func(t *testing.T) {
			file := io.MultiReader(strings.NewReader(start), mustNotRead{t})
			for record, err := range Read(file, Options{}) {
				if err != nil {
					t.Fatal(err)
				}
				if record.Link != nil {
					return
				}
			}
			t.Error("no link was read")
		})
	}
}

// mustNotRead stands for the part of an upload that has not arrived yet.
type mustNotRead struct{ t *testing.T }

func (r mustNotRead) Read([]byte) (int, error) {
	r.t.Error("the reader waited for more of the file")
	return 0, io.EOF
}

func TestAnAmbiguousDateIsSettledByTheOptionOrTheFileAndNeverGuessed(t *testing.T) {
	const (
		ambiguous = "url,created\na.test,03/04/2024\n"

		inApril  = " > a.test created=2024-04-03T00:00:00Z"
		inMarch  = " > a.test created=2024-03-04T00:00:00Z"
		refused  = `line 2: created_at: "03/04/2024" is ambiguous; say whether the day or the month is first`
		otherRow = " > b.test created=2024-03-25T00:00:00Z"
	)
	tests := []struct {
		name  string
		order dates.Order
		file  string
		want  []string
	}{
		{"alone", "", ambiguous, []string{refused}},
		{"an ISO date proves nothing", "", ambiguous + "b.test,2024-03-25\n", []string{refused, otherRow}},
		{"day first is given", dates.DayFirst, ambiguous + "b.test,2024-03-25\n", []string{inApril, otherRow}},
		{
			"month first is given, and another date breaks it", dates.MonthFirst, ambiguous + "b.test,25/03/2024\n",
			[]string{inMarch, `line 3: created_at: "25/03/2024" is no date in the order mdy`},
		},
		{"year first is given", dates.YearFirst, "url,created\nb.test,24-03-25\n", []string{otherRow}},
		{"a later date is day first", "", ambiguous + "b.test,25/03/2024\n", []string{inApril, otherRow}},
		{"a later date is month first", "", ambiguous + "b.test,3/25/24\n", []string{inMarch, otherRow}},
		{"later dates disagree", "", ambiguous + "b.test,25/03/2024\nb.test,3/25/24\n", []string{refused, otherRow, otherRow}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { expectRead(t, Options{DateOrder: test.order}, test.file, test.want...) })
	}
}

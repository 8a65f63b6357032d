package importfile

import (
	"encoding/csv"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"billet/internal/link"
	"billet/internal/transfer"
	"billet/test/testbed/seeded"
)

// SQLite 3.40 wrote these files, with `sqlite3 -header` and `sqlite3 -header -tabs`.
func TestTheSQLiteShellsUnquotedTitlesAreReadAsWrittenOrRefused(t *testing.T) {
	for _, name := range []string{"sqlite3.txt", "sqlite3.tsv"} {
		expectRead(t, Options{}, readTestdata(t, name),
			"line 2: a cell's quotes do not pair up…",
			`single > https://b.test/ title=The 12" single created=2024-03-02T09:30:00Z`,
			`plain > https://c.test/ title=Plain created=2024-03-03T09:30:00Z clicks=2`)
	}
}

func TestAnExportedTitleKeepsItsLineEndings(t *testing.T) {
	const title = "one\r\ntwo\nthree\rfour"
	file := exportCSV(t, transfer.Link{Link: link.Link{Ref: link.Ref{Key: "a"}, Settings: link.Settings{URL: "https://a.test/", Title: title}}})
	expectRead(t, Options{Prefix: "/s/"}, file, "sho.rt/a > https://a.test/ title="+title)
}

func TestAnExportTellsExcelThatItIsUTF8(t *testing.T) {
	if file := exportCSV(t, transfer.Link{}); !strings.HasPrefix(file, "\xef\xbb\xbfshort_url,") {
		t.Errorf("it begins with %.20q", file)
	}
}

func TestAnExportsColumnsKeepTheirNumbers(t *testing.T) {
	const want = "\ufeffshort_url,domain,key,url,title,tags,redirect_status,forward_query,starts_at,expires_at,disabled,owner,clicks,created_at," +
		"billet_options,visits_spent,billet_version,external_id\n"
	if file := exportCSV(t, transfer.Link{}); !strings.HasPrefix(file, want) {
		t.Errorf("got %q", file)
	}
}

// encoding/csv would leave each of these cells bare: see CSVRow.
func TestCSVRowQuotesEverySeparatorAndOuterSpace(t *testing.T) {
	got := transfer.CSVRow("a;=1+1", "a\t=1+1", "a|b", "a ")
	want := "\"a;=1+1\",\"a\t=1+1\",\"a|b\",\"a \"\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCSVCellsStayTextAndComeBackWhole(t *testing.T) {
	seeded.Check(t, 500, func(t *rapid.T) {
		want := drawAwkwardLink(t)
		file := exportCSV(t, transfer.Link{Link: want, Clicks: want.ImportedClicks})

		rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
		if err != nil || len(rows) != 2 {
			t.Fatalf("%q is not two rows of CSV: %v", file, err)
		}
		for _, cell := range rows[1] {
			trimmed := strings.TrimSpace(cell)
			if trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@") {
				t.Fatalf("a spreadsheet would run %q", cell)
			}
		}

		var got []link.Link
		for record, err := range Read(strings.NewReader(file), Options{Zone: time.UTC, Prefix: "/"}) {
			if err != nil || record.Err != nil {
				t.Fatal(err, record.Err)
			}
			if record.Link != nil {
				got = append(got, record.Link.Link)
			}
		}
		if diff := cmp.Diff([]link.Link{want}, got); diff != "" {
			t.Fatalf("%q\n%s", file, diff)
		}
	})
}

// drawAwkwardLink makes a link out of the characters that mean something to CSV or to a spreadsheet.
func drawAwkwardLink(t *rapid.T) link.Link {
	text := func(alphabet string, minLength int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune(alphabet)), minLength, 6, -1)
	}
	settings, err := link.Settings{
		URL:       "https://a.test/" + text("a,;|'=", 0).Draw(t, "path"),
		Title:     text("a=+-@'\",;|\t\r\n é", 0).Draw(t, "title"),
		Tags:      rapid.SliceOfN(text("a=-'\",;|[]", 1), 0, 3).Draw(t, "tags"),
		Options:   link.Options{ExternalID: text("a0=+-@'\",;|", 0).Draw(t, "external id")},
		ExpiresAt: link.FromMillis(rapid.Int64Range(0, 1<<45).Draw(t, "expiry")),
	}.Checked()
	if err != nil {
		t.Fatal(err)
	}
	return link.Link{
		Ref:            link.Ref{Domain: "sho.rt", Key: "-" + text("a0-", 1).Draw(t, "key")},
		Settings:       settings,
		Imported:       true,
		Owner:          "@shop",
		CreatedAt:      link.FromMillis(1234),
		ImportedClicks: 5,
	}
}

// exportCSV exports one link from a Billet at https://sho.rt/s/.
func exportCSV(t rapid.TB, l transfer.Link) string {
	t.Helper()
	base, err := link.ParseBase("https://sho.rt/s/")
	if err != nil {
		t.Fatal(err)
	}
	var file strings.Builder
	writer := transfer.NewWriter(&file, transfer.CSV, base)
	if err := errors.Join(writer.Link(l), writer.Finish()); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

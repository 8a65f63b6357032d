package transfer

import (
	"encoding/csv"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"billet/internal/link"
	"billet/test/testbed/seeded"
)

func TestCSVCellsStayTextAndComeBackWhole(t *testing.T) {
	base, err := link.ParseBase("https://sho.rt/s/")
	if err != nil {
		t.Fatal(err)
	}
	text := func(runes string, least int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune(runes)), least, 6, -1)
	}
	seeded.Check(t, 500, func(t *rapid.T) {
		settings, err := link.Settings{
			URL: "https://a.test/" + text("a,;|'=", 0).Draw(t, "path"), Title: text("a=+-@'\",;|\t\r\n é", 0).Draw(t, "title"),
			Tags: rapid.SliceOfN(text("a=-'\",;|[]", 1), 0, 3).Draw(t, "tags"), ExpiresAt: link.FromMillis(rapid.Int64Range(0, 1<<45).Draw(t, "expiry")),
		}.Checked()
		if err != nil {
			t.Fatal(err)
		}
		want := link.Link{
			Ref: link.Ref{Domain: "sho.rt", Key: "-" + text("a0-", 1).Draw(t, "key")}, Settings: settings, Imported: true,
			Owner: "@shop", CreatedAt: link.FromMillis(1234), ImportedClicks: 5,
		}
		var file strings.Builder
		w := NewWriter(&file, CSV, base)
		if err := errors.Join(w.Link(Link{Link: want, Clicks: 5}), w.Finish()); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(file.String())).ReadAll()
		if err != nil || len(rows) != 2 {
			t.Fatalf("%q is not two rows of CSV: %v", file.String(), err)
		}
		for _, cell := range rows[1] {
			if start := strings.TrimSpace(cell); start != "" && strings.ContainsAny(start[:1], "=+-@") {
				t.Fatalf("a spreadsheet would run %q", cell)
			}
		}
		var got []link.Link
		for r, err := range Read(strings.NewReader(file.String()), Options{Zone: time.UTC, Prefix: "/"}) {
			if err != nil || r.Err != nil {
				t.Fatal(err, r.Err)
			}
			if r.Link != nil {
				got = append(got, r.Link.Link)
			}
		}
		if diff := cmp.Diff([]link.Link{want}, got); diff != "" {
			t.Fatalf("%q\n%s", file.String(), diff)
		}
	})
}

// The fixture is what format 1 looks like on users' disks. It is never edited.
func firstFormat(t *testing.T) string {
	file, err := os.ReadFile("testdata/format-1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(file)
}

func TestABackupInFormat1IsReadAndWrittenAgainUnchanged(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out, JSONLines, link.Base{})
	for r, err := range Read(strings.NewReader(firstFormat(t)), Options{}) {
		switch {
		case err != nil || r.Err != nil:
			t.Fatal(err, r.Err)
		case r.Domain != nil:
			err = w.Site([]link.Domain{*r.Domain}, nil, nil)
		case r.Block != nil:
			err = w.Site(nil, []link.Block{*r.Block}, nil)
		case r.Token != nil:
			err = w.Site(nil, nil, []link.Token{*r.Token})
		default:
			r.Link.Clicks = r.Link.ImportedClicks + datedClicks(r.Link.History)
			err = w.Link(*r.Link)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(firstFormat(t), out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestABackupThatLacksAnythingSaysSo(t *testing.T) {
	whole := firstFormat(t)
	complains := func(file string) bool {
		for r, err := range Read(strings.NewReader(file), Options{}) {
			if err != nil || r.Err != nil {
				return true
			}
			if r.Link != nil && r.Link.Key == "sale" && len(r.Link.History) != 2 {
				t.Errorf("a link came with %d of its 2 days", len(r.Link.History))
			}
		}
		return false
	}
	for end := 1; end < len(whole)-1; end++ {
		if !complains(whole[:end]) {
			t.Fatalf("its first %d bytes pass for a whole export", end)
		}
	}
	lines := strings.SplitAfter(whole, "\n")
	for _, line := range lines[1 : len(lines)-1] {
		if !complains(strings.Replace(whole, line, "", 1)) {
			t.Errorf("it passes without %s", line)
		}
	}
	for _, change := range [][2]string{
		{`"hour":9`, `"hour":24`}, {`"day":"2026-02-01"`, `"day":"2999-01-01"`}, {`"day":"2026-02-01"`, `"day":"2026-01-31"`}, {`"t.co":2`, `"t.co":9`},
		{`"clicks":14`, `"clicks":1`}, {`"key_origin":"custom"`, `"key_origin":"other"`}, {`"forward_query"`, `"forward"`}, {`"disabled_by":"admin"`, `"disabled_by":"x"`},
	} {
		if !complains(strings.Replace(whole, change[0], change[1], 1)) {
			t.Errorf("it passes with %s", change[1])
		}
	}
}

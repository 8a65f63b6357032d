package bulk_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/reports"
	"billet/internal/account"
	"billet/internal/clicks"
	"billet/internal/link"
)

// remarks keeps all that an import tells its user.
type remarks struct{ strings.Builder }

func (r *remarks) Progress(bulk.ImportSummary) error { return nil }

func (r *remarks) Row(o bulk.Outcome) error {
	if o.Err != nil {
		fmt.Fprintln(r, o.Err)
	} else if text := cmp.Or(o.Note, o.Warning); text != "" {
		fmt.Fprintln(r, text)
	}
	return nil
}

// expectRemarks imports a file, and checks how many links that made and what the user was told.
func expectRemarks(h creatortest.Harness, caller auth.Principal, file string, created int64, wanted ...string) {
	h.Helper()
	var said remarks
	sum, err := h.Importer.Import(h.Context(), caller, strings.NewReader(file), bulk.ImportOptions{}, &said)
	h.Check(err)
	if sum.Created != created {
		h.Errorf("%d links were created, want %d; it said:\n%s", sum.Created, created, said.String())
	}
	for _, want := range wanted {
		if strings.Count(said.String(), want) != 1 {
			h.Errorf("want %q once in:\n%s", want, said.String())
		}
	}
}

func TestAnExportsLinksNeverFallOnTheDefaultDomain(t *testing.T) {
	from := creatortest.New(t)
	addDomains(from, "go.test")
	from.Create(links.Request{Settings: link.Settings{URL: "a.test"}, Domain: "go.test", Key: "sale"})
	from.Create(links.Request{Settings: link.Settings{URL: "b.test"}, Key: "plain"})
	var csv strings.Builder
	from.Check(from.Exporter.Export(t.Context(), creatortest.Member(), bulk.ExportOptions{Format: "csv"}, &csv))
	for _, file := range []string{mustExport(from, creatortest.Member()), csv.String()} {
		to := creatortest.New(t)
		expectRemarks(to, creatortest.Admin(), file, 1, "go.test is not one of this Billet's domains")
		addDomains(to, "go.test")
		expectRemarks(to, creatortest.Admin(), file, 1)
	}
}

func TestASurprisingOwnerIsNotedOnce(t *testing.T) {
	h := creatortest.New(t)
	expectRemarks(h, creatortest.Member(), "key,url,owner\na,a.test,blog\nb,b.test,news\n", 2, `all of its links belong to "shop"`)
	if a, b := h.Get("a").Owner, h.Get("b").Owner; a != "shop" || b != "shop" {
		t.Errorf("the owners are %s and %s", a, b)
	}
	_, _, err := h.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member})
	h.Check(err)
	expectRemarks(h, creatortest.Admin(), "key,url,owner\nc,c.test,Shop\nd,d.test,Shop\ne,e.test,blog\nf,f.test,BLOG\n", 4,
		`"Shop" on line 2 differs only by case from "shop"`, `"BLOG" on line 5 differs only by case from "blog"`)
}

func TestImportingAgainDoublesNoEditedLinkAndSaysWhatDiffers(t *testing.T) {
	h := creatortest.New(t)
	const file = "key,url,title,expires\n,a.test,,\nk,b.test,Old,2090-01-01\n"
	expectRemarks(h, creatortest.Member(), file, 2)
	keyless := h.Create(creatortest.To("a.test"))
	_, err := h.Editor.Edit(t.Context(), creatortest.Member(), keyless.Ref, links.Patch{Fields: []string{"url"}, Values: link.Settings{URL: "c.test"}}, links.Precondition{})
	h.Check(err)
	expectRemarks(h, creatortest.Member(), file, 0, "already there", `its target is "https://c.test/" here and "https://a.test/" in the file`)
	expectRemarks(h, creatortest.Member(), "key,url,title,expires\nk,b.test,New,2091-01-01\n", 0,
		`its title is "Old" here and "New" in the file`, `its expiry is "2090-01-01T00:00:00Z" here and "2091-01-01T00:00:00Z" in the file`)
	if sum := mustImport(h, creatortest.Member(), bulk.ImportOptions{}, "key,url\nk,b.test\n", 0, 1); sum.Warnings != 0 {
		t.Error("a column that the file lacks counted as a difference")
	}
}

func TestAnOldBackupBringsBackNoRevokedTokenOrLiftedBlock(t *testing.T) {
	h, admin := creatortest.New(t), creatortest.Admin()
	token, _, err := h.Tokens.Create(t.Context(), admin, auth.TokenRequest{Owner: "shop", Role: account.Member})
	h.Check(err)
	block, _, err := h.Blocks.Add(t.Context(), admin, "bad.test", "", "")
	h.Check(err)
	old := mustExport(h, admin)
	h.Revoke(token.ID)
	h.Check(h.Blocks.Remove(t.Context(), admin, block.Name()))

	expectRemarks(h, admin, old, 0, "the token "+token.ID+" was removed here", "the block "+block.Name()+" was removed here")
	if now := mustExport(h, admin); strings.Contains(now, `"type":"token"`) || strings.Contains(now, `"type":"block"`) {
		t.Errorf("the site is now %s", now)
	}
}

func TestABlockImportedWithoutADateGetsOne(t *testing.T) {
	h, before := creatortest.New(t), link.Now()
	expectRemarks(h, creatortest.Admin(), `{"type":"block","host":"com"}`, 0, "public suffix")
	if blocks, err := h.Blocks.List(t.Context(), creatortest.Admin()); err != nil || len(blocks) != 1 || blocks[0].CreatedAt.Before(before) {
		t.Errorf("got %+v, %v", blocks, err)
	}
}

func TestDubsKeysKeepTheirCapitalsAndSlashes(t *testing.T) {
	h := creatortest.New(t)
	expectRemarks(h, creatortest.Member(), "key,url\nOld,b.test\nTaken,x.test\n", 2)
	const file = "Short link,Destination URL,Created at\ndub.test/c/NeW,a.test,\ndub.test/Old,b.test,\ndub.test/Taken,c.test,\n"
	expectRemarks(h, creatortest.Member(), file, 1, "already there", `"Taken" is taken`)
	if l := h.Get("/c/NeW"); !l.ForwardQuery || l.Generated() {
		t.Errorf("got %+v", l)
	}
}

func TestHistoryFromBeforeALinksCreationIsInItsStatistics(t *testing.T) {
	h := creatortest.New(t)
	expectRemarks(h, creatortest.Admin(), `{"type":"link","key":"k","url":"a.test","created_at":"2026-06-01T00:00:00Z","clicks":3,"click_days":2}
		{"type":"clicks","key":"k","day":"2025-01-15","hours":[{"hour":4,"clicks":0,"bot_clicks":2}]}
		{"type":"clicks","key":"k","day":"2025-03-01","hours":[{"hour":9,"clicks":3,"bot_clicks":0}]}`, 1)
	stats, err := h.Reporter.ForLink(t.Context(), h.Get("k").Link, reports.Period{Range: clicks.Range{Zone: time.UTC}})
	if err != nil || stats.Count != (link.Count{Clicks: 3, Bots: 2}) || stats.Series[0].Start.Format(time.DateOnly) != "2025-01-15" {
		t.Errorf("got %+v from %v, %v", stats.Count, stats.From, err)
	}
}

func TestEveryTargetOfARowIsCheckedForSlips(t *testing.T) {
	expectRemarks(creatortest.New(t), creatortest.Member(), "url;ios url\nhttps://https://a.test/;https://b,test/\n", 1,
		`has its https:// twice, or misspelt, and may be meant as "https://a.test/"`, `its target "https://b,test/" has the host b,test, which cannot exist`)
}

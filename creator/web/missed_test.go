package web_test

import (
	"net/http"
	"testing"
	"time"

	"billet/internal/store"
	"billet/internal/units"
)

func TestAMissedKeyLeadsToTheFormForItsLink(t *testing.T) {
	b := adminTab(t)
	b.open("admin/domains").fill("host", "go.test").press("Add a domain")
	b.Check(b.DB.PutMisses(t.Context(), units.DayOf(time.Now()), 1, store.Misses{"sale": 2, "go.test/docs/東京": 1200, "unknown.test/a": 9}))

	list := b.open("admin/missed").expect(http.StatusOK, "sho.rt/sale", "1,200").expectNo("unknown.test")
	form := list.follow("go.test").expectNo("sho.rt/sale").follow("Make the link go.test/docs/東京").expectValues("key", "docs/東京", "domain", "go.test")
	form.fill("url", "https://example.com/tokyo").press("Shorten")
	b.open("admin/missed").expect(http.StatusOK, "sho.rt/sale").expectNo("1,200")
}

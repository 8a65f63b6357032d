package web_test

import (
	"net/http"
	"testing"
	"time"

	"billet/creator/links"
	"billet/internal/link"
)

func TestLinksThatListTheirVariantsInOppositeOrderShowEachURLOnce(t *testing.T) {
	b := memberTab(t)
	create := func(split ...link.Variant) link.Link {
		return b.Create(links.Request{Settings: link.Settings{URL: "own.test", Tags: []string{"spring"}, Options: link.Options{Split: split}}}).Link
	}
	a, named := link.Variant{URL: "a.test/A", Weight: 1}, link.Variant{URL: "a.test/B", Weight: 1, Name: "<i>Blue</i>"}
	one, two := create(a, named), create(named, a)
	b.Click(time.Now(), one, one, one, two, two, two)
	b.open("overview?tag=spring").expect(http.StatusOK, "a.test/A Variant 1; Variant 2 4", "<i>Blue</i> a.test/B · Variant 1; Variant 2 2")
}

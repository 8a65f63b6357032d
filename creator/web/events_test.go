package web_test

import (
	"maps"
	"net/http"
	"testing"

	"billet/client"
	"billet/creator"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
	"billet/test/testbed/receiver"
)

func TestAWebhookIsAddedOnceTestedAndRemoved(t *testing.T) {
	r := receiver.Start()
	defer r.Close()
	b := memberTab(t, func(c *creator.Config) { c.WebhookAllow = []string{"127.0.0.1"} })
	b.Create(links.Request{Key: "sale", Settings: link.Settings{URL: "a.test", Options: link.Options{ExternalID: "<order>"}}})
	page := b.follow("Events").expect(http.StatusOK, "link.created sho.rt/sale <order>")
	page.fill("url", "http://127.0.0.2/").press("Add the webhook").
		expect(http.StatusUnprocessableEntity, "This is not a public address; the operator can allow its network with --webhook-allow.").expectValues("url", "http://127.0.0.2/")

	form := page.fill("url", r.URL)
	form.press("Add the webhook")
	added := form.press("Add the webhook").expect(http.StatusOK, "Copy this secret now", "up to date")
	b.Check(r.Trust(textOf(added.find("p", "whsec_"))))
	if hooks, err := b.Webhooks.List(t.Context(), creatortest.Member(), ""); len(hooks) != 1 || len(hooks[0].Types) != 4 {
		t.Fatalf("two clicks made %+v, %v", hooks, err)
	}
	page = added.reload().expect(http.StatusOK, "shown only once").expectNo("whsec_")
	page.press("Send a test").expect(http.StatusOK, "The receiver accepted the test.")
	r.Answer(func(client.Event) int { return http.StatusTeapot })
	page.press("Send a test").expect(http.StatusOK, "The test was not delivered: the receiver answered 418.")

	asking := page.follow("Remove").expect(http.StatusOK, r.URL)
	asking.press("Remove")
	asking.press("Remove").expect(http.StatusOK, "Removed.").expectNo(r.URL)
	form.press("Add the webhook").expect(http.StatusNotFound, "has since been removed")
}

func TestAnyMetadataSurvivesAnEditOfAnotherLine(t *testing.T) {
	b := memberTab(t)
	metadata := map[string]string{"plain": "a=b", "a=b": " x ", `"q"`: "line\nbreak", "empty": "", "`raw`": "'c'"}
	b.Create(links.Request{Key: "sale", Settings: link.Settings{URL: "a.test", Options: link.Options{Metadata: metadata}}})
	page := b.open("links/sale")
	page.fill("metadata", page.value("metadata")+"\r\n\r\n new = yes ").press("Save").expect(http.StatusOK, "Saved.")
	// A tab that was open meanwhile has not touched it.
	page.fill("title", "Sale").press("Save").expect(http.StatusOK, "Saved.")
	if metadata["new"] = "yes"; !maps.Equal(b.Get("sale").Metadata, metadata) {
		t.Errorf("got %q", b.Get("sale").Metadata)
	}
	b.open("links/sale").fill("metadata", "a=1\nb").press("Save").expect(http.StatusUnprocessableEntity, "Line 2 must be name=value")
}

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed/receiver"
)

// describeEvents names each event once, since any may come twice.
func describeEvents(events []client.Event) (names []string) {
	seen := map[string]bool{}
	for _, e := range events {
		name := fmt.Sprint(e.Type, " ", e.Data.Link.Version, " ", e.Data.Link.ExternalID, " ", e.Data.Link.Metadata["channel"])
		if c := e.Data.Click; c != nil {
			name += fmt.Sprint(" ", c.Referrer, " ", c.Device, " ", c.Bot, " ", c.Destination)
		}
		if !seen[e.ID] {
			seen[e.ID], names = true, append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func TestAServiceHearsOfItsLinksChangesAndClicksByFeedAndByWebhookThroughACrash(t *testing.T) {
	t.Parallel()
	onEachStore(t, []string{"--webhook-allow", "127.0.0.1", "--click-flush", "100ms"}, func(f fixture) {
		u, r := f.member(), receiver.Start()
		defer r.Close()
		hook, err := u.CreateWebhook(f.Context(), client.WebhookRequest{URL: r.URL})
		f.check(errors.Join(err, r.Trust(hook.Secret)))
		req := client.CreateRequest{
			URL: "example.com/all", ExternalID: "order-1", Metadata: map[string]string{"channel": "sms"}, ClickEvents: true, ForwardQuery: true,
			Rules: []client.Rule{{If: client.Condition{Systems: []string{"ios"}}, URL: "example.com/ios"}},
		}
		l, quiet := u.create(req), f.member().shorten()
		u.create(req)
		f.expectProblem(u.call("POST", "/links", `{"url":"example.org","external_id":"order-1"}`), 409, "external_id_taken", l.Key)
		f.browse("GET", l.ShortURL+"?email=a@example.com", "User-Agent", iphone, "Referer", "https://t.co/x")
		f.browse("GET", l.ShortURL, "User-Agent", "curl/8")
		f.browse("HEAD", l.ShortURL)
		f.browse("GET", quiet.ShortURL)
		f.check(f.Creators[0].Stop())
		f.check(f.Start())

		r.Answer(func(client.Event) int { return http.StatusServiceUnavailable })
		u.edit(l, client.Patch{Metadata: &map[string]string{"channel": "mail"}})
		f.check(u.Delete(f.Context(), l.Ref()))
		f.Creators[0].Kill()
		r.Answer(nil)
		f.check(f.Start())

		want := []string{
			"link.clicked 1 order-1 sms direct unknown true https://example.com/all", "link.clicked 1 order-1 sms t.co Mobile false https://example.com/ios",
			"link.created 1 order-1 sms", "link.deleted 3 order-1 mail", "link.updated 2 order-1 mail",
		}
		following, cancel := context.WithTimeout(f.Context(), time.Minute)
		defer cancel()
		var pulled []client.Event
		for event, err := range u.Events(following, client.EventQuery{Follow: true}) {
			f.check(err)
			if pulled = append(pulled, event); event.Type == client.LinkDeleted {
				break
			}
		}
		if got := describeEvents(pulled); !slices.Equal(got, want) {
			f.Errorf("the feed has\n%s", strings.Join(got, "\n"))
		}
		f.eventually(2*time.Minute, func() error {
			pushed, _, err := r.Received()
			if got := describeEvents(pushed); err == nil && !slices.Equal(got, want) {
				return fmt.Errorf("the receiver has\n%s", strings.Join(got, "\n"))
			}
			return err
		})
		f.check(u.RemoveWebhook(f.Context(), hook.ID))
	})
}

package e2e

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
)

func TestALinkMadeThroughOneShortenersAPIIsTheSameLinkInTheOthers(t *testing.T) {
	t.Parallel()
	address := bed.Address()
	flags := []string{"--compat", "shlink,yourls,bitly", "--redirect-listen", address, "--api-listen", address, "--click-flush", "100ms", "--log-level", "debug"}
	onEachStore(t, flags, func(f fixture) {
		// On a shared port, this key is among Bitly's paths, and must still redirect.
		u, key := f.member(), "v4/"+unique()
		call := func(method, path, body string, status int, says string) error {
			a, err := f.send(method, u.api+path, body, "X-Api-Key", u.token, "Authorization", "Bearer "+u.token)
			if err == nil && (a.status != status || !strings.Contains(a.body, says)) {
				return fmt.Errorf("%s %s: got %d %s, want %d with %s", method, path, a.status, a.body, status, says)
			}
			return err
		}
		yourls := "/yourls-api.php?signature=" + u.token + "&action="

		f.check(call("POST", "/rest/v3/short-urls", `{"longUrl":"https://example.com/a","customSlug":"`+key+`","tags":["old"]}`, 200, key))
		f.check(call("GET", yourls+"shorturl&url=https://example.com/a", "", 200, "<keyword>"+key+"</keyword>"))
		f.browse("GET", u.api+"/"+key)
		f.check(call("PATCH", "/v4/bitlinks/bit.ly/"+key, `{"long_url":"https://example.com/b"}`, 200, `"tags":["old"]`))
		f.withinTwoSeconds(func() error { return f.visit("", "/"+key, 302, "https://example.com/b") })
		f.eventually(time.Minute, func() error { return call("GET", yourls+"db-stats", "", 200, "<total_clicks>1</total_clicks>") })
		f.check(call("GET", "/v4/bitlinks/bit.ly/"+key+"/clicks/summary", "", 200, `"total_clicks":1`))
		f.check(call("PUT", "/rest/v3/tags", `{"oldName":"old","newName":"new"}`, 204, ""))
		f.check(call("GET", "/rest/v3/short-urls?tags[]=new&orderBy=visits-DESC", "", 200, `"totalItems":1`))
		f.check(call("DELETE", "/v4/bitlinks/bit.ly/"+key, "", 200, key))
		f.withinTwoSeconds(func() error { return f.visit("", "/"+key, 410, "") })

		history := u.call("GET", "/links/"+url.PathEscape(key)+"/history", "")
		if changes := strings.Count(history.body, `"action"`); changes != 4 {
			f.Errorf("the history has %d changes: %s", changes, history.body)
		}
		following, cancel := context.WithTimeout(f.Context(), time.Minute)
		defer cancel()
		var types []string
		for event, err := range u.Events(following, client.EventQuery{Follow: true}) {
			f.check(err)
			if types = append(types, event.Type); event.Type == client.LinkDeleted {
				break
			}
		}
		if !slices.Equal(slices.Compact(types), []string{client.LinkCreated, client.LinkUpdated, client.LinkDeleted}) {
			f.Errorf("the events are %v", types)
		}
		if strings.Contains(f.Creators[0].Output(), u.token) {
			f.Error("the token is in the log")
		}
	})
}

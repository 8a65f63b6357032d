package api_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"billet/client"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/link/linktest"
)

func TestEverySettingIsInTheHistory(t *testing.T) {
	s := newServer(t)
	for _, setting := range linktest.Visible(t) {
		path := "/links/" + s.Create(links.Request{Settings: linktest.Plain(), NoReuse: true}).Key
		s.send("PATCH", path, string(setting.Object()))
		var page client.HistoryPage
		s.Check(json.Unmarshal(s.send("GET", path+"/history", "").Body.Bytes(), &page))
		if change := page.Changes[0]; !linktest.Has(t, *change.After, setting) || linktest.Has(t, *change.Before, setting) || change.Changed[0] != setting.Name {
			t.Errorf("%s must be in client.Snapshot: %+v", setting.Name, change)
		}
	}
}

func TestRestoreAndUpdateTakeWhatAScriptSends(t *testing.T) {
	s := newServer(t)
	s.Create(links.Request{Key: "a/b", Settings: link.Settings{URL: "a.test", Tags: []string{"x", "y"}}})
	for _, step := range []struct {
		path, body string
		status     int
		says       string
	}{
		{"/links:update", `{"filter":{"tag":"x"},"set":{"title":"T","expires_at":null},"dry_run":true}`, 200, `{"type":"link","key":"a/b"`},
		{"/links:update", `{"filter":{"tag":["x","y"],"tz":"Europe/Oslo"},"delete":true}`, 200, `{"type":"summary","matched":1,"changed":1,"failed":0}`},
		{"/links/a%2Fb/restore", ``, 200, `"version":3`},
		{"/links/a%2Fb/restore", `{}`, 422, "is not deleted"},
		{"/links/a%2Fb/restore", `{"version":0}`, 422, "version"},
		{"/links/a%2Fb/restore", `{"version":1}`, 200, `"version":3`},
		{"/links:update", `{"filter":{},"delete":true}`, 422, "filter: must not be empty"},
		{"/links:update", `{"filter":{"tz":"UTC"},"delete":true}`, 422, "filter: must not be empty"},
		{"/links:update", `{"filter":{"tag":"","domain":"default"},"delete":true}`, 422, "filter.tag: must not be empty"},
		{"/links:update", `{"filter":{"tag":null,"domain":"default"},"delete":true}`, 422, "filter.tag"},
		{"/links:update", `{"filter":{"tags":"x","domain":"default"},"delete":true}`, 422, "filter.tags"},
		{"/links:update", `{"filter":{"tag":"x"},"set":{"url":"javascript:1"}}`, 422, "url"},
		{"/tokens", `{"role":"member"}`, 422, "owner"},
		{"/tokens", `{"owner":"a","role":"member","expires_at":"0001-01-01T00:00:00Z"}`, 422, "expires_at"},
	} {
		if w := s.send(http.MethodPost, step.path, step.body); w.Code != step.status || !strings.Contains(w.Body.String(), step.says) {
			t.Errorf("%s %s: got %d %s", step.path, step.body, w.Code, w.Body)
		}
	}
}

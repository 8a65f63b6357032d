package api_test

import (
	"net/http"
	"strings"
	"testing"

	"billet/client"
	"billet/creator/links"
	"billet/internal/link"
)

func TestAnUpdateSaysWhatWouldChangeAndWhatItExpected(t *testing.T) {
	s := newServer(t)
	s.Create(links.Request{Key: "a", Password: "old", Settings: link.Settings{URL: "a.test/x?a=1&b=2", Title: "Kept", Tags: []string{"x"}}})
	for _, step := range []struct {
		body   string
		status int
		says   string
	}{
		{`"dry_run":true,"replace":{"from":"a.test","to":"b.test"}`, 200, `"before":{"url":"https://a.test/x?a=1&b=2"},"after":{"url":"https://b.test/x?a=1&b=2"}}`},
		{`"dry_run":true,"set":{"password":"new","max_visits":3}`, 200, `"before":{"has_password":true,"max_visits":null},"after":{"has_password":true,"max_visits":3}}`},
		{`"dry_run":true,"set":{"disabled":true},"remove_tags":["x"]`, 200, `"before":{"disabled":false,"tags":["x"]},"after":{"disabled":true,"tags":[]}}`},
		{`"dry_run":true,"delete":true`, 200, `"before":{"deleted":false},"after":{"deleted":true}}`},
		{`"replace":{"from":"a.test"}`, 422, "replace.to: is required"},
		{`"delete":true,"expect":0`, 409, "is 1, not the expected 0"},
		{`"delete":true,"expect":1`, 200, `"matched":1,"changed":1`},
		{`"delete":true,"expect":0`, 200, `"matched":0,"changed":0`},
	} {
		w := s.send(http.MethodPost, "/links:update", `{"filter":{"tag":"x"},`+step.body+`}`)
		if w.Code != step.status || !strings.Contains(w.Body.String(), step.says) {
			t.Errorf("%s: got %d %s", step.body, w.Code, w.Body)
		}
	}
}

func TestSettingAURLThatASplitOverridesSaysThatNoVisitorWillMove(t *testing.T) {
	s := newServer(t)
	split := link.Options{Split: []link.Variant{{URL: "x.test", Weight: 1}, {URL: "y.test", Weight: 1}}}
	s.Create(links.Request{Key: "a", Settings: link.Settings{URL: "a.test", Tags: []string{"x"}, Options: split}})
	for body, want := range map[string]bool{`{"url":"b.test"}`: true, `{"title":"T"}`: false} {
		l := decode[client.Link](s, s.send("PATCH", "/links/a", body), http.StatusOK)
		if strings.Contains(strings.Join(l.Warnings, ""), "no visitor will move") != want {
			t.Errorf("%s: got %q", body, l.Warnings)
		}
	}
	answer := s.send("POST", "/links:update", `{"filter":{"tag":"x"},"set":{"url":"c.test"}}`).Body.String()
	for _, want := range []string{`{"type":"warning","key":"a"`, "no visitor will move", `"changed":1,"failed":0,"warnings":1}`} {
		if !strings.Contains(answer, want) {
			t.Errorf("%s lacks %s", answer, want)
		}
	}
}

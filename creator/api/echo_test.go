package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"billet/client"
	"billet/creator/creatortest"
	"billet/creator/links"
)

// openAPI is as much of that document as names the inputs.
type openAPI struct {
	Paths map[string]map[string]struct {
		Parameters []struct{ Name, In string }
	}
	Components struct {
		Schemas map[string]struct{ Properties map[string]json.RawMessage }
	}
}

func TestNoErrorRepeatsMoreThanALineOfAnyInput(t *testing.T) {
	s, long := newServer(t), strings.Repeat("xxxxxxxxx\n", 2000)
	s.Create(links.Request{Key: "a", Settings: creatortest.To("a.test").Settings})
	var document openAPI
	s.Check(json.Unmarshal(s.sendTo("GET", "/api/openapi.json", "").Body.Bytes(), &document))
	refusals := 0
	try := func(method, path, body string, headers ...string) {
		var problem client.Problem
		if w := s.sendTo(method, path, body, headers...); w.Code >= http.StatusBadRequest {
			s.Check(json.Unmarshal(w.Body.Bytes(), &problem))
			if refusals++; w.Body.Len() > 1000 || strings.Contains(problem.Detail, "\n") {
				t.Errorf("%s %.60s with %.60s got %d bytes: %.200s", method, path, body, w.Body.Len(), w.Body)
			}
		}
	}
	placeholder := regexp.MustCompile(`\{\w+\}`)
	for pattern, operations := range document.Paths {
		for method, operation := range operations {
			method, path := strings.ToUpper(method), placeholder.ReplaceAllString(pattern, "a")
			try(method, placeholder.ReplaceAllLiteralString(pattern, url.PathEscape(long)), "{}")
			try(method, path+"?"+url.QueryEscape(long)+"=1", fmt.Sprintf(`{%q:1}`, long))
			for _, p := range operation.Parameters {
				switch p.In {
				case "query":
					try(method, path+"?"+p.Name+"="+url.QueryEscape(long), "{}")
				case "header":
					try(method, path, "{}", p.Name, long)
				}
			}
		}
	}
	for name := range document.Components.Schemas["CreateRequest"].Properties {
		for _, value := range []string{"%q", "[%q]", `{%q:"x"}`, `[{%q:1}]`} {
			try("POST", "/api/v1/links", fmt.Sprintf(`{"url":"a.test",%q:`+value+`}`, name, long))
		}
	}
	if refusals < 150 {
		t.Errorf("only %d requests were refused", refusals)
	}
}

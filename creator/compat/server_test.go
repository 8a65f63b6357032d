package compat_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/compat"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/origins"
	"billet/internal/requests"
)

const allowedOrigin = "https://app.example.com"

// server is the three APIs of a creator of the test's own, and the token with which they are called.
type server struct {
	creatortest.Harness
	handler http.Handler
	token   string
	log     *strings.Builder
	metrics *prometheus.Registry
}

// newServer's token is that of a member, whose owner is that of creatortest.Member.
func newServer(t *testing.T, changes ...func(*creator.Config)) server {
	t.Parallel()
	s := server{Harness: creatortest.New(t, changes...), log: new(strings.Builder), metrics: prometheus.NewRegistry()}
	all := compat.Config{APIs: []string{"shlink", "yourls", "bitly"}}
	s.handler = requests.Handler(s.CompatHandler(all, origins.List{allowedOrigin}, s.metrics), slog.New(slog.NewTextHandler(s.log, nil)), s.metrics)
	return s.as(creatortest.Member().Owner, account.Member)
}

// as returns the server with a new token.
func (s server) as(owner string, role account.Role) server {
	s.Helper()
	_, secret, err := s.Tokens.Create(s.Context(), creatortest.Admin(), auth.TokenRequest{Owner: owner, Role: role})
	s.Check(err)
	return s.withToken(secret)
}

func (s server) withToken(token string) server {
	s.token = token
	return s
}

// send takes a method, a space and a path. Headers are given as name, value, name, value.
func (s server) send(request, body string, headers ...string) answer {
	method, path, _ := strings.Cut(request, " ")
	r := httptest.NewRequestWithContext(s.Context(), method, "https://api.sho.rt"+path, strings.NewReader(body))
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return answer{s.T, w, request}
}

func (s server) shlink(request, body string) answer {
	return s.send(strings.Replace(request, " ", " /rest/v3", 1), body, "X-Api-Key", s.token)
}

func (s server) bitly(request, body string) answer {
	return s.send(strings.Replace(request, " ", " /v4", 1), body, "Authorization", "Bearer "+s.token)
}

// yourls asks for JSON, unless the query has another format.
func (s server) yourls(query string) answer {
	return s.send("GET /yourls-api.php?"+query+"&format=json&signature="+s.token, "")
}

// add makes a link to https://example.com/KEY through package links.
func (s server) add(key string, tags ...string) link.Link {
	s.Helper()
	return s.Create(links.Request{Key: key, Settings: link.Settings{URL: "https://example.com/" + key, Tags: tags}}).Link
}

// addClicked makes a link that has just had so many clicks.
func (s server) addClicked(key string, clicks int, tags ...string) {
	s.Helper()
	s.Click(time.Now(), slices.Repeat([]link.Link{s.add(key, tags...)}, clicks)...)
}

type answer struct {
	t *testing.T
	*httptest.ResponseRecorder
	request string
}

// is checks the status, and that the JSON has what want has. Objects may have more members, but arrays no more items.
func (a answer) is(status int, want string) answer {
	a.t.Helper()
	if a.Code != status || want != "" && !jsonHas(a.Body.Bytes(), []byte(want)) {
		a.t.Fatalf("%s:\n got %d %s\nwant %d %s", a.request, a.Code, a.Body, status, want)
	}
	return a
}

// says checks that the body has a text in it.
func (a answer) says(text string) answer {
	a.t.Helper()
	if !strings.Contains(a.Body.String(), text) {
		a.t.Fatalf("%s: %s lacks %s", a.request, a.Body, text)
	}
	return a
}

// isText checks the whole body.
func (a answer) isText(status int, want string) answer {
	a.t.Helper()
	if a.Code != status || a.Body.String() != want {
		a.t.Fatalf("%s:\n got %d %s\nwant %d %s", a.request, a.Code, a.Body, status, want)
	}
	return a
}

func (a answer) hasHeader(name, want string) answer {
	a.t.Helper()
	if got := a.Header().Get(name); got != want {
		a.t.Fatalf("%s: %s is %q, want %q", a.request, name, got, want)
	}
	return a
}

// text returns the string at a path of names, or nothing.
func (a answer) text(names ...string) (text string) {
	value := json.RawMessage(a.Body.Bytes())
	for _, name := range names {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(value, &object)
		value = object[name]
	}
	_ = json.Unmarshal(value, &text)
	return text
}

func jsonHas(got, want json.RawMessage) bool {
	switch want[0] {
	case '{':
		var gotMembers, wantMembers map[string]json.RawMessage
		if json.Unmarshal(got, &gotMembers) != nil || json.Unmarshal(want, &wantMembers) != nil {
			return false
		}
		for name, value := range wantMembers {
			if !jsonHas(gotMembers[name], value) {
				return false
			}
		}
		return true
	case '[':
		var gotItems, wantItems []json.RawMessage
		return json.Unmarshal(got, &gotItems) == nil && json.Unmarshal(want, &wantItems) == nil &&
			gotItems != nil && slices.EqualFunc(gotItems, wantItems, jsonHas)
	}
	return string(got) == string(want)
}

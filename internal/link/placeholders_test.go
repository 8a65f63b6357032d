package link

import (
	"strings"
	"testing"
)

func storedWith(placeholders bool, typed string) (Settings, error) {
	s, err := Settings{URL: typed, Options: Options{Placeholders: placeholders}}.MapTargets(Schemes{"mailto", "app"}.Target)
	if err != nil {
		return s, err
	}
	return s.Checked()
}

func TestAPlaceholderThatCouldChooseTheHostIsRefused(t *testing.T) {
	for _, typed := range []string{
		"https://{1}.a.test/", "https://a.test{path}", "https://{query.user}@a.test/", "mailto:ann@{1}", "app:/{1}/{2}", "app://{1}/x", "https://a.test/?{query}",
	} {
		if s, err := storedWith(true, typed); !HasCode(err, Invalid) {
			t.Errorf("%s gave %s, %v", typed, s.URL, err)
		}
	}
	for _, typed := range []string{"https://a.test{path}", "https://a.test/{path}{query}"} {
		if url, err := CheckNotFoundURL("not_found_url", typed); !HasCode(err, Invalid) {
			t.Errorf("the not-found URL %s gave %s, %v", typed, url, err)
		}
	}
}

func TestOnlyALinkWithPlaceholdersKeepsTheBracesInItsPath(t *testing.T) {
	const typed, encoded = "https://a.test/{path}?q={1}", "https://a.test/%7Bpath%7D?q={1}"
	s, err := storedWith(false, typed)
	for i, want := range []string{encoded, typed, encoded} {
		if s.URL != want || err != nil {
			t.Fatalf("after %d switches: got %s, %v", i, s.URL, err)
		}
		s.Placeholders = !s.Placeholders
		s, err = s.Checked()
	}
}

func TestBracesThatWillNotBeFilledGetAWarning(t *testing.T) {
	for _, c := range []struct {
		placeholders bool
		typed, want  string
	}{
		{false, "https://a.test/{path}", "{path} is not filled"},
		{false, "https://a.test/?q={query.q}", "{query.q} is not filled"},
		{false, `https://a.test/?keyword={keyword}&json={"a":1}`, ""},
		{true, "https://a.test/{path}/{paht}", "{paht} is not filled"},
		{true, "https://a.test/{path}?q={query.q}#{9}", ""},
	} {
		s, err := storedWith(c.placeholders, c.typed)
		if got := strings.Join(s.Warnings(), ""); !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") || err != nil {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}

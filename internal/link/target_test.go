package link

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"billet/test/testbed/seeded"
	"billet/test/testbed/targets"
)

func TestTargetsAreReadAsABrowserWould(t *testing.T) {
	for _, c := range targets.Cases() {
		got, err := Schemes{}.Target(c.Input)
		if got != c.Location || (err != nil) != (c.Location == "") {
			t.Errorf("%s: got %q, %v; want %q", c.Name, got, err, c.Location)
		}
	}
	for input, want := range map[string]string{
		"//example.com/a":                     "https://example.com/a",
		"localhost:3000":                      "https://localhost:3000/",
		"192.0.2.1:81/x":                      "https://192.0.2.1:81/x",
		"[2001:db8::1]/x":                     "https://[2001:db8::1]/x",
		"http://wiki/page":                    "http://wiki/page",
		"example.com/?next=http://a.test":     "https://example.com/?next=http://a.test",
		"\u00a0https://example.com/\u3000":    "https://example.com/",
		"https://example.com/a\r\nX-Evil: 1":  "https://example.com/aX-Evil:%201",
		"https://example.com/a?#":             "https://example.com/a?#",
		"MAILTO:team@example.com?subject=a b": "mailto:team@example.com?subject=a%20b",
		"tel:911":                             "tel:911",
	} {
		if got, err := (Schemes{"mailto", "tel"}).Target(input); got != want {
			t.Errorf("Target(%q) = %q, %v; want %q", input, got, err, want)
		}
	}
}

func TestRefusedTargetsNameTheCause(t *testing.T) {
	for input, cause := range map[string]string{
		" ":                         "empty",
		"hello":                     "not a URL",
		"3.14":                      "not a URL",
		"/notes.txt":                "not a URL",
		"./notes.txt":               "not a URL",
		"team@example.com":          "not a URL",
		"https://":                  "no host",
		"//":                        "no host",
		"https://example.com:99999": "port",
		"https://example.com/\xff":  "UTF-8",
		"tel:911":                   "the operator can add it",
		"ftp://example.com/":        "the operator can add it",
		" Java\tScript:alert(1)":    "never allowed",
		"javascript:1/alert(1)":     "never allowed",
		"data:text/html,hi":         "never allowed",
		"file:///etc/hosts":         "never allowed",
		"https://example.com/" + strings.Repeat("a", 8173): "8193 bytes long; the limit is 8192",
		"https://example.com/" + strings.Repeat("é", 2000): "once percent-encoded; the limit is 8192",
	} {
		_, err := Schemes{}.Target(input)
		if e, ok := errors.AsType[*Error](err); !ok || e.Field != "url" || !strings.Contains(e.Message, cause) {
			t.Errorf("Target(%.40q): got %v, want a refusal that says %q", input, err, cause)
		}
	}
}

func TestDangerousSchemesCannotBeAllowed(t *testing.T) {
	for _, name := range []string{"javascript", "Data:", "vbscript", "file://", "a b"} {
		if _, err := NewSchemes([]string{name}); err == nil {
			t.Errorf("%q was allowed", name)
		}
	}
}

func TestTargetCheckingIsIdempotent(t *testing.T) {
	starts := []string{"", "https://", "HTTP://", "http:", "//", "mailto:", "app://", "https://u:p@"}
	hosts := []string{"example.com", "bücher.example", "faß.example.", "0x7f.1", "[::1]", "a_b.test:443", "☃.example:8", "xn--"}
	pieces := []string{"/", "/", "..", ".", "%2e", "%", "%2F", "%zz", "?", "#", "&", "=", " ", "\t", "\n", "\\", "'", "\"", "|", "^", "é", "\u00a0", "\x00", "\x7f", "@", ":", "a"}
	accepted := 0
	seeded.Check(t, 5000, func(t *rapid.T) {
		tail := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(pieces), rapid.StringN(1, 2, -1)), 0, 10).Draw(t, "tail")
		input := rapid.SampledFrom(starts).Draw(t, "start") + rapid.SampledFrom(hosts).Draw(t, "host") + strings.Join(tail, "")
		schemes := Schemes{"mailto", "app"}
		once, err := schemes.Target(input)
		if err != nil {
			return
		}
		accepted++
		if twice, err := schemes.Target(once); twice != once {
			t.Fatalf("%q became %q, then %q (%v)", input, once, twice, err)
		}
		if strings.ContainsFunc(once, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Fatalf("%q became %q, which cannot stand in a header", input, once)
		}
	})
	if accepted < 1000 {
		t.Errorf("only %d inputs were accepted", accepted)
	}
}

func TestForwardedQueriesAreJoinedRawBeforeTheFragment(t *testing.T) {
	for _, c := range [][3]string{
		{"https://a.test/p", "", "https://a.test/p"},
		{"https://a.test/p", "x=1", "https://a.test/p?x=1"},
		{"https://a.test/p?", "x=1", "https://a.test/p?x=1"},
		{"https://a.test/p?z=1&z=%2F#top", "z=a+b&&%", "https://a.test/p?z=1&z=%2F&z=a+b&&%#top"},
		{"https://a.test/p?why=?", "x", "https://a.test/p?why=?&x"},
		{"https://a.test/#/route?tab=1", "x=1", "https://a.test/?x=1#/route?tab=1"},
	} {
		if got := WithQuery(c[0], c[1]); got != c[2] {
			t.Errorf("WithQuery(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestHostsAreCheckedIntoTheFormThatTargetsHave(t *testing.T) {
	for input, want := range map[string]string{
		" Example.COM. ": "example.com", "bücher.example": "xn--bcher-kva.example", "[::1]": "[::1]", "0x7f.1": "127.0.0.1",
		"": "", ".": "", ".example.com": "", "*.example.com": "", "https://example.com": "", "example.com:443": "", "a.test/x": "", "a b": "",
	} {
		if got, _ := CheckHost("host", input); got != want {
			t.Errorf("CheckHost(%q) = %q, want %q", input, got, want)
		}
	}
}

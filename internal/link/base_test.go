package link

import "testing"

func TestShortURLsStartWithTheBase(t *testing.T) {
	for raw, want := range map[string]string{
		"https://Sho.RT":           "https://sho.rt/abc",
		"https://sho.rt:443/":      "https://sho.rt/abc",
		"http://[::1]:8080":        "http://[::1]:8080/abc",
		"https://example.com/s/":   "https://example.com/s/abc",
		"https://example.com/s":    "https://example.com/s/abc",
		"https://example.com/.":    "https://example.com/.abc",
		"https://example.com/a/~":  "https://example.com/a/~abc",
		"sho.rt":                   "",
		"https://":                 "",
		"https://sho.rt/?k=":       "",
		"https://sho.rt/-/":        "",
		"https://sho.rt/a/../":     "",
		"https://user:pw@sho.rt/":  "",
		"https://example.com/a b/": "",
	} {
		got := ""
		base, err := ParseBase(raw)
		if err == nil {
			got = base.ShortURL(Ref{Key: "abc"})
		}
		if got != want {
			t.Errorf("base %q gives %q, %v; want %q", raw, got, err, want)
		}
	}
}

func TestOurOwnShortURLsAreToldFromTheSiteThatSharesTheirHost(t *testing.T) {
	base, _ := ParseBase("https://example.com/s/")
	site := NewSite([]Domain{{Host: "go.test"}}, nil)
	for target, want := range map[string]Ref{
		"https://example.com/s/abc":         {Key: "abc"},
		"http://u@example.com./s/abc/?x#y":  {Key: "abc"},
		"https://example.com/s/caf%C3%A9+":  {Key: "café"},
		"https://go.test/abc":               {Domain: "go.test", Key: "abc"},
		"https://go.test/":                  {},
		"https://example.com/about":         {},
		"https://example.com/s/a/b":         {Key: "a/b"},
		"https://example.com:8443/s/abc":    {},
		"https://www.example.com/s/abc":     {},
		"https://example.com@other.test/s/": {},
	} {
		if got, ours := base.LinkAt(target, site); ours != (want != Ref{}) || ours && got != want {
			t.Errorf("Resolve(%q) = %v, %t; want %v", target, got, ours, want)
		}
	}
}

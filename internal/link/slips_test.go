package link_test

import (
	"strings"
	"testing"

	"billet/internal/link"
)

func TestASlipInATypedURLIsNoticedAndMended(t *testing.T) {
	for typed, mends := range map[string]string{
		"https://https://example.com/x":               "https://example.com/x",
		"https://HTTP://example.com/x":                "http://example.com/x",
		"http://https//example.com/x":                 "https://example.com/x",
		"https:// https://example.com/x":              "https://example.com/x",
		"https//example.com/x":                        "https://example.com/x",
		"https;//example.com/x":                       "https://example.com/x",
		"https://example,com/x,y":                     "https://example.com/x,y",
		"example,com/x":                               "https://example.com/x",
		"https://www..example.com":                    "https://www.example.com/",
		"https://example.com,":                        "https://example.com/",
		"https://exam!ple":                            "https://exam.ple/",
		"https://example.com/a https://example.org/b": "https://example.com/a https://example.org/b",
		"example.com/a, example.org":                  "https://example.com/a https://example.org/",
		"https://example.com/a\nwww.example.test":     "https://example.com/a https://www.example.test/",
		"https://example.com/a,https://example.org/b": "https://example.com/a https://example.org/b",
		"https://example.com/ahttps://example.org/b":  "https://example.com/a https://example.org/b",
		"https://a.test/?b=/https://a.test/?b=/":      "https://a.test/?b=/",
		"Look at https://example.com/x":               "https://example.com/x",
	} {
		slip, found := link.FindSlip(typed)
		if got := strings.Join(slip.Mends, " "); !found || got != mends {
			t.Errorf("%q: got %+v, want the mends %s", typed, slip, mends)
		}
	}
}

func TestAnUnusualURLIsNoSlip(t *testing.T) {
	for _, typed := range []string{
		"", "word", "example.com", "HTTPS://Example.com", "http:/example.com", "https://http.cat/404", "https-everywhere.org", "http://intranet/x",
		"https://my_host.example.com./", "http://[::1]:8080/", "https://bücher.example/", "https://example.com/my file.pdf", "https://example.com/?q=two words",
		"https://web.archive.org/web/2020/https://example.com/", "https://example.com/?next=https://example.org/,https://example.net/",
		"https://example.com/@48.8,2.3,15z", "https://user:pa,ss@example.com/", "mailto:a@example.com,b@example.com", "tel:+1 555 0100",
	} {
		if slip, found := link.FindSlip(typed); found {
			t.Errorf("%q: got %+v", typed, slip)
		}
	}
}

func TestACampaignChangesOnlyItsOwnParameters(t *testing.T) {
	campaign := link.Campaign{Source: " news & views ", Name: "été"}
	const written = "utm_source=news%20%26%20views&utm_campaign=%C3%A9t%C3%A9"
	for target, want := range map[string]string{
		"https://a.test/":                       "https://a.test/?" + written,
		"https://a.test/?b=%2f&a&utm_medium=m":  "https://a.test/?b=%2f&a&utm_medium=m&" + written,
		"https://a.test/?utm_source=old#top":    "https://a.test/?" + written + "#top",
		"https://a.test/#/page?utm_source=kept": "https://a.test/?" + written + "#/page?utm_source=kept",
	} {
		if got := campaign.AddTo(target); got != want {
			t.Errorf("%s became %s, want %s", target, got, want)
		}
	}
}

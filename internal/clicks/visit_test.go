package clicks

import (
	"strings"
	"testing"
)

const (
	chrome  = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	iphone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
	mac     = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Safari/605.1.15"
	crawler = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
)

func TestAgentsAreToldApart(t *testing.T) {
	for agent, want := range map[string]string{
		chrome:                    "Desktop Chrome Windows",
		chrome + " Edg/140.0.0.0": "Desktop Edge Windows",
		iphone:                    "Mobile Safari iOS",
		"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0":                                                          "Desktop Firefox Linux",
		"Mozilla/5.0 (Linux; Android 13; CUBOT X70) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36":         "Mobile Chrome Android",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 Instagram 390.0.0": "Mobile Safari iOS",

		strings.Replace(iphone, "Version/18.5 Mobile/15E148 Safari/604.1", "Mobile/22F76 Instagram 390.0.0", 1): "Mobile Safari iOS",
		strings.Replace(iphone, "iPhone; CPU iPhone", "iPad; CPU", 1):                                           "Tablet Safari iOS",
		strings.Replace(chrome, "Windows NT 10.0; Win64; x64", "Linux; Android 14; SM-X710", 1):                 "Tablet Chrome Android",
		strings.Replace(chrome, "Windows NT 10.0; Win64; x64", "Linux; Android 12; BRAVIA 4K", 1):               "TV Chrome Android",

		mac: "Desktop Safari MacOS",
		strings.Replace(mac, "Version/", "CriOS/140 Version/", 1):   "Tablet Chrome iOS",
		strings.Replace(mac, "Version/", "EdgiOS/140 Version/", 1):  "Tablet Edge iOS",
		strings.Replace(mac, "Safari/", "Mobile/15E148 Safari/", 1): "Tablet Safari iOS",

		chrome + " PTST/281": "bot", strings.Replace(chrome, "Gecko)", "Gecko; compatible; Anything/1.0)", 1): "bot",
		chrome + " DatadogSynthetics": "bot", chrome + " PingdomTMS/2020.2": "bot", chrome + " GTmetrix": "bot", chrome + " Chrome-Lighthouse": "bot",
		crawler: "bot", "": "bot", "curl/8.5.0": "bot", "Go-http-client/1.1": "bot", "WhatsApp/2.23.20.0": "bot",
		"facebookexternalhit/1.1": "bot", "Slackbot-LinkExpanding 1.0": "bot", chrome + " SomeNewBot/1.0": "bot",
		chrome + " SkypeUriPreview": "bot", strings.Replace(chrome, "Chrome", "HeadlessChrome", 1): "bot",
	} {
		got := "bot"
		if c := classify(agent); c != Bot {
			got = c.Device() + " " + c.Browser() + " " + c.System()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", agent, got, want)
		}
	}
}

func TestNoBuildNumberOfIOSMakesAnAppsBrowserABot(t *testing.T) {
	for letter := 'A'; letter <= 'Z'; letter++ {
		agent := "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/22" + string(letter) +
			"76 Instagram 390.0.0.28.85 (iPhone15,2; iOS 18_5; en_US; en; scale=3.00; 1179x2556; IABMV/1)"
		if c := classify(agent); c == Bot || c.Device() != "Mobile" || c.System() != "iOS" {
			t.Errorf("%q has the class %#x", agent, c)
		}
	}
}

func TestAReferrerIsCountedByItsHostAndNeverByAnAddress(t *testing.T) {
	for referrer, want := range map[string]string{
		"":                                     Direct,
		"https://WWW.Example.com:8443/a?b#c":   "example.com",
		"https://user:pw@t.co":                 "t.co",
		"android-app://com.google.android.gm/": "com.google.android.gm",
		"http://203.0.113.9/":                  "",
		"http://[2001:db8::1]/":                "",
		"http://[::ffff:1.2.3.x]/":             "",
		"https://<script>.example/":            "",
		"https://\xff.example/":                "",
		"https://other/":                       "",
		"https://a../":                         "",
		"nonsense":                             "",
		"https://" + strings.Repeat("a", 200) + ".example/": "",
	} {
		if got := ReferrerHost(referrer); got != want {
			t.Errorf("%q: got %q, want %q", referrer, got, want)
		}
	}
}

func TestAgentsThatShareABucketAreAllRememberedUntilItIsFull(t *testing.T) {
	var cache agentCache
	const bucket = 7
	hash := func(n int) uint64 { return uint64(n+1)<<classBits | bucket }
	for n := range 5 {
		cache.put(hash(n), AgentClass(n))
	}
	for n := range 5 {
		wantKnown := n > 0 // the fifth pushed the first out
		if class, known := cache.get(hash(n)); known != wantKnown || class != AgentClass(n) {
			t.Errorf("agent %d of 5: class %d, known %t", n+1, class, known)
		}
	}
}

func TestAReferrerBelongsToItsSite(t *testing.T) {
	for referrer, want := range map[string]string{
		"l.facebook.com": "facebook.com", "lm.facebook.com": "facebook.com", "news.bbc.co.uk": "bbc.co.uk", "ann.github.io": "ann.github.io",
		"t.co": "t.co", Direct: Direct, "com.google.android.gm": "com.google.android.gm",
	} {
		if got := SiteOf(referrer); got != want {
			t.Errorf("%s belongs to %s, want %s", referrer, got, want)
		}
	}
}

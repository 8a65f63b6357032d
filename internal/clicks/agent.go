package clicks

import (
	"regexp"
	"slices"
	"sync"

	"github.com/medama-io/go-useragent"
)

var (
	// The names that a User-Agent can have in each dimension. An agentClass holds an index into each.
	deviceNames  = []string{Unknown, "Desktop", "Mobile", "Tablet", "TV"}
	systemNames  = []string{Unknown, "Android", "ChromeOS", "iOS", "Linux", "FreeBSD", "OpenBSD", "MacOS", "Windows"}
	browserNames = []string{
		Unknown, "Android Browser", "Chrome", "Edge", "Firefox", "IE", "Opera", "Opera Mini", "Safari", "Vivaldi",
		"Amazon Silk", "Samsung Browser", "Falkon", "Nintendo Browser", "Yandex Browser", "Huawei Browser",
	}

	// The parser knows few crawlers, and many of the rest pose as a browser with a
	// word added. The [^u] spares phones made by Cubot.
	botWords = regexp.MustCompile(`(?i)[^u]bot\b|bot/|crawl|spider|slurp|scrap|fetcher|preview|monitor|headless|lighthouse|externalhit|https?://`)
	// The web views of iOS apps name no browser.
	appWebView = regexp.MustCompile(`^Mozilla/5\.0 \(iP(hone|ad|od).* AppleWebKit/.* Mobile/`)

	// Building the parser takes a while, and a redirector that does not count has no need of it.
	agentParser = sync.OnceValue(useragent.NewParser)
)

// agentClass is what a User-Agent says about a visitor. From the lowest bit up, it
// has 4 bits for the device, 4 for the system, 7 for the browser, and one for a bot.
type agentClass uint16

const (
	systemShift             = 4
	browserShift            = 8
	bot          agentClass = 1 << 15
)

func (c agentClass) device() string  { return deviceNames[c&0xf] }
func (c agentClass) system() string  { return systemNames[(c>>systemShift)&0xf] }
func (c agentClass) browser() string { return browserNames[(c>>browserShift)&0x7f] }

// classify parses a User-Agent. One that no browser would send counts as a bot's.
func classify(agent string) agentClass {
	parsed := agentParser().Parse(agent)
	isBrowser := parsed.Browser() != "" || appWebView.MatchString(agent)
	if !isBrowser || parsed.IsBot() || botWords.MatchString(agent) {
		return bot
	}
	device := indexOrUnknown(deviceNames, string(parsed.Device()))
	system := indexOrUnknown(systemNames, string(parsed.OS()))
	browser := indexOrUnknown(browserNames, string(parsed.Browser()))
	return device | system<<systemShift | browser<<browserShift
}

// indexOrUnknown relies on Unknown being the first of the names.
func indexOrUnknown(names []string, name string) agentClass {
	return agentClass(max(0, slices.Index(names, name)))
}

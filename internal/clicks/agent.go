package clicks

import (
	"slices"
	"strings"
	"sync"

	"github.com/medama-io/go-useragent"
)

var (
	// The names that a User-Agent can have in each dimension. An AgentClass holds an index into each.
	deviceNames  = []string{Unknown, "Desktop", "Mobile", "Tablet", "TV"}
	systemNames  = []string{Unknown, "Android", "ChromeOS", "iOS", "Linux", "FreeBSD", "OpenBSD", "MacOS", "Windows"}
	browserNames = []string{
		Unknown, "Android Browser", "Chrome", "Edge", "Firefox", "IE", "Opera", "Opera Mini", "Safari", "Vivaldi",
		"Amazon Silk", "Samsung Browser", "Falkon", "Nintendo Browser", "Yandex Browser", "Huawei Browser",
	}

	// Building the parser takes a while, and a redirector that does not count has no need of it.
	agentParser = sync.OnceValue(useragent.NewParser)
)

// AgentClass is what a User-Agent says about a visitor. From the lowest bit up, it
// has 4 bits for the device, 4 for the system, 7 for the browser, and one for a bot.
type AgentClass uint16

const (
	systemShift  = 4
	browserShift = 8
	// Bot is the class of every bot.
	Bot AgentClass = 1 << 15
)

// Device is a name in the dimension Devices.
func (c AgentClass) Device() string { return deviceNames[c&0xf] }

// System is a name in the dimension Systems.
func (c AgentClass) System() string { return systemNames[(c>>systemShift)&0xf] }

// Browser is a name in the dimension Browsers.
func (c AgentClass) Browser() string { return browserNames[(c>>browserShift)&0x7f] }

// classify parses a User-Agent. One that no browser would send counts as a bot's.
//
// The parser's own idea of a bot is not used: it misses most crawlers, and takes
// some of iOS's build numbers for one.
func classify(agent string) AgentClass {
	parsed, lower := agentParser().Parse(agent), strings.ToLower(agent)
	isBrowser := parsed.Browser() != "" || namesEngine(lower)
	if !isBrowser || namesCrawler(lower) {
		return Bot
	}
	device, system := deviceAndSystem(parsed, lower)
	browser := indexOrUnknown(browserNames, string(parsed.Browser()))
	return indexOrUnknown(deviceNames, device) | indexOrUnknown(systemNames, system)<<systemShift | browser<<browserShift
}

// namesEngine recognises rare browsers and the web views of apps, whose names the parser does not know.
func namesEngine(agent string) bool {
	return strings.HasPrefix(agent, "mozilla/5.0") && containsAny(agent, "applewebkit", "gecko", "trident")
}

// deviceAndSystem mends the parser's answer for phones and tablets.
func deviceAndSystem(parsed useragent.UserAgent, agent string) (device, system string) {
	device, system = string(parsed.Device()), string(parsed.OS())
	switch {
	case device == "TV" || strings.Contains(agent, "windows phone"):
		return device, system
	// An iPad that asks for desktop sites calls itself a Mac, but no Mac has these browsers.
	case strings.Contains(agent, "(ipad"),
		strings.Contains(agent, "(macintosh") && containsAny(agent, " crios/", " edgios/", " fxios/", " opios/", " mobile/"):
		return "Tablet", "iOS"
	case containsAny(agent, "(iphone", "(ipod"):
		return "Mobile", "iOS"
	case !strings.Contains(agent, "android"):
		return device, system
	case containsAny(agent, " tv", "-tv", "smarttv", "hbbtv", "bravia", "; aft"):
		return "TV", "Android"
	// Android's browsers say "Mobile" on a phone, and leave it out on a tablet.
	case containsAny(agent, "mobi", "opera mini"):
		return "Mobile", "Android"
	}
	return "Tablet", "Android"
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// indexOrUnknown relies on Unknown being the first of the names.
func indexOrUnknown(names []string, name string) AgentClass {
	return AgentClass(max(0, slices.Index(names, name)))
}

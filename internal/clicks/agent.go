package clicks

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/medama-io/go-useragent"

	"billet/internal/link"
)

// The names that an agent can have in each dimension. A class holds their places.
var (
	deviceNames  = []string{Unknown, "Desktop", "Mobile", "Tablet", "TV"}
	systemNames  = []string{Unknown, "Android", "ChromeOS", "iOS", "Linux", "FreeBSD", "OpenBSD", "MacOS", "Windows"}
	browserNames = []string{
		Unknown, "Android Browser", "Chrome", "Edge", "Firefox", "IE", "Opera", "Opera Mini", "Safari", "Vivaldi",
		"Amazon Silk", "Samsung Browser", "Falkon", "Nintendo Browser", "Yandex Browser", "Huawei Browser",
	}

	// The parser knows few crawlers, and many of the rest pose as a browser with a word added.
	botWords = regexp.MustCompile(`(?i)[^u]bot\b|bot/|crawl|spider|slurp|scrap|fetcher|preview|monitor|headless|lighthouse|externalhit|https?://`)
	// The web views of iOS apps name no browser.
	appWebView = regexp.MustCompile(`^Mozilla/5\.0 \(iP(hone|ad|od).* AppleWebKit/.* Mobile/`)

	// Building the parser takes a while, and a redirector that does not count has no need of it.
	agentParser = sync.OnceValue(useragent.NewParser)
)

// class is a kind of visitor: 4 bits for the device, 4 for the system, 7 for the browser.
type class uint16

const bot class = 1 << 15

func (c class) device() string  { return deviceNames[c&15] }
func (c class) system() string  { return systemNames[c>>4&15] }
func (c class) browser() string { return browserNames[c>>8&127] }

// classify takes an agent that no browser would send for a bot.
func classify(agent string) class {
	parsed := agentParser().Parse(agent)
	if parsed.IsBot() || botWords.MatchString(agent) || parsed.Browser() == "" && !appWebView.MatchString(agent) {
		return bot
	}
	place := func(names []string, name string) class { return class(max(0, slices.Index(names, name))) }
	return place(deviceNames, string(parsed.Device())) | place(systemNames, string(parsed.OS()))<<4 | place(browserNames, string(parsed.Browser()))<<8
}

// classifier remembers classes in a table of fixed size. A slot holds 48 bits of
// an agent's hash, and its class. An agent may have any slot of its set: with
// just one, two common agents would keep evicting each other, and classifying
// costs several redirects.
type classifier struct {
	seed maphash.Seed
	sets [1 << 12][4]atomic.Uint64
}

func (c *classifier) classOf(agent string) class {
	const maxAgent = 400
	agent = agent[:min(len(agent), maxAgent)]
	hash := maphash.String(c.seed, agent)
	found, known := c.recall(hash)
	if !known {
		found = classify(agent)
		c.remember(hash, found)
	}
	return found
}

func (c *classifier) recall(hash uint64) (found class, known bool) {
	set := &c.sets[hash%uint64(len(c.sets))]
	for i := range set {
		if held := set[i].Load(); held>>16 == hash>>16 {
			return class(held), true
		}
	}
	return 0, false
}

// remember pushes out the oldest of the set.
func (c *classifier) remember(hash uint64, found class) {
	set := &c.sets[hash%uint64(len(c.sets))]
	for i, held := 0, hash>>16<<16|uint64(found); i < len(set); i++ {
		held = set[i].Swap(held)
	}
}

// referrerHost gives the name under which a Referer is counted, or "" for Other.
// An address is never a name, since it could be the visitor's own.
func referrerHost(referrer string) string {
	const maxHost = 100
	if referrer == "" {
		return Direct
	}
	host := strings.TrimPrefix(link.Split(referrer).Host, "www.")
	dot := strings.LastIndexByte(host, '.')
	if dot < 1 || len(host) > maxHost || host[dot+1] < 'a' {
		return ""
	}
	for i := range len(host) {
		if c := host[i]; (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '.' && c != '-' && c != '_' {
			return ""
		}
	}
	return host
}

// Country is an ISO 3166 code. The zero Country is Unknown.
type Country [2]byte

// ParseCountry gives the zero Country for anything but two letters, and for the
// codes with which proxies say that they do not know.
func ParseCountry(code string) Country {
	code = strings.ToUpper(code)
	if len(code) != 2 || code == "XX" || code == "ZZ" || min(code[0], code[1]) < 'A' || max(code[0], code[1]) > 'Z' {
		return Country{}
	}
	return Country{code[0], code[1]}
}

func (c Country) String() string {
	if c == (Country{}) {
		return Unknown
	}
	return string(c[:])
}

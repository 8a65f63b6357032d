package transfer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// field is what a column holds.
type field int

const (
	target field = iota
	key
	shortURL
	moreShortURLs
	domain
	title
	tags
	created
	starts
	expires
	clickTotal
	owner
	redirectStatus
	forwardQuery
	status
	disabled
	enabled
	password
	banned
	fields
)

// headings lists each field's label, and the names that it goes by, best first.
var headings = [fields]struct{ label, names string }{
	target: {"url", "longurl destinationurl targeturl originalurl longlink destinationlink targetlink originallink fullurl desturl redirecturl " +
		"destination target redirectto redirectsto landingpage landingpageurl"},
	key:            {"key", "key shortcode keyword slug customkey customslug customalias shortkey alias backhalf custombackhalf slashtag code"},
	shortURL:       {"short_url", "shorturl shortlink bitlink shortenedurl shortenedlink short"},
	moreShortURLs:  {"custom_link", "customlink customlinks custombitlinks custombitlink"},
	domain:         {"domain", "domain shortdomain"},
	title:          {"title", "title linktitle pagetitle name linkname description label"},
	tags:           {"tags", "tags tag labels"},
	created:        {"created_at", "createdat datecreated created creationdate createdon createddate creationtime timestamp dateadded added date"},
	starts:         {"starts_at", "startsat starts startdate validsince validfrom"},
	expires:        {"expires_at", "expiresat expires expiry expirydate expiration expirationdate expirationat expireson expireat expirein expiredate validuntil"},
	clickTotal:     {"clicks", "clicks totalclicks clickcount visits visitcount visitscount hits engagements totalengagements"},
	owner:          {"owner", "owner"},
	redirectStatus: {"redirect_status", "redirectstatus"},
	forwardQuery:   {"forward_query", "forwardquery"},
	status:         {"status", "status"},
	disabled:       {"disabled", "disabled"},
	enabled:        {"enabled", "enabled active"},
	password:       {"password", "password haspassword"},
	banned:         {"banned", "banned"},
}

// vagueTargets name the target only where nothing names it better.
const vagueTargets = "url urls link links website webaddress address href uri"

// columns says where each field is.
type columns struct {
	at    [fields]int // -1 for nowhere
	known int
	// problem says why the names cannot be read safely, if they cannot.
	problem string

	ours     bool // Billet's own CSV
	pipeTags bool // Shlink's, whose tags may hold commas
}

func (c *columns) has(f field) bool { return c.at[f] >= 0 }

var harmlessAside = regexp.MustCompile(`\((utc|gmt|optional|required)\)`)

// plainName leaves the letters and digits of a heading, in lower case.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, harmlessAside.ReplaceAllString(strings.ToLower(name), ""))
}

func columnsOf(written []string) (c columns) {
	names := make([]string, len(written))
	for i, name := range written {
		names[i] = plainName(name)
	}
	find := func(wanted string) int {
		for name := range strings.FieldsSeq(wanted) {
			if i := slices.Index(names, name); i >= 0 {
				if slices.Contains(names[i+1:], name) {
					c.problem = fmt.Sprintf("two columns are named %q; rename one", written[i])
				}
				return i
			}
		}
		return -1
	}
	orElse := func(f field, wanted string) {
		if !c.has(f) {
			c.at[f] = find(wanted)
		}
	}
	for f, h := range headings {
		c.at[f] = find(h.names)
	}
	if i := slices.Index(names, "url"); i >= 0 && c.has(target) {
		c.problem = fmt.Sprintf("both %q and %q could be where a link leads; rename the other, or call it short url", written[i], written[c.at[target]])
	}
	// Beside a clear name for the target, Bitly's "link" and Kutt's "address" are the short side.
	if c.has(target) {
		orElse(shortURL, "link")
		orElse(key, "address")
	}
	// In other files than the YOURLS plugin's, a source is where visitors come from.
	if slices.Contains(names, "hits") || len(names) == 2 && c.has(target) {
		orElse(key, "source")
	}
	if orElse(target, vagueTargets); c.has(target) && names[c.at[target]] == "url" {
		orElse(shortURL, "link") // as Dub once named it
	}
	for _, i := range c.at {
		if i >= 0 {
			c.known++
		}
	}
	c.ours = slices.Equal(written, csvHeader())
	c.pipeTags = slices.Contains(names, "longurl") && slices.Contains(names, "visits")
	return c
}

// describe tells the user how the columns are read, since a wrong guess would otherwise pass unseen.
func (c *columns) describe(names []string) string {
	var used, ignored []string
	for i, name := range names {
		switch f := slices.Index(c.at[:], i); {
		case f >= 0 && plainName(name) == plainName(headings[f].label):
			used = append(used, headings[f].label)
		case f >= 0:
			used = append(used, fmt.Sprintf("%q as %s", name, headings[f].label))
		case name != "":
			ignored = append(ignored, fmt.Sprintf("%.40q", name))
		}
	}
	text := "reading " + strings.Join(used, ", ")
	if len(ignored) > 0 {
		text += "; ignoring " + strings.Join(ignored, ", ")
	}
	if !c.has(key) && !c.has(shortURL) && !c.has(moreShortURLs) {
		text += "; no column is named key or short url, so each link gets a new key"
	}
	return text
}

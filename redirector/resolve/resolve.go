// Package resolve owns one decision: what a link does for a visitor. The answer
// depends on the arguments alone. The package knows no HTTP library, store or clock.
package resolve

import (
	"time"

	"billet/internal/link"
)

// maxBrowserCache is the longest that a browser may keep a permanent redirect.
// Without a limit, it would never notice an edit.
const maxBrowserCache = 90 * time.Second

// Visitor is what is known of a request for a link.
type Visitor struct {
	At           time.Time
	Query        string // the request's query string, still encoded, without its "?"
	WantsPreview bool   // a plus sign follows the key
}

// Outcome is the kind of an Answer.
type Outcome string

// The outcomes.
const (
	Redirect    Outcome = "redirect"    // send the visitor to the target, and count a click
	Preview     Outcome = "preview"     // show the target on a page
	NotFound    Outcome = "not found"   // answer as if there were no such link
	Gone        Outcome = "gone"        // say that the link has ended
	Unavailable Outcome = "unavailable" // ask the visitor to try again shortly
)

// Answer is what a visitor gets.
type Answer struct {
	Outcome Outcome
	Target  string // of a Redirect or a Preview
	Status  int    // of a Redirect: 301, 302, 307 or 308
	// Permanent means that a browser may keep the Redirect, for MaxAge at most.
	Permanent bool
	MaxAge    time.Duration
}

// Decide returns what l does for a visitor, under the site's blocks. It
// allocates only to forward a query.
func Decide(l *Link, site *link.Site, v Visitor) Answer {
	if l.blocked(site) {
		return Answer{Outcome: Gone}
	}
	// An option that only a newer Billet can read may be a password, or may change
	// any answer below. During an upgrade, the next try may reach a newer process.
	if l.unknownOptions {
		return Answer{Outcome: Unavailable}
	}
	if l.Ended(v.At) {
		return Answer{Outcome: Gone}
	}
	if l.window.State(v.At) == link.Scheduled {
		return Answer{Outcome: NotFound}
	}

	target := l.Target
	if l.forwardQuery && v.Query != "" {
		target = link.WithQuery(target, v.Query)
		// A block may name a query, which the visitor could supply.
		if _, blocked := site.Block(target); blocked {
			return Answer{Outcome: Gone}
		}
	}
	if v.WantsPreview {
		return Answer{Outcome: Preview, Target: target}
	}
	answer := Answer{Outcome: Redirect, Target: target, Status: int(l.status)}
	if l.status == 301 || l.status == 308 {
		answer.Permanent, answer.MaxAge = true, l.browserCacheAge(v.At)
	}
	return answer
}

// Ended reports whether the link is deleted, disabled or expired.
func (l *Link) Ended(now time.Time) bool {
	return l.turnedOff || l.window.State(now) == link.Expired
}

// browserCacheAge keeps a browser from following a cached redirect after the link has expired.
func (l *Link) browserCacheAge(now time.Time) time.Duration {
	if l.window.Expires == 0 {
		return maxBrowserCache
	}
	// The comparison is in milliseconds, because a Duration overflows at 292 years.
	millisLeft := l.window.Expires - now.UnixMilli()
	return time.Duration(min(millisLeft, maxBrowserCache.Milliseconds())) * time.Millisecond
}

// Package resolve owns one decision: what a link does for a visitor. The answer
// depends on the arguments alone. The package knows no HTTP library, store or clock.
package resolve

import (
	"net/netip"
	"time"

	"billet/internal/link"
)

// maxBrowserCache is the longest that a browser may keep a permanent redirect.
// Without a limit, it would never notice an edit.
const maxBrowserCache = 90 * time.Second

// Visitor is what is known of a request for a link. What is not known is zero.
type Visitor struct {
	At           time.Time
	Query        string // the request's query string, still encoded, without its "?"
	Path         string // what follows the key, from its slash on, still encoded
	WantsPreview bool   // a plus sign follows the key

	Device, System string // as rules name them, in any case
	Language       string // the most preferred
	Country        string
	// Address and Agent together stand for the visitor in a split.
	Address netip.Addr
	Agent   string

	// Automated is true of bots, HEAD requests and prefetches.
	Automated bool
	// Confirmed means that the visitor has sent the link's form, with the right password if it has one.
	Confirmed bool
}

// Outcome is the kind of an Answer.
type Outcome string

// The outcomes.
const (
	Redirect      Outcome = "redirect"    // spend a visit if the link has a limit, send the visitor to the target, and count a click
	Preview       Outcome = "preview"     // show the target on a page
	AskPassword   Outcome = "password"    // show a form for the password
	AskToContinue Outcome = "continue"    // show a button, which only a person would press
	Expired       Outcome = "expired"     // send the visitor to the link's page for after its end
	NotFound      Outcome = "not_found"   // answer as if there were no such link
	Gone          Outcome = "gone"        // say that the link has ended
	Unavailable   Outcome = "unavailable" // ask the visitor to try again shortly
)

// Answer is what a visitor gets.
type Answer struct {
	Outcome Outcome
	Status  int        // in HTTP
	Target  string     // of a Redirect, a Preview or Expired
	Place   link.Place // of a Redirect's or a Preview's target
	// Permanent means that a browser may keep the Redirect, for MaxAge at most.
	Permanent bool
	MaxAge    time.Duration
}

func gone() Answer     { return Answer{Outcome: Gone, Status: 410} }
func notFound() Answer { return Answer{Outcome: NotFound, Status: 404} }

// Decide returns what l does for a visitor, under the site's blocks. It allocates
// only to read or forward a query, or to forward a path.
func Decide(l *Link, site *link.Site, v Visitor) Answer {
	switch {
	case l.blocked(site):
		return gone()
	case v.Path != "" && !l.ForwardsPath():
		return notFound()
	case l.Ended(v.At):
		return l.afterTheEnd()
	case l.window.State(v.At) == link.Scheduled:
		return notFound()
	case l.PasswordHash() != "" && !v.Confirmed:
		return Answer{Outcome: AskPassword, Status: 401}
	// Mail scanners pose as browsers, and one visit of theirs would be all that a one-time link has.
	case l.MaxVisits() > 0 && !v.Confirmed && (v.Automated || v.WantsPreview || l.MaxVisits() == 1):
		return Answer{Outcome: AskToContinue, Status: 200}
	}
	return l.toTarget(site, v)
}

func (l *Link) afterTheEnd() Answer {
	if l.turnedOff || l.options == nil || l.options.ExpiredURL == "" {
		return gone()
	}
	return Answer{Outcome: Expired, Status: 302, Target: l.options.ExpiredURL}
}

// toTarget answers a visitor who may learn the target.
func (l *Link) toTarget(site *link.Site, v Visitor) Answer {
	place := l.choose(v)
	chosen := l.TargetAt(place)
	target, staysBelow := link.WithPath(chosen, v.Path)
	if !staysBelow {
		return notFound()
	}
	if l.forwardQuery {
		target = link.WithQuery(target, v.Query)
	}
	// A block may name a path or a query, which the visitor could supply.
	if len(target) != len(chosen) {
		if _, blocked := site.Block(target); blocked {
			return gone()
		}
	}

	answer := Answer{Outcome: Redirect, Status: int(l.status), Target: target, Place: place}
	switch {
	case v.Confirmed:
		// After a 307 or 308, the browser would post the password on to the target.
		answer.Status = 303
	case v.WantsPreview:
		answer.Outcome, answer.Status = Preview, 200
	case (l.status == 301 || l.status == 308) && l.answersAllAlike():
		answer.Permanent, answer.MaxAge = true, l.browserCacheAge(v.At)
	}
	return answer
}

func (l *Link) answersAllAlike() bool {
	return l.options == nil || l.options.Rules == nil && l.options.Split == nil && !l.options.IsGuarded()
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

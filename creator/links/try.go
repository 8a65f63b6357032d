package links

import (
	"cmp"
	"context"
	"strings"
	"time"

	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/resolve"
)

// Trial describes a visitor. What it leaves empty matches no rule.
type Trial struct {
	UserAgent string
	Language  string // a code, or a whole Accept-Language header
	Country   string
	Query     string
	Path      string    // after the key
	At        time.Time // zero for now
}

// Destination is what a link would do for a visitor.
type Destination struct {
	// Answer is what the visitor gets first. If that is a form, its Target and
	// Place are where the form leads.
	resolve.Answer
	// Split has every variant, if Target is one of a split's. Which one a real
	// visitor gets depends on their address too.
	Split []link.Variant
}

// Try says where a visitor would go. It counts no click, and spends no visit.
func (e *Editor) Try(ctx context.Context, caller auth.Principal, ref link.Ref, t Trial) (Destination, error) {
	visitor, err := e.visitorOf(t)
	if err != nil {
		return Destination{}, err
	}
	stored, err := e.Find(ctx, caller, ref)
	if err != nil {
		return Destination{}, err
	}
	site := e.Site.Snapshot()
	if domain, _ := site.Domain(stored.Domain); domain.Removed {
		stored.Disabled = link.DisabledByAdmin // which is how visitors find it
	}
	l := resolve.NewLink(stored)
	d := Destination{Answer: resolve.Decide(&l, site, visitor)}
	visitor.Confirmed = true
	if end := resolve.Decide(&l, site, visitor); end.Outcome == resolve.Redirect {
		d.Target, d.Place, d.Split = end.Target, end.Place, stored.Split
	}
	if d.Place.Rule > 0 {
		d.Split = stored.Rules[d.Place.Rule-1].Split
	}
	return d, nil
}

func (e *Editor) visitorOf(t Trial) (v resolve.Visitor, err error) {
	v = resolve.Visitor{At: cmp.Or(t.At, time.Now()), Query: strings.TrimPrefix(t.Query, "?"), Agent: t.UserAgent, Language: resolve.PreferredLanguage(t.Language)}
	if t.UserAgent != "" {
		agent := e.Agents.Describe(t.UserAgent)
		v.Device, v.System, v.Automated = agent.Device, agent.System, agent.IsBot
	}
	if path := strings.TrimPrefix(t.Path, "/"); path != "" {
		v.Path = "/" + path
	}
	if country := strings.TrimSpace(t.Country); country != "" {
		v.Country, err = link.CheckCountry("country", country)
	}
	return v, err
}

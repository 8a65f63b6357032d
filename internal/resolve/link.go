package resolve

import (
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"billet/internal/link"
)

// Link is the part of a stored link on which a visitor's answer depends. A
// redirector caches hundreds of thousands, so the fields are ordered by size to
// leave no padding. It is safe for concurrent use once it is shared.
type Link struct {
	Target  string
	options *options // nil for a link that has none, as most do
	window  link.Window
	// lastVerdict caches what a link.Site holds against the link. Its lowest bits are the verdict,
	// and the other bits name the site that gave it, so one atomic load reads both.
	lastVerdict atomic.Uint64

	status       int16
	forwardQuery bool
	turnedOff    bool // deleted or disabled
	generatedKey bool
}

// options has all of link.Options, so a new field there reaches Decide with no change here.
type options struct {
	link.Options
	needsCountry bool
	hasSplit     bool
	usedUp       atomic.Bool
	rules        []rule                   // one for each of Rules
	templates    map[string]link.Template // by target, if the link has placeholders
	name         string                   // the link's Ref.String, which keeps one link's splits independent of another's
}

// NewLink keeps what Decide needs of a stored link.
func NewLink(stored link.Link) Link {
	// No answer depends on these.
	stored.FetchTitle, stored.Monitor = false, false
	// Only click events need these, and most links then have no options to keep.
	if !stored.ClickEvents {
		stored.ExternalID, stored.Metadata = "", nil
	}
	var o *options
	if link.EncodeOptions(stored.Options) != "" {
		o = &options{Options: stored.Options, rules: compileRules(stored.Rules), name: stored.String(), needsCountry: stored.NeedsCountry()}
		o.hasSplit = o.Split != nil || slices.ContainsFunc(o.Rules, func(r link.Rule) bool { return r.Split != nil })
		o.usedUp.Store(stored.IsUsedUp())
		if o.Placeholders {
			o.templates = map[string]link.Template{}
			for _, target := range stored.Targets() {
				o.templates[target] = link.ParseTemplate(target)
			}
		}
	}
	return Link{
		Target:       stored.URL,
		options:      o,
		window:       stored.Window(),
		status:       int16(stored.Status),
		forwardQuery: stored.ForwardQuery,
		turnedOff:    stored.Deleted || stored.Disabled != link.Enabled,
		generatedKey: stored.Generated(),
	}
}

// IgnoresCase reports whether the link answers to its key in any case. Two generated
// keys can differ by case alone, so only a custom or imported key does.
func (l *Link) IgnoresCase() bool { return !l.generatedKey }

// AsksWhoVisits is false if Decide needs only a Visitor's time, path, query and wish for a preview.
func (l *Link) AsksWhoVisits() bool {
	return l.options != nil && (len(l.options.rules) > 0 || l.options.hasSplit || l.options.MaxVisits > 0 || l.HasCard())
}

// NeedsCountry reports whether a rule depends on the Visitor's Country.
func (l *Link) NeedsCountry() bool { return l.options != nil && l.options.needsCountry }

// HasSplit reports whether the answer may depend on the Visitor's Address.
func (l *Link) HasSplit() bool { return l.options != nil && l.options.hasSplit }

// AnswersPaths reports whether the link answers the paths below its key.
func (l *Link) AnswersPaths() bool { return l.options != nil && l.options.AnswersPaths() }

// IsGuarded reports whether the link has a password or a limit.
func (l *Link) IsGuarded() bool { return l.options != nil && l.options.IsGuarded() }

// PasswordHash is empty if the link has no password.
func (l *Link) PasswordHash() string {
	if l.options == nil {
		return ""
	}
	return l.options.PasswordHash
}

// MaxVisits is 0 if the link has no limit.
func (l *Link) MaxVisits() int64 {
	if l.options == nil {
		return 0
	}
	return l.options.MaxVisits
}

// WantsClickEvents reports whether each visit is an event.
func (l *Link) WantsClickEvents() bool { return l.options != nil && l.options.ClickEvents }

// TracksConversions reports whether redirects hand out click ids.
func (l *Link) TracksConversions() bool { return l.options != nil && l.options.TrackConversions }

// Labels returns what the click events of a link that wants them carry.
func (l *Link) Labels() (externalID string, metadata map[string]string) {
	return l.options.ExternalID, l.options.Metadata
}

// MarkUsedUp records that a link with a limit has been found to have no visits left.
func (l *Link) MarkUsedUp() { l.options.usedUp.Store(true) }

// Ended reports whether the link is deleted, disabled, expired or used up.
func (l *Link) Ended(now time.Time) bool {
	return l.turnedOff || l.window.State(now) == link.Expired || l.isUsedUp()
}

func (l *Link) isUsedUp() bool { return l.options != nil && l.options.usedUp.Load() }

// ExtraBytes estimates the memory that the link's target and options take outside the struct.
func (l *Link) ExtraBytes() int {
	if l.options == nil {
		return len(l.Target)
	}
	const mapOverhead, placeholderBytes = 350, 40
	// The JSON is about as long as the strings that the options point to.
	bytes := len(l.Target) + int(unsafe.Sizeof(*l.options)) + len(link.EncodeOptions(l.options.Options))
	if l.options.Metadata != nil {
		bytes += mapOverhead + 2*int(unsafe.Sizeof(""))*len(l.options.Metadata)
	}
	for _, template := range l.options.templates {
		bytes += mapOverhead + placeholderBytes*template.Placeholders()
	}
	bytes += sliceBytes(l.options.Split) + sliceBytes(l.options.Rules) + sliceBytes(l.options.rules)
	for _, r := range l.options.Rules {
		bytes += sliceBytes(r.Split) + sliceBytes(r.If.Countries) + sliceBytes(r.If.Languages) + sliceBytes(r.If.QueryNames)
		if r.If.Query != nil {
			bytes += mapOverhead + 2*int(unsafe.Sizeof(""))*len(r.If.Query)
		}
	}
	return bytes
}

// sliceBytes goes by the capacity, since decoding JSON leaves up to half of a slice spare.
func sliceBytes[T any](s []T) int {
	var element T
	return cap(s) * int(unsafe.Sizeof(element))
}

// verdict is what a site holds against any of a link's targets.
type verdict uint64

const (
	blocked verdict = 1 << iota
	warnedOf
	verdictBits = uint64(blocked | warnedOf)
)

// verdictOf means parsing the targets, so the result is remembered until the site changes.
func (l *Link) verdictOf(site *link.Site) verdict {
	generation := site.Generation() &^ verdictBits
	last := l.lastVerdict.Load()
	if last&^verdictBits != generation {
		last = generation
		settings := link.Settings{URL: l.Target}
		if l.options != nil {
			settings.Options = l.options.Options
		}
		if targets := settings.Targets(); site.BlocksAny(targets) {
			last |= uint64(blocked)
		} else if site.WarnsOfAny(targets) {
			last |= uint64(warnedOf)
		}
		l.lastVerdict.Store(last)
	}
	return verdict(last & verdictBits)
}

// isSuspect reports whether a feed warns of the URL that a visitor gets for one of the link's targets.
func (l *Link) isSuspect(site *link.Site, stored, target string) bool {
	return (target != stored || l.verdictOf(site) == warnedOf) && site.IsListed(target, link.FeedWarns)
}

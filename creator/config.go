package creator

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"billet/creator/compat"
	"billet/creator/links"
	"billet/creator/site"
	"billet/creator/sso"
	"billet/internal/clientip"
	"billet/internal/link"
	"billet/internal/outbound"
	"billet/internal/units"
)

// Config is a creator's settings.
type Config struct {
	AdminToken      string         `env:"BILLET_ADMIN_TOKEN" secret:"" type:"line" placeholder:"SECRET" help:"The first admin's token, 16 characters or more. A creator needs it, and serve makes one under --data."`
	Keys            links.KeyStyle `env:"BILLET_KEYS" enum:"scrambled,sequential,hash" default:"scrambled" help:"How keys are made: scrambled, sequential or hash."`
	AllowSchemes    []string       `name:"allow-scheme" env:"BILLET_ALLOW_SCHEME" type:"lines" placeholder:"SCHEME" help:"A scheme that targets may have beside http and https. Repeatable."`
	Retention       units.Span     `env:"BILLET_RETENTION" placeholder:"SPAN" help:"The life of new links that name no expiry, such as 90d or 5y."`
	RateLimit       units.Rate     `env:"BILLET_RATE_LIMIT" default:"6000/m" help:"Links that a token may create on this creator, unless it has its own limit; 0 for none."`
	EditRateLimit   units.Rate     `env:"BILLET_EDIT_RATE_LIMIT" default:"2000/s" help:"Edits, deletes and conversions that a token may make on this creator; 0 for no limit."`
	ReadRateLimit   units.Rate     `env:"BILLET_READ_RATE_LIMIT" default:"10000/s" help:"Reads that a token may make on this creator; 0 for no limit."`
	Public          bool           `env:"BILLET_PUBLIC" help:"Let anyone shorten without a token, and report links."`
	PublicRateLimit units.Rate     `env:"BILLET_PUBLIC_RATE_LIMIT" default:"10/m" help:"Requests that one address, or IPv6 /64, may then make on this creator; 0 for no limit."`
	WebhookAllow    []string       `env:"BILLET_WEBHOOK_ALLOW" type:"lines" placeholder:"CIDR" help:"A network or address that is not public, and to which any member's webhook may go. Repeatable."`
	FetchAllow      []string       `env:"BILLET_FETCH_ALLOW" type:"lines" placeholder:"CIDR" help:"The same for checks of targets, fetched titles and block feeds. Repeatable."`
	Workers         int            `name:"write-workers" env:"BILLET_WRITE_WORKERS" placeholder:"N" help:"Writes worked on at once (default: 64, or 2048 on SQLite, where they share commits)."`
	Queue           int            `name:"write-queue" env:"BILLET_WRITE_QUEUE" default:"1024" help:"Writes that may wait for a worker. Any more get 503."`
	SSO             sso.Config     `embed:""`
	Compat          compat.Config  `embed:""`

	// RedirectorLimits is set by serve, and is no flag.
	RedirectorLimits site.RedirectorLimits `kong:"-"`
	// NotFoundURL is set from the flag that a creator shares with the redirectors.
	NotFoundURL string `kong:"-"`
}

// Check finds what is wrong with the settings before anything is waited for.
func (c Config) Check() error {
	if c.AdminToken != "" && utf8.RuneCountInString(c.adminToken()) < 16 {
		return link.Misconfigured("--admin-token must be 16 characters or more")
	}
	if c.Workers < 0 || c.Queue < 0 {
		return link.Misconfigured("--write-workers and --write-queue must not be negative")
	}
	_, schemesErr := c.schemes()
	_, webhooksErr := c.webhookNetworks()
	_, fetchErr := c.fetchNetworks()
	return cmp.Or(schemesErr, webhooksErr, fetchErr, c.SSO.Check())
}

func (c Config) webhookNetworks() (outbound.AllowedNetworks, error) {
	return clientip.ParseNetworks("--webhook-allow", c.WebhookAllow)
}

func (c Config) fetchNetworks() (outbound.AllowedNetworks, error) {
	return clientip.ParseNetworks("--fetch-allow", c.FetchAllow)
}

// adminToken has no space round it, which no HTTP header could carry.
func (c Config) adminToken() string { return strings.TrimSpace(c.AdminToken) }

func (c Config) schemes() (link.Schemes, error) {
	schemes, err := link.NewSchemes(c.AllowSchemes)
	if err != nil {
		return nil, link.Misconfigured("--allow-scheme %v", err)
	}
	return schemes, nil
}

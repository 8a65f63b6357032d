package redirector

import (
	"bytes"
	"context"
	"log/slog"
	"net/netip"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"billet/internal/clicks"
	"billet/internal/clientip"
	"billet/internal/link"
	"billet/internal/store"
)

// ClickConfig says how a redirector counts clicks.
type ClickConfig struct {
	NoClicks      bool          `env:"BILLET_NO_CLICKS" help:"Count no clicks, and so write nothing."`
	ClickFlush    time.Duration `env:"BILLET_CLICK_FLUSH" default:"10s" help:"How often clicks are stored, and so how much kill -9 can lose."`
	ClickMemory   ByteSize      `env:"BILLET_CLICK_MEMORY" default:"128MiB" help:"Memory for clicks."`
	GeoIP         string        `name:"geoip" env:"BILLET_GEOIP" placeholder:"FILE" help:"An .mmdb file in which to look up visitors' countries."`
	CountryHeader string        `env:"BILLET_COUNTRY_HEADER" placeholder:"NAME" help:"A header in which trusted proxies name the country, such as CF-IPCountry."`
}

// clickRecorder reads a visit's details from its request, and hands them to a
// clicks.Counter. A nil clickRecorder records nothing, as --no-clicks asks.
type clickRecorder struct {
	counter       *clicks.Counter
	proxies       clientip.Proxies
	geo           *clicks.Geo // nil without --geoip
	countryHeader string
}

func newClickRecorder(cfg ClickConfig, proxies clientip.Proxies, writer store.ClickWriter, log *slog.Logger, reg prometheus.Registerer) (*clickRecorder, error) {
	if cfg.CountryHeader != "" && len(proxies) == 0 {
		return nil, link.Misconfigured("--country-header needs --trusted-proxy, since anyone else could send it")
	}
	if cfg.ClickFlush < 10*time.Millisecond {
		return nil, link.Misconfigured("--click-flush must be 10ms or more")
	}
	c := &clickRecorder{countryHeader: cfg.CountryHeader, proxies: proxies}
	if cfg.GeoIP != "" {
		geo, err := clicks.OpenGeo(cfg.GeoIP)
		if err != nil {
			return nil, err
		}
		c.geo = geo
	}
	c.counter = clicks.NewCounter(writer, int64(cfg.ClickMemory), cfg.ClickFlush, log, reg)
	return c, nil
}

// close stores the clicks that are still in memory.
func (c *clickRecorder) close(ctx context.Context) error {
	if c == nil {
		return nil
	}
	return c.counter.Close(ctx)
}

// record counts a redirect, unless it answered a HEAD or a browser's prefetch.
func (c *clickRecorder) record(req *fasthttp.RequestCtx, visited *entry, ref link.Ref, now time.Time) {
	if c == nil || !req.IsGet() {
		return
	}
	// One pass over the headers costs less than looking up each of five.
	var referrer []byte
	for name, value := range req.Request.Header.All() {
		switch string(name) {
		case "Referer":
			referrer = value
		case "Sec-Purpose", "Purpose", "X-Purpose", "X-Moz":
			if isPrefetch(value) {
				return
			}
		}
	}
	c.counter.Count(clicks.Visit{
		Link: visited.id, Ref: ref, Owner: visited.owner.Value(), At: now,
		Agent: borrowString(req.UserAgent()), Referrer: borrowString(referrer), Country: c.country(req),
	})
}

// isPrefetch matches the purposes prefetch, prerender and preview.
func isPrefetch(purpose []byte) bool {
	return len(purpose) >= 3 && bytes.EqualFold(purpose[:3], []byte("pre"))
}

// country prefers what a trusted proxy says to a look-up of the visitor's address.
func (c *clickRecorder) country(req *fasthttp.RequestCtx) clicks.Country {
	var unknown clicks.Country
	if c.geo == nil && c.countryHeader == "" {
		return unknown
	}
	if country := c.countryFromProxy(req, remoteOf(req)); country != unknown {
		return country
	}
	if c.geo == nil {
		return unknown
	}
	return c.geo.Country(visitorOf(req, c.proxies))
}

func (c *clickRecorder) countryFromProxy(req *fasthttp.RequestCtx, remote netip.Addr) clicks.Country {
	if c.countryHeader == "" || !c.proxies.Trusts(remote) {
		return clicks.Country{}
	}
	values := req.Request.Header.PeekAll(c.countryHeader)
	if len(values) == 0 {
		return clicks.Country{}
	}
	// The visitor may have sent the header too. A proxy that appends puts its own value last.
	return clicks.ParseCountry(borrowString(values[len(values)-1]))
}

package redirector

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"billet/internal/clicks"
	"billet/internal/clientip"
	"billet/internal/link"
	"billet/internal/store"
)

// ClickConfig says how a redirector counts.
type ClickConfig struct {
	NoClicks      bool          `env:"BILLET_NO_CLICKS" help:"Count no clicks, and so write nothing."`
	ClickFlush    time.Duration `env:"BILLET_CLICK_FLUSH" default:"10s" help:"How often clicks are stored, and so how much kill -9 can lose."`
	ClickMemory   ByteSize      `env:"BILLET_CLICK_MEMORY" default:"128MiB" help:"Memory for clicks."`
	GeoIP         string        `name:"geoip" env:"BILLET_GEOIP" placeholder:"FILE" help:"An .mmdb file in which to look up visitors' countries."`
	CountryHeader string        `env:"BILLET_COUNTRY_HEADER" placeholder:"NAME" help:"A header in which trusted proxies name the country, such as CF-IPCountry."`
}

// counting turns requests into visits.
type counting struct {
	counter       *clicks.Counter
	proxies       clientip.Proxies
	geo           *clicks.Geo // nil for none
	countryHeader string
}

func newCounting(cfg ClickConfig, proxies clientip.Proxies, s store.ClickWriter, log *slog.Logger, reg prometheus.Registerer) (c *counting, err error) {
	c = &counting{countryHeader: cfg.CountryHeader, proxies: proxies}
	if cfg.CountryHeader != "" && len(c.proxies) == 0 {
		return nil, link.Misconfigured("--country-header needs --trusted-proxy, since anyone else could send it")
	}
	if cfg.ClickFlush < 10*time.Millisecond {
		return nil, link.Misconfigured("--click-flush must be 10ms or more")
	}
	if cfg.GeoIP != "" {
		if c.geo, err = clicks.OpenGeo(cfg.GeoIP); err != nil {
			return nil, err
		}
	}
	c.counter = clicks.NewCounter(s, int64(cfg.ClickMemory), cfg.ClickFlush, log, reg)
	return c, nil
}

// close stores what is left. A nil counting is that of --no-clicks.
func (c *counting) close(ctx context.Context) error {
	if c == nil {
		return nil
	}
	return c.counter.Close(ctx)
}

func (c *counting) count(req *fasthttp.RequestCtx, e *entry, ref link.Ref, now time.Time) {
	if c == nil || !req.IsGet() {
		return
	}
	var referrer []byte
	for name, value := range req.Request.Header.All() {
		switch string(name) {
		case "Referer":
			referrer = value
		case "Sec-Purpose", "Purpose", "X-Purpose", "X-Moz":
			// A browser is fetching ahead: prefetch, prerender or preview.
			if len(value) >= 3 && bytes.EqualFold(value[:3], []byte("pre")) {
				return
			}
		}
	}
	c.counter.Count(clicks.Visit{
		Link: e.id, Ref: ref, Owner: e.owner.Value(), At: now,
		Agent: view(req.UserAgent()), Referrer: view(referrer), Country: c.country(req),
	})
}

func (c *counting) country(req *fasthttp.RequestCtx) clicks.Country {
	if c.geo == nil && c.countryHeader == "" {
		return clicks.Country{}
	}
	var from netip.Addr
	if tcp, ok := req.RemoteAddr().(*net.TCPAddr); ok {
		from = tcp.AddrPort().Addr()
	}
	var country clicks.Country
	if c.countryHeader != "" && c.proxies.Trusts(from) {
		// A proxy that appends puts its own word after the visitor's.
		if values := req.Request.Header.PeekAll(c.countryHeader); len(values) > 0 {
			country = clicks.ParseCountry(view(values[len(values)-1]))
		}
	}
	if country != (clicks.Country{}) || c.geo == nil {
		return country
	}
	return c.geo.Country(c.proxies.Visitor(from, view(bytes.Join(req.Request.Header.PeekAll("X-Forwarded-For"), []byte(",")))))
}

package redirector

import (
	"time"

	"billet/internal/link"
)

// Check finds what New would refuse, apart from the --geoip file.
func (c Config) Check(front Front) error {
	_, err := c.checkedFor(front)
	return err
}

// checkedFor returns the settings with their URLs as visitors are sent them.
func (c Config) checkedFor(front Front) (_ Config, err error) {
	if c.FallbackConfig, err = c.checked(front.Base); err != nil {
		return c, err
	}
	if c.ReportURL, err = checkFallbackURL("--abuse-report-url", c.ReportURL); err != nil {
		return c, err
	}
	switch {
	case c.ReportURL != "" && front.Base.IsZero():
		return c, link.Misconfigured("--abuse-report-url needs --base-url, to name the link that is reported")
	case c.CountryHeader != "" && !front.Proxies.TrustsAny():
		return c, link.Misconfigured("--country-header needs --trusted-proxy, since anyone else could send it")
	case !c.NoClicks && c.ClickFlush < 10*time.Millisecond:
		return c, link.Misconfigured("--click-flush must be 10ms or more")
	}
	return c, nil
}

package certificates

import (
	"cmp"
	"errors"
	"net/mail"
	"net/url"
	"strings"

	"github.com/caddyserver/certmagic"

	"billet/internal/link"
	"billet/internal/tlsconfig"
)

// ACMEConfig says from which authority to get certificates.
type ACMEConfig struct {
	Email     string `name:"acme-email" env:"BILLET_ACME_EMAIL" placeholder:"ADDRESS" help:"Get and renew certificates for the base URL's host and the added domains, agreeing to the authority's terms under this email address. Unless told otherwise, Billet then listens on ports 443 and 80."`
	Directory string `name:"acme-directory" env:"BILLET_ACME_DIRECTORY" placeholder:"URL" help:"The authority's ACME directory (default: that of Let's Encrypt)."`
	CA        string `name:"acme-ca" env:"BILLET_ACME_CA" placeholder:"FILE" help:"Verify that directory's own certificate against the authorities in this PEM file (default: the system's)."`
}

// IsSet reports whether any of the settings was given.
func (c ACMEConfig) IsSet() bool { return c != ACMEConfig{} }

// DirectoryURL is where certificates are asked for.
func (c ACMEConfig) DirectoryURL() string {
	return cmp.Or(c.Directory, certmagic.LetsEncryptProductionCA)
}

// Check finds what would keep the base URL's host from ever getting a certificate.
func (c ACMEConfig) Check(baseHost string) error {
	if c.Email == "" {
		return link.Misconfigured("--acme-directory and --acme-ca need --acme-email")
	}
	if parsed, err := mail.ParseAddress(c.Email); err != nil || parsed.Address != c.Email {
		return link.Misconfigured("--acme-email must be an email address, such as you@example.com, not %q", c.Email)
	}
	if parsed, err := url.Parse(c.DirectoryURL()); err != nil || parsed.Scheme != "https" || parsed.Host == "" {
		return link.Misconfigured("--acme-directory must be an https:// URL, not %q", c.Directory)
	}
	if err := c.checkHost(baseHost); err != nil {
		return link.Misconfigured("--acme-email cannot get a certificate for %s, the host of --base-url, because %v; use a domain name, or --tls-cert", baseHost, err)
	}
	_, err := tlsconfig.Load("--acme-ca", c.CA)
	return err
}

// checkHost says why the authority need not even be asked. A company's own may well sign private names.
func (c ACMEConfig) checkHost(host string) error {
	isPrivate := !strings.Contains(host, ".") || certmagic.SubjectIsInternal(host)
	switch {
	case certmagic.SubjectIsIP(strings.Trim(host, "[]")):
		return errors.New("it is an IP address")
	case link.Covers("localhost", host):
		return errors.New("that name means a different machine to everyone")
	case isPrivate && strings.Contains(c.DirectoryURL(), ".letsencrypt.org/"):
		return errors.New("it is not a public name")
	}
	return nil
}

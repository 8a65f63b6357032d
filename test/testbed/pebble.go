package testbed

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Pebble is Let's Encrypt's test authority. It checks its challenges for real,
// and its DNS server finds every name at 127.0.0.1.
type Pebble struct {
	*Process
	Directory   string // the URL of its ACME directory
	DirectoryCA string // a PEM file with the authority of that URL's own certificate
	Root        string // a PEM file with the authority of the certificates that it issues

	dns *Process
}

// PebbleOptions says where Pebble sends its challenges, and what it issues.
type PebbleOptions struct {
	HTTPPort, TLSPort int
	Validity          time.Duration // in whole seconds; 0 for years
}

const pebbleConfig = `{"pebble": {
	"listenAddress": %q, "managementListenAddress": %q, "certificate": %[3]q, "privateKey": %[3]q,
	"httpPort": %d, "tlsPort": %d, "certificateValidityPeriod": %d
}}`

// Pebble starts an authority. The caller kills it.
func (b *Bed) Pebble(options PebbleOptions) (*Pebble, error) {
	pebble, pebbleErr := Find("pebble")
	dir, dirErr := b.Folder("pebble")
	own, ownErr := b.Certificate()
	if err := errors.Join(pebbleErr, dirErr, ownErr); err != nil {
		return nil, err
	}
	dns, dnsAddress, err := b.startLoopbackDNS()
	if err != nil {
		return nil, err
	}
	address, management := b.Address(), b.Address()
	config := fmt.Sprintf(pebbleConfig, address, management, own.Bundle, options.HTTPPort, options.TLSPort, int(options.Validity.Seconds()))
	if err := os.WriteFile(filepath.Join(dir, "pebble.json"), []byte(config), 0o600); err != nil {
		return nil, err
	}
	p := &Pebble{
		Process:   b.Process(dir, pebble, "-config", "pebble.json", "-dnsserver", dnsAddress),
		Directory: "https://" + address + "/dir", DirectoryCA: own.Authority, Root: filepath.Join(dir, "root.pem"), dns: dns,
	}
	// By default it pauses, refuses requests and skips challenges, all at random.
	p.Env = []string{"PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "PEBBLE_AUTHZREUSE=0"}
	if err := p.Launch(); err != nil {
		return nil, err
	}
	if err := p.Await(time.Minute, func() error { return p.saveRoot(management) }); err != nil {
		return nil, err
	}
	return p, p.AwaitPort(address)
}

func (b *Bed) startLoopbackDNS() (dns *Process, address string, err error) {
	program, findErr := Find("pebble-challtestsrv")
	dir, dirErr := b.Folder("dns")
	if err := errors.Join(findErr, dirErr); err != nil {
		return nil, "", err
	}
	// DNS needs the UDP twin of its port, by which the bed reserves ports on 127.0.0.1.
	address = fmt.Sprintf("127.0.0.2:%d", b.Port())
	dns = b.Process(dir, program, "-dns01", address, "-management", b.Address(), "-defaultIPv6", "", "-http01", "", "-https01", "", "-tlsalpn01", "")
	if err := dns.Launch(); err != nil {
		return nil, "", err
	}
	return dns, address, dns.AwaitPort(address)
}

func (p *Pebble) saveRoot(management string) error {
	transport, err := Trusting(p.DirectoryCA)
	if err != nil {
		return err
	}
	resp, err := (&http.Client{Transport: transport}).Get("https://" + management + "/roots/0")
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	root, err := io.ReadAll(resp.Body)
	return errors.Join(err, os.WriteFile(p.Root, root, 0o600))
}

// Flags has a billet serve get its certificates here, and from no real authority.
func (p *Pebble) Flags() []string {
	return []string{"--acme-email", "admin@billet.test", "--acme-directory", p.Directory, "--acme-ca", p.DirectoryCA}
}

// Issued counts the certificates that it has signed.
func (p *Pebble) Issued() int { return strings.Count(p.Output(), "Issued certificate serial") }

// Kill ends the authority and its DNS server.
func (p *Pebble) Kill() {
	p.Process.Kill()
	p.dns.Kill()
}

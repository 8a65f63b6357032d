package app

import (
	"crypto/tls"
	"net"

	"billet/internal/certificates"
	"billet/internal/checkup"
)

// useCertificateFiles has the role's listeners speak HTTPS, if files were named.
func (p *process) useCertificateFiles(cfg certificates.FileConfig) error {
	if !cfg.IsSet() {
		return nil
	}
	files, err := certificates.OpenFiles(cfg, p.log, p.metrics)
	if err != nil {
		return err
	}
	p.tls = files.TLSConfig()
	p.runUntilStop(files.Watch)
	p.checks = append(p.checks, func() checkup.Finding { return files.Check(p.visitorsHost) })
	return nil
}

// secured adds TLS to a listener, if the process has a certificate.
func (p *process) secured(ln net.Listener) net.Listener {
	if p.tls == nil {
		return ln
	}
	return tls.NewListener(ln, p.tls)
}

// listenSecured is listen for a listener that speaks HTTPS if the process has a certificate.
func (p *process) listenSecured(flag, address string, s server) error {
	ln, err := p.bind(flag, address)
	if err != nil {
		return err
	}
	p.serve(flag, p.secured(ln), s)
	return nil
}

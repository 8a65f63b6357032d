package app

import (
	"io"
	"net/http"

	"billet/internal/link"
)

// ownHosts is the names that Billet's short URLs have: the base URL's host, and the
// domains that were added and not removed. Only these get certificates.
type ownHosts struct {
	base link.Base // zero on a redirector that was given none
	site func() *link.Site
}

func (h ownHosts) All() []string { return append([]string{h.base.Host()}, h.site().Hosts()...) }

func (h ownHosts) Has(name string) bool {
	host, port := link.SplitHost(name)
	if host == "" || port != "" {
		return false
	}
	domain, _ := h.site().Domain(host)
	return host == h.base.Host() || domain.IsInUse()
}

// answerDomainAllowed tells a proxy whether it may get a certificate for a host.
func (p *process) answerDomainAllowed(w http.ResponseWriter, r *http.Request) {
	switch {
	case p.phase.Load() == starting:
		http.Error(w, "starting", http.StatusServiceUnavailable)
	case p.hosts == nil:
		http.Error(w, "this role knows no domains; ask a redirector or a creator", http.StatusNotFound)
	case !p.hosts.Has(r.URL.Query().Get("domain")):
		http.Error(w, "?domain= names neither the host of --base-url nor an added domain", http.StatusNotFound)
	default:
		_, _ = io.WriteString(w, "ok\n") // fails only if the proxy has left
	}
}

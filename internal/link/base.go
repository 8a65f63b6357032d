package link

import (
	"net/url"
	"regexp"
	"strings"
)

var prefixShape = regexp.MustCompile(`^(/[\w~!@-][\w.~!@-]*)*/[\w.~!@-]*$`)

// Base is what short URLs start with. The zero Base has the prefix "/".
type Base struct {
	scheme, host, port, prefix string
}

// ParseBase reads a base URL. A path that ends in a letter or digit is a
// folder, and gains a slash; one that ends otherwise, as in "/.", is kept.
func ParseBase(raw string) (Base, error) {
	// The WHATWG parser would drop the dot of "/.", so it sees only the origin.
	written, err := url.Parse(raw)
	if err != nil || written.Scheme != "http" && written.Scheme != "https" || written.User != nil || strings.ContainsAny(raw, "?#") {
		return Base{}, Misconfigured("must look like https://example.com or https://example.com/s/, not %q", raw)
	}
	origin, err := parseURL(written.Scheme + "://" + written.Host)
	if err != nil {
		return Base{}, Misconfigured("%q has no valid host and port", raw)
	}
	prefix := written.EscapedPath()
	if prefix == "" || strings.Trim(prefix[len(prefix)-1:], "/._~!@-") != "" {
		prefix += "/"
	}
	if !prefixShape.MatchString(prefix) || IsUIPath(prefix) {
		return Base{}, Misconfigured("its path may hold letters, digits and / . _ ~ ! @ -, and may not start with /-/")
	}
	host, _ := SplitHost(origin.Hostname())
	return Base{scheme: written.Scheme, host: host, port: origin.Port(), prefix: prefix}, nil
}

// UnmarshalText lets a Base be a flag.
func (b *Base) UnmarshalText(text []byte) (err error) {
	if len(text) > 0 {
		*b, err = ParseBase(string(text))
	}
	return err
}

// IsZero reports whether no base URL was given.
func (b Base) IsZero() bool { return b == Base{} }

// Host is the default domain's host name.
func (b Base) Host() string { return b.host }

// Prefix is the path before the key on a domain. Only the default domain can
// share its host with a site, so the others have none.
func (b Base) Prefix(domain string) string {
	if domain != "" || b.prefix == "" {
		return "/"
	}
	return b.prefix
}

func (b Base) String() string { return b.ShortURL(Ref{}) }

// ShortURL is a link's address. Its key stays as typed, to be read by people.
func (b Base) ShortURL(ref Ref) string {
	host := ref.Domain
	if host == "" {
		host = b.host
	}
	if b.port != "" {
		host += ":" + b.port
	}
	return b.scheme + "://" + host + b.Prefix(ref.Domain) + ref.Key
}

// Serves reports whether a redirector would get the request for a target on the default domain.
func (b Base) Serves(target string) bool {
	p := Split(target)
	return p.Host != "" && p.Host == b.host && p.Port == b.port && strings.HasPrefix(p.Path, b.Prefix(""))
}

// LinkAt reports which of our links a target is the address of, whether or
// not that link exists yet.
func (b Base) LinkAt(target string, site *Site) (ref Ref, ours bool) {
	domain, path, ours := b.PathOf(target, site)
	key, _, isKey := KeyInPath(path)
	return Ref{Domain: domain, Key: key}, ours && isKey
}

// PathOf returns what follows the prefix in a target, if that is on one of our domains.
func (b Base) PathOf(target string, site *Site) (domain, path string, ours bool) {
	p := Split(target)
	if p.Host != b.host {
		if _, added := site.Domain(p.Host); !added {
			return "", "", false
		}
		domain = p.Host
	}
	path, _, _ = strings.Cut(p.Path, "?")
	path, hasPrefix := strings.CutPrefix(path, b.Prefix(domain))
	return domain, path, hasPrefix && p.Port == b.port
}

// MayBeFilledToAKey reports whether the placeholders in a target's path let a visitor make it one of our short URLs.
func (b Base) MayBeFilledToAKey(target string, site *Site) bool {
	head, _, _ := cutTarget(target)
	first := placeholder.FindStringIndex(head)
	if first == nil {
		return false
	}
	fixed := head[:first[0]]
	if _, path, ours := b.PathOf(fixed, site); ours {
		return !isReservedPath(path)
	}
	// The visitor may also supply the end of the prefix.
	p := Split(fixed)
	return p.Host == b.host && p.Port == b.port && strings.HasPrefix(b.Prefix(""), p.Path)
}

// IsUIPath reports whether a path from the root is one of the web UI's, for which no visitor is sent to a not-found URL.
func IsUIPath(path string) bool { return strings.HasPrefix(path, "/-/") }

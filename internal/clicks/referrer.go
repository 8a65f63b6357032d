package clicks

import (
	"cmp"
	"strings"

	"golang.org/x/net/publicsuffix"

	"billet/internal/link"
)

const maxReferrerHost = 100

// ReferrerName returns the name under which a Referer header is counted: a host, Direct or Other.
func ReferrerName(referrer string) string { return cmp.Or(ReferrerHost(referrer), Other) }

// ReferrerHost returns the name under which a Referer header is counted, or "" for
// Other. An IP address is never a name, since it could be the visitor's own.
func ReferrerHost(referrer string) string {
	if referrer == "" {
		return Direct
	}
	host := strings.TrimPrefix(link.Split(referrer).Host, "www.")
	if len(host) > maxReferrerHost || !isDomainName(host) {
		return ""
	}
	return host
}

// SiteOf returns the site to which a referrer's name belongs: facebook.com for l.facebook.com.
func SiteOf(referrer string) string {
	// An Android app sends its id, which is a host written backwards.
	firstLabel, _, _ := strings.Cut(referrer, ".")
	site, err := publicsuffix.EffectiveTLDPlusOne(referrer)
	if err != nil || firstLabel == "com" || firstLabel == "org" {
		return referrer
	}
	return site
}

// isDomainName wants two labels or more, of which the last starts with a letter.
// The host is in lower case, and does not end in a dot.
func isDomainName(host string) bool {
	lastDot := strings.LastIndexByte(host, '.')
	if lastDot < 1 || !isLowerLetter(host[lastDot+1]) {
		return false
	}
	for i := range len(host) {
		c := host[i]
		allowed := isLowerLetter(c) || '0' <= c && c <= '9' || c == '.' || c == '-' || c == '_'
		if !allowed {
			return false
		}
	}
	return true
}

func isLowerLetter(c byte) bool { return 'a' <= c && c <= 'z' }

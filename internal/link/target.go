package link

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

var (
	schemeName   = regexp.MustCompile(`^[a-z][a-z0-9+.-]*$`)
	schemePrefix = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*):`)
	// Every parser takes the host in example.com:8080/x for a scheme.
	hostAndPort = regexp.MustCompile(`^(?i:localhost|[^:/]*\.[^:/]*):\d+([/?#]|$)`)
)

// Schemes lists the schemes that a target may have beside http and https.
type Schemes []string

// NewSchemes checks an operator's list. An error's text is written to follow the setting's name.
func NewSchemes(names []string) (Schemes, error) {
	var schemes Schemes
	for _, name := range names {
		name = strings.ToLower(strings.TrimRight(name, ":/"))
		if !schemeName.MatchString(name) {
			return nil, fmt.Errorf("takes one scheme, such as mailto, and %q is none", name)
		}
		if dangerous(name) {
			return nil, fmt.Errorf("cannot allow %s, which would run in or read from the visitor's browser", name)
		}
		schemes = append(schemes, name)
	}
	return schemes, nil
}

func dangerous(scheme string) bool {
	return scheme == "javascript" || scheme == "data" || scheme == "vbscript" || scheme == "file"
}

// Target returns raw as a browser would have read it, by the WHATWG URL
// standard. The result is what visitors are sent, byte for byte.
func (s Schemes) Target(raw string) (string, error) {
	raw = TrimPasted(raw)
	switch {
	case raw == "":
		return "", Refuse(Invalid, "url", "must not be empty")
	case len(raw) > MaxTargetBytes:
		return "", Refuse(OverLimit, "url", "is %d bytes long; the limit is %d", len(raw), MaxTargetBytes)
	case !utf8.ValidString(raw):
		return "", Refuse(Invalid, "url", "is not valid UTF-8")
	}
	// Browsers drop these, so "java\tscript:" has a scheme.
	raw = strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(raw)

	parse := parseWithoutScheme
	if m := schemePrefix.FindStringSubmatch(raw); m != nil {
		scheme := strings.ToLower(m[1])
		switch {
		case scheme == "http" || scheme == "https" || slices.Contains(s, scheme):
			parse = parseURL
		case dangerous(scheme):
			return "", Refuse(Invalid, "url", "the scheme %s is never allowed", scheme)
		case !hostAndPort.MatchString(raw):
			return "", Refuse(Invalid, "url", "the scheme %.40s is not allowed; the operator can add it", scheme).Because(SchemeNotAllowed)
		}
	}
	u, err := parse(raw)
	if err != nil {
		return "", err
	}
	target := u.Href(false)
	if len(target) > MaxTargetBytes {
		return "", Refuse(OverLimit, "url", "is %d bytes long once percent-encoded; the limit is %d", len(target), MaxTargetBytes)
	}
	return target, nil
}

func parseURL(raw string) (*whatwg.Url, error) {
	u, err := whatwg.Parse(raw)
	if err == nil {
		return u, nil
	}
	switch whatwgerrors.Type(err) {
	case whatwgerrors.HostMissing:
		return nil, Refuse(Invalid, "url", "has no host")
	case whatwgerrors.PortInvalid, whatwgerrors.PortOutOfRange:
		return nil, Refuse(Invalid, "url", "its port is not a number from 0 to 65535")
	}
	return nil, Refuse(Invalid, "url", "is not a URL: it has no valid host")
}

// parseWithoutScheme assumes https, but only for text that starts with a host.
// The standard would also make URLs of a word, a path, 3.14 or a mail address.
func parseWithoutScheme(raw string) (*whatwg.Url, error) {
	raw = strings.TrimPrefix(raw, "//")
	u, err := parseURL("https://" + raw)
	if err != nil {
		return nil, err
	}
	host := u.Hostname()
	isIPv6 := host[0] == '['
	hasDots := strings.Contains(strings.Trim(host, "."), ".") && host[0] != '.'
	looksLikeHost := hasDots || host == "localhost" || isIPv6
	isPath := raw[0] == '/' || raw[0] == '\\'
	isMailAddress := u.Username()+u.Password() != ""
	// The parser turns a number such as 3.14 into the IPv4 address 3.0.0.14.
	isNumber := isAddress(host) && !isIPv6 && !strings.HasPrefix(raw, host)
	if !looksLikeHost || isPath || isMailAddress || isNumber {
		return nil, Refuse(Invalid, "url", "is not a URL; if it is one, write its scheme, as in https://")
	}
	return u, nil
}

// Parts is a stored target, cut up without decoding anything.
type Parts struct {
	Host string // without credentials, port or final dot; empty for mailto and the like
	Port string
	Path string // with the query, without the fragment
}

// Split cuts up a result of Schemes.Target, whose form is regular enough to
// need no parser.
func Split(target string) Parts {
	target, _, _ = strings.Cut(target, "#")
	_, rest, _ := strings.Cut(target, ":")
	authority, hasHost := strings.CutPrefix(rest, "//")
	if !hasHost {
		return Parts{Path: rest}
	}
	var p Parts
	if i := strings.IndexAny(authority, "/?"); i >= 0 {
		authority, p.Path = authority[:i], authority[i:]
	}
	p.Host, p.Port = SplitHost(authority[strings.LastIndexByte(authority, '@')+1:])
	return p
}

// SplitHost takes the port off a Host header or an authority, and gives the
// host in lower case without a final dot.
func SplitHost(authority string) (host, port string) {
	host = authority
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		host, port = host[:i], host[i+1:]
	}
	return strings.ToLower(strings.TrimRight(host, ".")), port
}

// CheckHost returns a host name as it appears in stored targets: in lower case
// and Punycode, without a final dot.
func CheckHost(field, raw string) (string, error) {
	const maxHostLength = 253
	raw = TrimPasted(raw)
	if err := CheckLength(field, raw, maxHostLength); err != nil {
		return "", err
	}
	_, port := SplitHost(raw)
	u, err := whatwg.Parse("https://" + raw)
	if err == nil && port == "" && !strings.ContainsAny(raw, `/\?#@*,`) {
		if host, _ := SplitHost(u.Hostname()); host != "" && host[0] != '.' {
			return host, CheckLength(field, host, maxHostLength)
		}
	}
	return "", Refuse(Invalid, field, "must be a host name alone, such as example.com, with no scheme, port, path or wildcard")
}

// Covers reports whether host is parent or one of its subdomains.
func Covers(parent, host string) bool {
	rest, ok := strings.CutSuffix(host, parent)
	return ok && (rest == "" || strings.HasSuffix(rest, ".") && !isAddress(host))
}

// isAddress tells an IP address from a name, whose last label is never a number.
func isAddress(host string) bool {
	last := host[strings.LastIndexByte(host, '.')+1:]
	return strings.HasPrefix(host, "[") || last != "" && strings.Trim(last, "0123456789") == ""
}

// Unescape decodes a path as a server would, leaving stray percent signs alone.
func Unescape(path string) string {
	if !strings.Contains(path, "%") {
		return path
	}
	decoded := make([]byte, 0, len(path))
	for i := 0; i < len(path); i++ {
		c := path[i]
		if startsWithEscape(path[i:]) {
			value, _ := strconv.ParseUint(path[i+1:i+3], 16, 8) // of two hex digits
			c, i = byte(value), i+2
		}
		decoded = append(decoded, c)
	}
	return string(decoded)
}

func startsWithEscape(text string) bool {
	isHex := func(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }
	return len(text) > 2 && text[0] == '%' && isHex(text[1]) && isHex(text[2])
}

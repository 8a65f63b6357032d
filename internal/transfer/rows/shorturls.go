package rows

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"billet/internal/link"
	"billet/internal/transfer/textfile"
)

// shortURL is where a link used to be. Each part is empty if the file does not give it.
type shortURL struct {
	link.Ref
	url string // as the file writes it
}

// parseShortURLs returns the short URLs that a row's links had: one from its key,
// domain and short URL columns, and one for each of Bitly's custom links. A row
// that names no key gets a single result with an empty Key.
func (row *Row) parseShortURLs(keyPrefix string) []shortURL {
	primary := row.parsePrimaryShortURL(keyPrefix)
	all := []shortURL{primary}
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(textfile.Separators, r) }
	for _, text := range parseList(row.text(fieldCustomLinks), isSeparator) {
		custom := row.parseShortURL(fieldCustomLinks, text, keyPrefix)
		isRepeat := slices.ContainsFunc(all, func(other shortURL) bool { return other.Ref == custom.Ref })
		if !isRepeat && !meansNone(text) {
			all = append(all, custom)
		}
	}
	if primary.Key == "" && len(all) > 1 {
		return all[1:]
	}
	return all
}

// parsePrimaryShortURL combines the key, domain and short URL columns, of which a
// file may have any. The key column may hold a whole short URL too.
func (row *Row) parsePrimaryShortURL(keyPrefix string) shortURL {
	row.checkKeyCell()
	keyText, urlText := row.text(fieldKey), row.text(fieldShortURL)
	if !strings.Contains(urlText, "/") {
		urlText = row.urlIn(fieldShortURL)
	}
	fromURL := row.parseShortURL(fieldShortURL, urlText, keyPrefix)
	// The short URL shows that a key such as node.js/docs starts with no host.
	if keyText != "" && endsWithKey(fromURL.Key, keyText) {
		keyText = "/" + keyText
	}
	fromKey := row.parseShortURL(fieldKey, keyText, keyPrefix)
	// A spreadsheet turns the key 007 into 7, but leaves the short URL alone. The
	// short URL may have any path before its key.
	if urlText != "" && fromKey.Key != "" && !endsWithKey(fromURL.Key, fromKey.Key) {
		row.fail(fieldKey, fmt.Errorf("%q is not the end of %q; a spreadsheet may have changed it", fromKey.Key, urlText))
	}
	return shortURL{
		Ref: link.Ref{
			Domain: cmp.Or(hostOf(row.domain()), fromURL.Domain, fromKey.Domain),
			Key:    cmp.Or(fromKey.Key, fromURL.Key),
		},
		url: cmp.Or(fromURL.url, fromKey.url),
	}
}

func (row *Row) domain() string {
	if domain := row.text(fieldDomain); domain != "DEFAULT" { // Shlink's word for its default domain
		return domain
	}
	return ""
}

// checkKeyCell speaks up if the key's cell may mean something other than it is read as.
func (row *Row) checkKeyCell() {
	key := strings.TrimSpace(row.cell(fieldKey))
	if row.isSet(fieldIsPattern) {
		row.fail(fieldKey, fmt.Errorf("%.80q is a regular expression, and a link has one fixed key", key))
	}
	if slices.Contains([]string{"301", "302", "303", "307", "308"}, key) && row.columns.isNamed(fieldKey, "code") && !row.columns.isChosen(fieldKey) {
		row.fail(fieldKey, fmt.Errorf("the code %s could be a key or a status; rename the column to key or to redirect status", key))
	}
	if row.saysNull(fieldKey) && row.text(fieldShortURL) == "" {
		row.Warn("its key %s is read as empty; if it is meant, write /%[1]s", key)
	}
}

// parseShortURL reads text from the field f that is a key, a path or a whole short URL.
func (row *Row) parseShortURL(f field, text, keyPrefix string) shortURL {
	var result shortURL
	if text == "" {
		return result
	}
	path := text
	if host, urlPath, isURL := splitShortURL(text, f); isURL {
		result.Domain, result.url = hostOf(host), text
		path = strings.TrimPrefix(urlPath, keyPrefix)
		if strings.Trim(path, "/") == "" {
			row.fail(f, fmt.Errorf("%q has no key after its host", text))
		}
	}
	// A path that does not decode keeps its percent sign, for which the creator refuses the key.
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	result.Key = strings.TrimSuffix(strings.TrimPrefix(path, "/"), "/")
	if result.Key == "" {
		row.fail(f, fmt.Errorf("%q is no key", text))
	}
	return result
}

// versionNumber matches v1.2 and 1.2.3, but not an IP address.
var versionNumber = regexp.MustCompile(`^[^.]*\d(\.\d+){1,2}$`)

// splitShortURL returns the host and path of text, if that is a URL with or without a scheme.
func splitShortURL(text string, f field) (host, path string, isURL bool) {
	rest, hasScheme := cutScheme(text)
	host, path, _ = strings.Cut(rest, "/")
	// A key may hold a dot, as v1.2 does. So in the key column, a dot makes a host
	// only if a path follows, and the text is not a version.
	looksLikeHost := strings.Contains(host, ".") && (f != fieldKey || path != "" && !versionNumber.MatchString(host))
	if !hasScheme && !looksLikeHost {
		return "", "", false
	}
	path, _, _ = strings.Cut(path, "?")
	path, _, _ = strings.Cut(path, "#")
	return host, "/" + path, true
}

// hostOf returns the host, without a port, of a URL or of a bare host name.
func hostOf(text string) string {
	rest, _ := cutScheme(text)
	hostAndPort, _, _ := strings.Cut(rest, "/")
	host, _ := link.SplitHost(hostAndPort)
	return host
}

func cutScheme(text string) (rest string, found bool) {
	if _, rest, found := strings.Cut(text, "://"); found {
		return rest, true
	}
	return text, false
}

// endsWithKey reports whether a path ends with the key as a whole word: a/7 ends with 7, but 007 does not.
func endsWithKey(path, key string) bool {
	before, found := strings.CutSuffix(path, key)
	return found && strings.TrimRightFunc(before, isLetterOrDigit) == before
}

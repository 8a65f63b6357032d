package link

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// Slip is a likely mistake in a target that a person typed or pasted. Such a target
// may well be a valid URL, which a program is free to ask for.
type Slip struct {
	Problem string   // written to follow "the URL"
	Mends   []string // what may have been meant, as stored targets
}

var (
	// repeatedScheme also matches a scheme whose punctuation is wrong, as in https//.
	repeatedScheme = regexp.MustCompile(`^(?i:(https?)[:;/]+\s*)+`)
	// A URL in a path or a query follows a slash or an equals sign, and is no slip.
	gluedURL     = regexp.MustCompile(`^([^?#]*[^/=?#,;|])[,;|]?((?i:https?)://.+)$`)
	strayInHost  = regexp.MustCompile(`[^a-z0-9._-]|\.\.|^\.`)
	dotsOrStrays = regexp.MustCompile(`[^a-z0-9_-]+`)
)

// FindSlip looks for the mistakes that give a dead link to a web page.
func FindSlip(typed string) (Slip, bool) {
	typed = strings.TrimSpace(typed)
	if len(typed) > MaxTargetBytes {
		return Slip{}, false
	}
	for _, find := range []func(string) Slip{findRepeatedScheme, findSeveralURLs, findStrayInHost} {
		if slip := find(typed); slip.Problem != "" {
			return slip, true
		}
	}
	return Slip{}, false
}

// webTargets returns those of the texts that are http or https URLs, once each.
func webTargets(texts ...string) (targets []string) {
	for _, text := range texts {
		if target, err := (Schemes{}).Target(text); err == nil && !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets
}

func findRepeatedScheme(typed string) Slip {
	match := repeatedScheme.FindStringSubmatch(typed)
	if match == nil {
		return Slip{}
	}
	mends := webTargets(match[1] + "://" + typed[len(match[0]):])
	if len(mends) == 0 || slices.Equal(mends, webTargets(typed)) {
		return Slip{}
	}
	return Slip{"has its " + strings.ToLower(match[1]) + ":// twice, or misspelt", mends}
}

func findSeveralURLs(typed string) Slip {
	const several, maxMends = "seems to be more than one URL", 5
	words := strings.Fields(typed)
	var urls []string
	for _, word := range words {
		if word = strings.Trim(word, `,;"<>`); looksLikeURL(word) {
			urls = append(urls, word)
		}
	}
	switch {
	case len(urls) > 1:
		return Slip{several, webTargets(urls[:min(len(urls), maxMends)]...)}
	case len(urls) == 1 && len(words) > 1 && len(webTargets(words[0])) == 0 && !schemePrefix.MatchString(typed):
		return Slip{"has other words around it", webTargets(urls...)}
	}
	if half := typed[:len(typed)/2]; half+half == typed && looksLikeURL(half) {
		return Slip{"seems to be pasted twice", webTargets(half)}
	}
	if match := gluedURL.FindStringSubmatch(typed); match != nil && looksLikeURL(match[1]) {
		return Slip{several, webTargets(match[1], match[2])}
	}
	return Slip{}
}

// looksLikeURL tells b.com from the end of "my file.pdf", by its top-level domain.
func looksLikeURL(word string) bool {
	targets := webTargets(word)
	if len(targets) == 0 {
		return false
	}
	_, isPublic := publicsuffix.PublicSuffix(Split(targets[0]).Host)
	return isPublic || schemePrefix.MatchString(word) || strings.HasPrefix(word, "www.") || strings.Contains(word, "/")
}

func findStrayInHost(typed string) Slip {
	targets := webTargets(typed)
	if !schemePrefix.MatchString(typed) {
		// Without its scheme, example,com is not even taken for a URL.
		targets = webTargets("https://" + typed)
	}
	if len(targets) == 0 {
		return Slip{}
	}
	host := Split(targets[0]).Host
	if strings.HasPrefix(host, "[") || !strayInHost.MatchString(host) {
		return Slip{}
	}
	slip := Slip{Problem: "has the host " + host + ", which cannot exist"}
	if mended := strings.Trim(dotsOrStrays.ReplaceAllString(host, "."), "."); strings.Contains(mended, ".") {
		slip.Mends = webTargets(strings.Replace(targets[0], host, mended, 1))
	}
	return slip
}

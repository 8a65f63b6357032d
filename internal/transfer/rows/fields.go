package rows

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// field is what a column can mean.
type field int

const (
	fieldTarget field = iota
	fieldKey
	fieldShortURL
	fieldCustomLinks // Bitly's further short URLs for the same target
	fieldDomain
	fieldTitle
	fieldTags
	fieldCreatedAt
	fieldStartsAt
	fieldExpiresAt
	fieldClicks
	fieldExternalID
	fieldOwner
	fieldDisabled
	fieldRedirectStatus
	fieldForwardQuery
	fieldMergeQuery
	fieldForwardPath
	fieldPlaceholders
	fieldMaxVisits
	fieldExpiredURL
	fieldIOSURL
	fieldIPadURL
	fieldAndroidURL
	fieldDesktopURL
	fieldStatus // a word such as "paused", or a redirect status
	fieldEnabled
	fieldPassword
	fieldBanned
	fieldDeleted
	fieldDisabledAt
	fieldVisitsSpent
	fieldHasRules
	fieldIsPattern   // the key is a regular expression
	fieldSubdomains  // the link also answered on its host's subdomains
	fieldSubpaths    // it also answered the paths below its key
	fieldCountryURLs // Dub's object of countries and URLs
	fieldTestVariants
	fieldTestEndsAt
	fieldOptions // all of them as JSON, in Billet's own CSV
	fieldVersion // how old the row is, in the same
	fieldCount
)

// fieldInfo says which headings mean a field. Here and in products, a list of headings is
// separated by commas, and compared as NormalizeName leaves them.
type fieldInfo struct {
	label    string // names the field in messages and choices, and is a heading too
	headings string
	vague    string // headings that count only if no column has one of the others
	holds    string // describes a field that people are told of
}

var fields = [fieldCount]fieldInfo{
	fieldTarget: {
		label: "url", holds: "The long URL. It is the only column needed",
		headings: "long url, target, destination, destination url, target url, original url, long link, destination link, target link, original link, " +
			"full url, final url, dest url, redirect url, redirect to, redirects to, landing page, landing page url, long",
		vague: "urls, link, links, website, web address, address, href, uri",
	},
	fieldKey: {
		label: "key", holds: "The end of the short URL",
		headings: "short code, keyword, slug, alias, custom key, custom slug, custom alias, short key, back half, custom back half, slashtag",
	},
	fieldShortURL:    {label: "short_url", holds: "The whole short URL, in place of the key", headings: "short link, bitlink, shortened url, shortened link, short"},
	fieldCustomLinks: {label: "custom_link", holds: "Further short URLs for the same target", headings: "custom links, custom bitlinks, custom bitlink"},
	fieldDomain:      {label: "domain", holds: "The short URL's host", headings: "short domain"},
	fieldTitle:       {label: "title", holds: "A title", headings: "link title, page title", vague: "name, link name, description, label"},
	fieldTags:        {label: "tags", holds: "Tags, separated by | or by commas", headings: "labels, tag"},
	fieldCreatedAt: {
		label: "created_at", holds: "When the link was made", vague: "timestamp, date",
		headings: "created, date created, creation date, created on, created date, creation time, creation timestamp, create time, date added, added",
	},
	fieldStartsAt: {label: "starts_at", holds: "When it starts", headings: "starts, start date, valid from, valid since, meta.validSince"},
	fieldExpiresAt: {
		label: "expires_at", holds: "When it expires",
		headings: "expires, expiry, end date, valid until, expiry date, expiry time, expiration, expiration date, expiration at, expires on, " +
			"expire at, expire in, expire date, meta.validUntil",
	},
	fieldClicks: {
		label: "clicks", holds: "Its clicks so far",
		headings: "visits, hits, engagements, visitsSummary.nonBots, total clicks, click count, visit count, visits count, total engagements",
	},
	fieldExternalID:     {label: "external_id", holds: "Your own name for it, such as an order's number"},
	fieldOwner:          {label: "owner", holds: "Its owner, in an admin's import"},
	fieldDisabled:       {label: "disabled", holds: "Yes, for a link that is disabled"},
	fieldRedirectStatus: {label: "redirect_status", holds: "301, 302, 307 or 308", headings: "status code, redirect code, http code"},
	fieldForwardQuery:   {label: "forward_query", holds: "Yes, to pass a visitor's query on", headings: "preserve query string"},
	fieldMergeQuery:     {label: "merge_query", holds: "Yes, to let that query replace the target's parameters"},
	fieldForwardPath:    {label: "forward_path", holds: "Yes, to pass on a path after the key", headings: "preserve path suffix"},
	fieldPlaceholders:   {label: "placeholders", holds: "Yes, to fill {path} and the like in its targets"},
	fieldMaxVisits: {
		label: "max_visits", holds: "The most visits it may have, its clicks so far included",
		headings: "click limit, visit limit, clicks limit, max clicks, meta.maxVisits",
	},
	fieldExpiredURL: {label: "expired_url", holds: "Where visitors go once it has expired", headings: "expiration url"},
	fieldIOSURL:     {label: "ios_url", holds: "A target for iPhones and iPads", headings: "iphone url, ios fallback link, ios fallback url, ios fallback", vague: "ios, deviceLongUrls.ios"},
	fieldIPadURL:    {label: "ipad_url", holds: "Another target for iPads", headings: "ipad fallback link, ios ipad fallback link"},
	fieldAndroidURL: {label: "android_url", holds: "A target for Android", headings: "android fallback link, android fallback url, android fallback", vague: "android, deviceLongUrls.android"},
	fieldDesktopURL: {label: "desktop_url", holds: "A target for computers", headings: "desktop fallback link", vague: "deviceLongUrls.desktop"},

	fieldStatus:       {label: "status"},
	fieldEnabled:      {label: "enabled", headings: "active"},
	fieldPassword:     {label: "password", headings: "has password"},
	fieldBanned:       {label: "banned"},
	fieldDeleted:      {label: "deleted", headings: "is deleted", vague: "deleted at"},
	fieldDisabledAt:   {label: "disabled_at"},
	fieldVisitsSpent:  {label: "visits_spent", headings: "visitsSummary.total"},
	fieldHasRules:     {label: "has_redirect_rules"},
	fieldIsPattern:    {label: "regex"},
	fieldSubdomains:   {label: "include_subdomains"},
	fieldSubpaths:     {label: "subpath_matching"},
	fieldCountryURLs:  {label: "geo"},
	fieldTestVariants: {label: "test_variants"},
	fieldTestEndsAt:   {label: "test_completed_at"},
	fieldOptions:      {label: "billet_options"},
	fieldVersion:      {label: "billet_version"},
}

func (f fieldInfo) clearHeadings() string { return f.label + "," + f.headings }

// nameRemark matches the remarks that leave a heading's meaning as it is, as in "Created (UTC)".
// The short ones are Firebase's names for its parameters.
var nameRemark = regexp.MustCompile(`\((utc|gmt|optional|required|link|afl|ifl|ipfl|ofl|si)\)`)

// NormalizeName keeps only the letters and digits of a heading, in lower case.
func NormalizeName(name string) string {
	if name = strings.ToLower(name); strings.Contains(name, "(") {
		name = nameRemark.ReplaceAllString(name, "")
	}
	return strings.Map(func(r rune) rune {
		if isLetterOrDigit(r) {
			return r
		}
		return -1
	}, name)
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// normalizeAll takes a list of headings.
func normalizeAll(headings string) []string {
	names := strings.Split(headings, ",")
	for i, name := range names {
		names[i] = NormalizeName(name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

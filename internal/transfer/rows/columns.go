package rows

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"billet/internal/link"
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
	fieldOwner
	fieldRedirectStatus
	fieldForwardQuery
	fieldStatus // a word such as "paused", or a redirect status
	fieldDisabled
	fieldEnabled
	fieldPassword
	fieldBanned
	fieldDeleted
	fieldDisabledAt
	fieldMaxVisits
	fieldVisitsSpent
	fieldHasRules
	fieldExpiredURL
	fieldForwardPath
	fieldIOSURL
	fieldAndroidURL
	fieldDesktopURL
	fieldCountryURLs // Dub's object of countries and URLs
	fieldTestVariants
	fieldTestEndsAt
	fieldExternalID
	fieldOptions // all of them as JSON, in Billet's own CSV
	fieldVersion // how old the row is, in the same
	fieldCount
)

// fieldNames has each field's label, which messages use, and the column names
// that mean it. The names are as NormalizeName leaves them, with the best first.
var fieldNames = [fieldCount]struct{ label, names string }{
	fieldTarget: {"url", "longurl destinationurl targeturl originalurl longlink destinationlink targetlink originallink fullurl desturl redirecturl " +
		"destination target redirectto redirectsto landingpage landingpageurl long"},
	fieldKey:            {"key", "key shortcode keyword slug customkey customslug customalias shortkey alias backhalf custombackhalf slashtag"},
	fieldShortURL:       {"short_url", "shorturl shortlink bitlink shortenedurl shortenedlink short"},
	fieldCustomLinks:    {"custom_link", "customlink customlinks custombitlinks custombitlink"},
	fieldDomain:         {"domain", "domain shortdomain"},
	fieldTitle:          {"title", "title linktitle pagetitle name linkname description label"},
	fieldTags:           {"tags", "tags tag labels"},
	fieldCreatedAt:      {"created_at", "createdat datecreated created creationdate createdon createddate creationtime timestamp dateadded added date"},
	fieldStartsAt:       {"starts_at", "startsat starts startdate validsince validfrom metavalidsince"},
	fieldExpiresAt:      {"expires_at", "expiresat expires expiry expirydate expiration expirationdate expirationat expireson expireat expirein expiredate validuntil metavaliduntil"},
	fieldClicks:         {"clicks", "clicks visitssummarynonbots totalclicks clickcount visits visitcount visitscount hits engagements totalengagements"},
	fieldOwner:          {"owner", "owner"},
	fieldRedirectStatus: {"redirect_status", "redirectstatus statuscode redirectcode httpcode"},
	fieldForwardQuery:   {"forward_query", "forwardquery"},
	fieldStatus:         {"status", "status"},
	fieldDisabled:       {"disabled", "disabled"},
	fieldEnabled:        {"enabled", "enabled active"},
	fieldPassword:       {"password", "password haspassword"},
	fieldBanned:         {"banned", "banned"},
	fieldDeleted:        {"deleted", "isdeleted deleted deletedat"},
	fieldDisabledAt:     {"disabled_at", "disabledat"},
	fieldMaxVisits:      {"max_visits", "maxvisits metamaxvisits visitlimit clicklimit clickslimit maxclicks"},
	fieldVisitsSpent:    {"visits_spent", "visitsspent visitssummarytotal"},
	fieldExpiredURL:     {"expired_url", "expiredurl expirationurl"},
	fieldForwardPath:    {"forward_path", "forwardpath"},
	fieldIOSURL:         {"ios_url", "iosurl iphoneurl devicelongurlsios ios"},
	fieldAndroidURL:     {"android_url", "androidurl devicelongurlsandroid android"},
	fieldDesktopURL:     {"desktop_url", "desktopurl devicelongurlsdesktop"},
	fieldCountryURLs:    {"geo", "geo"},
	fieldTestVariants:   {"test_variants", "testvariants"},
	fieldTestEndsAt:     {"test_completed_at", "testcompletedat"},
	fieldExternalID:     {"external_id", "externalid"},
	fieldOptions:        {"billet_options", "billetoptions"},
	fieldVersion:        {"billet_version", "billetversion"},
	fieldHasRules:       {"has_rules", "hasredirectrules"},
}

// chosenKeyName matches the many ways to head a column of keys that people chose, such as "Custom short URL".
var chosenKeyName = regexp.MustCompile(`^(custom|vanity|preferred|desired|branded)(short|shortened)?(url|link|code|key|keyword|slug|alias|name|path|ending)$`)

// oldPathNames head the first column of a table of redirects.
const oldPathNames = "from redirectfrom oldurl oldpath sourceurl sourcepath"

// vagueTargetNames could mean the long URL or the short one. They are taken for
// the target only if no column has a clearer name.
const vagueTargetNames = "url urls link links website webaddress address href uri"

// noColumn is the index of a field that the file does not have.
const noColumn = -1

// Columns says which column of a table, or which member of a JSON object, holds each field.
type Columns struct {
	Names      []string // as the file writes them
	normalized []string
	index      [fieldCount]int // into Names, or noColumn

	// Conflict is empty unless two names could mean the same field. It then says which.
	Conflict string

	given   []string // for each row's Link.Given
	product product
	// isJSON means that an empty value is written as such, so the text "null" is meant.
	isJSON bool
}

// Match works out from their names what the columns hold.
func Match(names []string) *Columns {
	c := &Columns{Names: names}
	for _, name := range names {
		c.normalized = append(c.normalized, NormalizeName(name))
	}
	for f, known := range fieldNames {
		c.index[f] = c.find(known.names)
	}

	if c.hasAnyName(oldPathNames) {
		c.fallBack(fieldTarget, "to newurl")
	}
	if c.has(fieldTarget) {
		if url := slices.Index(c.normalized, "url"); url >= 0 {
			c.Conflict = fmt.Sprintf("both %q and %q could be where a link leads; rename the other, or call it short url",
				names[url], names[c.index[fieldTarget]])
		}
		// Since the target has a clear name, these vague ones are about the short URL.
		c.fallBack(fieldShortURL, "link") // Bitly
		c.fallBack(fieldKey, "address")   // Kutt
	}
	c.matchTableOfRedirects()
	c.fallBack(fieldTarget, vagueTargetNames)
	if c.isNamed(fieldTarget, "url") {
		c.fallBack(fieldShortURL, "link") // Dub's older exports
	}
	c.matchChosenKeys()
	// Beside "long", "short" is a key, in which a dot does not make a host.
	if c.isNamed(fieldTarget, "long") && c.isNamed(fieldShortURL, "short") && !c.has(fieldKey) {
		c.index[fieldKey], c.index[fieldShortURL] = c.index[fieldShortURL], noColumn
	}
	c.product, c.given = c.recognizeProduct(), c.givenSettings()
	return c
}

// MatchMembers is Match for the members of a JSON object.
func MatchMembers(names []string) *Columns {
	c := Match(names)
	c.isJSON = true
	return c
}

// Target returns the number of the targets' column, counting from 0, or -1 if there is none.
func (c *Columns) Target() int { return c.index[fieldTarget] }

// matchTableOfRedirects knows the files of the YOURLS plugin and of WordPress's, such as
// source,target,code,hits. In other files, a source is where visitors come from, and a code is a key.
func (c *Columns) matchTableOfRedirects() {
	isPairWithTarget := len(c.Names) == 2 && c.has(fieldTarget)
	sourceIsPath := isPairWithTarget || c.hasAnyName("hits target") || c.has(fieldTarget) && c.hasAnyName("code statuscode")
	switch {
	case c.has(fieldKey):
	case c.hasName("source") && sourceIsPath:
		c.fallBack(fieldKey, "source")
		c.fallBack(fieldRedirectStatus, "code")
	case c.has(fieldTarget) && !c.has(fieldShortURL) && c.hasAnyName(oldPathNames):
		c.fallBack(fieldKey, oldPathNames)
		c.fallBack(fieldRedirectStatus, "code")
	default:
		c.fallBack(fieldKey, "code")
	}
}

// matchChosenKeys takes such a column for the key, or for a further one if there is a key already.
func (c *Columns) matchChosenKeys() {
	for column, name := range c.normalized {
		if !chosenKeyName.MatchString(name) || slices.Contains(c.index[:], column) {
			continue
		}
		if c.has(fieldKey) || c.has(fieldShortURL) {
			c.fallBack(fieldCustomLinks, name)
		} else {
			c.fallBack(fieldKey, name)
		}
	}
}

// find returns the column that has the earliest of the space-separated names, or
// noColumn. It records a conflict if two columns have that name.
func (c *Columns) find(names string) int {
	for name := range strings.FieldsSeq(names) {
		column := slices.Index(c.normalized, name)
		if column < 0 {
			continue
		}
		if slices.Contains(c.normalized[column+1:], name) {
			c.Conflict = fmt.Sprintf("two columns are named %q; rename one", c.Names[column])
		}
		return column
	}
	return noColumn
}

// fallBack tries further names for a field that has no column yet.
func (c *Columns) fallBack(f field, names string) {
	if !c.has(f) {
		c.index[f] = c.find(names)
	}
}

func (c *Columns) has(f field) bool { return c.index[f] != noColumn }

func (c *Columns) hasName(normalized string) bool { return slices.Contains(c.normalized, normalized) }

func (c *Columns) hasAnyName(names string) bool {
	return slices.ContainsFunc(strings.Fields(names), c.hasName)
}

// isNamed reports whether a field's column has this normalized name.
func (c *Columns) isNamed(f field, name string) bool {
	return c.has(f) && c.normalized[c.index[f]] == name
}

// CountKnown returns how many fields have a column.
func (c *Columns) CountKnown() int {
	return len(slices.DeleteFunc(slices.Clone(c.index[:]), func(column int) bool { return column == noColumn }))
}

// Describe tells the user how the columns are read, since a wrong guess would otherwise go unnoticed.
func (c *Columns) Describe() string {
	var used, ignored []string
	for column, name := range c.Names {
		f := slices.Index(c.index[:], column)
		if f < 0 {
			if name != "" {
				ignored = append(ignored, fmt.Sprintf("%.40q", name))
			}
			continue
		}
		label := fieldNames[f].label
		if c.normalized[column] == NormalizeName(label) {
			used = append(used, label)
		} else {
			used = append(used, fmt.Sprintf("%q as %s", name, label))
		}
	}
	text := "reading " + strings.Join(used, ", ")
	if len(ignored) > 0 {
		text += "; ignoring " + strings.Join(ignored, ", ")
	}
	if !c.has(fieldKey) && !c.has(fieldShortURL) && !c.has(fieldCustomLinks) {
		text += "; no column is named key or short url, so each link gets a new key"
	}
	if habits := c.product.describeHabits(); habits != "" {
		text += "; " + habits
	}
	return text
}

// nameRemark matches the remarks that leave a name's meaning as it is, as in "Created (UTC)".
var nameRemark = regexp.MustCompile(`\((utc|gmt|optional|required)\)`)

// NormalizeName keeps only the letters and digits of a column's name, in lower case.
func NormalizeName(name string) string {
	name = nameRemark.ReplaceAllString(strings.ToLower(name), "")
	return strings.Map(func(r rune) rune {
		if isLetterOrDigit(r) {
			return r
		}
		return -1
	}, name)
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// givenSettings returns what Link.Given is for the rows under these columns.
func (c *Columns) givenSettings() (names []string) {
	add := func(name string, from ...field) {
		if slices.ContainsFunc(from, c.has) {
			names = append(names, name)
		}
	}
	// These fields have the names of their settings.
	for _, f := range []field{
		fieldTarget, fieldTitle, fieldTags, fieldRedirectStatus, fieldForwardQuery, fieldStartsAt, fieldExpiresAt,
		fieldMaxVisits, fieldExpiredURL, fieldForwardPath, fieldExternalID,
	} {
		add(fieldNames[f].label, f)
	}
	add("disabled", fieldDisabled, fieldEnabled, fieldDisabledAt)
	add("rules", fieldIOSURL, fieldAndroidURL, fieldDesktopURL, fieldCountryURLs)
	add("split", fieldTestVariants)
	for _, option := range link.OptionNames() {
		add(option, fieldOptions)
	}
	return names
}

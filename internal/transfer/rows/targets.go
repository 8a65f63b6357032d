package rows

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/net/publicsuffix"

	"billet/internal/link"
)

// urlIn returns the URL in a cell, which a workbook may have behind the cell's text.
func (row *Row) urlIn(f field) string {
	text, behind := row.text(f), row.hyperlinks[row.columns.index[f]]
	shown, linked := forComparing(text), forComparing(behind)
	// A long URL may be shown cut off, or by its start alone.
	isStart := !strings.Contains(text, "://") || strings.HasSuffix(text, "…") || strings.HasSuffix(text, "...")
	switch {
	case behind == "" || text == "":
		return text
	case strings.HasPrefix(behind, "="):
		row.fail(f, fmt.Errorf("the cell's URL comes from the formula %.120q, and a workbook keeps only its label; put the URL in a cell of its own", behind))
	case !wholeURL.MatchString(text), isStart && strings.HasPrefix(linked, shown):
		return behind
	case shown != linked:
		// Typing over a cell leaves its old hyperlink, and editing the hyperlink leaves its old text.
		row.fail(f, fmt.Errorf("the cell shows %.120q but is a hyperlink to %.120q; make them agree, or remove the hyperlink", text, behind))
	}
	return text
}

// forComparing leaves out what differs between a URL and the way that it is shown.
func forComparing(url string) string {
	if _, rest, hasScheme := strings.Cut(url, "://"); hasScheme {
		url = rest
	}
	return link.Unescape(strings.TrimRight(strings.TrimPrefix(url, "www."), "/.…"))
}

// target returns one of a row's targets as a whole URL.
func (row *Row) target(f field, site string) string {
	text := row.urlIn(f)
	switch {
	case !isRelative(text):
		return text
	case site == "":
		row.fail(f, link.Refuse(link.Invalid, "", "%.80q is relative; say which site it is on", text).Because(link.RelativeTarget))
		return text
	case strings.HasPrefix(text, "/"):
		return strings.TrimSuffix(site, link.Split(site).Path) + text
	}
	return strings.TrimSuffix(site, "/") + "/" + text
}

// isRelative is true of /about, ../about, docs/intro and about.html, but not of example.com/about or of a mere word.
func isRelative(text string) bool {
	first, _, _ := strings.Cut(text, "/")
	first, _, _ = strings.Cut(first, "?")
	switch {
	case strings.HasPrefix(text, "//"), strings.ContainsAny(first, ": "), !strings.ContainsAny(text, "/."), meansNone(text):
		return false
	case strings.Trim(first, ".") == "", !strings.Contains(first, "."):
		return true
	}
	suffix, isPublic := publicsuffix.PublicSuffix(strings.ToLower(first))
	return !isPublic && pageSuffix.MatchString(suffix)
}

var pageSuffix = regexp.MustCompile(`^(s?html?|php|aspx?|jsp|pdf)(#|$)`)

var (
	// endsInRoute matches a target such as /#/docs or /?dir=/, whose end is a path. One that ends in
	// a plain anchor or value is meant to be visited without a path, and must stay as it is.
	endsInRoute = regexp.MustCompile(`#[^?=]*[/!][^?=]*$|[?#].*/$`)
	// golinkCondition matches {{if .Path}}A{{else}}B{{end}}, in which "with" may stand for "if" and the else may be missing.
	golinkCondition = regexp.MustCompile(`\{\{-? *(?:if|with) +\.Path *-?\}\}(.*?)(?:\{\{-? *else *-?\}\}(.*?))?\{\{-? *end *-?\}\}`)
	// golinkPath matches the ways to insert the path. Billet escapes it for its place without being told.
	golinkPath = regexp.MustCompile(`\{\{-? *(?:(?:QueryEscape|PathEscape|urlquery) +)?\.(?:Path)?(?: *\| *(?:QueryEscape|PathEscape|urlquery))? *-?\}\}`)
)

// translateGolink makes a link do with a visitor's path what golink did. That fills a
// target's Go template, and otherwise adds the path to the very end, even after a fragment.
func (row *Row) translateGolink(s *link.Settings) {
	if !strings.Contains(s.URL, "{{") {
		if endsInRoute.MatchString(s.URL) {
			s.URL, s.Placeholders = strings.TrimSuffix(s.URL, "/")+"/{path}", true
		} else {
			s.ForwardPath = true
		}
		return
	}
	withPath := golinkPath.ReplaceAllString(golinkCondition.ReplaceAllString(s.URL, "$1"), "{path}")
	without := golinkPath.ReplaceAllString(golinkCondition.ReplaceAllString(s.URL, "$2"), "")
	if strings.Contains(withPath+without, "{{") {
		row.fail(fieldTarget, fmt.Errorf("%.100q has the template %.100q, which does more than insert the path", row.text(fieldKey), s.URL))
		return
	}
	if before, found := strings.CutSuffix(withPath, "/{path}"); found && before == without && !strings.ContainsAny(before, "?#{") {
		s.URL, s.ForwardPath = without, true
		return
	}
	s.URL, s.Placeholders = withPath, true
	if now := strings.ReplaceAll(withPath, "{path}", ""); strings.TrimSuffix(now, "/") != strings.TrimSuffix(without, "/") {
		row.Warn("a visit without a path led to %.200q, and now leads to %.200q", without, now)
	}
}

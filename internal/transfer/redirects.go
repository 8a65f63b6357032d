package transfer

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"billet/internal/link"
)

// This file reads the _redirects file of Netlify, which other static hosts share.

// redirectRule matches: from [query=...] to [status[!]] [Condition=...] [# comment]
var redirectRule = regexp.MustCompile(`^\s*(?P<from>(?:/|https?://)\S*)(?P<query>(?:\s+[^/\s=]+=\S*)*)\s+(?P<to>(?:/|https?://)\S*)` +
	`(?:\s+(?P<status>\d{3})!?)?(?P<conditions>(?:\s+[^#\s=]+=\S*)*)(?:\s+#.*)?\s*$`)

// pathPattern matches a splat or a placeholder, as in /news/* and /news/:year.
var pathPattern = regexp.MustCompile(`\*|/:\w`)

type redirect struct{ from, query, to, status, conditions string }

func parseRedirect(l line) (redirect, bool) {
	match := redirectRule.FindStringSubmatch(l.text)
	if match == nil {
		return redirect{}, false
	}
	return redirect{from: match[1], query: match[2], to: match[3], status: match[4], conditions: match[5]}, true
}

// looksLikeRedirects wants a path or a status, since two URLs alone could be in either order.
func looksLikeRedirects(firstLines []line) bool {
	return slices.ContainsFunc(firstLines, func(l line) bool {
		rule, ok := parseRedirect(l)
		return ok && (strings.HasPrefix(rule.from, "/") || rule.status != "")
	})
}

func (r *reader) readRedirects(firstLines []line) error {
	ruleColumns := matchColumns([]string{"key", "url", "redirect_status", "forward_path"})
	ruleColumns.product = product{name: "Netlify", forwardsQuery: true}
	if err := r.emitNote("reading each line as a rule of a _redirects file; as in Netlify, links forward a visitor's query"); err != nil {
		return err
	}
	r.lines.unread(firstLines...)
	return r.emitRows(func() (row, error) {
		for {
			next, err := r.lines.nextNotBlank()
			if err != nil {
				return row{}, err
			}
			if !isComment(next) {
				return redirectRow(next, ruleColumns), nil
			}
		}
	})
}

func redirectRow(l line, ruleColumns *columns) row {
	location := Location{Line: l.number}
	if l.tooLong {
		return failedRow(location, errRowTooLong())
	}
	rule, ok := parseRedirect(l)
	if !ok {
		return failedRow(location, rowError("the line is not a rule such as /old https://example.com/new 301"))
	}
	// "/docs/* https://example.com/:splat" is a link that forwards paths.
	folder, hasSplat := strings.CutSuffix(rule.from, "/*")
	target, passesSplat := strings.CutSuffix(rule.to, "/:splat")
	forwardsPath := hasSplat && passesSplat && folder != ""
	if forwardsPath {
		rule.from, rule.to = folder, target+"/"
	}
	result := row{Location: location, columns: ruleColumns, err: rule.checkIsPlainRedirect()}
	result.cells[fieldForwardPath] = strconv.FormatBool(forwardsPath)
	result.cells[fieldKey], result.cells[fieldTarget], result.cells[fieldRedirectStatus] = rule.from, rule.to, cmp.Or(rule.status, "301")
	return result
}

func (r redirect) checkIsPlainRedirect() *link.Error {
	switch {
	case r.status != "" && r.status[0] != '3':
		return rowError("%.80q answers %s, and so is no redirect", r.from, r.status)
	case pathPattern.MatchString(r.from):
		return rowError("%.80q has a splat or a placeholder, and a link has one fixed key", r.from)
	case r.query != "" || r.conditions != "":
		return rowError("%.80q depends on %.80q, which an import cannot keep", r.from, strings.TrimSpace(r.query+r.conditions))
	case strings.HasPrefix(r.to, "/"):
		return rowError("%.80q leads to the path %.80q; write the whole URL, with the site's host", r.from, r.to)
	}
	return nil
}

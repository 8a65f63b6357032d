package importfile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/transfer/rows"
	"billet/internal/transfer/textfile"
)

// This file reads the _redirects file of Netlify, which other static hosts share.

// redirectRule matches: from [query=...] to [status[!]] [Condition=...] [# comment]
var redirectRule = regexp.MustCompile(`^\s*(?P<from>(?:/|https?://)\S*)(?P<query>(?:\s+[^/\s=]+=\S*)*)\s+(?P<to>(?:/|https?://)\S*)` +
	`(?:\s+(?P<status>\d{3})!?)?(?P<conditions>(?:\s+[^#\s=]+=\S*)*)(?:\s+#.*)?\s*$`)

// pathPattern matches a splat or a placeholder, as in /news/* and /news/:year.
var pathPattern = regexp.MustCompile(`\*|/:\w`)

type redirect struct{ from, query, to, status, conditions string }

func parseRedirect(l textfile.Line) (redirect, bool) {
	match := redirectRule.FindStringSubmatch(l.Text)
	if match == nil {
		return redirect{}, false
	}
	return redirect{from: match[1], query: match[2], to: match[3], status: match[4], conditions: match[5]}, true
}

// looksLikeRedirects wants a path or a status, since two URLs alone could be in either order.
func looksLikeRedirects(firstLines []textfile.Line) bool {
	return slices.ContainsFunc(firstLines, func(l textfile.Line) bool {
		rule, ok := parseRedirect(l)
		return ok && (strings.HasPrefix(rule.from, "/") || rule.status != "")
	})
}

func (r *reader) readRedirects(firstLines []textfile.Line) error {
	ruleColumns := rows.NetlifyColumns()
	if err := r.emitNote("reading each line as a rule of a _redirects file; as in Netlify, links forward a visitor's query"); err != nil {
		return err
	}
	r.lines.Unread(firstLines...)
	return r.emitRows(func() (rows.Row, error) {
		next, err := r.lines.NextNotBlank()
		for err == nil && isComment(next) {
			next, err = r.lines.NextNotBlank()
		}
		return redirectRow(next, ruleColumns), err
	})
}

func redirectRow(l textfile.Line, ruleColumns *rows.Columns) rows.Row {
	location := transfer.Location{Line: l.Number}
	if l.TooLong {
		return rows.Row{Location: location, Err: textfile.ErrRowTooLong()}
	}
	rule, ok := parseRedirect(l)
	if !ok {
		return rows.Row{Location: location, Err: textfile.RowError("the line is not a rule such as /old https://example.com/new 301")}
	}
	// "/docs/* https://example.com/:splat" is a link that forwards paths.
	folder, hasSplat := strings.CutSuffix(rule.from, "/*")
	target, passesSplat := strings.CutSuffix(rule.to, "/:splat")
	forwardsPath := hasSplat && passesSplat && folder != ""
	if forwardsPath {
		rule.from, rule.to = folder, target+"/"
	}
	result := ruleColumns.Row(location, rule.from, rule.to, cmp.Or(rule.status, "301"), strconv.FormatBool(forwardsPath))
	result.Err = rule.checkIsPlainRedirect()
	return result
}

func (r redirect) checkIsPlainRedirect() *link.Error {
	switch {
	case r.status != "" && r.status[0] != '3':
		return textfile.RowError("%.80q answers %s, and so is no redirect", r.from, r.status)
	case pathPattern.MatchString(r.from):
		return textfile.RowError("%.80q has a splat or a placeholder, and a link has one fixed key", r.from)
	case r.query != "" || r.conditions != "":
		return textfile.RowError("%.80q depends on %.80q, which an import cannot keep", r.from, strings.TrimSpace(r.query+r.conditions))
	case strings.HasPrefix(r.to, "/"):
		return textfile.RowError("%.80q leads to the path %.80q; write the whole URL, with the site's host", r.from, r.to)
	}
	return nil
}

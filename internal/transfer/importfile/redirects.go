package importfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/transfer/rows"
	"billet/internal/transfer/textfile"
)

// syntax describes a web server's file of redirects, which has one on each line.
type syntax struct {
	rows.Product
	file, example string
	// rule has the groups from and to, and may have status, query and conditions.
	rule *regexp.Regexp
	// proof matches a line that no other syntax or list of URLs would have.
	proof *regexp.Regexp
	// filler matches what else the file may hold. It is taken out of a line before the rule is matched.
	filler *regexp.Regexp
	// In a syntax with blocks, rules stand only after the filler that opens one of theirs, and before any that leaves it.
	opens, leaves *regexp.Regexp
	// translate turns the server's patterns into a link's, or refuses them.
	translate func(*redirect) *link.Error
}

const (
	word    = `(?:"[^"]*"|'[^']*'|\S+)`
	address = `(?:/|https?://)\S*`
)

var syntaxes = []syntax{
	{
		Product: rows.Product{Name: "nginx", Status: 301}, file: "an nginx map", example: "/old https://example.com/new;",
		proof: regexp.MustCompile(`^map\s+\S+\s+\$\S+\s*(\{|$)|^[^\s,;|]+\s+["']?` + address + `\s*;\s*(#.*)?$`),
		rule:  regexp.MustCompile(`^(?P<from>` + word + `)\s+(?P<to>` + word + `)\s*;`),
		filler: regexp.MustCompile(`^(map\s+\S+\s+[^\s{]+|(http|server|if|location)\b[^{;]*\{|[{}]|#.*|default\s+(""|''|0|\$\w+)\s*;|` +
			`(hostnames|volatile|listen|server_name|map_hash_\w+|return\s+301\s+\$\w+)\b[^;]*;)`),
		opens: regexp.MustCompile(`^map\s`), leaves: regexp.MustCompile(`^(http|server|if|location|\})`),
		translate: translateNginx,
	},
	{
		Product: rows.Product{Name: "Apache", ForwardsQuery: true, Status: 302}, file: "Apache's configuration", example: "Redirect 301 /old https://example.com/new",
		proof: regexp.MustCompile(`(?i)^(Redirect(Permanent|Temp|Match)?\s.*/|Rewrite(Engine|Rule)\s)`),
		rule: regexp.MustCompile(`(?i)^Redirect(?P<status>Permanent|Temp|\s+(?:\d{3}|permanent|temp|seeother|gone))?` +
			`\s+(?P<from>"/[^"]*"|/\S*)(?:\s+(?P<to>` + word + `))?\s*(?:#.*)?$`),
		filler: regexp.MustCompile(`(?i)^(#|</?(IfModule|VirtualHost)\b|(RewriteEngine|RewriteBase|Options|ServerName|ServerAlias|DocumentRoot)\s).*`),
		translate: func(r *redirect) *link.Error {
			r.forwardsPath = true // Redirect matches the start of a path, and passes on the rest
			return nil
		},
	},
	{
		Product: rows.Product{Name: "Netlify", ForwardsQuery: true, Status: 301}, file: "a _redirects file", example: "/old https://example.com/new 301",
		// Two URLs alone could be in either order.
		proof: regexp.MustCompile(`^/[^\s,;|]*(\s+\S+=\S*)* +` + address + `|^/[^\s,;|]*\s+` + address + `(\s+\d{3}!?)?$|^https?://\S+\s+` + address + `\s+\d{3}!?( |$)`),
		rule: regexp.MustCompile(`^(?P<from>` + address + `)(?P<query>(?:\s+[^/\s=]+=\S*)*)\s+(?P<to>` + address + `)` +
			`(?:\s+(?P<status>\d{3})!?)?(?P<conditions>(?:\s+[^#\s=]+=\S*)*)(?:\s+#.*)?$`),
		filler:    regexp.MustCompile(`^#.*`),
		translate: translateNetlify,
	},
	{
		Product: rows.Product{Name: "Apache", ForwardsQuery: true}, file: "an Apache map", example: "old https://example.com/new",
		proof:     regexp.MustCompile(`^[^\s,;|:]+[ \t]+https?://\S+(\s+#.*)?$`),
		rule:      regexp.MustCompile(`^(?P<from>[^\s:]+)\s+(?P<to>` + address + `)(?:\s+#.*)?$`),
		filler:    regexp.MustCompile(`^#.*`),
		translate: func(*redirect) *link.Error { return nil },
	},
}

// findSyntax takes lines that are neither empty nor comments. A list of URLs may have a title that looks like a rule.
func findSyntax(lines []textfile.Line) (syntax, bool) {
	bareURLs := 0
	for _, l := range lines {
		if words := strings.Fields(l.Text); len(words) == 1 && startsWithURL(words[0]) {
			bareURLs++
		}
	}
	for _, s := range syntaxes {
		if 2*bareURLs < len(lines) && slices.ContainsFunc(lines, func(l textfile.Line) bool { return s.proof.MatchString(strings.TrimSpace(l.Text)) }) {
			return s, true
		}
	}
	return syntax{}, false
}

// redirect is one rule.
type redirect struct {
	from, to, status, query, conditions string
	forwardsPath, hasPlaceholders       bool
}

func (r *reader) readRedirects(s syntax) error {
	r.note("reading each line as a rule of %s%s", s.file, s.DescribeHabits())
	columns := s.Columns("key", "url", "redirect_status", "forward_path", "placeholders", "forward_query")
	var line textfile.Line // whose Text is what is left of it
	var isOutside bool     // of the block that has the rules
	return r.emitRows(func() (_ rows.Row, err error) {
		for line.Text = s.skipFiller(line.Text, &isOutside); line.Text == ""; line.Text = s.skipFiller(line.Text, &isOutside) {
			if line, err = r.lines.Next(); err != nil {
				return rows.Row{}, err
			}
			if line.TooLong {
				return rows.Row{Location: transfer.Location{Line: line.Number}, Err: textfile.ErrRowTooLong()}, nil
			}
		}
		location := transfer.Location{Line: line.Number}
		rule, rest, refusal := s.cutRule(line.Text)
		if isOutside {
			refusal = errOutsideMap(line.Text)
		}
		if line.Text = rest; refusal != nil {
			return rows.Row{Location: location, Err: refusal}, nil
		}
		forwardsQuery := s.ForwardsQuery && rule.query == ""
		return columns.Row(location, []string{
			rule.from, rule.to, rule.status, strconv.FormatBool(rule.forwardsPath), strconv.FormatBool(rule.hasPlaceholders), strconv.FormatBool(forwardsQuery),
		}, nil), nil
	})
}

func (s syntax) skipFiller(text string, isOutside *bool) string {
	for {
		text = strings.TrimSpace(text)
		filler := s.filler.FindString(text)
		if filler == "" {
			return text
		}
		if s.opens != nil {
			*isOutside = s.leaves.MatchString(filler) || *isOutside && !s.opens.MatchString(filler)
		}
		text = text[len(filler):]
	}
}

// statusWords are Apache's. For a visitor's GET, 303 does what 302 does.
var statusWords = map[string]string{"permanent": "301", "temp": "302", "seeother": "302", "303": "302", "gone": "410"}

// cutRule reads the rule at the start of text.
func (s syntax) cutRule(text string) (rule redirect, rest string, refusal *link.Error) {
	match := s.rule.FindStringSubmatch(text)
	if match == nil {
		return rule, "", textfile.RowError("%.80q is not a rule such as %s", text, s.example)
	}
	group := func(name string) string {
		if index := s.rule.SubexpIndex(name); index >= 0 {
			return unquote(strings.TrimSpace(match[index]))
		}
		return ""
	}
	status := strings.ToLower(group("status"))
	rule = redirect{from: group("from"), to: group("to"), status: cmp.Or(statusWords[status], status), query: group("query"), conditions: group("conditions")}
	switch {
	case rule.status != "" && rule.status[0] != '3':
		refusal = textfile.RowError("%.80q answers %s, and so is no redirect", rule.from, rule.status)
	case rule.conditions != "":
		refusal = textfile.RowError("%.80q depends on %.80q, which an import cannot keep", rule.from, rule.conditions)
	case rule.from == "/" || rule.from == "/*" || rule.from == "default" && s.Name == "nginx":
		refusal = textfile.RowError("%.80q is no key; give the domain a home URL or a not-found URL in its place", rule.from)
	default:
		refusal = s.translate(&rule)
	}
	return rule, text[len(match[0]):], refusal
}

func unquote(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], `"'`) {
		return text[1:last]
	}
	return text
}

// nginxLiteral matches a regular expression that stands for one path, in any case or with a slash at its end.
var nginxLiteral = regexp.MustCompile(`^~\*?\^((?:[\pL\pN/_-]|\\[./-])+?)(?:/\?)?\$$`)

// nginxReturn gives a map's redirects their status. It comes after the map, whose links are made by then.
var nginxReturn = regexp.MustCompile(`^return\s+(30\d)\s+\$`)

func errOutsideMap(text string) *link.Error {
	if match := nginxReturn.FindStringSubmatch(text); match != nil {
		return textfile.RowError("the map's redirects answer %s, and their links 301; change the links' redirect status", match[1])
	}
	return textfile.RowError("%.80q is outside the map, and only a map's lines are imported", text)
}

func translateNginx(r *redirect) *link.Error {
	r.from = strings.ReplaceAll(nginxLiteral.ReplaceAllString(r.from, "$1"), `\`, "")
	switch {
	case strings.HasPrefix(r.from, "~"):
		return textfile.RowError("%.80q is a regular expression, and a link has one fixed key", r.from)
	case r.from == "include":
		return textfile.RowError("the map includes %.80q; import that file too", r.to)
	case strings.Contains(r.to, "$"):
		return textfile.RowError("%.80q leads to %.80q, which has one of nginx's variables", r.from, r.to)
	}
	return nil
}

var (
	// netlifyPattern divides /news/:year/:month/* into its key, its placeholders and its splat.
	netlifyPattern = regexp.MustCompile(`^((?:https?://)?(?:[^*/]|/[^:*/])*?)((?:/:\w+)*)(/\*)?/?$`)
	netlifyName    = regexp.MustCompile(`:[A-Za-z_]\w*`)
)

func translateNetlify(r *redirect) *link.Error {
	const mostParts = 9 // {1} to {9}
	match := netlifyPattern.FindStringSubmatch(r.from)
	if match == nil || match[1] == "" || strings.Count(match[2], "/") > mostParts {
		return textfile.RowError("%.80q is not a fixed key with its placeholders or its splat after it", r.from)
	}
	key, parts, hasSplat := match[1], match[2], match[3] != ""
	placeholders := map[string]string{}
	for i, name := range strings.Split(parts, "/")[1:] {
		placeholders[name] = fmt.Sprintf("{%d}", i+1)
	}
	for parameter := range strings.FieldsSeq(r.query) {
		name, value, _ := strings.Cut(parameter, "=")
		if netlifyName.FindString(value) != value || value == "" {
			return textfile.RowError("%.80q depends on %.80q, which an import cannot keep", r.from, parameter)
		}
		placeholders[value] = "{query." + name + "}"
	}
	target := netlifyName.ReplaceAllStringFunc(r.to, func(name string) string { return cmp.Or(placeholders[name], name) })
	if hasSplat {
		// {path} is all that is below the key, so it stands for the splat only together with the parts before it.
		allBelow := netlifyName.ReplaceAllStringFunc(parts, func(name string) string { return placeholders[name] }) + "/:splat"
		if target = strings.ReplaceAll(target, allBelow[1:], "{path}"); strings.Contains(target, ":splat") {
			return textfile.RowError("%.80q has a splat that its target parts from the placeholders before it", r.from)
		}
	}
	if strings.Contains(link.Split(target).Host, "{") {
		return textfile.RowError("%.80q has a placeholder in its target's host, which no visitor may choose", r.from)
	}
	r.from, r.to, r.hasPlaceholders = key, target, hasSplat || len(placeholders) > 0
	if folder, found := strings.CutSuffix(target, "/{path}"); found && !strings.ContainsAny(folder, "?#{") {
		r.to, r.forwardsPath, r.hasPlaceholders = folder+"/", true, false
	}
	return nil
}

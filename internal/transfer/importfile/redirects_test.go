package importfile

import (
	"strings"
	"testing"
	"time"
)

// expectBehaviour reads a file of one link, and compares its key, target, status and switches.
func expectBehaviour(t *testing.T, file, want string) {
	t.Helper()
	var got []string
	for record, err := range Read(strings.NewReader(file), Options{Zone: time.UTC, Prefix: "/", Site: "https://site.test/"}) {
		switch {
		case err != nil:
			got = append(got, err.Error())
		case record.Err != nil:
			got = append(got, record.Err.Error())
		case record.Link != nil:
			got = append(got, summarizeLink(record))
			l := record.Link
			for i, isOn := range []bool{l.ForwardQuery, l.MergeQuery, l.ForwardPath, l.Placeholders} {
				if isOn {
					got = append(got, []string{"+query", "+merge", "+path", "+placeholders"}[i])
				}
			}
		}
	}
	text := strings.Join(got, " ")
	if start, isStart := strings.CutSuffix(want, "…"); text != want && (!isStart || !strings.HasPrefix(text, start)) {
		t.Errorf("%q\n got %s\nwant %s", file, text, want)
	}
}

func TestWebServersRedirectsLeadWhereTheyDid(t *testing.T) {
	const flyer = "flyer > https://a.test/spring status=301"
	for file, want := range map[string]string{
		"/flyer https://a.test/spring;":                        flyer,
		`"/flyer"  "https://a.test/spring" ; # source, target`: flyer,
		"~*^/flyer/?$\thttps://a.test/spring;":                 flyer,
		"map $uri $new { /flyer https://a.test/spring; }":      flyer,
		"map $uri $new {\n default \"\";\n /flyer https://a.test/spring;\n}\nserver {\n if ($new) {\n return 301 $new;\n }\n}": flyer,
		"map $uri $new { /flyer https://a.test/spring; }\nlocation / {\n proxy_pass http://app:3000;\n}":                       flyer + ` "proxy_pass http://app:3000;" is outside the map…`,
		"map $uri $new { /flyer https://a.test/spring; }\nif ($new) { return 302 $new; }":                                      flyer + " the map's redirects answer 302…",
		"http {\n map $uri $new { /flyer https://a.test/spring; }\n}":                                                          flyer,

		"/a https://a.test/x;y=1;":     "a > https://a.test/x;y=1 status=301",
		"~^/a/(.*) https://a.test/$1;": `"~^/a/(.*)" is a regular expression…`,
		"/a https://a.test/$is_args;":  `"/a" leads to "https://a.test/$is_args", which has one of nginx's variables`,
		"default https://a.test/;":     `"default" is no key…`,

		"# key, url\nhandbook  https://a.test/handbook # staff": "handbook > https://a.test/handbook +query",
		"RewriteEngine On\nRedirect 301 /a https://a.test/b":    "a > https://a.test/b status=301 +query +path",
		`Redirect "/a" "/b"`:                      "a > https://site.test/b +query +path",
		"redirectpermanent /a https://a.test/":    "a > https://a.test/ status=301 +query +path",
		"Redirect gone /a":                        `"/a" answers 410, and so is no redirect`,
		"RedirectMatch ^/a(.*) https://a.test/$1": `"RedirectMatch ^/a(.*) https://a.test/$1" is not a rule such as…`,

		"old.test/guide,https://a.test/manual,302,TRUE,,TRUE,TRUE": "old.test/guide > https://a.test/manual +query +merge +path",
		"old.test/guide,https://a.test/manual,,,,TRUE,":            "old.test/guide > https://a.test/manual status=301 +placeholders",
		"https://a.test/manual,https://s.test/a,":                  "column: no column is named url…",
		"https://old.test/a;https://a.test/;307.0;false;1;0;1":     "old.test/a > https://a.test/ status=307 warning=it also answered on its host's subdomains…",

		"/docs/* https://a.test/manual/:splat":            "docs > https://a.test/manual/ status=301 +query +path",
		"/news/* https://a.test/news":                     "news > https://a.test/news status=301 +query +placeholders",
		"/s/* https://a.test/?q=:splat 302":               "s > https://a.test/?q={path} +query +placeholders",
		"/n/:year/:y https://a.test:8443/:y-:year/:other": "n > https://a.test:8443/{2}-{1}/:other status=301 +query +placeholders",
		"/n/:lang/* /x/:lang/:splat?l=:lang":              "n > https://site.test/x/{path}?l={1} status=301 +query +placeholders",
		"/store id=:id /blog/:id 302":                     "store > https://site.test/blog/{query.id} +placeholders",
		"/n/:lang/* https://a.test/:splat":                `"/n/:lang/*" has a splat that…`,
		"/n/:id/edit https://a.test/:id":                  `"/n/:id/edit" is not a fixed key…`,
		"/n/:lang https://:lang.a.test/":                  `"/n/:lang" has a placeholder in its target's host…`,
	} {
		expectBehaviour(t, file, want)
	}
}

func TestGolinksTargetsTakeThePathAsTheyDid(t *testing.T) {
	for long, want := range map[string]string{
		"https://a.test/docs":                                 "k > https://a.test/docs +query +path",
		"https://a.test/edit#gid=0":                           "k > https://a.test/edit#gid=0 +query +path",
		"https://a.test/#/docs":                               "k > https://a.test/#/docs/{path} +query +placeholders",
		"https://a.test/?q={{QueryEscape .Path}}":             "k > https://a.test/?q={path} +query +placeholders",
		"https://a.test/{{ .Path | PathEscape }}/edit":        "k > https://a.test/{path}/edit +query +placeholders",
		"https://a.test/x{{with .Path}}/{{.}}{{end}}":         "k > https://a.test/x +query +path",
		"https://a.test/{{if .Path}}s?q={{.Path}}{{end}}":     `k > https://a.test/s?q={path} warning=a visit without a path led to "https://a.test/"…`,
		"https://a.test/{{.User}}":                            `url: "k" has the template…`,
		"https://a.test/{{if .Path}}a{{else}}{{.Now}}{{end}}": `url: "k" has the template…`,
	} {
		expectBehaviour(t, `{"Short":"k","Long":"`+long+`","LastEdit":"2024-03-02T09:30:00Z"}`, want)
	}
}

func TestShlinksLinksMergeTheQueryThatTheyForward(t *testing.T) {
	const start = `{"shortCode":"k","longUrl":"a.test","dateCreated":null,"crawlable":false,"forwardQuery":`
	expectBehaviour(t, start+"true}", "k > a.test +query +merge")
	expectBehaviour(t, start+"false}", "k > a.test")
	expectBehaviour(t, "createdAt,shortUrl,longUrl,visits\n,s.test/k,a.test,0", "s.test/k > a.test +query +merge")
}

package web_test

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/internal/account"
)

// home is where a tab finds the UI. Every test so also shows that its pages work under a proxy's path.
const home = "https://company.test/admin/-/"

// tab plays a browser without JavaScript: it keeps cookies, follows redirects, and sends forms as they stand on its page.
type tab struct {
	creatortest.Harness
	client *http.Client

	address *url.URL
	status  int
	page    *html.Node
	typed   url.Values
}

// proxy passes a tab's requests to a handler, without a network.
type proxy struct{ http.Handler }

func (p proxy) RoundTrip(r *http.Request) (*http.Response, error) {
	received := r.Clone(r.Context())
	received.Header.Set("Accept", "text/html")
	received.Body = cmp.Or[io.ReadCloser](r.Body, http.NoBody)
	w := httptest.NewRecorder()
	http.StripPrefix("/admin", p.Handler).ServeHTTP(w, received)
	response := w.Result()
	response.Request = r
	return response, nil
}

// newTab starts a creator, and opens its first page.
func newTab(t *testing.T, changes ...func(*creator.Config)) *tab {
	h := creatortest.New(t, changes...)
	_, handler := h.Transports()
	jar, err := cookiejar.New(nil)
	h.Check(err)
	return (&tab{Harness: h, client: &http.Client{Jar: jar, Transport: proxy{handler}}}).open("")
}

// memberTab is signed in as the owner of creatortest.Member.
func memberTab(t *testing.T, changes ...func(*creator.Config)) *tab {
	b := newTab(t, changes...)
	_, secret := b.newToken()
	return b.open("sign-in").signIn(secret)
}

func adminTab(t *testing.T) *tab { return newTab(t).signIn(creatortest.AdminToken) }

func (b *tab) newToken() (id, secret string) {
	token, secret, err := b.Tokens.Create(b.Context(), creatortest.Admin(), auth.TokenRequest{Owner: creatortest.Member().Owner, Role: account.Member})
	b.Check(err)
	return token.ID, secret
}

func (b *tab) signIn(token string) *tab { return b.fill("token", token).press("Sign in") }

// Each step returns a new tab, and leaves the old one as it was. Going on from the
// old one is then like a second click, or like a page that Back has brought up again.

func (b *tab) load(response *http.Response, err error) *tab {
	b.Helper()
	b.Check(err)
	defer response.Body.Close()
	page, err := html.Parse(response.Body)
	b.Check(err)
	return &tab{Harness: b.Harness, client: b.client, address: response.Request.URL, status: response.StatusCode, page: page, typed: url.Values{}}
}

func (b *tab) get(address string) *tab {
	b.Helper()
	return b.load(b.client.Get(address))
}

func (b *tab) open(path string) *tab { return b.get(home + path) }

// reload fails the test on a page that a browser could reload only by sending its form again.
func (b *tab) reload() *tab {
	b.Helper()
	if _, posted := attribute(b.find("body", ""), "data-posted"); posted {
		b.Fatalf("%s is the answer to a form", b.address)
	}
	return b.get(b.address.String())
}

func (b *tab) fill(namesAndValues ...string) *tab {
	b.Helper()
	next := *b
	next.typed = maps.Clone(b.typed)
	for pair := range slices.Chunk(namesAndValues, 2) {
		b.control(pair[0])
		next.typed.Set(pair[0], pair[1])
	}
	return &next
}

func (b *tab) resolve(address string) string {
	resolved, err := b.address.Parse(address)
	b.Check(err)
	return resolved.String()
}

func (b *tab) follow(label string) *tab {
	b.Helper()
	href, _ := attribute(b.find("a", label), "href")
	return b.get(b.resolve(href))
}

func (b *tab) press(label string) *tab {
	b.Helper()
	button := b.find("button", label)
	form := b.formOf(button)
	values := valuesIn(form)
	maps.Copy(values, b.typed)
	if name, named := attribute(button, "name"); named {
		value, _ := attribute(button, "value")
		values.Set(name, value)
	}
	action, _ := attribute(form, "action")
	if own, has := attribute(button, "formaction"); has {
		action = own
	}
	if method, _ := attribute(form, "method"); method != "post" {
		action, _, _ = strings.Cut(action, "#")
		return b.get(b.resolve(action + "?" + values.Encode()))
	}
	return b.load(b.client.PostForm(b.resolve(action), values))
}

func (b *tab) formOf(button *html.Node) *html.Node {
	wanted, _ := attribute(button, "form")
	for n := range b.page.Descendants() {
		id, _ := attribute(n, "id")
		if n.Data == "form" && (wanted != "" && id == wanted || slices.Contains(slices.Collect(button.Ancestors()), n)) {
			return n
		}
	}
	b.Fatalf("the button %q has no form", textOf(button))
	return nil
}

func valuesIn(form *html.Node) url.Values {
	values := url.Values{}
	for n := range form.Descendants() {
		name, _ := attribute(n, "name")
		value, _ := attribute(n, "value")
		_, selected := attribute(n, "selected")
		kind, _ := attribute(n, "type")
		_, checked := attribute(n, "checked")
		switch {
		case n.Data == "input" && (kind != "checkbox" || checked):
			values.Add(name, value)
		case n.Data == "textarea":
			values.Add(name, "")
			if n.FirstChild != nil {
				values.Set(name, strings.ReplaceAll(n.FirstChild.Data, "\n", "\r\n"))
			}
		case n.Data == "option" && (selected || n.PrevSibling == nil || n.PrevSibling.Data != "option"):
			name, _ = attribute(n.Parent, "name")
			values.Set(name, value)
		}
	}
	return values
}

// control fails the test if the page has none of that name.
func (b *tab) control(name string) {
	b.Helper()
	for n := range b.page.Descendants() {
		if own, _ := attribute(n, "name"); own == name {
			return
		}
	}
	b.Fatalf("%s has no control %s:\n%s", b.address, name, textOf(b.page))
}

// value is what a control holds on the page as it came.
func (b *tab) value(name string) string {
	b.Helper()
	values := valuesIn(b.page)[name]
	if len(values) == 0 {
		b.Fatalf("%s has no control %s:\n%s", b.address, name, textOf(b.page))
	}
	return values[len(values)-1]
}

// find returns the first element of a kind whose text starts with label.
func (b *tab) find(element, label string) *html.Node {
	b.Helper()
	for n := range b.page.Descendants() {
		if n.Type == html.ElementNode && n.Data == element && strings.HasPrefix(textOf(n), label) {
			return n
		}
	}
	b.Fatalf("%s has no %s %q:\n%s", b.address, element, label, textOf(b.page))
	return nil
}

// expect checks the page's status, and that it says each of the texts.
func (b *tab) expect(status int, texts ...string) *tab {
	b.Helper()
	text := textOf(b.page)
	if b.status != status || slices.ContainsFunc(texts, func(want string) bool { return !strings.Contains(text, want) }) {
		b.Fatalf("%s gave %d, want %d and %q:\n%s", b.address, b.status, status, texts, text)
	}
	return b
}

func (b *tab) expectNo(text string) *tab {
	b.Helper()
	if strings.Contains(textOf(b.page), text) {
		b.Fatalf("%s says %q:\n%s", b.address, text, textOf(b.page))
	}
	return b
}

func (b *tab) expectValues(namesAndValues ...string) *tab {
	b.Helper()
	for pair := range slices.Chunk(namesAndValues, 2) {
		if got := b.value(pair[0]); got != pair[1] {
			b.Errorf("%s holds %q, want %q", pair[0], got, pair[1])
		}
	}
	return b
}

func attribute(n *html.Node, name string) (value string, has bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

// textOf puts one space between any two pieces of text.
func textOf(n *html.Node) string {
	var words []string
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			words = append(words, strings.Fields(d.Data)...)
		}
	}
	return strings.Join(words, " ")
}

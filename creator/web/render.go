package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"billet/creator/auth"
	"billet/creator/httpx"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/page"
	"billet/internal/requests"
)

//go:embed templates assets
var files embed.FS

type asset struct {
	data    []byte
	version string
}

func loadAssets() map[string]asset {
	assets := map[string]asset{}
	// Each is served as one file, from these parts.
	for name, parts := range map[string]string{"app.css": "*.css", "app.js": "*.js", "icon.svg": "icon.svg"} {
		var data []byte
		if name == "app.css" {
			data = []byte(page.Style())
		}
		paths, _ := fs.Glob(files, "assets/"+parts) // the patterns are valid
		for _, path := range paths {
			part, _ := files.ReadFile(path) // embedded, so it cannot fail
			data = append(data, part...)
		}
		assets[name] = asset{data, fmt.Sprintf("%.6x", sha256.Sum256(data))}
	}
	return assets
}

func (u *ui) serveAsset(w http.ResponseWriter, r *http.Request) {
	a, ok := u.assets[r.PathValue("name")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	// Only the address with the present version always has these bytes.
	if r.URL.RawQuery == a.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, r.PathValue("name"), time.Time{}, bytes.NewReader(a.data))
}

func (u *ui) loadPages() map[string]*template.Template {
	functions := template.FuncMap{
		"asset":  func(name string) string { return Prefix + "assets/" + name + "?" + u.assets[name].version },
		"number": humanize.Comma,
		"bare":   bare,
	}
	pages := map[string]*template.Template{}
	shared := []string{"layout", "parts", "changes", "clicks", "forms", "rules", "settings", "link-rows"}
	all, _ := fs.Glob(files, "templates/*.html") // the pattern is valid
	for _, file := range all {
		if name := strings.TrimSuffix(path.Base(file), ".html"); !slices.Contains(shared, name) {
			pages[name] = template.New("layout.html").Funcs(functions)
			for _, part := range append(slices.Clip(shared), name) {
				template.Must(pages[name].ParseFS(files, "templates/"+part+".html"))
			}
		}
	}
	return pages
}

// frame is what the layout needs. Each page's data embeds one.
type frame struct {
	Title      string
	Caller     auth.Principal
	MayWrite   bool
	Navigation []choice
	Notice     notice
	FormID     formID
	// Posted means that the page is the answer to a form, which the browser must not send again by itself.
	Posted bool
	Zone   *time.Location

	request *requests.Record
}

// RefusedRequest is the id under which the log has this page's refusal. It is empty if there was none.
func (f frame) RefusedRequest() string {
	if !f.request.IsRefused() {
		return ""
	}
	return f.request.ID
}

func (frame) view() {}

type view interface{ view() }

// choice is one of a row of links, of which one is the present page.
type choice struct {
	Label, Href string
	Current     bool
}

// message is a page that refuses something, or asks whether to go on.
type message struct {
	frame
	Text, Subject string
	Confirm       string // the button's label; empty for none
	Back          string
	Hidden        url.Values // which the button sends
	// Unsent is a form that could not be taken, which the page offers to send again.
	Unsent url.Values
	Look   choice // a page that may help with that; zero for none
}

func (rq request) frame(title, section string) frame {
	f := frame{Title: title, Caller: rq.caller, MayWrite: rq.caller.RequireWriter() == nil, Zone: rq.zone, request: requests.Of(rq.ctx)}
	f.Notice, f.FormID, f.Posted = rq.takeNotice(), newFormID(), rq.r.Method == http.MethodPost
	add := func(label, path string, shown bool) {
		if shown {
			f.Navigation = append(f.Navigation, choice{label, Prefix + path, label == section})
		}
	}
	add("Shorten", "", f.MayWrite)
	add("Links", "links", true)
	add("Reports", "overview", true)
	add("Events", "events", true)
	add("Transfer", "transfer", true)
	add("Admin", "admin/tokens", rq.caller.IsAdmin())
	add("Tokens", "admin/tokens", rq.caller.Role == account.Member)
	add("API", "api", true)
	return f
}

func (rq request) htmlOf(name string, data view) (string, error) {
	var html strings.Builder
	err := rq.pages[name].Execute(&html, data)
	if err != nil {
		_ = rq.refusal(fmt.Errorf("render the page %s: %w", name, err)) // which logs the fault
	}
	return withRelativeAddresses(html.String(), rootFrom(rq.r)), err
}

func (rq request) render(status int, name string, data view) {
	html, err := rq.htmlOf(name, data)
	if err != nil {
		http.Error(rq.w, "This page could not be shown. Request id: "+requests.Of(rq.ctx).ID, http.StatusInternalServerError)
		return
	}
	rq.w.Header().Set("Content-Type", page.ContentType)
	rq.w.WriteHeader(status)
	_, _ = io.WriteString(rq.w, html) // fails only if the visitor has left
}

// statusOf also sets the headers that go with a refusal, of which there may be none.
func (rq request) statusOf(refusal *link.Error) int {
	if refusal == nil {
		return http.StatusOK
	}
	if refusal.RetryAfter > 0 {
		rq.w.Header().Set("Retry-After", strconv.Itoa(int(refusal.RetryAfter.Seconds())))
	}
	return httpx.StatusOf(refusal.Code)
}

func sentence(text string) string { return capitalized(text) + "." }

func capitalized(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// date is empty for the zero time, which a block imported without a date may have.
func (rq request) date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(rq.zone).Format("2 Jan 2006")
}

func (rq request) dateAndTime(t time.Time) string {
	return t.In(rq.zone).Format("2 Jan 2006 at 15:04 MST")
}

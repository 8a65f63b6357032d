// Package web owns the web UI, which is plain forms and embedded templates. It
// translates requests for the packages in Services, and holds no rules of its own.
package web

import (
	"context"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/httpx"
	"billet/creator/links"
	"billet/creator/search"
	"billet/creator/site"
	"billet/creator/stats"
	"billet/internal/clientip"
	"billet/internal/link"
)

// Prefix starts every path of the UI.
const Prefix = "/-/"

const (
	contentSecurityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// maxForm holds the longest target, percent-encoded, and the other fields.
	maxForm = 48 << 10
)

// Services is the packages that the UI calls.
type Services struct {
	Authenticator *auth.Authenticator
	Sessions      *auth.Sessions
	Tokens        *auth.Tokens
	Site          *site.View
	Domains       *site.Domains
	Blocks        *site.Blocks
	Stats         *stats.Reader
	Index         *search.Index
	Maker         *links.Maker
	Editor        *links.Editor
	Importer      *bulk.Importer
	Exporter      *bulk.Exporter
}

type ui struct {
	Services
	reference httpx.Reference
	proxies   clientip.Proxies
	log       *slog.Logger
	faults    *httpx.FaultLog
	wording   httpx.Wording
	pages     map[string]*template.Template
	assets    map[string]asset
}

// visit is one request, and who made it. Each page and each form's action is a method of it.
type visit struct {
	*ui
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	caller auth.Principal // zero if nobody is signed in
	zone   *time.Location
}

// Handler serves the UI.
func Handler(services Services, reference httpx.Reference, proxies clientip.Proxies, log *slog.Logger) http.Handler {
	u := &ui{
		Services: services, reference: reference, proxies: proxies, log: log,
		faults: httpx.NewFaultLog(log), wording: wording(), assets: loadAssets(),
	}
	u.pages = u.loadPages()

	mux := http.NewServeMux()
	mux.HandleFunc("GET /-/assets/{name}", u.serveAsset)
	for pattern, action := range map[string]func(visit) error{
		"GET /-/{$}": visit.shortenPage, "POST /-/{$}": visit.shorten,
		"GET /-/sign-in": visit.signInPage, "POST /-/sign-in": visit.signIn, "POST /-/sign-out": visit.signOut,
		"GET /-/api": visit.referencePage,
		"/":          func(visit) error { return errNoPage() },

		"GET /-/links":                signedIn(visit.listPage),
		"GET /-/links/{key}":          signedIn(visit.linkPage),
		"POST /-/links/{key}":         signedIn(visit.edit),
		"GET /-/links/{key}/qr.png":   signedIn(func(v visit) error { return v.downloadQR("png") }),
		"GET /-/links/{key}/qr.svg":   signedIn(func(v visit) error { return v.downloadQR("svg") }),
		"POST /-/links/{key}/enable":  signedIn(func(v visit) error { return v.setDisabled(false) }),
		"POST /-/links/{key}/disable": signedIn(func(v visit) error { return v.setDisabled(true) }),
		"GET /-/links/{key}/delete":   signedIn(visit.deletePage),
		"POST /-/links/{key}/delete":  signedIn(visit.delete),
		"GET /-/overview":             signedIn(visit.overviewPage),
		"GET /-/transfer":             signedIn(visit.transferPage),
		uploadRoute:                   signedIn(visit.upload),
		"GET /-/export":               signedIn(visit.download),

		"GET /-/admin/{set}":              signedIn(visit.adminPage),
		"POST /-/admin/{set}":             signedIn(visit.adminAdd),
		"GET /-/admin/{set}/{id}/remove":  signedIn(visit.adminRemovePage),
		"POST /-/admin/{set}/{id}/remove": signedIn(visit.adminRemove),
	} {
		mux.Handle(pattern, u.handle(action))
	}
	return mux
}

func errNoPage() error { return link.Refuse(link.NotFound, "", "there is no such page") }

func (u *ui) handle(action func(visit) error) http.HandlerFunc {
	// This goes by the headers that browsers add to a request from another site.
	// The session cookie is also SameSite, but that lets a sibling subdomain through.
	sameOrigin := http.NewCrossOriginProtection()
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		v := visit{ui: u, w: w, r: r, ctx: r.Context(), zone: time.UTC}
		err := v.readForm()
		if sameOrigin.Check(r) != nil {
			err = link.Refuse(link.Forbidden, "", "this form was sent from another site, so nothing was done")
		}
		// Signing out must work while the store is away.
		if err == nil && r.URL.Path != Prefix+"sign-out" {
			v.zone = v.findZone()
			v.caller, err = v.session()
		}
		if err == nil {
			err = action(v)
		}
		if err != nil {
			refusal := v.refusal(err)
			v.render(v.statusOf(refusal), "message", message{
				frame: v.frame(http.StatusText(httpx.StatusOf(refusal.Code)), ""), Text: sentence(refusal.Error()), Back: Prefix,
			})
		}
	}
}

func (v visit) readForm() error {
	// ParseForm leaves a multipart body alone, and reads 10 MB of any other.
	if v.r.Pattern != uploadRoute || !strings.HasPrefix(v.r.Header.Get("Content-Type"), "multipart/form-data") {
		v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxForm)
	}
	err := v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return link.Refuse(link.TooLarge, "", "the form is over the limit of %d KiB; a URL may have %d bytes", maxForm>>10, link.MaxTargetBytes)
	}
	bad := err != nil || notText(v.r.URL.Path) || len(v.r.URL.Path) > 2048
	for _, values := range v.r.Form {
		bad = bad || slices.ContainsFunc(values, notText)
	}
	if bad {
		return errNotText()
	}
	return nil
}

func notText(text string) bool { return !utf8.ValidString(text) }

func errNotText() error {
	return link.Refuse(link.Invalid, "", "the address or the form is not valid text")
}

// findZone returns the zone in which a form showed its times, or else the browser's.
func (v visit) findZone() *time.Location {
	name := v.r.PostForm.Get("zone")
	cookie, err := v.r.Cookie("billet_zone")
	if name == "" && err == nil {
		name = cookie.Value
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return time.UTC
	}
	return zone
}

// wording points to the pages' own controls, where the API would name a flag.
func wording() httpx.Wording {
	return httpx.Wording{
		Fields: map[string]string{links.FieldExpectedVersion: ""},
		Advice: map[link.Cause]string{
			link.SchemeNotAllowed:     " with --allow-scheme",
			link.FirstAdminToken:      "; change --admin-token to end it",
			link.AmbiguousYear:        " with the date field below",
			link.AmbiguousDayAndMonth: " with the date field below",
			link.DateOrderGuessed:     " (the date field below sets this)",
		},
	}
}

// refusal is what a page says of an error. It logs a fault.
func (v visit) refusal(err error) *link.Error { return v.wording.Apply(v.faults.Refusal(err)) }

func (v visit) goTo(address string) error {
	v.w.Header().Set("Location", address)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// Package web owns the web UI, which is plain forms and embedded templates. It
// translates requests for the packages in Services, and holds no rules of its own.
package web

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"billet/creator/abuse"
	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/events"
	"billet/creator/httpx"
	"billet/creator/links"
	"billet/creator/reports"
	"billet/creator/search"
	"billet/creator/site"
	"billet/creator/sso"
	"billet/internal/clientip"
	"billet/internal/link"
)

// Prefix starts every path of the UI.
const Prefix = "/-/"

const (
	contentSecurityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// maxForm holds a link with the longest target and the most rules, percent-encoded, with the names of their controls.
	maxForm = 256 << 10
)

// Services is the packages that the UI calls.
type Services struct {
	Authenticator *auth.Authenticator
	Sessions      *auth.Sessions
	Tokens        *auth.Tokens
	Site          *site.View
	Domains       *site.Domains
	Blocks        *site.Blocks
	Reporter      *reports.Reporter
	Index         *search.Index
	Maker         *links.Maker
	Editor        *links.Editor
	Importer      *bulk.Importer
	Exporter      *bulk.Exporter
	Updater       *bulk.Updater
	SiteHistory   *site.History
	Abuse         *abuse.Reports
	SSO           *sso.Provider // nil if it is off
	Feed          *events.Feed
	Webhooks      *events.Webhooks
	RateLimiter   *auth.RateLimiter
	Answers       *admission.Answers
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
	// resumed means that the form was kept through a sign-in, and is to be shown rather than acted on.
	resumed bool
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
	mux.HandleFunc("/{$}", ToFirstPage)
	mux.HandleFunc("/-", ToFirstPage)
	for pattern, do := range routes() {
		mux.Handle(pattern, u.handle(do))
	}
	return mux
}

// action answers a request. If it returns an error, a page says so.
type action func(visit) error

func routes() map[string]action {
	routes := map[string]action{
		"GET /-/sign-in": visit.signInPage, "POST /-/sign-in": visit.signIn, "POST /-/sign-out": visit.signOut,
		"GET /-/api": visit.referencePage,
		"/":          func(visit) error { return errNoPage() },

		"GET /-/oidc/start":       visit.startSingleSignOn,
		"GET " + sso.CallbackPath: visit.finishSingleSignOn,
		"POST /-/switch-owner":    signedIn(visit.switchOwner),

		"GET /-/links/{key}/history": signedIn(visit.historyPage),
		"GET /-/admin/history":       signedIn(visit.siteHistoryPage),
		"GET /-/admin/abuse":         signedIn(visit.abusePage),
		"GET /-/links":               signedIn(visit.listPage),
		"GET /-/tags":                signedIn(visit.tagsPage),
		"GET /-/links/{key}/qr.png":  signedIn(func(v visit) error { return v.downloadQR("png") }),
		"GET /-/links/{key}/qr.svg":  signedIn(func(v visit) error { return v.downloadQR("svg") }),
		"GET /-/overview":            signedIn(visit.reportPage),
		"GET /-/transfer":            signedIn(visit.transferPage),
		uploadRoute:                  signedIn(visit.upload),
		"GET /-/transfer/sample.csv": signedIn(visit.downloadSample),
		exportRoute:                  signedIn(visit.download),
	}
	// Each form's address also shows the form, for a reload and for the return from a sign-in.
	addForm := func(path string, show, submit action) {
		routes["GET "+path] = show
		routes["POST "+path] = func(v visit) error {
			if v.resumed {
				return show(v)
			}
			return submit(v)
		}
	}
	addForm("/-/{$}", visit.shortenPage, visit.shorten)
	addForm("/-/links/{key}", signedIn(visit.linkPage), signedIn(visit.edit))
	addForm("/-/links/{key}/enable", signedIn(visit.linkPage), signedIn(visit.enable))
	addForm("/-/links/{key}/disable", signedIn(visit.linkPage), signedIn(visit.disable))
	addForm("/-/links/{key}/delete", signedIn(visit.deletePage), signedIn(visit.delete))
	addForm("/-/links/{key}/restore", signedIn(visit.historyPage), signedIn(visit.restore))
	addForm(manyPath, signedIn(visit.manyPage), signedIn(visit.changeMany))
	addForm(ReportPath, visit.reportFormPage, visit.reportAbuse)
	addForm("/-/admin/abuse/{id}/resolve", signedIn(visit.toAbusePage), signedIn(visit.resolveReport))
	addForm("/-/events", signedIn(visit.eventsPage), signedIn(visit.addWebhook))
	addForm("/-/webhooks/{id}/test", signedIn(visit.toEventsPage), signedIn(visit.testWebhook))
	addForm("/-/webhooks/{id}/remove", signedIn(visit.removeWebhookPage), signedIn(visit.removeWebhook))
	addForm("/-/webhooks/{id}/enable", signedIn(visit.toEventsPage), signedIn(visit.enableWebhook))
	addForm(revokeByMakerPath, signedIn(visit.revokeByMakerPage), signedIn(visit.revokeByMaker))
	addForm("/-/admin/{set}", signedIn(visit.adminPage), signedIn(visit.adminAdd))
	addForm("/-/admin/domains/{host}", signedIn(visit.domainPage), signedIn(visit.editDomain))
	addForm("/-/admin/{set}/{id}/remove", signedIn(visit.adminRemovePage), signedIn(visit.adminRemove))
	return routes
}

func errNoPage() error { return link.Refuse(link.NotFound, "", "there is no such page") }

func (u *ui) handle(do action) http.HandlerFunc {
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
			v.resume()
			v.zone = v.findZone()
			v.caller, err = v.session()
		}
		if err == nil {
			err = v.checkSameOwner()
		}
		if err == nil {
			err = v.act(do)
		}
		v.showError(err)
	}
}

// act runs an action. A page is a read, which has a rate limit and a share of the memory for answers.
func (v visit) act(do action) error {
	if v.r.Method != http.MethodGet || v.r.Pattern == exportRoute || v.caller.ID == "" {
		return do(v)
	}
	if err := v.RateLimiter.ChargeRead(v.caller); err != nil {
		return err
	}
	return httpx.Answer(v.Answers, admission.Read{Owner: v.caller.Owner, IsExpensive: v.isExpensive()}, v.w, v.r, func(w http.ResponseWriter) {
		v.w = w
		v.showError(do(v))
	})
}

// isExpensive is true of the pages that have a search, a report or a QR code.
func (v visit) isExpensive() bool {
	switch strings.TrimPrefix(v.r.Pattern, "GET "+Prefix) {
	case "links":
		return httpx.IsSearch(v.r.Form)
	case "tags", "overview", "links/{key}", "links/{key}/enable", "links/{key}/disable", "links/{key}/qr.png", "links/{key}/qr.svg":
		return true
	}
	return false
}

// showError answers with a page about err, unless that is nil.
func (v visit) showError(err error) {
	if err == nil {
		return
	}
	refusal := v.refusal(err)
	v.render(v.statusOf(refusal), "message", message{frame: v.frame(headingOf(refusal.Code), ""), Text: sentence(refusal.Error()), Back: Prefix})
}

// headingOf is the heading of a page that refuses something.
func headingOf(code link.Code) string {
	switch code {
	case link.NotFound:
		return "Not found"
	case link.Unauthorized, link.Forbidden:
		return "Not allowed"
	case link.RateLimited, link.Overloaded, link.Unavailable, link.RequestTimeout:
		return "Please try again"
	}
	return "That did not work"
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
	name := cmp.Or(v.r.PostForm.Get("zone"), v.r.URL.Query().Get("zone"))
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
		Fields: map[string]string{links.FieldExpectedVersion: "", links.FieldIdempotencyKey: ""},
		Advice: map[link.Cause]string{
			link.OlderRow:             " with the choice below",
			link.AmbiguousYear:        " with the date field below",
			link.AmbiguousDayAndMonth: " with the date field below",
			link.DateOrderGuessed:     " (the date field below sets this)",
		},
	}
}

// refusal is what a page says of an error. It logs a fault.
func (v visit) refusal(err error) *link.Error { return v.wording.Apply(v.faults.Refusal(err)) }

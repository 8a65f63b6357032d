// Package api owns the JSON transport over creator.Service, and its OpenAPI document.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"billet/client"
	"billet/creator"
	"billet/internal/clientip"
	"billet/internal/link"
)

// Prefix starts every path of the API.
const Prefix = "/api/"

type api struct {
	service   *creator.Service
	huma      huma.API
	proxies   clientip.Proxies
	reference Reference
	log       *slog.Logger
	faultLog  rate.Sometimes // an outage would otherwise log a line for each row of each batch
	bodies    *semaphore.Weighted
	requests  *prometheus.CounterVec
	latency   *prometheus.HistogramVec
}

type (
	callerKey struct{}
	// visitorKey holds the address of a caller who has no token.
	visitorKey struct{}
	// statusKey holds where an operation that answers by itself records how.
	statusKey struct{}
)

// Handler serves the API, and describes it.
func Handler(service *creator.Service, proxies clientip.Proxies, log *slog.Logger, reg prometheus.Registerer) (http.Handler, Reference) {
	metrics := promauto.With(reg)
	a := &api{
		service: service, proxies: proxies, log: log, bodies: semaphore.NewWeighted(bodyBudget),
		faultLog: rate.Sometimes{First: 10, Interval: time.Second},
		requests: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "billet_api_requests_total", Help: "API requests, by operation and status.",
		}, []string{"operation", "code"}),
		latency: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "billet_api_request_duration_seconds", Help: "Time taken to answer API requests.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 16),
		}, []string{"operation"}),
	}

	cfg := huma.DefaultConfig("Billet", "1")
	cfg.Info.Description = "Makes and manages short links."
	cfg.OpenAPIPath = Prefix + "openapi"
	// huma's docs page loads from a CDN, and its hooks add $schema to each answer.
	cfg.DocsPath, cfg.SchemasPath, cfg.CreateHooks = "", "", nil
	cfg.RejectUnknownQueryParameters = true
	cfg.Transformers = []huma.Transformer{fromHuma}
	cfg.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	cfg.Security = []map[string][]string{{"token": {}}}

	mux := http.NewServeMux()
	a.huma = humago.New(mux, cfg)
	a.huma.UseMiddleware(a.admit)
	a.linkRoutes()
	a.batchRoute()
	a.qrRoute()
	a.statsRoutes()
	a.transferRoutes()
	a.adminRoutes()
	delete(cfg.Components.Schemas.Map(), "ErrorModel")
	delete(cfg.Components.Schemas.Map(), "ErrorDetail")
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { noRoute(mux, w, r) })
	return mux, a.finishReference()
}

// route registers an operation under /api/v1. Input and Output are huma's structs.
func route[Input, Output any](a *api, op huma.Operation, handle func(context.Context, link.Token, *Input) (*Output, error)) {
	op.Path = Prefix + "v1" + op.Path
	if op.MaxBodyBytes == 0 {
		op.MaxBodyBytes = maxBody
	}
	// admit has read the body by then, and a later read deadline would cancel the request.
	op.BodyReadTimeout = -1
	huma.Register(a.huma, op, func(ctx context.Context, in *Input) (*Output, error) {
		caller, _ := ctx.Value(callerKey{}).(link.Token)
		out, err := handle(ctx, caller, in)
		if err != nil {
			return nil, a.problemOf(err)
		}
		return out, nil
	})
	item := a.huma.OpenAPI().Paths[op.Path]
	registered := map[string]*huma.Operation{"GET": item.Get, "POST": item.Post, "PATCH": item.Patch, "DELETE": item.Delete}[op.Method]
	registered.Responses["default"] = &huma.Response{
		Description: "A refusal: 401, 403, 404, 409, 412, 413, 422, or with Retry-After 429 or 503.",
		Content:     map[string]*huma.MediaType{problemType: {Schema: a.schemaOf(reflect.TypeFor[client.Problem]())}},
	}
	a.document(registered)
	// Prometheus sees no increase in a series' first sample, so the first errors would go unnoticed.
	for _, code := range []string{"500", "503"} {
		a.requests.WithLabelValues(op.OperationID, code)
	}
}

func (a *api) schemaOf(t reflect.Type) *huma.Schema {
	return a.huma.OpenAPI().Components.Schemas.Schema(t, true, "")
}

// existing documents the 200 of an operation that answers 201 when it makes something.
func (a *api) existing(t reflect.Type) map[string]*huma.Response {
	return map[string]*huma.Response{"200": {
		Description: "It was there already.",
		Content:     map[string]*huma.MediaType{"application/json": {Schema: a.schemaOf(t)}},
	}}
}

func createdOrOK(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

// admit finds out who calls before it reads a body, so that strangers cost nothing.
func (a *api) admit(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	op, start := ctx.Operation(), time.Now()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")

	var secret string
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(rest)
	}
	caller, err := a.service.Authenticate(r.Context(), secret)
	// Another site must not spend its visitors' allowance.
	anonymous := r.Header["Authorization"] == nil && op.OperationID == createLink && a.service.Public() && new(http.CrossOriginProtection).Check(r) == nil
	if anonymous {
		err = nil
	}
	if err == nil {
		err = checkText(r.URL)
	}
	if err == nil && op.RequestBody != nil && op.OperationID != importFile {
		var release func()
		release, err = a.bufferBody(r, op.MaxBodyBytes)
		defer release()
	}

	var status int
	// An export that is broken off leaves by a panic.
	defer func() {
		a.requests.WithLabelValues(op.OperationID, strconv.Itoa(status)).Inc()
		a.latency.WithLabelValues(op.OperationID).Observe(time.Since(start).Seconds())
	}()
	if err != nil {
		p := a.problemOf(err)
		status = p.Status
		p.refuse(w, r)
		return
	}
	if ctx = huma.WithValue(huma.WithValue(ctx, callerKey{}, caller), statusKey{}, &status); anonymous {
		ctx = huma.WithValue(ctx, visitorKey{}, a.proxies.VisitorOf(r))
	}
	next(ctx)
	status = cmp.Or(status, ctx.Status())
}

func noRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete} {
		if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		newProblem(http.StatusNotFound, link.Refuse("no_route", "", "there is no such route; %sopenapi.json lists them", Prefix)).write(w)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	newProblem(http.StatusMethodNotAllowed, link.Refuse("no_route", "", "this route takes %s", strings.Join(allowed, " or "))).write(w)
}

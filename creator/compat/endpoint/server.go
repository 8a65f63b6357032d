// Package endpoint owns the steps that a request to any of the other shorteners' APIs takes:
// finding its operation and its caller, the limits, and the metrics.
//
// Nothing here logs a request's URL or parameters, because they may hold a token.
package endpoint

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/httpx"
	"billet/creator/links"
	"billet/creator/reports"
	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/link"
	"billet/internal/requests"
	"billet/internal/tracing"
)

// Services is the packages that the APIs call.
type Services struct {
	Authenticator *auth.Authenticator
	RateLimiter   *auth.RateLimiter
	Site          *site.View
	Domains       *site.Domains
	Index         *search.Index
	Reporter      *reports.Reporter
	Maker         *links.Maker
	Editor        *links.Editor
	Updater       *bulk.Updater
	Answers       *admission.Answers
	Bodies        *admission.Bodies
	// Ready fails while the store does not answer.
	Ready func() error
}

// API is what differs from one shortener to the next.
type API interface {
	Operations() []Operation
	// Route finds the operation that a call asks for.
	Route(*Call) (Operation, error)
	// Token returns the secret that the caller sent, wherever the API puts it.
	Token(*Call) (string, error)
	// Refuse words a refusal in the API's own shape.
	Refuse(*Call, *link.Error) Answer
}

// Kind says which limits apply to an operation.
type Kind int

// The kinds.
const (
	Read      Kind = iota
	LargeRead      // may go through thousands of links, or of days
	Write          // the packages that write apply their own limits
	LongWrite      // may change thousands of links, and so has no limit on its time
	Open           // needs no token, and reads no store
)

// Operation is one call of an API.
type Operation struct {
	Name    string // for the metrics
	Kind    Kind
	HasBody bool // which is JSON
	Handle  func(context.Context, *Call) (Answer, error)
}

// Server is what the handlers of all APIs share.
type Server struct {
	services Services
	requests *prometheus.CounterVec
	latency  *prometheus.HistogramVec
}

// NewServer registers the metrics.
func NewServer(services Services, reg prometheus.Registerer) *Server {
	metrics := promauto.With(reg)
	return &Server{
		services: services,
		requests: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "billet_compat_requests_total", Help: "Requests to other shorteners' APIs, by API, operation and status.",
		}, []string{"api", "operation", "code"}),
		latency: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "billet_compat_request_duration_seconds", Help: "Time taken to answer requests to other shorteners' APIs.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 16),
		}, []string{"api", "operation"}),
	}
}

// Handler serves one API. Its name goes into the metrics.
func (s *Server) Handler(name string, api API) http.Handler {
	for _, op := range api.Operations() {
		// Prometheus sees no increase in a series' first sample, so the first errors would go unnoticed.
		s.requests.WithLabelValues(name, op.Name, "503")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		call := &Call{Request: r, Operation: "unknown"}
		defer call.release()
		answer, err := s.run(api, call, w)
		record := requests.Of(r.Context())
		record.SetOperation(name + " " + call.Operation)
		record.SetCaller(call.Caller.ID, call.Caller.Owner)
		if err != nil {
			refusal := httpx.Wording{}.Refuse(r.Context(), err)
			answer = api.Refuse(call, refusal)
			if refusal.RetryAfter > 0 {
				w.Header().Set("Retry-After", strconv.Itoa(int(refusal.RetryAfter/time.Second)))
			}
			httpx.SkipBody(w, r)
		}
		s.requests.WithLabelValues(name, call.Operation, strconv.Itoa(answer.Status)).Inc()
		tracing.Observe(r.Context(), s.latency.WithLabelValues(name, call.Operation), time.Since(start).Seconds())

		maps.Copy(w.Header(), answer.Header)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.WriteHeader(answer.Status)
		_, _ = w.Write(answer.Body) // fails only if the caller has left
	})
}

// run finds out who calls before it reads any JSON, so that strangers cost nothing.
func (s *Server) run(api API, call *Call, w http.ResponseWriter) (Answer, error) {
	ctx := call.Request.Context()
	if err := call.readQuery(); err != nil {
		return Answer{}, err
	}
	op, err := api.Route(call)
	if err != nil {
		return Answer{}, err
	}
	call.Operation = op.Name
	if op.Kind == Open {
		return op.Handle(ctx, call)
	}
	token, err := api.Token(call)
	if err != nil {
		return Answer{}, err
	}
	if call.Caller, err = s.services.Authenticator.Authenticate(ctx, token); err != nil {
		return Answer{}, err
	}
	if op.HasBody {
		var release func()
		call.body, release, err = httpx.ReadJSON(s.services.Bodies, call.Request, httpx.MaxBody)
		call.held = append(call.held, release)
		if err != nil {
			return Answer{}, err
		}
	}
	switch op.Kind {
	case LongWrite:
		defer httpx.SuspendWriteDeadline(w)()
		return op.Handle(ctx, call)
	case Write:
		return op.Handle(ctx, call)
	}
	return s.read(ctx, op, call)
}

// read waits for a turn, and counts the answer against the budget until it is sent.
func (s *Server) read(ctx context.Context, op Operation, call *Call) (answer Answer, err error) {
	if err := s.services.RateLimiter.ChargeRead(call.Caller); err != nil {
		return Answer{}, err
	}
	release, overloaded := s.services.Answers.Make(ctx, admission.Read{Owner: call.Caller.Owner, IsExpensive: op.Kind == LargeRead}, func() int {
		answer, err = op.Handle(ctx, call)
		return len(answer.Body)
	})
	if overloaded != nil {
		return Answer{}, overloaded
	}
	call.held = append(call.held, release)
	return answer, err
}

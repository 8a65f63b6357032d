package redirector

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"time"

	"github.com/valyala/fasthttp"
)

// The limits of the public listener.
const (
	maxHeaderBytes = 16 << 10 // room for the cookies of a site that shares the host
	maxConnections = 65_536
	readTimeout    = 5 * time.Second
	writeTimeout   = 10 * time.Second
	// idleTimeout outlasts the 60 seconds of common load balancers.
	idleTimeout = 75 * time.Second
)

// Server is the public listener.
type Server struct{ http *fasthttp.Server }

// Server returns a listener that serves r.
func (r *Redirector) Server() Server {
	return Server{&fasthttp.Server{
		Handler:            r.handle,
		ErrorHandler:       unreadable,
		Logger:             log.New(io.Discard, "", 0), // its lines name visitors' addresses
		Concurrency:        maxConnections,
		ReadBufferSize:     maxHeaderBytes,
		MaxRequestBodySize: 4 << 10,
		ReadTimeout:        readTimeout,
		WriteTimeout:       writeTimeout,
		IdleTimeout:        idleTimeout,

		CloseOnShutdown:              true,
		DisablePreParseMultipartForm: true,
		LazyRequestTime:              true,
		NoDefaultContentType:         true,
		NoDefaultServerHeader:        true,
		SecureErrorLogMessage:        true,
	}}
}

// unreadable answers what could not be read as a request. fasthttp's own
// handler misses a timeout that is wrapped, and calls it a bad request.
func unreadable(c *fasthttp.RequestCtx, err error) {
	status := fasthttp.StatusBadRequest
	if _, tooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err); tooLong {
		status = fasthttp.StatusRequestHeaderFieldsTooLarge
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		status = fasthttp.StatusRequestTimeout
	}
	c.Error(fasthttp.StatusMessage(status), status)
}

// Serve answers requests until Shutdown.
func (s Server) Serve(ln net.Listener) error {
	ln, err := lean(ln)
	if err != nil {
		return err
	}
	return s.http.Serve(ln)
}

// Shutdown stops listening, and waits for the requests under way.
func (s Server) Shutdown(ctx context.Context) error { return s.http.ShutdownWithContext(ctx) }

// ServeHTTP answers on a port shared with the API, which needs net/http.
func (r *Redirector) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var c fasthttp.RequestCtx
	if from, err := netip.ParseAddrPort(req.RemoteAddr); err == nil {
		c.SetRemoteAddr(net.TCPAddrFromAddrPort(from))
	}
	for name, values := range req.Header {
		for _, value := range values {
			c.Request.Header.Add(name, value)
		}
	}
	c.Request.Header.SetMethod(req.Method)
	c.Request.Header.SetHost(req.Host)
	c.Request.Header.SetRequestURI(req.RequestURI)
	c.Response.Header.SetNoDefaultContentType(true)
	r.handle(&c)
	for name, value := range c.Response.Header.All() {
		w.Header().Add(string(name), string(value))
	}
	w.WriteHeader(c.Response.StatusCode())
	_, _ = w.Write(c.Response.Body()) // fails only if the visitor has left
}

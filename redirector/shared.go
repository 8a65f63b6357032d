package redirector

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/valyala/fasthttp"
)

// A port that is shared with the API has two servers: fasthttp's for visitors, because net/http costs over twice as much, and
// net/http's for the rest, which streams. A connection moves between the two, with what it has read, whenever its next
// request is the other's. So a proxy's connection that has carried one call of the API is as cheap as ever afterwards.
//
// net/http has the last word. A request goes straight to fasthttp only if it is plainly a visit (sharedconn.go).

// Routes says which requests on a shared port are not visits.
type Routes struct {
	// MayBeOther must be true of every path, as it was sent, for which Other could return a handler.
	MayBeOther func(path string) bool
	// Other returns nil for a visit.
	Other func(*http.Request) http.Handler
}

// SharedServer is the listener of a shared port.
type SharedServer struct {
	routes Routes
	visits Server
	others *http.Server
	// These bring each server the connections that move to it.
	toVisits, toOthers *inbox
}

// SharedServer returns a listener that serves r, and has others serve the rest. It sets that server's Handler.
func (r *Redirector) SharedServer(others *http.Server, routes Routes) *SharedServer {
	s := &SharedServer{routes: routes, visits: r.Server(), others: others, toVisits: newInbox(), toOthers: newInbox()}
	s.visits.http.Handler = func(req *fasthttp.RequestCtx) {
		if isReusable := sharedConnOf(req.Conn()).endRequest(); !isReusable {
			defer req.SetConnectionClose()
		}
		r.handle(req)
	}
	others.Handler = http.HandlerFunc(s.serveOther)
	return s
}

// Serve answers requests until Shutdown. The listener may be one of package tls.
func (s *SharedServer) Serve(ln net.Listener) error {
	ln, err := s.visits.prepare(ln)
	if err != nil {
		return err
	}
	s.toVisits.addr, s.toOthers.addr = ln.Addr(), ln.Addr()
	// These end only when their inbox is closed.
	go func() { _ = s.visits.http.Serve(s.toVisits) }()
	go func() { _ = s.others.Serve(s.toOthers) }()
	return s.visits.http.Serve(sharedListener{ln, s})
}

// Shutdown stops listening, and waits for the requests under way. One that is moving between the
// servers has not begun, so its connection is closed, as net/http does with a head that it has just read.
func (s *SharedServer) Shutdown(ctx context.Context) error {
	visitsErr := make(chan error, 1)
	go func() { visitsErr <- s.visits.Shutdown(ctx) }()
	return errors.Join(s.others.Shutdown(ctx), <-visitsErr, s.toVisits.Close(), s.toOthers.Close())
}

func (s *SharedServer) serveOther(w http.ResponseWriter, req *http.Request) {
	if other := s.routes.Other(req); other != nil {
		other.ServeHTTP(w, req)
		return
	}
	hijacked, buffer, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return // the visitor has left
	}
	from, head := sharedConnOf(hijacked), headOf(req)
	buffered, _ := buffer.Peek(buffer.Reader.Buffered()) // which cannot fail
	s.toVisits.deliver(wrap(&sharedConn{Conn: from.Conn, server: s, unread: slices.Concat(head, buffered, from.unread), judgedHead: len(head)}))
}

// headOf writes a request's first line and headers again, since net/http has used up their bytes. Its body is still unread.
func headOf(req *http.Request) []byte {
	var head bytes.Buffer
	fmt.Fprintf(&head, "%s %s %s\r\nHost: %s\r\n", req.Method, req.RequestURI, req.Proto, req.Host)
	if req.TransferEncoding != nil {
		fmt.Fprintf(&head, "Transfer-Encoding: %s\r\n", strings.Join(req.TransferEncoding, ", "))
	}
	_ = req.Header.Write(&head) // a buffer takes every write
	return append(head.Bytes(), "\r\n"...)
}

// sharedListener starts each connection with fasthttp.
type sharedListener struct {
	net.Listener
	server *SharedServer
}

func (l sharedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return wrap(&sharedConn{Conn: conn, server: l.server}), nil
}

// inbox is a net.Listener that accepts the connections that are delivered to it.
type inbox struct {
	addr    net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func newInbox() *inbox { return &inbox{conns: make(chan net.Conn), closed: make(chan struct{})} }

// deliver closes the connection if the server has stopped.
func (in *inbox) deliver(conn net.Conn) {
	select {
	case in.conns <- conn:
	case <-in.closed:
		_ = conn.Close() // nobody is left to tell
	}
}

func (in *inbox) Accept() (net.Conn, error) {
	select {
	case conn := <-in.conns:
		return conn, nil
	case <-in.closed:
		return nil, net.ErrClosed
	}
}

func (in *inbox) Close() error {
	in.closing.Do(func() { close(in.closed) })
	return nil
}

func (in *inbox) Addr() net.Addr { return in.addr }

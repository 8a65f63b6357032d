package redirector

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

// connected returns both ends of a connection whose visitor has said "hello".
func connected(t *testing.T) (server, visitor net.Conn) {
	t.Helper()
	plain, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ln, err := fastListener(plain)
	if err != nil {
		t.Fatal(err)
	}
	if visitor, err = net.Dial("tcp", ln.Addr().String()); err != nil {
		t.Fatal(err)
	}
	_, writeErr := io.WriteString(visitor, "hello")
	server, err = ln.Accept()
	if err := errors.Join(writeErr, err, ln.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Close(), visitor.Close() })
	if _, err := ln.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a closed listener gave %v", err)
	}
	hello := make([]byte, 16)
	if n, err := server.Read(hello); string(hello[:n]) != "hello" {
		t.Fatalf("read %q, %v", hello[:n], err)
	}
	return server, visitor
}

func TestAVisitorWhoAsksOnceIsNeverRegisteredWithThePoller(t *testing.T) {
	server, visitor := connected(t)
	_, err := io.WriteString(server, "answer")
	if err := errors.Join(err, server.Close()); err != nil || server.(*conn).file != nil {
		t.Fatalf("got %v, and the file %v", err, server.(*conn).file)
	}
	if got, err := io.ReadAll(visitor); string(got) != "answer" || server.RemoteAddr().String() != visitor.LocalAddr().String() {
		t.Errorf("%v read %q, %v, and is known as %v", visitor.LocalAddr(), got, err, server.RemoteAddr())
	}
	if _, err := io.WriteString(server, "late"); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a write after Close gave %v", err)
	}
}

func TestMoreThanTheSocketsBuffersHoldArrivesWholeBothWays(t *testing.T) {
	server, visitor := connected(t)
	sent := make([]byte, 16<<20)
	_, _ = rand.Read(sent)
	go func() {
		echo := make([]byte, len(sent))
		_, _ = io.ReadFull(visitor, echo)
		_, _ = visitor.Write(echo)
		_ = visitor.Close()
	}()
	if n, err := server.Write(sent); n != len(sent) || err != nil {
		t.Fatalf("wrote %d, %v", n, err)
	}
	if got, err := io.ReadAll(server); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
}

func TestWaitingEndsAtTheLatestDeadlineOrAtClose(t *testing.T) {
	server, visitor := connected(t)
	oneByte := make([]byte, 1)
	// An idle deadline, and then the shorter oneByte of a request that has begun.
	_ = server.SetDeadline(time.Now().Add(time.Hour))
	time.AfterFunc(20*time.Millisecond, func() { _, _ = visitor.Write([]byte{1}) })
	if _, err := server.Read(oneByte); err != nil {
		t.Fatal(err)
	}
	_ = server.SetDeadline(time.Now().Add(20 * time.Millisecond))
	if _, err := server.Read(oneByte); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a read gave %v", err)
	}
	if _, err := server.Write(make([]byte, 64<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a write that nobody reads gave %v", err)
	}
	_ = server.SetDeadline(time.Time{})
	time.AfterFunc(20*time.Millisecond, func() { _ = server.Close() })
	if _, err := server.Read(oneByte); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a read under Close gave %v", err)
	}
}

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
func connected(t *testing.T) (ours, theirs net.Conn) {
	t.Helper()
	plain, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ln, err := fastListener(plain)
	if err != nil {
		t.Fatal(err)
	}
	if theirs, err = net.Dial("tcp", ln.Addr().String()); err != nil {
		t.Fatal(err)
	}
	_, writeErr := io.WriteString(theirs, "hello")
	ours, err = ln.Accept()
	if err := errors.Join(writeErr, err, ln.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = ours.Close(), theirs.Close() })
	if _, err := ln.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a closed listener gave %v", err)
	}
	hello := make([]byte, 16)
	if n, err := ours.Read(hello); string(hello[:n]) != "hello" {
		t.Fatalf("read %q, %v", hello[:n], err)
	}
	return ours, theirs
}

func TestAVisitorWhoAsksOnceNeverJoinsThePoller(t *testing.T) {
	ours, theirs := connected(t)
	_, err := io.WriteString(ours, "answer")
	if err := errors.Join(err, ours.Close()); err != nil || ours.(*conn).file != nil {
		t.Fatalf("got %v, and the file %v", err, ours.(*conn).file)
	}
	if got, err := io.ReadAll(theirs); string(got) != "answer" || ours.RemoteAddr().String() != theirs.LocalAddr().String() {
		t.Errorf("%v read %q, %v, and is known as %v", theirs.LocalAddr(), got, err, ours.RemoteAddr())
	}
	if _, err := io.WriteString(ours, "late"); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a write after Close gave %v", err)
	}
}

func TestMoreThanTheSocketsBuffersHoldArrivesWholeBothWays(t *testing.T) {
	ours, theirs := connected(t)
	sent := make([]byte, 16<<20)
	_, _ = rand.Read(sent)
	go func() {
		echo := make([]byte, len(sent))
		_, _ = io.ReadFull(theirs, echo)
		_, _ = theirs.Write(echo)
		_ = theirs.Close()
	}()
	if n, err := ours.Write(sent); n != len(sent) || err != nil {
		t.Fatalf("wrote %d, %v", n, err)
	}
	if got, err := io.ReadAll(ours); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
}

func TestWaitingEndsAtTheLatestDeadlineOrAtClose(t *testing.T) {
	ours, theirs := connected(t)
	one := make([]byte, 1)
	// An idle deadline, and then the shorter one of a request that has begun.
	_ = ours.SetDeadline(time.Now().Add(time.Hour))
	time.AfterFunc(20*time.Millisecond, func() { _, _ = theirs.Write([]byte{1}) })
	if _, err := ours.Read(one); err != nil {
		t.Fatal(err)
	}
	_ = ours.SetDeadline(time.Now().Add(20 * time.Millisecond))
	if _, err := ours.Read(one); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a read gave %v", err)
	}
	if _, err := ours.Write(make([]byte, 64<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a write that nobody reads gave %v", err)
	}
	_ = ours.SetDeadline(time.Time{})
	time.AfterFunc(20*time.Millisecond, func() { _ = ours.Close() })
	if _, err := ours.Read(one); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a read under Close gave %v", err)
	}
}

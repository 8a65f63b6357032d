package redirector

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Most of a redirect's cost is system calls, and this file exists to make fewer.
// A visitor who asks once costs accept, read, write and close, where package net
// adds two epoll_ctl, getsockname, setsockopt and a read that finds nothing. No
// call here can block, so each is made without telling the scheduler, which
// would wake its monitor thread.

// fastListener takes over a TCP listener's socket.
func fastListener(ln net.Listener) (net.Listener, error) {
	tcp, ok := ln.(*net.TCPListener)
	if !ok {
		return ln, nil
	}
	file, err := tcp.File()
	if err != nil {
		return nil, err
	}
	l := &listener{file: file, addr: ln.Addr()}
	var optionErr error
	if l.raw, err = file.SyscallConn(); err == nil {
		err = l.raw.Control(func(fd uintptr) {
			// Connections inherit the first. The second holds each back until its request is there.
			optionErr = errors.Join(unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
				unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1))
		})
	}
	if err := errors.Join(err, optionErr, ln.Close()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return l, nil
}

type listener struct {
	file *os.File
	raw  syscall.RawConn
	addr net.Addr
}

func (l *listener) Addr() net.Addr { return l.addr }
func (l *listener) Close() error   { return l.file.Close() }

// Accept fails only when the listener is closed. Any other error belongs to one
// connection, or is a shortage of descriptors that timeouts will relieve.
func (l *listener) Accept() (net.Conn, error) {
	c := &conn{local: l.addr}
	for {
		var errno syscall.Errno
		err := l.raw.Read(func(fd uintptr) bool {
			size := uint32(unsafe.Sizeof(c.peer))
			c.fd, _, errno = unix.RawSyscall6(unix.SYS_ACCEPT4, fd, uintptr(unsafe.Pointer(&c.peer)), uintptr(unsafe.Pointer(&size)),
				unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
			return errno != unix.EAGAIN
		})
		switch {
		case err != nil:
			return nil, net.ErrClosed
		case errno == 0:
			return c, nil
		case errno != unix.ECONNABORTED && errno != unix.EINTR:
			time.Sleep(10 * time.Millisecond)
		}
	}
}

// conn is a socket that joins the runtime's poller only when it first has to
// wait. One goroutine uses it, and any may close it. A deadline applies to the
// calls that follow it, and only to their waiting.
type conn struct {
	local net.Addr
	peer  [unix.SizeofSockaddrInet6]byte

	mu     sync.Mutex // keeps Close from freeing fd under a call
	fd     uintptr
	closed bool
	file   *os.File // owns fd, once there is one
	raw    syscall.RawConn

	heard           bool // the visitor has sent something
	readBy, writeBy time.Time
	armed           time.Time // the read deadline that file has

	// The read under way, kept here so that a read allocates nothing.
	buffer   []byte
	n        int
	errno    syscall.Errno
	tryAgain func(fd uintptr) bool
}

func transfer(call, fd uintptr, b []byte) (int, syscall.Errno) {
	for {
		n, _, errno := unix.RawSyscall6(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)), unix.MSG_NOSIGNAL, 0, 0)
		if errno == 0 {
			return int(n), 0
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// try makes one call. If that could not finish, the socket joins the poller.
func (c *conn) try(call uintptr, b []byte) (n int, mustWait bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return 0, false, net.ErrClosed
	}
	n, errno := transfer(call, c.fd, b)
	if errno != 0 && errno != unix.EAGAIN {
		return 0, false, errno
	}
	mustWait = errno == unix.EAGAIN || call == unix.SYS_SENDTO && n < len(b)
	if mustWait && c.file == nil {
		c.file = os.NewFile(c.fd, "visitor")
		c.raw, err = c.file.SyscallConn()
		c.tryAgain = func(fd uintptr) bool {
			c.n, c.errno = transfer(unix.SYS_RECVFROM, fd, c.buffer)
			return c.errno != unix.EAGAIN
		}
	}
	return n, mustWait && err == nil, err
}

func (c *conn) Read(b []byte) (n int, err error) {
	mustWait := c.file != nil
	if !mustWait {
		n, mustWait, err = c.try(unix.SYS_RECVFROM, b)
	}
	if mustWait {
		n, err = c.awaitRead(b)
	}
	// Browsers connect ahead of need, and might take a 408 there for the answer to their request.
	unused := !c.heard && errors.Is(err, os.ErrDeadlineExceeded)
	if unused || n == 0 && err == nil && len(b) > 0 {
		err = io.EOF
	}
	c.heard = c.heard || n > 0
	return n, err
}

func (c *conn) awaitRead(b []byte) (int, error) {
	// Each request moves the idle deadline a little. Moving the timer with it
	// costs more than closing an idle connection a moment early.
	const slack = 250 * time.Millisecond
	if later := c.readBy.Sub(c.armed); later < 0 || later > slack {
		c.armed = c.readBy
		if c.file.SetReadDeadline(c.readBy) != nil {
			return 0, net.ErrClosed
		}
	}
	c.buffer = b
	switch err := c.raw.Read(c.tryAgain); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, os.ErrDeadlineExceeded
	case err != nil:
		return 0, net.ErrClosed
	case c.errno != 0:
		return 0, c.errno
	}
	return c.n, nil
}

func (c *conn) Write(b []byte) (int, error) {
	n, mustWait, err := c.try(unix.SYS_SENDTO, b)
	if !mustWait {
		return n, err
	}
	if err := c.file.SetWriteDeadline(c.writeBy); err != nil {
		return n, err
	}
	rest, err := c.file.Write(b[n:])
	return n + rest, err
}

func (c *conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	if c.closed = true; c.file != nil {
		return c.file.Close()
	}
	if _, _, errno := unix.RawSyscall(unix.SYS_CLOSE, c.fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error  { c.readBy = t; return nil }
func (c *conn) SetWriteDeadline(t time.Time) error { c.writeBy = t; return nil }
func (c *conn) SetDeadline(t time.Time) error      { c.readBy, c.writeBy = t, t; return nil }

func (c *conn) LocalAddr() net.Addr { return c.local }

// RemoteAddr reads a sockaddr_in or sockaddr_in6.
func (c *conn) RemoteAddr() net.Addr {
	ip := netip.AddrFrom16([16]byte(c.peer[8:]))
	if binary.NativeEndian.Uint16(c.peer[:]) == unix.AF_INET {
		ip = netip.AddrFrom4([4]byte(c.peer[4:]))
	}
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(ip, binary.BigEndian.Uint16(c.peer[2:])))
}

package redirector

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

func TestOnlyATLSConnectionThatWasNeverUsedEndsSilently(t *testing.T) {
	for wasUsed, want := range map[bool]error{false: io.EOF, true: os.ErrDeadlineExceeded} {
		server, visitor := net.Pipe()
		conn := &tlsConn{Conn: tls.Server(server, &tls.Config{}), receivedAny: wasUsed}
		if err := conn.SetReadDeadline(time.Now()); err != nil {
			t.Fatal(err)
		}
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, want) {
			t.Errorf("used %t: got %v, want %v", wasUsed, err, want)
		}
		_, _ = server.Close(), visitor.Close()
	}
}

package redirector

import (
	"crypto/tls"
	"errors"
	"io"
	"os"
)

// tlsConn ends silently if it is never used. Browsers open connections ahead of
// need, and might take a 408 on one for the answer to their next request.
//
// It lies on an ordinary connection, not on one of fastListener. Closing a TLS
// connection writes to it, from any goroutine, which those do not allow.
type tlsConn struct {
	*tls.Conn
	receivedAny bool
}

func (c *tlsConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	c.receivedAny = c.receivedAny || n > 0
	if !c.receivedAny && errors.Is(err, os.ErrDeadlineExceeded) {
		return 0, io.EOF
	}
	return n, err
}

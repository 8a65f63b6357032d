//go:build !linux

package redirector

import "net"

// lean has nothing to offer outside Linux.
func lean(ln net.Listener) (net.Listener, error) { return ln, nil }

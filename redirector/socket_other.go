//go:build !linux

package redirector

import "net"

// fastListener has nothing to offer outside Linux.
func fastListener(ln net.Listener) (net.Listener, error) { return ln, nil }

// Package clients runs other shorteners' real clients, unchanged, against a real billet.
// It needs Node and Python, so only "make test-clients" runs it. The tests of creator/compat
// make the same calls from Go.
package clients

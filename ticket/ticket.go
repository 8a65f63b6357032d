// Package ticket owns the tickets: the numbers from which short keys are made.
//
// Two MySQL servers count them out, one the odd numbers and one the even, so either
// can work without the other. Tickets travel in batches, called leases:
//
//	Leaser -> Client -> (HTTP) -> Handler -> MySQL
//
// Leaser and Client run in a creator. Handler and MySQL are the ticket service.
//
// A ticket is unique only as long as no MySQL server loses writes. Billet does not
// depend on that: a repeated ticket finds its key taken, and is skipped.
package ticket

import "context"

const (
	// Step is the gap between one server's tickets. It is 2 even with one server,
	// so that a second can be added later.
	Step = 2
	// MaxLease is the most tickets in one lease.
	MaxLease = 4096
)

// Lease is a batch of Count tickets: First, First+Step and so on.
type Lease struct {
	First uint64 `json:"first"`
	Count int    `json:"count"`
}

// Source hands out leases. Both methods are safe to repeat.
type Source interface {
	// Lease returns count new tickets.
	Lease(ctx context.Context, count int) (Lease, error)
	// Raise makes later leases start above floor, on every counter that it can reach.
	Raise(ctx context.Context, floor uint64) error
}

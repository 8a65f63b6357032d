// Package ticket owns the numbers from which keys are made: the MySQL servers
// that count, the service in front of them, and the client that leases from it.
//
// A ticket is unique only while no MySQL server loses writes. Nothing else in
// Billet relies on that: a repeated ticket finds its key taken, and is skipped.
package ticket

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

const (
	// Step is the gap between the tickets of one server. It is 2 even with one
	// server, so that a second can join.
	Step = 2
	// MaxLease is the most tickets in one lease.
	MaxLease = 4096
)

// Lease is the tickets First, First+Step and so on.
type Lease struct {
	First uint64 `json:"first"`
	Count int    `json:"count"`
}

// Source hands out leases. Both methods are safe to repeat.
type Source interface {
	Lease(ctx context.Context, count int) (Lease, error)
	// Raise makes later leases start above floor, on every counter that it can reach.
	Raise(ctx context.Context, floor uint64) error
}

// rota spreads calls over equal members, and fails over between them.
type rota struct {
	names   []string
	timeout time.Duration
	log     *slog.Logger

	turn    atomic.Uint32
	shunned []atomic.Int64 // until when, in Unix nanoseconds; 0 for a member that works
}

func newRota(names []string, timeout time.Duration, log *slog.Logger) *rota {
	return &rota{names: names, timeout: timeout, log: log, shunned: make([]atomic.Int64, len(names))}
}

// first calls members until one succeeds. Those that failed lately come last.
func (r *rota) first(ctx context.Context, call func(ctx context.Context, member int) error) error {
	var order, last []int
	turn, now := int(r.turn.Add(1)%uint32(len(r.names))), time.Now().UnixNano()
	for i := range r.names {
		if member := (turn + i) % len(r.names); r.shunned[member].Load() > now {
			last = append(last, member)
		} else {
			order = append(order, member)
		}
	}
	var errs []error
	for _, member := range append(order, last...) {
		err := r.try(ctx, member, call)
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// try calls one member, and logs when it stops or starts working.
func (r *rota) try(ctx context.Context, member int, call func(ctx context.Context, member int) error) error {
	const shunFor = 5 * time.Second
	bounded, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	err := call(bounded, member)
	if err == nil {
		if r.shunned[member].Swap(0) != 0 {
			r.log.Info("ticket source is back", "source", r.names[member])
		}
		return nil
	}
	if ctx.Err() == nil && r.shunned[member].Swap(time.Now().Add(shunFor).UnixNano()) == 0 {
		r.log.Warn("ticket source failed", "source", r.names[member], "error", err)
	}
	return fmt.Errorf("%s: %w", r.names[member], err)
}

func (r *rota) works(member int) bool { return r.shunned[member].Load() == 0 }

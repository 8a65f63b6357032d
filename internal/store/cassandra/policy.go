package cassandra

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gocql/gocql"
)

const (
	// suspicion is how long a node that failed to answer is asked last.
	suspicion = 5 * time.Second
	// A read waits between these before it also asks another node.
	minSpeculationDelay = 100 * time.Millisecond
	maxSpeculationDelay = attemptTimeout / 2
	maxSpeculations     = 2
)

type ring []*gocql.HostInfo

func (r ring) datacenters() []string {
	var names []string
	for _, node := range r {
		names = append(names, node.DataCenter())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r ring) in(datacenter string) ring {
	return slices.DeleteFunc(slices.Clone(r), func(node *gocql.HostInfo) bool { return node.DataCenter() != datacenter })
}

// policy picks the coordinator of a query: the local datacenter's nodes in
// turn, with those that lately failed to answer last.
//
// gocql's token-aware policy would save a hop on rings of more than three nodes.
// But with vnodes it offers a node twice running, which defeats speculation; it keeps
// nodes by address, and so loses them or panics when addresses change; and it
// prepares on one fixed node, so that all queries stall when that one freezes.
type policy struct {
	datacenter string // empty for any

	mu       sync.Mutex
	nodes    ring
	suspects map[string]time.Time // by host id, until when
	turn     int
	usual    time.Duration // a moving average of the queries that were answered
}

func newPolicy(datacenter string) *policy {
	return &policy{datacenter: datacenter, suspects: map[string]time.Time{}}
}

func (p *policy) Init(*gocql.Session)                       {}
func (p *policy) SetPartitioner(string)                     {}
func (p *policy) KeyspaceChanged(gocql.KeyspaceUpdateEvent) {}
func (p *policy) HostDown(*gocql.HostInfo)                  {} // the driver skips nodes that are down
func (p *policy) HostUp(node *gocql.HostInfo)               { p.AddHost(node) }

func (p *policy) IsLocal(node *gocql.HostInfo) bool {
	return p.datacenter == "" || node.DataCenter() == p.datacenter
}

func (p *policy) AddHost(node *gocql.HostInfo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(node)
	if p.IsLocal(node) {
		p.nodes = append(p.nodes, node)
	}
}

func (p *policy) RemoveHost(node *gocql.HostInfo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(node)
}

func (p *policy) remove(node *gocql.HostInfo) {
	p.nodes = slices.DeleteFunc(p.nodes, func(other *gocql.HostInfo) bool { return other.HostID() == node.HostID() })
	delete(p.suspects, node.HostID())
}

func (p *policy) ring() ring {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.nodes)
}

// Pick goes round the nodes once for each execution that a query may have. If it
// ran out under a speculative one, gocql would fail the whole query at once with
// "no hosts available", although the first execution was merely slow.
func (p *policy) Pick(gocql.ExecutableQuery) gocql.NextHost {
	order, next := p.order(), 0
	return func() gocql.SelectedHost {
		if next++; next > len(order)*(1+maxSpeculations) {
			return nil
		}
		return picked{order[(next-1)%len(order)]}
	}
}

// speculation asks no more nodes than are up.
func (p *policy) speculation() gocql.SpeculativeExecutionPolicy {
	return &gocql.SimpleSpeculativeExecution{NumAttempts: min(maxSpeculations, max(0, p.nodesUp()-1)), TimeoutDelay: p.speculationDelay()}
}

// speculationDelay grows when every node is slow. A fixed one would then triple
// the reads, and keep an overloaded ring from ever recovering.
func (p *policy) speculationDelay() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return min(max(8*p.usual, minSpeculationDelay), maxSpeculationDelay)
}

func (p *policy) nodesUp() (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, node := range p.nodes {
		if node.IsUp() {
			n++
		}
	}
	return n
}

func (p *policy) order() ring {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turn++
	now := time.Now()
	order := make(ring, 0, len(p.nodes))
	var last ring
	for i := range p.nodes {
		if node := p.nodes[(p.turn+i)%len(p.nodes)]; now.Before(p.suspects[node.HostID()]) {
			last = append(last, node)
		} else {
			order = append(order, node)
		}
	}
	return append(order, last...)
}

// observe notes how an attempt ended. An error that the node itself sent shows
// that it is alive. A cancelled attempt counts only if it had run long enough to
// be overtaken by a speculative one.
func (p *policy) observe(node *gocql.HostInfo, took time.Duration, err error) {
	_, answered := errors.AsType[gocql.RequestError](err)
	if answered || errors.Is(err, context.Canceled) && took < p.speculationDelay() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.usual += (took - p.usual) / 32
	} else {
		p.suspects[node.HostID()] = time.Now().Add(suspicion)
	}
}

func (p *policy) ObserveQuery(_ context.Context, q gocql.ObservedQuery) {
	p.observe(q.Host, q.End.Sub(q.Start), q.Err)
}

func (p *policy) ObserveBatch(_ context.Context, b gocql.ObservedBatch) {
	p.observe(b.Host, b.End.Sub(b.Start), b.Err)
}

type picked struct{ node *gocql.HostInfo }

func (p picked) Info() *gocql.HostInfo { return p.node }
func (p picked) Mark(error)            {}

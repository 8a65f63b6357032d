package cassandra

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/gocql/gocql"
)

const (
	// avoidFor is how long a node that failed to answer, or lags, is asked last.
	avoidFor = 5 * time.Second
	// A node lags if it takes lagFactor times as long as the quickest node, and lagMargin more.
	lagFactor, lagMargin = 2, 10 * time.Millisecond

	// Speculation is sending a slow read to another node as well, and taking the
	// first answer. The delay before doing so stays between these two bounds.
	minSpeculationDelay = 100 * time.Millisecond
	maxSpeculationDelay = attemptTimeout / 2
	// maxSpeculations is how many other nodes a read may go to.
	maxSpeculations = 2
)

type nodeList []*gocql.HostInfo

// datacenters returns the names of the nodes' datacenters, sorted and without repeats.
func (nodes nodeList) datacenters() []string {
	var names []string
	for _, node := range nodes {
		names = append(names, node.DataCenter())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (nodes nodeList) in(datacenter string) nodeList {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *gocql.HostInfo) bool { return node.DataCenter() != datacenter })
}

// hostPolicy is a gocql.HostSelectionPolicy: it picks the node that a query is sent
// to. It takes the local datacenter's nodes round robin. It puts first the replicas
// of the query's partition, if it knows that, and last the nodes that recently failed to answer or lagged.
//
// gocql's own token-aware policy has three faults:
//
//   - With vnodes it offers the same node twice in a row, which defeats speculation.
//   - It keeps nodes by address, so it loses them or panics when addresses change.
//   - It prepares statements on one fixed node, so all queries stall if that node freezes.
type hostPolicy struct {
	datacenter string // empty for all datacenters

	mu             sync.Mutex
	nodes          nodeList
	remoteNodes    nodeList // of other datacenters, which get only the queries that name theirs
	replicas       int      // of each partition among the nodes; 0 if that is not known
	ring           ring     // follows from those two
	ringIsCurrent  bool
	avoidUntil     map[string]time.Time     // by host id
	latencies      map[string]time.Duration // by host id: a moving average
	rotation       int                      // goes up with each query, and picks its first node
	averageLatency time.Duration            // a moving average over the queries that succeeded
}

func newHostPolicy(datacenter string) *hostPolicy {
	return &hostPolicy{datacenter: datacenter, avoidUntil: map[string]time.Time{}, latencies: map[string]time.Duration{}}
}

func (p *hostPolicy) Init(*gocql.Session)                       {}
func (p *hostPolicy) SetPartitioner(string)                     {}
func (p *hostPolicy) KeyspaceChanged(gocql.KeyspaceUpdateEvent) {}
func (p *hostPolicy) HostDown(*gocql.HostInfo)                  {} // the driver skips nodes that are down
func (p *hostPolicy) HostUp(node *gocql.HostInfo)               { p.AddHost(node) }

func (p *hostPolicy) IsLocal(node *gocql.HostInfo) bool {
	return p.datacenter == "" || node.DataCenter() == p.datacenter
}

// AddHost replaces any node with the same host id, whose address may have changed.
func (p *hostPolicy) AddHost(node *gocql.HostInfo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.removeLocked(node)
	if p.IsLocal(node) {
		p.nodes = append(p.nodes, node)
	} else {
		p.remoteNodes = append(p.remoteNodes, node)
	}
}

func (p *hostPolicy) RemoveHost(node *gocql.HostInfo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.removeLocked(node)
}

func (p *hostPolicy) removeLocked(node *gocql.HostInfo) {
	isSame := func(other *gocql.HostInfo) bool { return other.HostID() == node.HostID() }
	p.nodes, p.remoteNodes = slices.DeleteFunc(p.nodes, isSame), slices.DeleteFunc(p.remoteNodes, isSame)
	delete(p.avoidUntil, node.HostID())
	delete(p.latencies, node.HostID())
	p.ringIsCurrent = false
}

func (p *hostPolicy) setReplicas(replicas int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replicas, p.ringIsCurrent = replicas, false
}

// replicasLocked returns the host ids of the nodes that hold a query's partition, or nil if any node will do.
func (p *hostPolicy) replicasLocked(ctx context.Context) []string {
	if !p.ringIsCurrent {
		var nodes []ringNode
		for _, node := range p.nodes {
			nodes = append(nodes, ringNode{id: node.HostID(), rack: node.Rack(), tokens: node.Tokens()})
		}
		p.ring, p.ringIsCurrent = newRing(nodes, p.replicas), true
	}
	if t, known := ctx.Value(tokenKey{}).(token); known {
		return p.ring.replicasOf(t)
	}
	return nil
}

// knownNodes returns the nodes that queries may go to, whether they are up or down.
func (p *hostPolicy) knownNodes() nodeList {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.nodes)
}

// reaches reports whether any node of a datacenter is up.
func (p *hostPolicy) reaches(datacenter string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(slices.Concat(p.nodes, p.remoteNodes).in(datacenter), (*gocql.HostInfo).IsUp)
}

func (p *hostPolicy) nodesUp() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	count := 0
	for _, node := range p.nodes {
		if node.IsUp() {
			count++
		}
	}
	return count
}

// nodesAvoided counts those that are asked last.
func (p *hostPolicy) nodesAvoided() (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, until := range p.avoidUntil {
		if time.Now().Before(until) {
			count++
		}
	}
	return count
}

// Pick returns the nodes for one query, one at a time.
//
// It repeats the list once for each speculation, since they all draw on it. If a
// speculation found the list used up, gocql would fail the whole query at once with
// "no hosts available", although the first attempt was only slow.
func (p *hostPolicy) Pick(query gocql.ExecutableQuery) gocql.NextHost {
	nodes := p.nodesFor(query.Context())
	maxOffers := len(nodes) * (1 + maxSpeculations)
	offers := 0
	return func() gocql.SelectedHost {
		offer := offers
		offers++
		if offer >= maxOffers {
			return nil
		}
		return selectedHost{nodes[offer%len(nodes)]}
	}
}

// nodesFor returns the nodes for a query with this context, in the order in which to try them.
func (p *hostPolicy) nodesFor(ctx context.Context) nodeList {
	if node, only := ctx.Value(onlyNodeKey{}).(*gocql.HostInfo); only {
		return nodeList{node}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if name, named := ctx.Value(datacenterKey{}).(string); named && name != p.datacenter {
		nodes := p.remoteNodes.in(name)
		rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
		return nodes
	}
	p.rotation++
	now, replicaIDs := time.Now(), p.replicasLocked(ctx)
	replicas := make(nodeList, 0, len(p.nodes))
	var others, avoided nodeList
	for i := range p.nodes {
		node := p.nodes[(p.rotation+i)%len(p.nodes)]
		switch {
		case now.Before(p.avoidUntil[node.HostID()]):
			avoided = append(avoided, node)
		case replicaIDs == nil || slices.Contains(replicaIDs, node.HostID()):
			replicas = append(replicas, node)
		default:
			others = append(others, node)
		}
	}
	return append(append(replicas, others...), avoided...)
}

// speculation returns the settings for one read. It asks no more nodes than are up.
func (p *hostPolicy) speculation() gocql.SpeculativeExecutionPolicy {
	otherNodesUp := max(0, p.nodesUp()-1)
	return &gocql.SimpleSpeculativeExecution{NumAttempts: min(maxSpeculations, otherNodesUp), TimeoutDelay: p.speculationDelay()}
}

// speculationDelay grows when every node is slow. A fixed delay would then triple
// the reads, and keep an overloaded cluster from ever recovering.
func (p *hostPolicy) speculationDelay() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return min(max(8*p.averageLatency, minSpeculationDelay), maxSpeculationDelay)
}

// observe records how one attempt on a node ended.
func (p *hostPolicy) observe(node *gocql.HostInfo, took time.Duration, err error) {
	// Another datacenter's nodes are far away, and would all seem to lag.
	if !p.IsLocal(node) {
		return
	}
	// An error that the node itself sent shows that it is alive.
	if _, sentByNode := errors.AsType[gocql.RequestError](err); sentByNode {
		return
	}
	// A cancelled attempt counts against the node only if it had run long enough for
	// a speculation to overtake it.
	if errors.Is(err, context.Canceled) && took < p.speculationDelay() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.averageLatency += (took - p.averageLatency) / 32
	}
	if err != nil || p.lagsLocked(node.HostID(), took) {
		p.avoidUntil[node.HostID()] = time.Now().Add(avoidFor)
	}
}

// lagsLocked records how long a node took to answer, and reports whether both that and its average are
// far behind the quickest node's. Such a node answers too soon for a speculation, and yet slows every write.
func (p *hostPolicy) lagsLocked(id string, took time.Duration) bool {
	// The cap keeps one large query from making a node look slow.
	p.latencies[id] += (min(took, minSpeculationDelay) - p.latencies[id]) / 16
	quickest := p.latencies[id]
	for _, node := range p.nodes {
		if latency, known := p.latencies[node.HostID()]; known && node.IsUp() {
			quickest = min(quickest, latency)
		}
	}
	return min(took, p.latencies[id]) > lagFactor*quickest+lagMargin
}

// ObserveQuery implements gocql.QueryObserver.
func (p *hostPolicy) ObserveQuery(_ context.Context, q gocql.ObservedQuery) {
	p.observe(q.Host, q.End.Sub(q.Start), q.Err)
}

// ObserveBatch implements gocql.BatchObserver.
func (p *hostPolicy) ObserveBatch(_ context.Context, b gocql.ObservedBatch) {
	p.observe(b.Host, b.End.Sub(b.Start), b.Err)
}

// selectedHost is a node in the form that gocql wants from Pick.
type selectedHost struct{ node *gocql.HostInfo }

func (h selectedHost) Info() *gocql.HostInfo { return h.node }
func (h selectedHost) Mark(error)            {}

package cassandra

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/checkup"
	"billet/internal/link"
	"billet/schema"
)

// Examine checks a cluster for billet doctor, whatever its schema, and reads its nodes' clocks. It writes nothing.
func Examine(ctx context.Context, cfg Config) (found []checkup.Finding, clocks []checkup.Clock) {
	if err := cfg.check(); err != nil {
		return []checkup.Finding{checkup.Cassandra.Is(checkup.Wrong, "%v", err)}, nil
	}
	quiet := slog.New(slog.DiscardHandler)
	// A frozen node holds up each connection for seconds, so both are made at once.
	atStart := make(chan error, 1)
	go func() {
		_, _, err := checkCluster(ctx, cfg, quiet)
		atStart <- err
	}()
	session, err := connect(cfg, "", "", attemptTimeout, quiet)
	if err != nil {
		return []checkup.Finding{
			checkup.Cassandra.Is(checkup.Wrong, "%v", err),
			checkup.Cassandra.Is(checkup.Unchecked, "without a connection, the schema, the replication and the commit log cannot be checked"),
		}, nil
	}
	defer session.Close()
	nodes := session.surveyNodes(ctx)
	for _, node := range nodes {
		if node.err == nil {
			clocks = append(clocks, node.clock)
		}
	}
	found = append(found, checkNodes(nodes), checkSchema(cfg.Keyspace, <-atStart, nodes))
	settings, err := session.replication(ctx, cfg.Keyspace)
	switch {
	case err != nil:
		found = append(found, checkup.Replication.Is(checkup.Unchecked, "it cannot be read: %v", err))
	case settings == nil:
		found = append(found, checkup.Replication.Is(checkup.Unchecked, "there is no keyspace %q", cfg.Keyspace))
	default:
		found = append(found, checkReplication(replicationOf(settings), nodes)...)
	}
	return append(found, checkCommitLogs(nodes)...), clocks
}

// nodeSurvey is what one node says of itself.
type nodeSurvey struct {
	address, datacenter string
	err                 error // unless it is nil, the node did not answer
	schemaID            gocql.UUID
	clock               checkup.Clock
	isSynced            bool
	commitLogErr        error
}

func (s *session) surveyNodes(ctx context.Context) []nodeSurvey {
	nodes := s.policy.knownNodes()
	surveys := make([]nodeSurvey, len(nodes))
	var asking sync.WaitGroup
	for i, node := range nodes {
		asking.Go(func() {
			n := nodeSurvey{address: node.ConnectAddress().String(), datacenter: node.DataCenter()}
			var told time.Time
			askedAt := time.Now()
			n.err = s.askNode(ctx, node, `SELECT schema_version, currentTimestamp() FROM system.local WHERE key = 'local'`, &n.schemaID, &told)
			n.clock, n.commitLogErr = checkup.ClockOf("Cassandra at "+n.address, told, askedAt), n.err
			if n.err == nil {
				n.isSynced, n.commitLogErr = s.syncsCommitLog(ctx, node)
			}
			surveys[i] = n
		})
	}
	asking.Wait()
	slices.SortFunc(surveys, func(a, b nodeSurvey) int { return strings.Compare(a.address, b.address) })
	return surveys
}

// addressesWhere is empty if no node matches.
func addressesWhere(nodes []nodeSurvey, matches func(nodeSurvey) bool) string {
	var addresses []string
	for _, node := range nodes {
		if matches(node) {
			addresses = append(addresses, node.address)
		}
	}
	return strings.Join(addresses, ", ")
}

func checkNodes(nodes []nodeSurvey) checkup.Finding {
	if silent := addressesWhere(nodes, func(n nodeSurvey) bool { return n.err != nil }); silent != "" {
		return checkup.Cassandra.Is(checkup.Wrong, "there is no answer from %s; see nodetool status, and start what is down", silent)
	}
	return checkup.Cassandra.Is(checkup.OK, "every node answers, %d in all", len(nodes))
}

// checkSchema takes the error with which a role would refuse to start, or wait.
func checkSchema(keyspace string, atStart error, nodes []nodeSurvey) checkup.Finding {
	if setup, isWrong := errors.AsType[link.SetupError](atStart); isWrong {
		return checkup.Schema.Is(checkup.Wrong, "%v", setup)
	}
	if atStart != nil {
		return checkup.Schema.Is(checkup.Unchecked, "the version of keyspace %q cannot be read: %v", keyspace, atStart)
	}
	answered := slices.DeleteFunc(slices.Clone(nodes), func(n nodeSurvey) bool { return n.err != nil })
	if others := addressesWhere(answered, func(n nodeSurvey) bool { return n.schemaID != answered[0].schemaID }); others != "" {
		return checkup.Schema.Is(checkup.Wrong, "%s and %s have different schemas; unless billet migrate is running, see nodetool describecluster, and restart the node that is behind", answered[0].address, others)
	}
	return checkup.Schema.Is(checkup.OK, "keyspace %q is at version %d", keyspace, schema.Cassandra.Version())
}

func checkReplication(replication Replication, nodes []nodeSurvey) (found []checkup.Finding) {
	const remedy = "change it with ALTER KEYSPACE, and then run a full repair"
	nodesIn := map[string]int{}
	for _, node := range nodes {
		nodesIn[node.datacenter]++
	}
	if replication.isSimple() && len(nodesIn) > 1 {
		return []checkup.Finding{checkup.Replication.Is(checkup.Wrong, "SimpleStrategy ignores datacenters, so use NetworkTopologyStrategy: %s", remedy)}
	}
	for _, name := range replication.datacenters() {
		replicas, available := replication[name], nodesIn[name]
		if replication.isSimple() {
			name, available = "the cluster", len(nodes)
		}
		state := fmt.Sprintf("%s has a replication factor of %d, and its nodes number %d", name, replicas, available)
		switch {
		case replicas > available:
			found = append(found, checkup.Replication.Is(checkup.Wrong, "%s; add nodes, or %s", state, remedy))
		case replicas < min(3, available):
			found = append(found, checkup.Replication.Is(checkup.Wrong, "%s, so links fail while one is down; %s", state, remedy))
		case replicas < 3:
			found = append(found, checkup.Replication.Is(checkup.Warning, "%s, so links fail while one is down; it takes three of each to outlast that", state))
		default:
			found = append(found, checkup.Replication.Is(checkup.OK, "%s", state))
		}
	}
	return found
}

func checkCommitLogs(nodes []nodeSurvey) (found []checkup.Finding) {
	if unsynced := addressesWhere(nodes, func(n nodeSurvey) bool { return n.commitLogErr == nil && !n.isSynced }); unsynced != "" {
		found = append(found, checkup.CommitLog.Is(checkup.Wrong, "%s on %s", unsyncedWarning, unsynced))
	}
	isUnknown := func(n nodeSurvey) bool { return n.commitLogErr != nil }
	if first := slices.IndexFunc(nodes, isUnknown); first >= 0 {
		found = append(found, checkup.CommitLog.Is(checkup.Unchecked, "commitlog_sync cannot be read from %s: %v", addressesWhere(nodes, isUnknown), nodes[first].commitLogErr))
	}
	if found == nil {
		found = append(found, checkup.CommitLog.Is(checkup.OK, "every node syncs it before it acknowledges a write"))
	}
	return found
}

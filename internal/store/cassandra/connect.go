package cassandra

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/tlsconfig"
	"billet/schema"
)

// session is a gocql session, with the host policy that it was opened with.
type session struct {
	*gocql.Session
	policy *hostPolicy
}

// Close gives up waiting after a while, because gocql's can deadlock with its own refresh of the ring (CASSGO-41).
func (s *session) Close() { waitAtMost(2*time.Second, s.Session.Close) }

func waitAtMost(limit time.Duration, work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}

// passwordLogin signs in with SASL PLAIN, whatever the server calls its authenticator.
// gocql's own login refuses any that is not on its list, such as those for LDAP.
type passwordLogin struct{ user, password string }

func (p passwordLogin) Challenge([]byte) ([]byte, gocql.Authenticator, error) {
	return []byte("\x00" + p.user + "\x00" + p.password), nil, nil
}

func (passwordLogin) Success([]byte) error { return nil }

// connect opens a session. With an empty keyspace it is bound to none, and with
// an empty datacenter it uses the nodes of all.
func connect(cfg Config, keyspace, datacenter string, timeout time.Duration, log *slog.Logger) (*session, error) {
	policy := newHostPolicy(datacenter)
	var watcher connectWatcher

	cluster := gocql.NewCluster(cfg.contactPoints()...)
	cluster.Keyspace = keyspace
	cluster.ProtoVersion = 4
	cluster.Consistency = gocql.LocalQuorum
	// LOCAL_SERIAL would let two datacenters both create a link under the same key.
	cluster.SerialConsistency = gocql.Serial
	cluster.Timeout = timeout
	cluster.ConnectTimeout = 5 * time.Second
	cluster.ReconnectInterval = time.Second
	cluster.ReconnectionPolicy = &gocql.ConstantReconnectionPolicy{MaxRetries: 1}
	// Coalescing writes to the socket is never faster, and costs reads a third of their CPU.
	cluster.WriteCoalesceWaitTime = 0
	cluster.PoolConfig.HostSelectionPolicy = policy
	cluster.QueryObserver = observer{policy}
	cluster.BatchObserver = observer{policy}
	cluster.ConnectObserver = &watcher
	cluster.Events.DisableSchemaEvents = true
	cluster.Logger = slog.NewLogLogger(log.Handler(), slog.LevelDebug)
	if cfg.User != "" {
		cluster.Authenticator = passwordLogin{cfg.User, cfg.Password}
	}
	tlsOptions, err := cfg.tlsOptions()
	if err != nil {
		return nil, err
	}
	cluster.SslOpts = tlsOptions

	opened, err := cluster.CreateSession()
	switch {
	case err == nil:
		return &session{Session: opened, policy: policy}, nil
	case watcher.certificateErr.Load() != nil:
		return nil, link.Misconfigured("Cassandra's certificate fails the check, so see --cassandra-ca and --cassandra-server-name: %v", *watcher.certificateErr.Load())
	case watcher.passwordRefused.Load():
		return nil, link.Misconfigured("Cassandra refused the password of user %q", cfg.User)
	case strings.Contains(err.Error(), "authentication required"):
		return nil, link.Misconfigured("Cassandra wants a password, so set --cassandra-user and --cassandra-password")
	}
	return nil, fmt.Errorf("no answer from %s: %w", cfg.Hosts, err)
}

// connectWatcher records a refused password or a bad certificate. It sees each
// connection's typed error, of which CreateSession returns only the text.
type connectWatcher struct {
	passwordRefused atomic.Bool
	certificateErr  atomic.Pointer[error]
}

// ObserveConnect implements gocql.ConnectObserver.
func (w *connectWatcher) ObserveConnect(attempt gocql.ObservedConnect) {
	if err := tlsconfig.VerificationError(attempt.Err); err != nil {
		w.certificateErr.Store(&err)
	}
	reply, ok := errors.AsType[gocql.RequestError](attempt.Err)
	if !ok || reply.Code() != gocql.ErrCodeCredentials {
		return
	}
	// Cassandra sends the same code when too few nodes are up to check a password.
	if !strings.Contains(reply.Message(), "Unable to perform authentication") {
		w.passwordRefused.Store(true)
	}
}

// checkCluster finds the local datacenter, and checks that the keyspace has this build's schema, and replicas
// there. Their number is 0 under SimpleStrategy, which has one factor for the whole cluster.
func checkCluster(ctx context.Context, cfg Config, log *slog.Logger) (datacenter string, replicas int, err error) {
	session, err := connect(cfg, "", "", attemptTimeout, log)
	if err != nil {
		return "", 0, err
	}
	defer session.Close()
	datacenter, err = cfg.localDatacenter(ctx, session.policy.knownNodes())
	if err != nil {
		return "", 0, err
	}
	replication, err := session.replication(ctx, cfg.Keyspace)
	if err != nil {
		return "", 0, err
	}
	if replication == nil {
		return "", 0, link.Misconfigured("Cassandra has no keyspace %q, so run billet migrate first", cfg.Keyspace)
	}
	_, simpleStrategy := replication["replication_factor"]
	if !simpleStrategy && replication[datacenter] == "" {
		return "", 0, link.Misconfigured("keyspace %q keeps no replicas in datacenter %q", cfg.Keyspace, datacenter)
	}
	replicas, _ = strconv.Atoi(replication[datacenter]) // without a number, queries go to any node
	version, err := session.schemaVersion(ctx, cfg.Keyspace)
	if err == nil && version != schema.Cassandra.Version() {
		err = errOtherSchema(cfg.Keyspace, version)
	}
	return datacenter, replicas, err
}

// replication returns a keyspace's replication settings, or nil if it does not exist.
func (s *session) replication(ctx context.Context, keyspace string) (map[string]string, error) {
	var settings map[string]string
	err := s.Query(`SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = ?`, keyspace).
		WithContext(ctx).Consistency(gocql.One).Scan(&settings)
	if errors.Is(err, gocql.ErrNotFound) {
		return nil, nil
	}
	return settings, err
}

// schemaVersion returns 0 for a keyspace that was never migrated.
func (s *session) schemaVersion(ctx context.Context, keyspace string) (int, error) {
	var version int
	err := s.Query(`SELECT max(version) FROM ` + keyspace + `.schema_versions WHERE component = 'billet'`).WithContext(ctx).Scan(&version)
	if reply, ok := errors.AsType[gocql.RequestError](err); ok && reply.Code() == gocql.ErrCodeInvalid {
		return 0, nil // no such table
	}
	return version, explainDenied(err)
}

func errOtherSchema(keyspace string, version int) error {
	return link.Misconfigured("keyspace %q is %s", keyspace, schema.Cassandra.Mismatch(version))
}

// explainDenied turns a missing grant into a link.SetupError, since only the
// operator can fix it. It returns any other error as it is.
func explainDenied(err error) error {
	if reply, ok := errors.AsType[gocql.RequestError](err); ok && reply.Code() == gocql.ErrCodeUnauthorized {
		return link.Misconfigured("Cassandra denied access: %s", reply.Message())
	}
	return err
}

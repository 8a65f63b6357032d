package cassandra

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/tlsconfig"
	"billet/schema"
)

type session struct {
	*gocql.Session
	policy *policy
}

// connect opens a session. An empty keyspace or datacenter stands for none in particular.
func connect(cfg Config, keyspace, datacenter string, timeout time.Duration, log *slog.Logger) (*session, error) {
	p := newPolicy(datacenter)
	var signIn signInWatcher

	cluster := gocql.NewCluster(cfg.contacts()...)
	cluster.Keyspace = keyspace
	cluster.ProtoVersion = 4
	cluster.Consistency = gocql.LocalQuorum
	// LOCAL_SERIAL would let two datacenters both win a key.
	cluster.SerialConsistency = gocql.Serial
	cluster.Timeout, cluster.ConnectTimeout = timeout, 5*time.Second
	cluster.ReconnectInterval = time.Second
	cluster.ReconnectionPolicy = &gocql.ConstantReconnectionPolicy{MaxRetries: 1}
	// Coalescing is never faster, and costs reads a third of their CPU.
	cluster.WriteCoalesceWaitTime = 0
	cluster.PoolConfig.HostSelectionPolicy = p
	cluster.QueryObserver, cluster.BatchObserver, cluster.ConnectObserver = p, p, &signIn
	cluster.Events.DisableSchemaEvents = true
	cluster.Logger = slog.NewLogLogger(log.Handler(), slog.LevelDebug)
	if cfg.User != "" {
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: cfg.User, Password: cfg.Password}
	}
	var err error
	if cluster.SslOpts, err = cfg.tls(); err != nil {
		return nil, err
	}

	s, err := cluster.CreateSession()
	switch {
	case err == nil:
		return &session{s, p}, nil
	case signIn.distrusted.Load() != nil:
		return nil, link.Misconfigured("Cassandra's certificate fails the check, so see --cassandra-ca and --cassandra-server-name: %v", *signIn.distrusted.Load())
	case signIn.refused.Load():
		return nil, link.Misconfigured("Cassandra refused the password of user %q", cfg.User)
	case strings.Contains(err.Error(), "authentication required"):
		return nil, link.Misconfigured("Cassandra wants a password, so set --cassandra-user and --cassandra-password")
	}
	return nil, fmt.Errorf("no answer from %s: %w", cfg.Hosts, err)
}

// signInWatcher sees a refused password or certificate while it is still a typed error.
type signInWatcher struct {
	refused    atomic.Bool
	distrusted atomic.Pointer[error]
}

func (w *signInWatcher) ObserveConnect(c gocql.ObservedConnect) {
	if why := tlsconfig.VerificationError(c.Err); why != nil {
		w.distrusted.Store(&why)
	}
	// The same code also reports that too few nodes are up to check a password.
	if e, ok := errors.AsType[gocql.RequestError](c.Err); ok && e.Code() == gocql.ErrCodeCredentials &&
		!strings.Contains(e.Message(), "Unable to perform authentication") {
		w.refused.Store(true)
	}
}

// survey checks what a role needs before it starts, and returns its datacenter.
func survey(ctx context.Context, cfg Config, log *slog.Logger) (string, error) {
	s, err := connect(cfg, "", "", attemptTimeout, log)
	if err != nil {
		return "", err
	}
	defer s.Close()
	datacenter, err := cfg.localDatacenter(ctx, s.policy.ring())
	if err != nil {
		return "", err
	}
	replication, err := s.replication(ctx, cfg.Keyspace)
	if err != nil {
		return "", err
	}
	if replication == nil {
		return "", link.Misconfigured("Cassandra has no keyspace %q, so run billet migrate first", cfg.Keyspace)
	}
	if _, everywhere := replication["replication_factor"]; !everywhere && replication[datacenter] == "" {
		return "", link.Misconfigured("keyspace %q keeps no replicas in datacenter %q", cfg.Keyspace, datacenter)
	}
	return datacenter, nil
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

// schemaVersion is 0 for a keyspace that was never migrated.
func (s *session) schemaVersion(ctx context.Context, keyspace string) (int, error) {
	var version int
	err := s.Query(`SELECT max(version) FROM ` + keyspace + `.schema_versions WHERE component = 'billet'`).WithContext(ctx).Scan(&version)
	if e, ok := errors.AsType[gocql.RequestError](err); ok && e.Code() == gocql.ErrCodeInvalid {
		return 0, nil // no such table
	}
	return version, plainRefusal(err)
}

func (s *session) checkSchema(ctx context.Context, keyspace string) error {
	version, err := s.schemaVersion(ctx, keyspace)
	if needed := schema.Cassandra.Version(); err == nil && version < needed {
		return link.Misconfigured("keyspace %q is at schema version %d and this billet needs %d, so run billet migrate", keyspace, version, needed)
	}
	return err
}

// plainRefusal marks a missing grant as the operator's to mend.
func plainRefusal(err error) error {
	if e, ok := errors.AsType[gocql.RequestError](err); ok && e.Code() == gocql.ErrCodeUnauthorized {
		return link.Misconfigured("Cassandra denied access: %s", e.Message())
	}
	return err
}

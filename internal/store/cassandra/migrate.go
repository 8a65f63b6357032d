package cassandra

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
	"billet/schema"
)

// Replication is the number of replicas in each datacenter, written dc1=3,dc2=3.
type Replication map[string]int

// UnmarshalText lets a Replication be a flag.
func (r *Replication) UnmarshalText(text []byte) error {
	*r = Replication{}
	for _, part := range strings.FieldsFunc(string(text), func(r rune) bool { return r == ',' || r == '\n' }) {
		name, number, _ := strings.Cut(part, "=")
		replicas, err := strconv.Atoi(strings.TrimSpace(number))
		if err != nil || replicas < 1 {
			return fmt.Errorf("%q is not a datacenter and its number of replicas, as in dc1=3", part)
		}
		(*r)[strings.TrimSpace(name)] = replicas
	}
	return nil
}

func (r Replication) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(r)) {
		parts = append(parts, fmt.Sprintf("%s=%d", name, r[name]))
	}
	return strings.Join(parts, ",")
}

// Migrate creates the keyspace if need be, and brings its schema up to date. It
// is safe to repeat, but Cassandra cannot guard against two running at once. It
// returns the keyspace's replication, which by default is up to three replicas
// in the local datacenter.
func Migrate(ctx context.Context, cfg Config, wanted Replication, log *slog.Logger) (Replication, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	const ddlTimeout = time.Minute
	s, err := connect(cfg, "", "", ddlTimeout, log)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	datacenter, err := cfg.localDatacenter(ctx, s.policy.ring())
	if err != nil {
		return nil, err
	}
	replication, err := s.ensureKeyspace(ctx, cfg.Keyspace, datacenter, wanted)
	if err != nil {
		return nil, err
	}
	inKeyspace, err := connect(cfg, cfg.Keyspace, datacenter, ddlTimeout, log)
	if err != nil {
		return nil, err
	}
	defer inKeyspace.Close()
	return replication, inKeyspace.migrate(ctx, cfg.Keyspace)
}

func (s *session) ensureKeyspace(ctx context.Context, keyspace, datacenter string, wanted Replication) (Replication, error) {
	settings, err := s.replication(ctx, keyspace)
	if err != nil {
		return nil, err
	}
	if settings != nil {
		actual := Replication{}
		for name, value := range settings {
			if replicas, err := strconv.Atoi(value); err == nil {
				actual[name] = replicas
			}
		}
		if len(wanted) > 0 && !maps.Equal(wanted, actual) {
			// New replicas start empty, and would answer 404 until a repair.
			return nil, link.Misconfigured("keyspace %q has the replication %s, which only ALTER KEYSPACE and a repair can safely change to %s", keyspace, actual, wanted)
		}
		return actual, nil
	}

	nodes := s.policy.ring()
	if len(wanted) == 0 {
		wanted = Replication{datacenter: min(3, len(nodes.in(datacenter)))}
	}
	options := "'class': 'NetworkTopologyStrategy'"
	for name, replicas := range wanted {
		switch n := len(nodes.in(name)); {
		case n == 0:
			return nil, link.Misconfigured("Cassandra has no datacenter %q, only %s", name, strings.Join(nodes.datacenters(), " and "))
		case n < replicas:
			// The ring may still be forming, so this is worth waiting on.
			return nil, fmt.Errorf("--replication asks for %d replicas in %s, which has nodes for only %d", replicas, name, n)
		}
		options += fmt.Sprintf(", '%s': %d", strings.ReplaceAll(name, "'", "''"), replicas)
	}
	return wanted, s.define(ctx, "CREATE KEYSPACE IF NOT EXISTS "+keyspace+" WITH replication = {"+options+"}")
}

func (s *session) migrate(ctx context.Context, keyspace string) error {
	version, err := s.schemaVersion(ctx, keyspace)
	if err != nil {
		return err
	}
	for _, m := range schema.Cassandra.After(version) {
		for _, statement := range m.Statements {
			if err := s.define(ctx, statement); err != nil {
				return fmt.Errorf("migration %d: %w", m.Version, err)
			}
		}
		if err := s.Query(`INSERT INTO schema_versions (component, version) VALUES ('billet', ?)`, m.Version).WithContext(ctx).Exec(); err != nil {
			return fmt.Errorf("record migration %d: %w", m.Version, err)
		}
	}
	return nil
}

// define runs DDL. The driver also waits for the nodes to agree, but only logs a failure.
func (s *session) define(ctx context.Context, ddl string) error {
	if err := s.Query(ddl).WithContext(ctx).Exec(); err != nil {
		return plainRefusal(err)
	}
	return s.AwaitSchemaAgreement(ctx)
}

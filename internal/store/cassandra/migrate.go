package cassandra

import (
	"context"
	"errors"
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
	isSeparator := func(c rune) bool { return c == ',' || c == '\n' }
	for _, part := range strings.FieldsFunc(string(text), isSeparator) {
		name, number, _ := strings.Cut(part, "=")
		replicas, err := strconv.Atoi(strings.TrimSpace(number))
		if err != nil || replicas < 1 {
			return fmt.Errorf("%q is not a datacenter and its number of replicas, as in dc1=3", part)
		}
		(*r)[strings.TrimSpace(name)] = replicas
	}
	return nil
}

// String returns the form that UnmarshalText reads.
func (r Replication) String() string {
	var parts []string
	for _, name := range r.datacenters() {
		parts = append(parts, fmt.Sprintf("%s=%d", name, r[name]))
	}
	return strings.Join(parts, ",")
}

// replicationOf reads a keyspace's settings.
func replicationOf(settings map[string]string) Replication {
	r := Replication{}
	for name, value := range settings {
		// The settings also name the strategy's class, which is not a number.
		if replicas, _ := strconv.Atoi(value); replicas > 0 {
			r[name] = replicas
		}
	}
	return r
}

func (r Replication) datacenters() []string { return slices.Sorted(maps.Keys(r)) }

// isSimple reports whether the keyspace has SimpleStrategy, with one factor for the whole cluster.
func (r Replication) isSimple() bool { return r["replication_factor"] > 0 }

// Migrate creates the keyspace if need be, and brings its schema up to date. It
// is safe to repeat, but Cassandra cannot guard against two running at once. It
// returns the keyspace's replication, which by default is up to three replicas
// in the local datacenter.
//
// Unless it is nil, upgradeData is called on the new schema, before any other process can start on that.
func Migrate(ctx context.Context, cfg Config, wanted Replication, upgradeData func(*Store) error, log *slog.Logger) (Replication, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	const ddlTimeout = time.Minute
	// The keyspace may not exist yet, so the first session is bound to none.
	clusterSession, err := connect(cfg, "", "", ddlTimeout, log)
	if err != nil {
		return nil, err
	}
	defer clusterSession.Close()
	datacenter, err := cfg.localDatacenter(ctx, clusterSession.policy.knownNodes())
	if err != nil {
		return nil, err
	}
	replication, err := clusterSession.ensureKeyspace(ctx, cfg.Keyspace, datacenter, wanted)
	if err != nil {
		return nil, err
	}
	cfg.Datacenter = datacenter
	keyspaceSession, err := connect(cfg, cfg.Keyspace, datacenter, ddlTimeout, log)
	if err != nil {
		return nil, err
	}
	defer keyspaceSession.Close()
	return replication, keyspaceSession.migrate(ctx, cfg, upgradeData, log)
}

// ensureKeyspace creates the keyspace unless it exists, and returns its replication.
func (s *session) ensureKeyspace(ctx context.Context, keyspace, datacenter string, wanted Replication) (Replication, error) {
	settings, err := s.replication(ctx, keyspace)
	if err != nil {
		return nil, err
	}
	if settings == nil {
		return s.createKeyspace(ctx, keyspace, datacenter, wanted)
	}
	actual := replicationOf(settings)
	if len(wanted) > 0 && !maps.Equal(wanted, actual) {
		// New replicas start empty, so links would answer 404 until a repair.
		return nil, link.Misconfigured("keyspace %q has the replication %s, which only ALTER KEYSPACE and a repair can safely change to %s", keyspace, actual, wanted)
	}
	return actual, nil
}

func (s *session) createKeyspace(ctx context.Context, keyspace, datacenter string, wanted Replication) (Replication, error) {
	nodes := s.policy.knownNodes()
	if len(wanted) == 0 {
		wanted = Replication{datacenter: min(3, len(nodes.in(datacenter)))}
	}
	options := "'class': 'NetworkTopologyStrategy'"
	for name, replicas := range wanted {
		available := len(nodes.in(name))
		if available == 0 {
			return nil, link.Misconfigured("Cassandra has no datacenter %q, only %s", name, strings.Join(nodes.datacenters(), " and "))
		}
		if available < replicas {
			// More nodes may still be joining. So this is not a SetupError, and the caller tries again.
			return nil, fmt.Errorf("--replication asks for %d replicas in %s, which has nodes for only %d", replicas, name, available)
		}
		options += fmt.Sprintf(", '%s': %d", strings.ReplaceAll(name, "'", "''"), replicas)
	}
	return wanted, s.changeSchema(ctx, "CREATE KEYSPACE IF NOT EXISTS "+keyspace+" WITH replication = {"+options+"}")
}

// migrate records the new version last, so that after an interruption no process starts, and the next run does what is left.
func (s *session) migrate(ctx context.Context, cfg Config, upgradeData func(*Store) error, log *slog.Logger) error {
	version, err := s.schemaVersion(ctx, cfg.Keyspace)
	switch {
	case err != nil:
		return err
	case version == schema.Cassandra.Version():
		return s.dropOldIndex(ctx)
	case version > schema.Cassandra.Version():
		return errOtherSchema(cfg.Keyspace, version)
	}
	for _, migration := range schema.Cassandra.After(version) {
		for _, statement := range migration.Statements {
			if err := s.changeSchema(ctx, statement); err != nil {
				return fmt.Errorf("migration %d: %w", migration.Version, err)
			}
		}
	}
	migrated, err := open(ctx, cfg, 0, log, nil)
	if err != nil {
		return err
	}
	if version < siteRecordsApartSince {
		err = migrated.moveSiteRecords(ctx)
	}
	if err == nil && 0 < version && version < visitedSince {
		_, err = unlisted.Add(ctx, migrated, unlistedRows{})
		err = errors.Join(err, migrated.listOpenDays(ctx))
	}
	if err == nil && upgradeData != nil {
		err = upgradeData(migrated)
	}
	if err := errors.Join(err, migrated.Close()); err != nil {
		return err
	}
	if err := s.Query(`INSERT INTO schema_versions (component, version) VALUES ('billet', ?)`, schema.Cassandra.Version()).WithContext(ctx).Exec(); err != nil {
		return err
	}
	return s.dropOldIndex(ctx)
}

// dropOldIndex comes after the version is recorded, because until then a second run repeats migrations that alter these tables.
func (s *session) dropOldIndex(ctx context.Context) error {
	return errors.Join(s.changeSchema(ctx, `DROP TABLE IF EXISTS link_index`), s.changeSchema(ctx, `DROP TABLE IF EXISTS link_index_minutes`))
}

// changeSchema runs DDL, and waits until all nodes agree on the schema. The driver
// waits for that too, but only logs a failure.
func (s *session) changeSchema(ctx context.Context, ddl string) error {
	if err := s.Query(ddl).WithContext(ctx).Exec(); err != nil {
		return explainDenied(err)
	}
	return s.AwaitSchemaAgreement(ctx)
}

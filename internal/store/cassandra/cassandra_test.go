package cassandra_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/creator/creatortest"
	"billet/internal/checkup"
	"billet/internal/clicks/clickstest"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra"
	"billet/internal/store/storetest"
	"billet/schema"
	"billet/test/testbed"
)

var (
	bed   *testbed.Bed
	quiet = slog.New(slog.DiscardHandler)

	// The node has the default commit log, which a creator must warn of.
	startNode = sync.OnceValues(func() (*testbed.Cassandra, error) {
		node, err := bed.Cassandra(testbed.CassandraOptions{Nodes: 1, Passwords: true, CommitLog: "periodic"})
		if err == nil {
			err = node.Start()
		}
		if err == nil {
			_, err = cassandra.Migrate(context.Background(), node.Config("billet"), nil, nil, quiet)
		}
		return node, err
	})
)

func TestMain(m *testing.M) { testbed.Main(m, &bed) }

func node(t *testing.T) *testbed.Cassandra {
	t.Helper()
	testbed.NeedServers(t)
	n, err := startNode()
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func open(t *testing.T) *cassandra.Store { return openKeyspace(t, "billet") }

func openKeyspace(t *testing.T, keyspace string) *cassandra.Store {
	t.Helper()
	s, err := cassandra.Open(t.Context(), node(t).Config(keyspace), quiet, prometheus.NewRegistry())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestCassandraKeepsTheContract(t *testing.T) {
	storetest.Run(t, open(t))
	if output := node(t).Nodes[0].Output(); strings.Contains(output, "Unlogged batch covering") || strings.Contains(output, "exceeding specified threshold") {
		t.Error("the server warned about the size of a batch")
	}
}

// It has a keyspace of its own, because other tests leave rows that cannot be summed.
func TestEveryNumberOfAReportAgreesForAnyRangeAndZone(t *testing.T) {
	if _, err := cassandra.Migrate(t.Context(), node(t).Config("reports"), nil, nil, quiet); err != nil {
		t.Fatal(err)
	}
	s := openKeyspace(t, "reports")
	clickstest.CheckAgreement(t, s)
	creatortest.CheckReports(t, s)
}

func TestMigratingAgainKeepsTheLinks(t *testing.T) {
	s, l := open(t), storetest.NewLink()
	if _, err := storetest.Put(t.Context(), s, l); err != nil {
		t.Fatal(err)
	}
	replication, err := cassandra.Migrate(t.Context(), node(t).Config("billet"), cassandra.Replication{"dc1": 1}, nil, quiet)
	if err != nil || replication.String() != "dc1=1" {
		t.Fatalf("got %v, %v", replication, err)
	}
	if held, err := s.Link(t.Context(), l.Ref); held.ID != l.ID {
		t.Errorf("got %+v, %v", held, err)
	}
}

// execute runs CQL as the superuser.
func execute(t *testing.T, keyspace string, statements ...string) {
	t.Helper()
	if err := node(t).Exec(keyspace, statements...); err != nil {
		t.Fatal(err)
	}
}

func TestALinkOfSchemaVersion1OpensAfterMigrating(t *testing.T) {
	execute(t, "", `CREATE KEYSPACE first WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 1}`)
	execute(t, "first", append(schema.Cassandra.After(0)[0].Statements, `INSERT INTO schema_versions (component, version) VALUES ('billet', 1)`,
		`INSERT INTO links (domain, key, id, version, stamp, request, url, status, custom, owner, created_at) VALUES ('', 'old',
			0x01000000000000000000000000000000, 3, 0x00000000000000000000000000000000, 0x00000000000000000000000000000000, 'https://example.com/', 301, true, 'shop', 1000)`)...)
	// The second run repeats every migration that the first has applied.
	interrupted := errors.New("interrupted")
	if _, err := cassandra.Migrate(t.Context(), node(t).Config("first"), nil, func(*cassandra.Store) error { return interrupted }, quiet); !errors.Is(err, interrupted) {
		t.Fatal(err)
	}
	if _, err := cassandra.Migrate(t.Context(), node(t).Config("first"), nil, nil, quiet); err != nil {
		t.Fatal(err)
	}
	s, err := cassandra.Open(t.Context(), node(t).Config("first"), quiet, prometheus.NewRegistry())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	storetest.HasFirstLink(t, s)
}

func TestAWrongSettingGetsOnePlainSentence(t *testing.T) {
	good := node(t).Config("billet")
	execute(t, "", `CREATE KEYSPACE bare WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 1}`)

	for want, spoil := range map[string]func(*cassandra.Config){
		`Cassandra has no datacenter "dc2", only dc1`:                                                                                        func(c *cassandra.Config) { c.Datacenter = "dc2" },
		`Cassandra refused the password of user "cassandra"`:                                                                                 func(c *cassandra.Config) { c.Password = "wrong" },
		`Cassandra wants a password, so set --cassandra-user and --cassandra-password`:                                                       func(c *cassandra.Config) { c.User = "" },
		`Cassandra has no keyspace "absent", so run billet migrate first`:                                                                    func(c *cassandra.Config) { c.Keyspace = "absent" },
		`keyspace "bare" is at schema version 0 and this billet needs ` + fmt.Sprint(schema.Cassandra.Version()) + `, so run billet migrate`: func(c *cassandra.Config) { c.Keyspace = "bare" },
		`--cassandra takes host[:port],... and "db:cql" is not one`:                                                                          func(c *cassandra.Config) { c.Hosts = "db:cql" },
	} {
		cfg := good
		spoil(&cfg)
		_, err := cassandra.Open(t.Context(), cfg, quiet, prometheus.NewRegistry())
		if got, _ := errors.AsType[link.SetupError](err); string(got) != want {
			t.Errorf("got %v, want %s", err, want)
		}
		expectFindings(t, cfg, want)
	}

	for _, c := range []struct {
		keyspace    string
		replication cassandra.Replication
		want        string
	}{
		{"fresh", cassandra.Replication{"dc1": 3}, "which has nodes for only 1"},
		{"fresh", cassandra.Replication{"east": 1}, `no datacenter "east"`},
		{"billet", cassandra.Replication{"dc1": 2}, "has the replication dc1=1"},
		{"a; DROP", nil, "--keyspace must be"},
	} {
		_, err := cassandra.Migrate(t.Context(), node(t).Config(c.keyspace), c.replication, nil, quiet)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a sentence with %q", err, c.want)
		}
	}
}

// The node applies the write once it thaws, long after that attempt has timed
// out, so the repeat loses to it.
func TestATransactionThatTimedOutRecognisesItsOwnWrite(t *testing.T) {
	s, l := open(t), storetest.NewLink()
	if _, err := storetest.Put(t.Context(), s, storetest.NewLink()); err != nil { // prepares the statement
		t.Fatal(err)
	}
	server := node(t).Nodes[0]
	server.Freeze()
	thawed := time.AfterFunc(3*time.Second, server.Thaw)
	defer thawed.Stop()
	if held, err := storetest.Put(t.Context(), s, l); err != nil || held.WriteID != l.WriteID {
		t.Errorf("got %+v, %v; want the link that was put", held, err)
	}
}

func TestASlowReadDoesNotFailForWantOfANodeToSpeculateOn(t *testing.T) {
	s, server := open(t), node(t).Nodes[0]
	server.Freeze()
	thawed := time.AfterFunc(1500*time.Millisecond, server.Thaw)
	defer thawed.Stop()
	defer server.Thaw()
	if _, err := s.Link(t.Context(), storetest.NewLink().Ref); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %v, want the node's answer", err)
	}
}

func TestANodeThatDoesNotSyncItsCommitLogIsReported(t *testing.T) {
	s, reg := open(t), prometheus.NewRegistry()
	go s.WatchCommitLog(t.Context(), reg)
	err := testbed.Eventually(t.Context(), time.Minute, func() error {
		metrics, err := reg.Gather()
		if len(metrics) != 1 || metrics[0].GetMetric()[0].GetGauge().GetValue() != 1 {
			return errors.Join(err, fmt.Errorf("the metrics are %v", metrics))
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func expectFindings(t *testing.T, cfg cassandra.Config, wanted ...string) []checkup.Clock {
	t.Helper()
	found, clocks := cassandra.Examine(t.Context(), cfg)
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(found), want) {
			t.Errorf("the doctor found %v, and not %q", found, want)
		}
	}
	return clocks
}

func TestTheDoctorNamesWhatIsWrongWithANodeAndItsKeyspace(t *testing.T) {
	clocks := expectFindings(t, node(t).Config("billet"), "{ok schema", "{warning replication dc1", "{wrong commit log")
	if len(clocks) != 1 || clocks[0].Least > time.Second || clocks[0].Most < -time.Second {
		t.Errorf("the node has this machine's clock, which was read as %v", clocks)
	}
	execute(t, "", `CREATE KEYSPACE thin WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 3}`)
	expectFindings(t, node(t).Config("thin"), "{wrong replication dc1 has a replication factor of 3", "{wrong commit log")
}

func TestTheTokenOfALinkIsTheServers(t *testing.T) {
	s := open(t)
	for _, domain := range []string{"", "go.example.com"} {
		l := storetest.NewLink()
		l.Domain = domain
		if _, err := storetest.Put(t.Context(), s, l); err != nil {
			t.Fatal(err)
		}
		// Of so many parts, a link's own holds no other.
		const parts = 1 << 30
		part := store.Part{Index: int((uint64(cassandra.LinkToken(l.Ref)) + 1<<63) >> 34), Of: parts}
		var found []link.Link
		err := s.WalkLinks(t.Context(), part, "", func(page []link.Link, _ store.Checkpoint) error {
			found = append(found, page...)
			return nil
		})
		if len(found) != 1 || found[0].Ref != l.Ref {
			t.Errorf("at the token of %s are %v, %v", l.Ref, found, err)
		}
	}
}

func TestNoProcessStartsAfterAMigrationThatWasInterruptedOrOnANewerSchema(t *testing.T) {
	cfg, interrupted := node(t).Config("interrupted"), errors.New("interrupted")
	expectRefusal := func(want string) {
		t.Helper()
		if _, err := cassandra.Open(t.Context(), cfg, quiet, nil); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := cassandra.Migrate(t.Context(), cfg, nil, func(*cassandra.Store) error { return interrupted }, quiet); !errors.Is(err, interrupted) {
		t.Fatal(err)
	}
	expectRefusal("so run billet migrate")

	// The copy of the blocks lacks one, and has another that was lifted.
	listed := link.Block{Host: "listed.test"}
	shard := int(link.DigestOf(listed.Name())[0]) % 16
	execute(t, cfg.Keyspace,
		fmt.Sprintf(`INSERT INTO records (kind, shard, name, body) VALUES ('block', %d, '%s', '{"host":"listed.test"}')`, shard, listed.Name()),
		`INSERT INTO site_records (kind, shard, name, body) VALUES ('block', 0, 'lifted', '{"host":"lifted.test"}')`)
	if _, err := cassandra.Migrate(t.Context(), cfg, nil, nil, quiet); err != nil {
		t.Fatal(err)
	}
	if blocks, err := store.Blocks.All(t.Context(), openKeyspace(t, cfg.Keyspace)); len(blocks) != 1 || blocks[0].Host != listed.Host {
		t.Errorf("the blocks are %v, %v", blocks, err)
	}

	execute(t, cfg.Keyspace, `INSERT INTO schema_versions (component, version) VALUES ('billet', 999)`)
	expectRefusal("so run a newer billet")
}

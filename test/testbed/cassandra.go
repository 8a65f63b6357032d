package testbed

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/store/cassandra"
)

const cassandraVersion = "5.0.9"

// CassandraOptions says what ring to start.
type CassandraOptions struct {
	Nodes int
	// Datacenters is over how many the nodes are spread, in equal groups from dc1 on. It is 1 if it is 0.
	Datacenters int
	// CommitLog is the setting commitlog_sync. It is batch if it is empty.
	CommitLog string
	// Passwords makes clients sign in. The superuser is cassandra, password cassandra.
	Passwords bool
	// TLS, unless nil, makes clients use it.
	TLS *Certificate
}

// Cassandra is a ring, in datacenter dc1 unless told otherwise. Node N listens on 127.0.0.N.
type Cassandra struct {
	Nodes        []*Process
	options      CassandraOptions
	clientPort   int
	gossipPort   int
	paxosVariant string
}

// Cassandra prepares a ring, fetching the server if need be. Start starts it.
func (b *Bed) Cassandra(options CassandraOptions) (*Cassandra, error) {
	java, err := b.java17()
	if err != nil {
		return nil, err
	}
	jars, err := b.cached("cassandra-"+cassandraVersion, b.fetchCassandra)
	if err != nil {
		return nil, err
	}
	c := &Cassandra{options: options, clientPort: b.Port(), gossipPort: b.Port(), paxosVariant: "v2"}
	for i := range options.Nodes {
		dir, err := b.Folder("cassandra")
		if err != nil {
			return nil, err
		}
		if err := c.configure(dir, i); err != nil {
			return nil, err
		}
		c.Nodes = append(c.Nodes, b.Process(dir, append([]string{java}, c.jvmArguments(dir, jars)...)...))
	}
	return c, nil
}

// Start starts the nodes that are not running, and waits until every node sees
// every other as up. An open port is not enough: the first writes would fail.
func (c *Cassandra) Start() error {
	for _, node := range c.Nodes {
		if err := node.Launch(); err != nil {
			return err
		}
	}
	for i, node := range c.Nodes {
		if err := node.Await(3*time.Minute, func() error { return c.ready(i) }); err != nil {
			return err
		}
		// The log announces the port before it is open.
		if err := node.AwaitPort(c.Addresses()[i]); err != nil {
			return err
		}
	}
	return nil
}

// ready judges a node by its log.
func (c *Cassandra) ready(i int) error {
	node := c.Nodes[i]
	if err := node.Said("Starting listening for CQL clients"); err != nil {
		return err
	}
	// Only the first node's first start creates the superuser.
	if c.options.Passwords && i == 0 && !strings.Contains(node.Output(), "Created default superuser") {
		return errors.New("there is no superuser yet")
	}
	log := node.outputSinceStart()
	for peer := range c.Nodes {
		state := fmt.Sprintf("/%s:%d is now ", nodeAddress(peer), c.gossipPort)
		if peer != i && strings.LastIndex(log, state+"UP") <= strings.LastIndex(log, state+"DOWN") {
			return fmt.Errorf("it does not see %s as up", c.Nodes[peer].Name)
		}
	}
	return nil
}

// Stop stops every node cleanly, all at once.
func (c *Cassandra) Stop() {
	var stopping sync.WaitGroup
	for _, node := range c.Nodes {
		stopping.Go(func() { _ = node.Stop() }) // Java exits with the signal's status
	}
	stopping.Wait()
}

// Kill is kill -9 of every node, in the same instant.
func (c *Cassandra) Kill() {
	c.Freeze()
	for _, node := range c.Nodes {
		node.Kill()
	}
}

// Freeze freezes every node.
func (c *Cassandra) Freeze() {
	for _, node := range c.Nodes {
		node.Freeze()
	}
}

// Thaw undoes Freeze.
func (c *Cassandra) Thaw() {
	for _, node := range c.Nodes {
		node.Thaw()
	}
}

// SetPaxosVariant chooses how the nodes run transactions, from their next start.
// A new ring has v2, though Cassandra's default is v1.
func (c *Cassandra) SetPaxosVariant(variant string) (err error) {
	c.paxosVariant = variant
	for i, node := range c.Nodes {
		err = errors.Join(err, c.configure(filepath.Dir(node.Log), i))
	}
	return err
}

// Config returns the store's settings for a keyspace on this ring.
func (c *Cassandra) Config(keyspace string) cassandra.Config {
	cfg := cassandra.Config{Hosts: c.addresses(c.clientPort), Keyspace: keyspace}
	if c.options.Passwords {
		cfg.User, cfg.Password = "cassandra", "cassandra"
	}
	if c.options.TLS != nil {
		cfg.CA = c.options.TLS.Authority
	}
	return cfg
}

// Exec runs statements in a keyspace, or "" for none, as the superuser if there is one.
func (c *Cassandra) Exec(keyspace string, statements ...string) error {
	return c.ExecAs("cassandra", "cassandra", keyspace, statements...)
}

// ExecAs runs statements as a user, until one fails.
func (c *Cassandra) ExecAs(user, password, keyspace string, statements ...string) error {
	cluster := gocql.NewCluster(c.Addresses()...)
	cluster.Keyspace, cluster.ProtoVersion, cluster.Timeout = keyspace, 4, time.Minute
	cluster.Authenticator = gocql.PasswordAuthenticator{Username: user, Password: password}
	if c.options.TLS != nil {
		cluster.SslOpts = &gocql.SslOptions{CaPath: c.options.TLS.Authority, EnableHostVerification: true}
	}
	session, err := cluster.CreateSession()
	if err != nil {
		return err
	}
	defer session.Close()
	for _, statement := range statements {
		if err := session.Query(statement).Exec(); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// Hosts is the value of --cassandra.
func (c *Cassandra) Hosts() string { return c.addresses(c.clientPort) }

// Addresses lists where each node answers clients.
func (c *Cassandra) Addresses() []string { return strings.Split(c.Hosts(), ",") }

// DatacenterOf counts both nodes and datacenters from 0.
func (c *Cassandra) DatacenterOf(node int) int {
	return node * max(1, c.options.Datacenters) / c.options.Nodes
}

func nodeAddress(node int) string { return fmt.Sprintf("127.0.0.%d", node+1) }

func (c *Cassandra) addresses(port int) string {
	var all []string
	for node := range c.options.Nodes {
		all = append(all, fmt.Sprintf("%s:%d", nodeAddress(node), port))
	}
	return strings.Join(all, ",")
}

func commitLogSettings() map[string]string {
	return map[string]string{
		"batch":    "commitlog_sync: batch\n",
		"group":    "commitlog_sync: group\ncommitlog_sync_group_window: 2ms\n",
		"periodic": "commitlog_sync: periodic\ncommitlog_sync_period: 10s\n",
	}
}

func (c *Cassandra) configure(dir string, node int) error {
	const tokensPerNode = 16
	// Fixed, interleaved tokens let the nodes start together.
	var tokens []string
	for i := range tokensPerNode {
		offset := uint64(i*c.options.Nodes+node) * (math.MaxUint64 / uint64(tokensPerNode*c.options.Nodes))
		tokens = append(tokens, strconv.FormatInt(int64(offset)+math.MinInt64+1, 10))
	}
	yaml := fmt.Sprintf(`cluster_name: billet
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: GossipingPropertyFileSnitch
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters: [{seeds: "%s"}]
listen_address: %s
rpc_address: %[2]s
native_transport_port: %d
storage_port: %d
num_tokens: %d
initial_token: "%s"
auto_bootstrap: false
auto_snapshot: false
`, c.addresses(c.gossipPort), nodeAddress(node), c.clientPort, c.gossipPort, tokensPerNode, strings.Join(tokens, ","))
	datacenter := fmt.Sprint("dc", 1+c.DatacenterOf(node))
	commitLog, known := commitLogSettings()[cmp.Or(c.options.CommitLog, "batch")]
	if !known {
		return fmt.Errorf("the commit log is synced by batch, group or periodic, not %q", c.options.CommitLog)
	}
	yaml += commitLog
	yaml += "paxos_variant: " + c.paxosVariant + "\n"
	if c.options.Passwords {
		yaml += "authenticator: PasswordAuthenticator\nauthorizer: CassandraAuthorizer\n"
	}
	if c.options.TLS != nil {
		yaml += fmt.Sprintf(`client_encryption_options:
  enabled: true
  optional: false
  ssl_context_factory: {class_name: org.apache.cassandra.security.PEMBasedSslContextFactory}
  keystore: %q
  truststore: %q
`, c.options.TLS.Bundle, c.options.TLS.Authority)
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "cassandra.yaml"), []byte(yaml), 0o600),
		os.WriteFile(filepath.Join(dir, "cassandra-rackdc.properties"), []byte("dc="+datacenter+"\nrack=rack1\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "logback.xml"), []byte(`<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%date %level %msg%n</pattern></encoder></appender>
  <root level="INFO"><appender-ref ref="out"/></root>
</configuration>`), 0o600),
	)
}

func (c *Cassandra) jvmArguments(dir, jars string) []string {
	args := []string{
		"-Xms1g", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-javaagent:" + filepath.Join(jars, "jamm-0.4.0.jar"),
		"-Dcassandra.storagedir=" + dir, "-Djava.io.tmpdir=" + dir, "-Dcassandra-foreground=yes", "-Dio.netty.tryReflectionSetAccessible=true",
		"-Dcassandra.skip_wait_for_gossip_to_settle=0", "-Dcassandra.ring_delay_ms=1000",
		"-Dcassandra.shutdown_announce_in_ms=0",
	}
	if c.options.Passwords {
		// Only where it is needed: this delay is also the pause between tries, so a node that lacks its peers would spin.
		args = append(args, "-Dcassandra.superuser_setup_delay_ms=0")
	}
	for pkg := range strings.FieldsSeq(`java.base/jdk.internal.misc java.base/java.lang.ref java.management/com.sun.jmx.remote.security
		java.management.rmi/com.sun.jmx.remote.internal.rmi java.rmi/sun.rmi.registry java.rmi/sun.rmi.server java.sql/java.sql`) {
		args = append(args, "--add-exports="+pkg+"=ALL-UNNAMED")
	}
	for pkg := range strings.FieldsSeq(`java.io java.nio java.lang java.lang.reflect java.util java.util.concurrent
		java.util.concurrent.atomic sun.nio.ch jdk.internal.ref jdk.internal.misc`) {
		args = append(args, "--add-opens=java.base/"+pkg+"=ALL-UNNAMED")
	}
	return append(args, "-cp", dir+":"+filepath.Join(jars, "*"), "org.apache.cassandra.service.CassandraDaemon")
}

// fetchCassandra takes the server from Maven, where Apache publishes it.
func (b *Bed) fetchCassandra(dir string) error {
	mvn, err := Find("mvn")
	if err != nil {
		return err
	}
	pom := filepath.Join(b.Dir, "pom.xml")
	if err := os.WriteFile(pom, []byte(`<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>billet</groupId><artifactId>testbed</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.apache.cassandra</groupId><artifactId>cassandra-all</artifactId><version>`+cassandraVersion+`</version>
  </dependency></dependencies>
</project>`), 0o600); err != nil {
		return err
	}
	_, err = b.Output(mvn, "--batch-mode", "--quiet", "--file", pom,
		"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory="+dir)
	return err
}

// java17 finds Java 17, since this Cassandra runs on no newer one.
func (b *Bed) java17() (string, error) {
	installed, _ := filepath.Glob("/usr/lib/jvm/*17*/bin/java") // the pattern is well formed
	for _, java := range append([]string{filepath.Join(os.Getenv("JAVA_HOME"), "bin", "java"), "java"}, installed...) {
		if version, _ := b.Output(java, "-version"); strings.Contains(version, `version "17`) {
			return java, nil
		}
	}
	return "", errors.New("no Java 17 is installed, and Cassandra runs on no newer one; tools/install-packages.sh names its package")
}

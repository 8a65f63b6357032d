package cassandra

import (
	"context"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/tlsconfig"
)

// Config says how to reach Cassandra.
type Config struct {
	Hosts      string `name:"cassandra" env:"BILLET_CASSANDRA" placeholder:"HOSTS" help:"Cassandra contact points, as host[:port],..."`
	Keyspace   string `env:"BILLET_KEYSPACE" default:"billet" help:"The Cassandra keyspace."`
	Datacenter string `env:"BILLET_DATACENTER" placeholder:"NAME" help:"The local datacenter (default: the contact points')."`
	User       string `name:"cassandra-user" env:"BILLET_CASSANDRA_USER" placeholder:"NAME" help:"The Cassandra role to sign in as."`
	Password   string `name:"cassandra-password" env:"BILLET_CASSANDRA_PASSWORD" secret:"" type:"line" placeholder:"SECRET" help:"That role's password."`
	TLS        bool   `name:"cassandra-tls" env:"BILLET_CASSANDRA_TLS" help:"Use TLS, and verify each node's certificate. Either of the next two flags implies it."`
	CA         string `name:"cassandra-ca" env:"BILLET_CASSANDRA_CA" placeholder:"FILE" help:"The authorities that sign the nodes' certificates, in PEM (default: the system's)."`
	ServerName string `name:"cassandra-server-name" env:"BILLET_CASSANDRA_SERVER_NAME" placeholder:"NAME" help:"The name in every node's certificate (default: each node's own address)."`
}

var validKeyspace = regexp.MustCompile(`^[a-z][a-z0-9_]{0,47}$`)

func (c Config) contactPoints() []string {
	return strings.FieldsFunc(c.Hosts, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// tlsOptions returns nil if TLS is off.
func (c Config) tlsOptions() (*gocql.SslOptions, error) {
	if !c.TLS && c.CA == "" && c.ServerName == "" {
		return nil, nil
	}
	cfg, err := tlsconfig.Load("--cassandra-ca", c.CA)
	if err != nil {
		return nil, err
	}
	cfg.ServerName = c.ServerName
	return &gocql.SslOptions{Config: cfg, EnableHostVerification: true}, nil
}

func (c Config) check() error {
	if len(c.contactPoints()) == 0 {
		return link.Misconfigured("--cassandra is required")
	}
	for _, contact := range c.contactPoints() {
		_, port, err := net.SplitHostPort(contact)
		if err != nil {
			continue // the port is optional
		}
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return link.Misconfigured("--cassandra takes host[:port],... and %q is not one", contact)
		}
	}
	if !validKeyspace.MatchString(c.Keyspace) {
		return link.Misconfigured("--keyspace must be up to 48 small letters, digits and underscores that start with a letter, not %q", c.Keyspace)
	}
	return nil
}

// localDatacenter decides which datacenter to work in: the configured one, or the
// only one, or the one that all the contact points are in. It checks a configured
// name, because the driver would silently accept a misspelt one.
func (c Config) localDatacenter(ctx context.Context, nodes nodeList) (string, error) {
	names := nodes.datacenters()
	if c.Datacenter != "" {
		if !slices.Contains(names, c.Datacenter) {
			return "", link.Misconfigured("Cassandra has no datacenter %q, only %s", c.Datacenter, strings.Join(names, " and "))
		}
		return c.Datacenter, nil
	}
	if len(names) == 1 {
		return names[0], nil
	}
	var contacted nodeList
	for _, contact := range c.contactPoints() {
		host, _ := link.SplitHost(contact)
		// A name that does not resolve says nothing about the datacenter, so it is skipped.
		addresses, _ := net.DefaultResolver.LookupIP(ctx, "ip", strings.Trim(host, "[]"))
		for _, node := range nodes {
			if slices.ContainsFunc(addresses, node.ConnectAddress().Equal) {
				contacted = append(contacted, node)
			}
		}
	}
	if found := contacted.datacenters(); len(found) == 1 {
		return found[0], nil
	}
	return "", link.Misconfigured("the contact points do not tell which of %s is local, so name it with --datacenter", strings.Join(names, " and "))
}

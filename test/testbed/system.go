package testbed

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
)

// System is a whole Billet: one process on SQLite, or a cluster.
type System struct {
	Token       string // the admin's
	Creators    []*Billet
	Redirectors []*Billet

	// These are empty in a single process.
	TicketSecret string
	Tickets      []*Billet
	MySQL        []*MySQL
	Cassandra    *Cassandra

	Balancer *HAProxy // nil unless the cluster is Balanced
	// Only a Secure cluster has these. All of its database users share Password.
	Certificate *Certificate
	Password    string
}

// ClusterOptions says what cluster to start.
type ClusterOptions struct {
	Nodes     int    // of Cassandra
	CommitLog string // as in CassandraOptions
	// Secure has the databases insist on TLS, and gives each role a user with the
	// grants in deploy/grants. It needs Nodes to be 1, since the certificate names one address.
	Secure bool
	// Balanced puts HAProxy in front.
	Balanced bool

	RedirectorFlags, CreatorFlags []string
}

// Database is the name of a cluster's keyspace, and of its MySQL databases.
const Database = "billet"

// Single starts billet serve.
func (b *Bed) Single(args ...string) (*System, error) {
	s := &System{Token: rand.Text()}
	p, err := b.Billet("serve", append([]string{"--admin-token", s.Token}, args...)...)
	if err != nil {
		return nil, err
	}
	s.Creators, s.Redirectors = []*Billet{p}, []*Billet{p}
	return s, p.Start()
}

// Cluster starts a Cassandra ring, and two each of MySQL, the ticket service,
// the creator and the redirector.
func (b *Bed) Cluster(options ClusterOptions) (*System, error) {
	s := &System{Token: rand.Text(), TicketSecret: rand.Text(), MySQL: make([]*MySQL, 2)}
	if err := b.startDatabases(s, options); err != nil {
		return nil, err
	}
	if err := b.migrate(s, options); err != nil {
		return nil, err
	}
	var err error
	var balanced []string
	if options.Balanced {
		if s.Balancer, err = b.HAProxy(); err != nil {
			return nil, err
		}
		balanced = []string{"--base-url", s.Balancer.Public, "--trusted-proxy", "127.0.0.1/32", "--drain", "3s"}
	}
	secret := []string{"--ticket-secret", s.TicketSecret}
	if s.Tickets, err = b.prepareTwo("ticket", s.MySQLFlags("ticket"), secret); err != nil {
		return nil, err
	}
	if s.Redirectors, err = b.prepareTwo("redirector", s.CassandraFlags("redirector"), balanced, options.RedirectorFlags); err != nil {
		return nil, err
	}
	s.Creators, err = b.prepareTwo("creator", s.CassandraFlags("creator"), secret,
		[]string{"--ticket", s.Tickets[0].Ticket, "--ticket", s.Tickets[1].Ticket, "--base-url", s.Redirectors[0].Public, "--admin-token", s.Token}, balanced, options.CreatorFlags)
	if err != nil {
		return nil, err
	}
	if options.Balanced {
		s.Balancer.Balance(s)
	}
	return s, s.Start()
}

func (b *Bed) startDatabases(s *System, options ClusterOptions) (err error) {
	if options.Secure {
		if s.Certificate, err = b.Certificate(); err != nil {
			return err
		}
	}
	if s.Cassandra, err = b.Cassandra(CassandraOptions{Nodes: options.Nodes, CommitLog: options.CommitLog, Passwords: options.Secure, TLS: s.Certificate}); err != nil {
		return err
	}
	for i := range s.MySQL {
		if s.MySQL[i], err = b.mysql(s.Certificate); err != nil {
			return err
		}
	}
	fmt.Fprintf(b.Progress, "Starting Cassandra %s (nodes: %d), and 2 servers of MySQL %s\n", cassandraVersion, options.Nodes, s.MySQL[0].Version)
	return s.Start()
}

func (b *Bed) migrate(s *System, options ClusterOptions) error {
	binary, err := b.Binary()
	if err != nil {
		return err
	}
	if options.Secure {
		if err := errors.Join(s.createUsers(), s.grant("before-migrate")); err != nil {
			return err
		}
	}
	command := []string{"migrate", "--replication", fmt.Sprintf("dc1=%d", min(3, options.Nodes))}
	if _, err := b.Output(binary, slices.Concat(command, s.CassandraFlags("migrate"), s.MySQLFlags("migrate"))...); err != nil {
		return err
	}
	if options.Secure {
		return s.grant("after-migrate")
	}
	return nil
}

// prepareTwo prepares two processes of a role.
func (b *Bed) prepareTwo(role string, flags ...[]string) ([]*Billet, error) {
	first, firstErr := b.Billet(role, slices.Concat(flags...)...)
	second, secondErr := b.Billet(role, slices.Concat(flags...)...)
	return []*Billet{first, second}, errors.Join(firstErr, secondErr)
}

// Start starts whatever is not running, and waits until everything is ready.
func (s *System) Start() error {
	var databases errgroup.Group
	if s.Cassandra != nil {
		databases.Go(s.Cassandra.Start)
	}
	for _, m := range s.MySQL {
		databases.Go(m.Start)
	}
	if err := databases.Wait(); err != nil {
		return err
	}
	for _, p := range slices.Concat(s.Tickets, s.Creators, s.Redirectors) {
		if err := p.Start(); err != nil {
			return err
		}
	}
	if s.Balancer != nil {
		return s.Balancer.Start()
	}
	return nil
}

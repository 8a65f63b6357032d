package testbed

import (
	"crypto/rand"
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
	Tickets   []*Billet
	MySQL     []*MySQL
	Cassandra *Cassandra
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
func (b *Bed) Cluster(ring CassandraOptions) (*System, error) {
	s := &System{Token: rand.Text(), MySQL: make([]*MySQL, 2)}
	var err error
	if s.Cassandra, err = b.Cassandra(ring); err != nil {
		return nil, err
	}
	for i := range s.MySQL {
		if s.MySQL[i], err = b.MySQL(); err != nil {
			return nil, err
		}
	}
	binary, err := b.Binary()
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(b.Progress, "Starting %d nodes of Cassandra %s, and 2 servers of MySQL %s\n", ring.Nodes, cassandraVersion, s.MySQL[0].Version)
	if err := s.Start(); err != nil {
		return nil, err
	}
	store := []string{"--cassandra", s.Cassandra.Hosts()}
	mysql := []string{"--mysql", s.MySQL[0].DSN(Database), "--mysql", s.MySQL[1].DSN(Database)}
	if _, err := b.Output(binary, slices.Concat([]string{"migrate", "--replication", fmt.Sprintf("dc1=%d", min(3, ring.Nodes))}, store, mysql)...); err != nil {
		return nil, err
	}

	secret := []string{"--ticket-secret", rand.Text()}
	if s.Tickets, err = b.pair("ticket", mysql, secret); err != nil {
		return nil, err
	}
	if s.Redirectors, err = b.pair("redirector", store); err != nil {
		return nil, err
	}
	s.Creators, err = b.pair("creator", store, secret,
		[]string{"--ticket", s.Tickets[0].Ticket, "--ticket", s.Tickets[1].Ticket, "--base-url", s.Redirectors[0].Public, "--admin-token", s.Token})
	if err != nil {
		return nil, err
	}
	return s, s.Start()
}

func (b *Bed) pair(role string, flags ...[]string) (pair []*Billet, err error) {
	pair = make([]*Billet, 2)
	for i := 0; i < len(pair) && err == nil; i++ {
		pair[i], err = b.Billet(role, slices.Concat(flags...)...)
	}
	return pair, err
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
	return nil
}

package main

import (
	"crypto/rand"
	"errors"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/store/cassandra"
)

// bareDriver is gocql with nothing of Billet around it, set up to be as fast as it can.
type bareDriver struct{ *gocql.Session }

func openBareDriver(cfg cassandra.Config) (bareDriver, error) {
	cluster := gocql.NewCluster(cfg.Hosts)
	cluster.Keyspace, cluster.ProtoVersion, cluster.Consistency = cfg.Keyspace, 4, gocql.LocalQuorum
	cluster.WriteCoalesceWaitTime, cluster.PageSize, cluster.Timeout = 0, 0, 10*time.Second
	session, err := cluster.CreateSession()
	return bareDriver{session}, err
}

func (s bareDriver) read(l link.Link) error {
	var url string
	err := s.Query(`SELECT url FROM links WHERE domain = '' AND key = ?`, l.Key).Scan(&url)
	if err == nil && url != l.URL {
		err = errors.New("a bare read got another link")
	}
	return err
}

// create makes a plain create's four round trips, with rows like Billet's.
func (s bareDriver) create() error {
	claim, id := link.NewID(), link.NewID()
	key, now := rand.Text()[:7], time.Now()
	if err := s.Query(`SELECT version, key, link_id FROM claims WHERE name = ?`, claim[:]).Exec(); err != nil {
		return err
	}
	_, err := s.Query(`INSERT INTO claims (name, version, request, key, link_id, settled, expires_at) VALUES (?,1,?,?,?,false,?) IF NOT EXISTS`,
		claim[:], claim[:], key, id[:], time.Time{}).MapScanCAS(map[string]any{})
	if err != nil {
		return err
	}
	batch := s.NewBatch(gocql.UnloggedBatch)
	for _, scope := range []string{"bare", ""} {
		for _, term := range []string{"all", "host:example.com", "url:" + key} {
			batch.Query(`INSERT INTO list_entries (scope, term, minute, at, id, body) VALUES (?,?,?,?,?,?)`, scope, term, now.Unix()/60, now, id[:], key)
		}
		batch.Query(`INSERT INTO list_minutes (scope, term, year, minute) VALUES (?,?,?,?)`, scope, "url:"+key, now.Year(), now.Unix()/60)
	}
	if err := s.ExecuteBatch(batch); err != nil {
		return err
	}
	_, err = s.Query(`INSERT INTO links (domain, key, id, version, stamp, request, url, status, owner, created_by, created_at, updated_at)
		VALUES ('',?,?,1,?,?,?,302,'bare','bare',?,?) IF NOT EXISTS`, key, id[:], id[:], claim[:], newTarget(), now, now).MapScanCAS(map[string]any{})
	return err
}

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store/cassandra"
)

// bare is the driver with nothing of Billet around it, set up to be as fast as it can.
type bare struct{ *gocql.Session }

func openBare(cfg cassandra.Config) (bare, error) {
	cluster := gocql.NewCluster(cfg.Hosts)
	cluster.Keyspace, cluster.ProtoVersion, cluster.Consistency = cfg.Keyspace, 4, gocql.LocalQuorum
	cluster.WriteCoalesceWaitTime, cluster.PageSize, cluster.Timeout = 0, 0, 10*time.Second
	session, err := cluster.CreateSession()
	return bare{session}, err
}

func (s bare) read(l link.Link) error {
	var url string
	err := s.Query(`SELECT url FROM links WHERE domain = '' AND key = ?`, l.Key).Scan(&url)
	if err == nil && url != l.URL {
		err = errors.New("a bare read got another link")
	}
	return err
}

// create makes a plain create's four round trips, with rows like Billet's.
func (s bare) create() error {
	name, id, key, now := link.NewID(), link.NewID(), rand.Text()[:7], time.Now()
	if err := s.Query(`SELECT version, key, link_id FROM claims WHERE name = ?`, name[:]).Exec(); err != nil {
		return err
	}
	_, err := s.Query(`INSERT INTO claims (name, version, request, key, link_id, settled, expires_at) VALUES (?,1,?,?,?,false,?) IF NOT EXISTS`,
		name[:], name[:], key, id[:], time.Time{}).MapScanCAS(map[string]any{})
	if err != nil {
		return err
	}
	batch := s.NewBatch(gocql.UnloggedBatch)
	for _, scope := range []string{"bare", ""} {
		for _, term := range []string{"all", "host:example.com", "url:" + key} {
			batch.Query(`INSERT INTO link_index (scope, term, minute, at, id, domain, key) VALUES (?,?,?,?,?,'',?)`, scope, term, now.Unix()/60, now, id[:], key)
		}
		batch.Query(`INSERT INTO link_index_minutes (scope, term, year, minute) VALUES (?,?,?,?)`, scope, "url:"+key, now.Year(), now.Unix()/60)
	}
	if err := s.ExecuteBatch(batch); err != nil {
		return err
	}
	_, err = s.Query(`INSERT INTO links (domain, key, id, version, stamp, request, url, status, owner, created_by, created_at, updated_at)
		VALUES ('',?,?,1,?,?,?,302,'bare','bare',?,?) IF NOT EXISTS`, key, id[:], id[:], name[:], targetPrefix+rand.Text(), now, now).MapScanCAS(map[string]any{})
	return err
}

// loop has some callers repeat a job for a while.
func (b *bench) loop(callers int, d time.Duration, job func() error) (answers, error) {
	ctx, cancel := context.WithTimeout(b.ctx, d)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	var count atomic.Int64
	start := time.Now()
	for range callers {
		group.Go(func() (err error) {
			for ; err == nil && ctx.Err() == nil; count.Add(1) {
				err = job()
			}
			return err
		})
	}
	err := errors.Join(group.Wait(), b.ctx.Err())
	return answers{int(count.Load()), time.Since(start)}, err
}

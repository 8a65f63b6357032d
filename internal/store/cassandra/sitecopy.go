package cassandra

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
)

// Cassandra grants access by the table, and "records" has tokens and secrets beside the
// domains and blocks. The first release needs them all there. So creators keep a copy of
// the domains and blocks in "site_records", which a process reads if it may not read "records".

// CopySite brings the whole copy up to date. A creator calls it as it starts, since an older one keeps no copy.
func (s *Store) CopySite(ctx context.Context) error {
	return errors.Join(copyAll(ctx, s, store.Domains), copyAll(ctx, s, store.Blocks))
}

func copyAll[T store.Record](ctx context.Context, s *Store, set store.Set[T]) error {
	originals, err := set.All(ctx, s)
	if err != nil {
		return err
	}
	copies, err := set.All(ctx, siteCopy{s})
	if err != nil {
		return err
	}
	// What only one side has must be added to the copy, changed in it or removed from it.
	unmatched := map[string]string{} // names, by JSON
	for _, record := range append(originals, copies...) {
		body, err := json.Marshal(record)
		if err != nil {
			return err
		}
		if _, onBothSides := unmatched[string(body)]; onBothSides {
			delete(unmatched, string(body))
		} else {
			unmatched[string(body)] = record.Name()
		}
	}
	var writes errgroup.Group
	writes.SetLimit(parallelQueries)
	for _, name := range unmatched {
		writes.Go(func() error { return copyOne(ctx, s, set, name) })
	}
	return writes.Wait()
}

// copySiteRecord copies the domain or block that a notice is about. For a link it does nothing.
func (s *Store) copySiteRecord(ctx context.Context, subject link.Subject, name string) error {
	switch subject {
	case link.AboutDomain:
		return copyOne(ctx, s, store.Domains, name)
	case link.AboutBlock:
		return copyOne(ctx, s, store.Blocks, name)
	}
	return nil
}

func copyOne[T store.Record](ctx context.Context, s *Store, set store.Set[T], name string) error {
	// The write must win over the copy that is there, even if its writer's clock was ahead.
	var previous int64
	err := s.readRow(ctx, gocql.LocalQuorum, cql(`SELECT writetime(body) FROM site_records WHERE kind = ? AND shard = ? AND name = ?`,
		string(set), recordShard(name), name), &previous)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	timestamp := max(time.Now().UnixMicro(), previous+1)

	body := []byte{}
	record, err := set.Get(ctx, s, name)
	if err == nil {
		body, err = json.Marshal(record)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.writeBatch(ctx, []statement{cql(`INSERT INTO site_records (kind, shard, name, body) VALUES (?,?,?,?) USING TIMESTAMP ?`,
		string(set), recordShard(name), name, string(body), timestamp)})
}

// siteCopy is a store.RecordReader on the copy.
type siteCopy struct{ store *Store }

func (c siteCopy) Record(ctx context.Context, kind, name string) (string, error) {
	body, err := c.store.readRecord(ctx, "site_records", gocql.LocalQuorum, kind, name)
	if err == nil && body == "" {
		return "", store.ErrNotFound
	}
	return body, err
}

func (c siteCopy) Records(ctx context.Context, kind string) ([]string, error) {
	return c.store.readRecords(ctx, "site_records", kind)
}

func (c siteCopy) RecordsNamed(ctx context.Context, kind string, names []string) ([]string, error) {
	return c.store.readRecordsNamed(ctx, "site_records", kind, names)
}

// readsCopy takes the error of a read of "records", and reports whether to read the copy from now on.
func (s *Store) readsCopy(kind string, err error) bool {
	_, denied := errors.AsType[link.SetupError](err)
	if denied && kind != string(store.Tokens) && kind != string(store.Secrets) {
		s.recordsDenied.Store(true)
	}
	return s.recordsDenied.Load()
}

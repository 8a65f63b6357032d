package store

import (
	"context"
	"encoding/json"
	"fmt"

	"billet/internal/link"
)

// Record is a member of a Set.
type Record interface {
	Name() string
}

// Set is a small, bounded collection that is stored as JSON and may be read whole.
type Set[T Record] string

// The sets.
const (
	Tokens  Set[link.Token]  = "token"
	Domains Set[link.Domain] = "domain"
	Blocks  Set[link.Block]  = "block"
	Secrets Set[Secret]      = "secret"
)

// Secret is a random value that every creator must share.
type Secret struct {
	Purpose string `json:"purpose"`
	Value   []byte `json:"value"`
}

// Name is the secret's id in the store.
func (s Secret) Name() string { return s.Purpose }

// Get returns one record, or ErrNotFound.
func (set Set[T]) Get(ctx context.Context, r RecordReader, name string) (T, error) {
	return set.decode(r.Record(ctx, string(set), name))
}

// All returns every record, in no order.
func (set Set[T]) All(ctx context.Context, r RecordReader) ([]T, error) {
	bodies, err := r.Records(ctx, string(set))
	records := make([]T, len(bodies))
	for i := 0; i < len(bodies) && err == nil; i++ {
		records[i], err = set.decode(bodies[i], nil)
	}
	return records, err
}

// Add stores a record unless one has its name, and returns the one held.
func (set Set[T]) Add(ctx context.Context, s Records, record T) (T, error) {
	body, err := json.Marshal(record)
	if err != nil {
		return record, err
	}
	return set.decode(s.AddRecord(ctx, string(set), record.Name(), string(body)))
}

// Replace overwrites the record of that name, if there is one.
func (set Set[T]) Replace(ctx context.Context, s Records, record T) error {
	body, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return s.ReplaceRecord(ctx, string(set), record.Name(), string(body))
}

// RecordDeleter is what deleting a record needs.
type RecordDeleter interface {
	Records
	Claims
}

// Delete removes a record, if there is one. It first leaves a claim that never
// expires, so that importing an old backup cannot bring the record back.
func (set Set[T]) Delete(ctx context.Context, s RecordDeleter, name string) error {
	if _, err := s.PutClaim(ctx, link.Claim{Name: set.deletionClaim(name), Version: 1, Settled: true}); err != nil {
		return err
	}
	return s.DeleteRecord(ctx, string(set), name)
}

// WasDeleted reports whether a record of this name was ever deleted.
func (set Set[T]) WasDeleted(ctx context.Context, s Claims, name string) (bool, error) {
	claim, err := ZeroIfNotFound(s.Claim(ctx, set.deletionClaim(name)))
	return claim.Settled, err
}

func (set Set[T]) deletionClaim(name string) link.Digest {
	return link.DigestOf("deleted", string(set), name)
}

func (set Set[T]) decode(body string, err error) (T, error) {
	var record T
	if err == nil {
		err = json.Unmarshal([]byte(body), &record)
	}
	if err != nil {
		return record, fmt.Errorf("%s: %w", set, err)
	}
	return record, nil
}

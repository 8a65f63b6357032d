package sqlite

import (
	"context"
	"sync"
)

// ticketCounter hands out tickets from memory, so that one costs no commit. Every transaction saves it.
// A crash can therefore repeat only tickets that nothing stored was made from.
type ticketCounter struct {
	mu       sync.Mutex
	last     uint64
	hasMoved bool // since the file was opened
}

// Next returns a ticket, the number that a new key is made from.
func (s *Store) Next(context.Context) (uint64, error) {
	c := &s.tx.tickets
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last, c.hasMoved = c.last+1, true
	return c.last, nil
}

// Raise makes every later ticket greater than floor.
func (s *Store) Raise(_ context.Context, floor uint64) error {
	c := &s.tx.tickets
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last, c.hasMoved = max(c.last, floor), true
	return nil
}

func (s *Store) loadTickets(ctx context.Context) error {
	return s.reads.queryRow(ctx, "SELECT last FROM tickets").Scan(&s.tx.tickets.last)
}

// flushTickets saves the tickets that were drawn after the last transaction.
func (s *Store) flushTickets() error {
	if _, hasMoved := s.tx.tickets.read(); !hasMoved {
		return nil
	}
	return s.write(context.Background(), func(*transaction) error { return nil })
}

func (c *ticketCounter) read() (last uint64, hasMoved bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last, c.hasMoved
}

func (c *ticketCounter) save(tx *transaction) error {
	if last, hasMoved := c.read(); hasMoved {
		return tx.Exec("UPDATE tickets SET last = ?1 WHERE last < ?1", last)
	}
	return nil
}

package sqlite

import "context"

// Next returns a ticket that it never returned before.
func (s *Store) Next(ctx context.Context) (ticket uint64, err error) {
	err = s.write(ctx, func(tx *transaction) error {
		err := tx.tickets.load(tx)
		tx.tickets.last++
		ticket = tx.tickets.last
		return err
	})
	return ticket, err
}

// Raise makes every later ticket greater than floor.
func (s *Store) Raise(ctx context.Context, floor uint64) error {
	return s.write(ctx, func(tx *transaction) error {
		err := tx.tickets.load(tx)
		tx.tickets.last = max(tx.tickets.last, floor)
		return err
	})
}

// counter is the last ticket within one transaction, which reads and writes the
// row once however many it draws.
type counter struct {
	loaded bool
	last   uint64
}

func (c *counter) load(tx *transaction) error {
	if c.loaded {
		return nil
	}
	c.loaded = true
	return tx.Row("SELECT last FROM tickets")(&c.last)
}

func (c *counter) save(tx *transaction) error {
	if !c.loaded {
		return nil
	}
	return tx.Exec("UPDATE tickets SET last = ?", c.last)
}

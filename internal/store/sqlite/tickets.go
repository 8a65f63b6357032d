package sqlite

import "context"

// Next returns a ticket, the number that a new key is made from. It never returns
// the same one twice.
func (s *Store) Next(ctx context.Context) (ticket uint64, err error) {
	err = s.write(ctx, func(tx *transaction) error {
		if err := tx.tickets.load(tx); err != nil {
			return err
		}
		tx.tickets.last++
		ticket = tx.tickets.last
		return nil
	})
	return ticket, err
}

// Raise makes every later ticket greater than floor.
func (s *Store) Raise(ctx context.Context, floor uint64) error {
	return s.write(ctx, func(tx *transaction) error {
		if err := tx.tickets.load(tx); err != nil {
			return err
		}
		tx.tickets.last = max(tx.tickets.last, floor)
		return nil
	})
}

// ticketCounter keeps the last ticket in memory during one transaction. The
// transaction then reads and writes the row once, however many tickets it hands out.
type ticketCounter struct {
	loaded bool
	last   uint64
}

func (c *ticketCounter) load(tx *transaction) error {
	if c.loaded {
		return nil
	}
	c.loaded = true
	return tx.QueryRow("SELECT last FROM tickets").Scan(&c.last)
}

func (c *ticketCounter) save(tx *transaction) error {
	if !c.loaded {
		return nil
	}
	return tx.Exec("UPDATE tickets SET last = ?", c.last)
}

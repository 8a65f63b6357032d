package main

import (
	"errors"
	"time"

	"billet/test/testbed"
)

// slice is how long one server is under load before the other is. A shared
// machine's speed changes from second to second, and both must meet the same.
const slice = 100 * time.Millisecond

// contender is a server under wrk.
type contender struct {
	*testbed.Process
	url  string
	load load

	charged  time.Duration // the CPU that is accounted for
	answered int           // in the last round
}

// race gives two servers d of load each, in alternating slices.
func (b *bench) race(d time.Duration, sides ...*contender) (err error) {
	wrks := make([]wrk, len(sides))
	for i, c := range sides {
		if wrks[i], err = c.load.start(c.url); err != nil {
			return err
		}
	}
	for i := range len(sides) * int(d/slice) {
		if err := wrks[i%len(sides)].turn(b.ctx, slice); err != nil {
			return err
		}
	}
	for i, c := range sides {
		got, err := wrks[i].finish()
		if c.answered = got.count; err != nil {
			return err
		}
	}
	return nil
}

// charge returns the microseconds of CPU, user and system, that each server has
// used since the last call, for each answer of its last round.
func charge(ours, baseline *contender) (each pair, err error) {
	for i, c := range []*contender{ours, baseline} {
		used, err := c.CPU()
		if err != nil {
			return each, err
		}
		each[i], c.charged = float64((used-c.charged).Microseconds())/float64(c.answered), used
	}
	return each, nil
}

// compareCPU adds a row of the CPU that two servers spend on a request.
func (b *bench) compareCPU(r row, ours, baseline *contender) error {
	if _, err := charge(ours, baseline); err != nil {
		return err
	}
	return b.inRounds(r, b.rounds, func(int) (pair, error) {
		raceErr := b.race(b.duration, ours, baseline)
		each, err := charge(ours, baseline)
		return each, errors.Join(raceErr, err)
	})
}

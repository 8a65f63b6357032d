package creator

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"log/slog"
	"math/big"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/link"
)

// KeyStyle is how keys are made.
type KeyStyle string

// The styles.
const (
	Scrambled  KeyStyle = "scrambled"
	Sequential KeyStyle = "sequential"
	Hash       KeyStyle = "hash"
)

const (
	// A run is this many taken keys, none more than runGap after the one before.
	runLength = 3
	runGap    = time.Minute

	firstRaise = 64
	maxRaise   = 1 << 20
)

// keyMaker proposes keys, and gets the tickets past a stretch that is already used.
type keyMaker struct {
	style     KeyStyle
	scrambler link.Scrambler
	tickets   Tickets
	log       *slog.Logger

	collisions, raises prometheus.Counter

	era      atomic.Uint64 // counts raises
	mu       sync.Mutex
	run      int
	step     uint64
	collided time.Time
}

type candidate struct {
	key    string
	ticket uint64 // 0 if it came from none
	era    uint64
}

func newKeyMaker(style KeyStyle, scrambler link.Scrambler, tickets Tickets, log *slog.Logger, metrics promauto.Factory) *keyMaker {
	return &keyMaker{
		style: style, scrambler: scrambler, tickets: tickets, log: log,
		collisions: metrics.NewCounter(prometheus.CounterOpts{Name: "billet_key_collisions_total", Help: "Generated keys that were already taken."}),
		raises:     metrics.NewCounter(prometheus.CounterOpts{Name: "billet_ticket_raises_total", Help: "Times this creator had the ticket counters raised."}),
	}
}

// next proposes a key for a target. Fresh is whether none was tried for it yet.
func (k *keyMaker) next(ctx context.Context, target string, randomLength int, fresh bool) (candidate, error) {
	for ; ; fresh = false {
		c := candidate{era: k.era.Load()}
		switch {
		case randomLength > 0:
			c.key = randomKey(randomLength)
		case k.style == Hash && fresh:
			c.key = hashKey(target)
		case k.style == Hash:
			// A counted salt would walk past every earlier link to this target.
			c.key = hashKey(target + rand.Text())
		default:
			var err error
			if c.ticket, err = k.tickets.Next(ctx); err != nil {
				return c, fmt.Errorf("get a ticket: %w", err)
			}
			if c.ticket > link.MaxTicket {
				return c, fmt.Errorf("ticket %d is past the last that has a key", c.ticket)
			}
			if c.key = link.Base62(c.ticket, 1); k.style == Scrambled {
				c.key = k.scrambler.Key(c.ticket)
			}
		}
		if !offensive(c.key) {
			return c, nil
		}
	}
}

func hashKey(text string) string {
	const length, keys = 7, 62 * 62 * 62 * 62 * 62 * 62 * 62
	sum := sha1.Sum([]byte(text))
	return link.Base62(binary.BigEndian.Uint64(sum[:])%keys, length)
}

func randomKey(length int) string {
	key := make([]byte, length)
	for i := range key {
		digit, _ := rand.Int(rand.Reader, big.NewInt(int64(len(link.Alphabet)))) // never fails
		key[i] = link.Alphabet[digit.Int64()]
	}
	return string(key)
}

// taken notes that holder has c's key. A run of those means that the counters
// are behind the store, as after a restore of MySQL, so they are raised by a
// step that doubles until they are clear.
func (k *keyMaker) taken(ctx context.Context, c candidate, holder link.Link) {
	k.collisions.Inc()
	if c.ticket == 0 || holder.Custom {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if c.era != k.era.Load() {
		return // drawn before the last raise, which already answered it
	}
	if time.Since(k.collided) > runGap {
		k.run, k.step = 0, firstRaise
	}
	k.collided = time.Now()
	if k.run++; k.run < runLength {
		return
	}
	floor := c.ticket + k.step
	if err := k.tickets.Raise(ctx, floor); err != nil {
		k.log.Warn("cannot raise the ticket counters", "error", err)
		return
	}
	k.log.Warn("tickets are meeting keys in use; raised the counters", "above", floor)
	k.raises.Inc()
	k.era.Add(1)
	k.run, k.step = 0, min(2*k.step, maxRaise)
}

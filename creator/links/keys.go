package links

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/link"
	"billet/internal/store"
)

// KeyStyle is how keys are generated.
type KeyStyle string

// The styles.
const (
	Scrambled  KeyStyle = "scrambled"
	Sequential KeyStyle = "sequential"
	Hash       KeyStyle = "hash"
)

// Tickets is where the numbers for keys come from.
type Tickets interface {
	// Next returns a number that should be new. If it is not, no harm is done.
	Next(ctx context.Context) (uint64, error)
	// Raise makes later numbers greater than floor.
	Raise(ctx context.Context, floor uint64) error
}

const (
	// The ticket counters are raised after this many collisions, if each came
	// within collisionWindow of the one before.
	collisionsBeforeRaise = 3
	collisionWindow       = time.Minute

	firstRaiseStep = 64
	maxRaiseStep   = 1 << 20
)

// KeyGenerator proposes keys, and skips the ticket counters past keys that are in use.
type KeyGenerator struct {
	style     KeyStyle
	scrambler link.Scrambler
	tickets   Tickets
	highest   *ticketMark
	log       *slog.Logger

	collisionsTotal, raisesTotal prometheus.Counter

	raises           atomic.Uint64
	mu               sync.Mutex // guards the fields below
	recentCollisions int
	lastCollision    time.Time
	raiseStep        uint64
}

// candidate is a proposed key, which may turn out to be taken.
type candidate struct {
	key    string
	ticket uint64 // 0 if the key was not made from one
	raises uint64 // how often the counters had been raised when it was proposed
}

// NewKeyGenerator makes keys of one style. Tickets may be nil if that is Hash.
func NewKeyGenerator(style KeyStyle, scrambler link.Scrambler, tickets Tickets, s store.Records, log *slog.Logger, reg prometheus.Registerer) *KeyGenerator {
	metrics := promauto.With(reg)
	return &KeyGenerator{
		style: style, scrambler: scrambler, tickets: tickets, highest: &ticketMark{store: s}, log: log,
		collisionsTotal: metrics.NewCounter(prometheus.CounterOpts{Name: "billet_key_collisions_total", Help: "Generated keys that were already taken."}),
		raisesTotal:     metrics.NewCounter(prometheus.CounterOpts{Name: "billet_ticket_raises_total", Help: "Times this creator had the ticket counters raised."}),
	}
}

// next proposes an inoffensive key for a target.
func (g *KeyGenerator) next(ctx context.Context, target string, randomLength int, firstTry bool) (candidate, error) {
	for {
		c, err := g.generate(ctx, target, randomLength, firstTry)
		if err != nil || !offensive(c.key) {
			return c, err
		}
		firstTry = false
	}
}

func (g *KeyGenerator) generate(ctx context.Context, target string, randomLength int, firstTry bool) (candidate, error) {
	switch {
	case randomLength > 0:
		return candidate{key: link.RandomBase62(randomLength)}, nil
	case g.style == Hash && firstTry:
		return candidate{key: hashKey(target)}, nil
	case g.style == Hash:
		// The salt is random, because counting 1, 2, 3 would collide with every earlier link to this target.
		return candidate{key: hashKey(target + rand.Text())}, nil
	}
	raises := g.raises.Load()
	ticket, err := g.tickets.Next(ctx)
	if err != nil {
		return candidate{}, fmt.Errorf("get a ticket: %w", err)
	}
	if ticket > link.MaxTicket {
		return candidate{}, fmt.Errorf("ticket %d is past the last that has a key", ticket)
	}
	g.highest.note(ctx, ticket)
	return candidate{g.style.keyOf(ticket, g.scrambler), ticket, raises}, nil
}

func hashKey(text string) string {
	const length, possibleKeys = 7, 62 * 62 * 62 * 62 * 62 * 62 * 62
	sum := sha1.Sum([]byte(text))
	return link.Base62(binary.BigEndian.Uint64(sum[:])%possibleKeys, length)
}

// noteCollision records that holder already has c's key. Several collisions in a
// row mean that the ticket counters are behind the store, as after a restore of
// MySQL. They are then raised past every ticket that is known to have been used.
// For imported keys, which came from no ticket, a step doubles until the collisions stop.
func (g *KeyGenerator) noteCollision(ctx context.Context, c candidate, holder link.Link) {
	g.collisionsTotal.Inc()
	// A key that a person chose says nothing about the counters.
	if c.ticket == 0 || holder.Custom {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.raises != g.raises.Load() {
		return // the counters have been raised since this ticket was drawn
	}
	if time.Since(g.lastCollision) > collisionWindow {
		g.recentCollisions, g.raiseStep = 0, firstRaiseStep
	}
	g.lastCollision = time.Now()
	g.recentCollisions++
	if g.recentCollisions < collisionsBeforeRaise {
		return
	}
	floor := max(c.ticket+g.raiseStep, g.highest.read(ctx))
	if err := g.tickets.Raise(ctx, floor); err != nil {
		g.log.WarnContext(ctx, "cannot raise the ticket counters", "error", err)
		return
	}
	g.log.WarnContext(ctx, "tickets are meeting keys in use; raised the counters", "above", floor)
	g.raisesTotal.Inc()
	g.raises.Add(1)
	g.recentCollisions, g.raiseStep = 0, min(2*g.raiseStep, maxRaiseStep)
}

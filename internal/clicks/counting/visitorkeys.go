package counting

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"log/slog"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"billet/internal/backoff"
	"billet/internal/store"
	"billet/internal/units"
)

// visitorKeys holds the secrets with which visitors are told apart. All redirectors share one
// for each UTC day, so they agree on who is who. Once it is forgotten, nothing that was
// stored can be tested against an address, and the same visitor has another hash.
type visitorKeys struct {
	store   store.ClickWriter
	log     *slog.Logger
	current atomic.Pointer[[2]visitorKey] // today's and tomorrow's
	warned  bool
}

type visitorKey struct {
	day    units.Day
	secret [16]byte
	cipher cipher.Block
	shared bool // false while the store has not answered, and the secret is this process's own
}

// hash stands for a visitor on a day. It is one block of AES, which processors do in hardware.
// The block must be on the heap, so the caller lends one.
func (k *visitorKeys) hash(block *[aes.BlockSize]byte, day units.Day, address netip.Addr, agent string) uint64 {
	keys := k.current.Load()
	key := &keys[0]
	if day > key.day {
		key = &keys[1]
	}
	// An IPv4 address leaves the first half zero. Two IPv6 visitors could meet only by a chance of one in 2^64.
	*block = address.As16()
	binary.BigEndian.PutUint64(block[:], binary.BigEndian.Uint64(block[:])^xxhash.Sum64String(agent))
	key.cipher.Encrypt(block[:], block[:])
	return binary.BigEndian.Uint64(block[:])
}

// SharedSecret returns the secret of today or tomorrow, with which one redirector can sign what another will read.
func (c *Counter) SharedSecret(day units.Day) (secret []byte, held bool) {
	for _, key := range c.keys.current.Load() {
		if key.day == day {
			return key.secret[:], true
		}
	}
	return nil, false
}

func (k *visitorKeys) keepFresh(ctx context.Context) {
	for backoff.Sleep(ctx, time.Minute) == nil {
		k.refresh(ctx)
	}
}

// refresh drops yesterday's key, and asks the store for those that are not shared yet.
func (k *visitorKeys) refresh(ctx context.Context) {
	asking, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	var keys [2]visitorKey
	for i := range keys {
		keys[i] = k.heldOrNew(units.DayOf(time.Now()) + units.Day(i))
		if keys[i].shared {
			continue
		}
		proposal := keys[i].secret
		secret, err := k.store.VisitorKey(asking, keys[i].day, proposal[:])
		if err == nil {
			copy(keys[i].secret[:], secret)
			keys[i].shared, k.warned = true, false
		} else if !k.warned && ctx.Err() == nil {
			k.warned = true
			k.log.Warn("cannot share the day's key for visitors; one who reaches several redirectors may count once on each", "error", err)
		}
	}
	for i := range keys {
		keys[i].cipher, _ = aes.NewCipher(keys[i].secret[:]) // the secret has a valid size
	}
	k.current.Store(&keys)
}

func (k *visitorKeys) heldOrNew(day units.Day) visitorKey {
	if held := k.current.Load(); held != nil {
		for _, key := range held {
			if key.day == day {
				return key
			}
		}
	}
	key := visitorKey{day: day}
	_, _ = rand.Read(key.secret[:]) // never fails
	return key
}

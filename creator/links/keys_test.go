package links_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

func TestSequentialKeysStepOverCustomOnes(t *testing.T) {
	h := creatortest.New(t, creatortest.Keys(links.Sequential))
	for _, key := range []string{"2", "3", "4", "5"} {
		h.Create(links.Request{Key: key, Settings: link.Settings{URL: "example.org"}})
	}
	for i, want := range []string{"1", "6", "7", "8", "9", "a"} {
		if got := h.Create(creatortest.To(fmt.Sprint("example.com/", i))).Key; got != want {
			t.Errorf("got key %q, want %q", got, want)
		}
	}
}

func TestARunOfTakenKeysIsLeftBehindInAFewTries(t *testing.T) {
	h := creatortest.New(t, creatortest.Keys(links.Sequential))
	const taken = 600
	for ticket := range uint64(taken) {
		l := storetest.NewLink()
		l.Key = link.Base62(ticket+1, 1)
		_, err := storetest.Put(t.Context(), h.DB.Store, l)
		h.Check(err)
	}
	tries := 0
	h.DB.Hook = func(call string) error {
		if call == "Commit" {
			tries++
		}
		return nil
	}
	res := h.Create(creatortest.To("example.com/new"))
	if ticket, _ := link.ParseBase62(res.Key); ticket <= taken || ticket > 2*taken || tries > 15 {
		t.Errorf("got ticket %d after %d tries", ticket, tries)
	}
	if again := h.Create(creatortest.To("example.com/new")); again.ID != res.ID {
		t.Errorf("the claim did not follow the link to %s", res.Key)
	}
}

// rewound is a ticket counter that a test can set back, as a restore of MySQL does.
type rewound struct{ last, raises uint64 }

func (r *rewound) Next(context.Context) (uint64, error) {
	r.last++
	return r.last, nil
}

func (r *rewound) Raise(_ context.Context, floor uint64) error {
	r.last, r.raises = max(r.last, floor), r.raises+1
	return nil
}

func TestOneRaiseTakesARestoredCounterPastEveryUsedTicket(t *testing.T) {
	h, counter := creatortest.New(t), &rewound{}
	restart := func() {
		h.Maker.Keys = links.NewKeyGenerator(links.Sequential, link.Scrambler{}, counter, h.DB, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	}
	restart()
	// Leases that were never used up leave gaps.
	for i := range 15 {
		if i > 0 && i%5 == 0 {
			counter.last += 100
		}
		h.Create(creatortest.To(fmt.Sprint("example.com/before/", i)))
	}
	highest := counter.last
	counter.last = 0
	restart()
	h.Create(creatortest.To("example.com/after"))
	if counter.raises != 1 || counter.last <= highest {
		t.Errorf("after %d raises the counter is at %d, and %d is in use", counter.raises, counter.last, highest)
	}
}

func TestHashKeysComeFromTheTargetAndAreSaltedOnCollision(t *testing.T) {
	h := creatortest.New(t, creatortest.Keys(links.Hash))
	if got := h.Create(creatortest.To("https://example.com/")).Key; got != "rtXtXg3" {
		t.Errorf("got key %q", got)
	}
	seen := map[string]bool{"rtXtXg3": true}
	for range 20 {
		h.DB.Calls = nil
		key := h.Create(links.Request{NoReuse: true, Settings: link.Settings{URL: "https://example.com/"}}).Key
		if seen[key] || len(key) != 7 || len(h.DB.Calls) > 9 {
			t.Errorf("got key %q after %q", key, h.DB.Calls)
		}
		seen[key] = true
	}
	if next, _ := h.DB.Next(t.Context()); next != 1 {
		t.Errorf("the next ticket is %d, so hash keys used some", next)
	}
}

func TestEveryCreatorOfAStoreScramblesAlike(t *testing.T) {
	h := creatortest.New(t)
	secret, err := store.Secrets.Get(t.Context(), h.DB, "keys")
	h.Check(err)
	for i, c := range []creatortest.Harness{h, h.Another()} {
		key := c.Create(creatortest.To(fmt.Sprint("example.com/", i))).Key
		next, err := h.DB.Next(t.Context())
		h.Check(err)
		if want := link.Scrambler(secret.Value).Key(next - 1); key != want {
			t.Errorf("creator %d made the key %s, and the stored secret gives %s", i, key, want)
		}
	}
	other, err := store.Secrets.Get(t.Context(), creatortest.New(t).DB, "keys")
	if err != nil || bytes.Equal(other.Value, secret.Value) {
		t.Errorf("another store has the same secret (%v)", err)
	}
}

func TestAKeyThatSpellsAnOffensiveWordIsSkipped(t *testing.T) {
	h := creatortest.New(t, creatortest.Keys(links.Sequential))
	ticket, _ := link.ParseBase62("5h1t")
	h.Check(h.DB.Raise(t.Context(), ticket-1))
	if got := h.Create(creatortest.To("example.com")).Key; got != "5h1u" {
		t.Errorf("got key %q", got)
	}
}

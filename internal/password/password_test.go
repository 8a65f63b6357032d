package password

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"billet/internal/link"
)

func TestAHashNamesItsCostAndMatchesOnlyItsPassword(t *testing.T) {
	hash := Hash("sesame", link.DigestOf("a link"))
	if want := fmt.Sprintf("$argon2id$v=19$m=%d,t=%d,p=%d$", memoryKiB, passes, threads); link.PasswordHashPrefix != want {
		t.Errorf("the prefix should be %s", want)
	}
	if _, err := (link.Settings{Options: link.Options{PasswordHash: hash}}).Checked(); err != nil {
		t.Error(err)
	}
	if !Matches(hash, "sesame") || Matches(hash, "Sesame") || Matches("", "") {
		t.Error("the wrong passwords match")
	}
}

func TestHashingKeepsToItsShareOfTheCoresAndRefusesTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const work = 200 * time.Millisecond
		h := NewHasher()
		var done atomic.Int64
		var callers sync.WaitGroup
		for range 500 {
			callers.Go(func() {
				if err := h.InTurn(t.Context(), func() { time.Sleep(work) }); err == nil {
					done.Add(1)
				} else if !errors.Is(err, ErrBusy) {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		allowed := cpuShare*float64(runtime.GOMAXPROCS(0))*float64(maxWait/work) + maxAtOnce
		if done.Load() == 0 || float64(done.Load()) > allowed {
			t.Errorf("%d hashes were made, and the share allows %.0f", done.Load(), allowed)
		}
	})
}

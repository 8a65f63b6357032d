package link

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"billet/test/testbed/seeded"
)

func TestBase62UsesDigitsThenSmallLettersThenCapitals(t *testing.T) {
	for n, want := range map[uint64]string{
		0: "0", 9: "9", 10: "a", 35: "z", 36: "A", 61: "Z", 62: "10", 3843: "ZZ",
		MaxTicket: "ZZZZZZZZZZ", math.MaxUint64: "lYGhA16ahyf",
	} {
		if got := Base62(n, 1); got != want {
			t.Errorf("Base62(%d) = %q, want %q", n, got, want)
		}
	}
	for _, bad := range []string{"", "a-b", "é", "lYGhA16ahyg"} {
		if n, ok := ParseBase62(bad); ok {
			t.Errorf("ParseBase62(%q) = %d, want a failure", bad, n)
		}
	}
}

func TestBase62RoundTrips(t *testing.T) {
	seeded.Check(t, 2000, func(t *rapid.T) {
		n, width := rapid.Uint64().Draw(t, "n"), rapid.IntRange(0, 11).Draw(t, "width")
		text := Base62(n, width)
		if got, ok := ParseBase62(text); !ok || got != n || len(text) < width {
			t.Fatalf("%d became %q, then %d", n, text, got)
		}
	})
}

func TestPermutationOfShortLengthsHitsEveryNumberOnce(t *testing.T) {
	for length := 1; length <= 3; length++ {
		seen := make([]bool, pow62(length))
		for n := range pow62(length) {
			out := Scrambler{7}.permute(n, length)
			if seen[out] {
				t.Fatalf("length %d gives %d twice", length, out)
			}
			seen[out] = true
		}
	}
}

func TestScrambledKeysAreOneToOneInEachLength(t *testing.T) {
	seeded.Check(t, 20, func(t *rapid.T) {
		s := Scrambler(rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "secret"))
		for length := 6; length <= 10; length++ {
			first, last := pow62(length-1), pow62(length)-1
			if length == 6 {
				first = 0
			}
			tickets := map[string]uint64{}
			start := rapid.Uint64Range(first, last-200).Draw(t, "start")
			drawn := rapid.SliceOfN(rapid.Uint64Range(first, last), 50, 50).Draw(t, "tickets")
			for i := range uint64(200) {
				drawn = append(drawn, start+i)
			}
			for _, ticket := range append(drawn, first, last) {
				key := s.Key(ticket)
				if other, seen := tickets[key]; len(key) != length || seen && other != ticket {
					t.Fatalf("ticket %d gives %q, want %d characters that ticket %d did not get", ticket, key, length, other)
				}
				tickets[key] = ticket
				if n, _ := ParseBase62(key); s.unpermute(n, length) != ticket {
					t.Fatalf("%q does not lead back to ticket %d", key, ticket)
				}
			}
		}
	})
}

// unpermute runs the rounds backwards. That an inverse exists is what makes the
// permutation one-to-one in lengths too large to list.
func (s Scrambler) unpermute(n uint64, length int) uint64 {
	highSize, lowSize := pow62(length/2), pow62(length-length/2)
	high, low := n/lowSize, n%lowSize
	for round := feistelRounds - 1; round >= 0; round-- {
		high, low = (low+lowSize-s.mix(length, round, high)%lowSize)%lowSize, high
		highSize, lowSize = lowSize, highSize
	}
	return high*lowSize + low
}

func TestScrambledKeysDependOnTheSecretAndHideTheOrder(t *testing.T) {
	ascending, shared := 0, 0
	for ticket := range uint64(1000) {
		key := Scrambler{1}.Key(ticket)
		if key < (Scrambler{1}).Key(ticket+1) {
			ascending++
		}
		if key == (Scrambler{2}).Key(ticket) {
			shared++
		}
	}
	if ascending < 400 || ascending > 600 || shared > 0 {
		t.Errorf("%d of 1000 keys ascend, and %d are the same under another secret", ascending, shared)
	}
}

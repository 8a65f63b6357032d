package link

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/big"
	"strings"
)

// Alphabet is the digits of base62, in order.
const Alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// Base62 writes n with at least width digits.
func Base62(n uint64, width int) string {
	var digits [11]byte
	i := len(digits)
	for ; n > 0 || len(digits)-i < max(width, 1); n /= 62 {
		i--
		digits[i] = Alphabet[n%62]
	}
	return string(digits[i:])
}

// ParseBase62 undoes Base62. It fails on other characters and on overflow.
func ParseBase62(s string) (n uint64, ok bool) {
	for i := range len(s) {
		digit := strings.IndexByte(Alphabet, s[i])
		if digit < 0 || n > (math.MaxUint64-uint64(digit))/62 {
			return 0, false
		}
		n = n*62 + uint64(digit)
	}
	return n, s != ""
}

// RandomBase62 returns length digits that nobody can guess.
func RandomBase62(length int) string {
	digits := make([]byte, length)
	for i := range digits {
		digit, _ := rand.Int(rand.Reader, big.NewInt(int64(len(Alphabet)))) // never fails
		digits[i] = Alphabet[digit.Int64()]
	}
	return string(digits)
}

// MaxTicket is the last ticket that has a key: 62^10 - 1.
const MaxTicket = 839_299_365_868_340_223

// Scrambler turns tickets into keys that cannot be walked in order. Two tickets
// never give one key. Its value is the secret.
type Scrambler [32]byte

// Key has 6 characters for the first 62^6 tickets, then 7, and so on up to MaxTicket.
func (s Scrambler) Key(ticket uint64) string {
	length := max(6, len(Base62(ticket, 1)))
	return Base62(s.permute(ticket, length), length)
}

// permute is a Feistel network on the numbers below 62^length. Each round adds
// a function of one half to the other, which can be undone whatever that
// function is. The halves may differ in size, and swap sizes as they swap places.
func (s Scrambler) permute(n uint64, length int) uint64 {
	highSize, lowSize := pow62(length/2), pow62(length-length/2)
	high, low := n/lowSize, n%lowSize
	for round := range feistelRounds {
		high, low = low, (high+s.mix(length, round, low)%highSize)%highSize
		highSize, lowSize = lowSize, highSize
	}
	return high*lowSize + low
}

const feistelRounds = 10

func (s Scrambler) mix(length, round int, half uint64) uint64 {
	input := append(make([]byte, 0, 48), s[:]...)
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(append(input, byte(length), byte(round)), half))
	return binary.BigEndian.Uint64(sum[:])
}

func pow62(exponent int) uint64 {
	n := uint64(1)
	for range exponent {
		n *= 62
	}
	return n
}

// Package password owns the slow hashes of links' passwords, and the share of the CPU that they may take.
package password

import (
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"runtime"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"billet/internal/link"
)

// MaxLength is the most characters in a password.
const MaxLength = 200

const (
	// These are OWASP's least for Argon2id, and must agree with link.PasswordHashPrefix.
	passes, memoryKiB, threads = 2, 19456, 1
	hashBytes                  = 32

	// cpuShare is the part of the process's cores that hashing may use.
	cpuShare = 0.25
	// maxAtOnce bounds the memory, of which each hash takes 19 MiB.
	maxAtOnce  = 2
	maxWaiting = 64
	maxWait    = 5 * time.Second
)

// ErrBusy means that too many passwords are waiting to be hashed.
var ErrBusy = errors.New("too many passwords are being hashed")

// Hasher lets a few hashes run at once, and rests after each for long enough to keep to cpuShare.
type Hasher struct {
	waiting, working chan struct{}
	restPerWork      float64
}

// NewHasher sizes one by the cores that the process may use.
func NewHasher() *Hasher {
	cores := cpuShare * float64(runtime.GOMAXPROCS(0))
	atOnce := min(max(1, int(cores)), maxAtOnce)
	return &Hasher{
		waiting: make(chan struct{}, maxWaiting), working: make(chan struct{}, atOnce),
		restPerWork: max(0, float64(atOnce)/cores-1),
	}
}

// InTurn waits until there is CPU to spare, and runs work, which may call Hash or Matches.
func (h *Hasher) InTurn(ctx context.Context, work func()) error {
	select {
	case h.waiting <- struct{}{}:
		defer func() { <-h.waiting }()
	default:
		return ErrBusy
	}
	select {
	case h.working <- struct{}{}:
	case <-time.After(maxWait):
		return ErrBusy
	case <-ctx.Done():
		return ctx.Err()
	}
	began := time.Now()
	work()
	time.AfterFunc(time.Duration(h.restPerWork*float64(time.Since(began))), func() { <-h.working })
	return nil
}

// Hash returns a link.Options.PasswordHash. The salt must differ from link to link.
func Hash(password string, salt link.Digest) string {
	// Keyboards differ in whether they send an accent as a character of its own.
	sum := argon2.IDKey([]byte(norm.NFC.String(password)), salt[:], passes, memoryKiB, threads, hashBytes)
	return link.PasswordHashPrefix + base64.RawStdEncoding.EncodeToString(salt[:]) + "$" + base64.RawStdEncoding.EncodeToString(sum)
}

// Matches reports whether a guess is the password that gave a hash.
func Matches(hash, guess string) bool {
	encodedSalt, _, _ := strings.Cut(strings.TrimPrefix(hash, link.PasswordHashPrefix), "$")
	salt, err := base64.RawStdEncoding.DecodeString(encodedSalt)
	if err != nil || len(salt) != len(link.Digest{}) {
		return false
	}
	return subtle.ConstantTimeCompare([]byte(Hash(guess, link.Digest(salt))), []byte(hash)) == 1
}

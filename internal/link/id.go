package link

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"time"

	"github.com/google/uuid"
)

// ID identifies a link, a write or a notice.
type ID [16]byte

// NewID returns an ID that sorts after every earlier one of this process.
func NewID() ID { return ID(uuid.Must(uuid.NewV7())) }

// MarshalText writes the id in hexadecimal.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText undoes MarshalText.
func (id *ID) UnmarshalText(text []byte) error {
	if hex.DecodedLen(len(text)) != len(id) {
		return errors.New("an id must have 32 hexadecimal digits")
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// Time is when NewID made the id.
func (id ID) Time() time.Time { return time.Unix(uuid.UUID(id).Time().UnixTime()).UTC() }

// Digest is a fingerprint of a list of strings.
type Digest [16]byte

// DigestOf fingerprints parts. Digests are stored, so the encoding is fixed.
func DigestOf(parts ...string) Digest {
	var buf []byte
	for _, p := range parts {
		buf = append(binary.AppendUvarint(buf, uint64(len(p))), p...)
	}
	sum := sha256.Sum256(buf)
	return Digest(sum[:16])
}

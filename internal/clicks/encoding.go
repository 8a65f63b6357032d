package clicks

import (
	"encoding/binary"
	"errors"

	"billet/internal/link"
)

// formatVersion is the first byte of an encoded tally, and of a list of top links.
const formatVersion = 1

// Append encodes the tally as formatVersion and then varints, in the order of its
// fields. Last, and each hour's number, are differences from the one before.
func (t *Tally) Append(b []byte) []byte {
	b = append(b, formatVersion)
	b = binary.AppendVarint(b, t.First)
	b = binary.AppendVarint(b, t.Last-t.First)
	b = binary.AppendVarint(b, int64(len(t.Hours)))
	var previous int64
	for _, h := range t.Hours {
		b = binary.AppendVarint(b, h.Number-previous)
		b = binary.AppendVarint(b, h.Clicks)
		b = binary.AppendVarint(b, h.Bots)
		previous = h.Number
	}
	for _, shares := range t.Shares {
		b = binary.AppendVarint(b, int64(len(shares)))
		for _, s := range shares {
			b = appendText(b, s.Name)
			b = binary.AppendVarint(b, s.Clicks)
		}
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

// decode overwrites t, reusing its memory.
func (t *Tally) decode(b []byte) error {
	d := newDecoder(b)
	t.First = d.number()
	t.Last = t.First + d.number()
	t.Hours = t.Hours[:0]
	var hour int64
	for range d.length() {
		hour += d.number()
		t.Hours = append(t.Hours, Hour{hour, link.Count{Clicks: d.number(), Bots: d.number()}})
	}
	for i := range t.Shares {
		t.Shares[i] = t.Shares[i][:0]
		for range d.length() {
			t.Shares[i] = append(t.Shares[i], Share{d.text(), d.number()})
		}
	}
	return d.err
}

var errDamaged = errors.New("stored clicks are damaged, or in a newer format")

// decoder reads varints and texts. After its first error it returns zeros, so a
// caller checks err once, at the end.
type decoder struct {
	rest []byte
	err  error
}

func newDecoder(b []byte) *decoder {
	if len(b) == 0 || b[0] != formatVersion {
		return &decoder{err: errDamaged}
	}
	return &decoder{rest: b[1:]}
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.rest, d.err = nil, errDamaged
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// length reads the size of a list or a text. Each element takes a byte or more, so
// a size beyond the bytes that are left means damage.
func (d *decoder) length() int {
	n := d.number()
	if n < 0 || n > int64(len(d.rest)) {
		d.rest, d.err = nil, errDamaged
		return 0
	}
	return int(n)
}

func (d *decoder) text() string {
	n := d.length()
	text := string(d.rest[:n])
	d.rest = d.rest[n:]
	return text
}

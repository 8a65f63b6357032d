package clicks

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/axiomhq/hyperloglog"
)

const (
	// A sketch of precision 14 has this many registers of one byte, and a standard error of 0.8%.
	// Until it would take as much, it is sparse: a list of short hashes, which is nearly exact.
	sketchRegisters = 1 << 14
	// maxPlainVisitors is how many hashes an accumulator keeps before it makes a sketch.
	maxPlainVisitors = 32
	// The heap of a sketch: when it is new, for each visitor, and at most.
	newSketchBytes, sketchVisitorBytes, maxSketchBytes = 1000, 8, sketchRegisters + 4000
)

// visitorSet is who made an accumulator's clicks. Most have a few visitors, for which a
// list of hashes is smaller and quicker than a sketch.
type visitorSet struct {
	hashes []uint64
	sketch *hyperloglog.Sketch
	clicks uint32 // that were added
}

func (v *visitorSet) add(hash uint64) {
	v.clicks++
	switch {
	case v.sketch != nil:
		v.sketch.InsertHash(hash)
	case slices.Contains(v.hashes, hash):
	case len(v.hashes) < maxPlainVisitors:
		v.hashes = append(v.hashes, hash)
	default:
		v.sketch, v.hashes = sketchOf(append(v.hashes, hash)), nil
	}
}

// bytes takes each click for a new visitor, since a sketch does not tell its size.
func (v *visitorSet) bytes() int32 {
	if v.sketch == nil {
		return int32(8 * cap(v.hashes))
	}
	return int32(min(newSketchBytes+sketchVisitorBytes*int64(v.clicks), maxSketchBytes))
}

func (v *visitorSet) appendTo(b []byte) []byte {
	if len(v.hashes) > 0 {
		return appendSketch(b, sketchOf(v.hashes))
	}
	return appendSketch(b, v.sketch)
}

func sketchOf(hashes []uint64) *hyperloglog.Sketch {
	sketch := hyperloglog.New14()
	for _, hash := range hashes {
		sketch.InsertHash(hash)
	}
	return sketch
}

func appendSketch(b []byte, sketch *hyperloglog.Sketch) []byte {
	if sketch == nil {
		return b
	}
	b, _ = sketch.AppendBinary(b) // which never fails
	return b
}

func decodeSketch(b []byte) (*hyperloglog.Sketch, error) {
	if err := CheckSketch(b); err != nil {
		return nil, err
	}
	sketch := new(hyperloglog.Sketch)
	return sketch, sketch.UnmarshalBinary(b)
}

const (
	denseHeader, sparseHeader = "\x02\x0e\x00\x00", "\x02\x0e\x00\x01"
	// listHeaderBytes is the count, the last value and the length of a sparse sketch's list.
	listHeaderBytes = 12
)

var errBadSketch = errors.New("the sketch of visitors is damaged")

// CheckSketch refuses bytes that are no Tally.Visitors. They may come from a file, and the
// library trusts the lengths in them, so that it would panic or take gigabytes.
func CheckSketch(b []byte) error {
	if len(b) < 8 {
		return errBadSketch
	}
	header, size, rest := string(b[:4]), int64(binary.BigEndian.Uint32(b[4:])), b[8:]
	if header == denseHeader && len(rest) == sketchRegisters {
		return nil
	}
	// A sparse one has size loose hashes, and then a list of varints after its count, last value and length.
	if header != sparseHeader || int64(len(rest)) < 4*size+listHeaderBytes {
		return errBadSketch
	}
	rest = rest[4*size:]
	list := rest[listHeaderBytes:]
	if int64(binary.BigEndian.Uint32(rest[8:])) != int64(len(list)) || len(list) > 0 && list[len(list)-1] >= 0x80 {
		return errBadSketch
	}
	return nil
}

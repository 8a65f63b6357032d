package clicks

import (
	"encoding/binary"
	"errors"

	"github.com/axiomhq/hyperloglog"
)

// SketchRegisters is how many bytes a sketch of precision 14 has. Its standard error is 0.8%.
// Until it would take as much, it is sparse: a list of short hashes, which is nearly exact.
const SketchRegisters = 1 << 14

// AppendSketch encodes a Tally's Visitors. The sketch may be nil.
func AppendSketch(b []byte, sketch *hyperloglog.Sketch) []byte {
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
	if header == denseHeader && len(rest) == SketchRegisters {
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

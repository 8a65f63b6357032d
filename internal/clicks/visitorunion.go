package clicks

import (
	"encoding/binary"

	"github.com/axiomhq/hyperloglog"
)

// maxLooseHashes is how many hashes a visitorUnion gathers before it turns dense, which is less exact.
const maxLooseHashes = 1 << 16

// visitorUnion merges stored sketches. Its result does not depend on their order.
//
// Most sketches are sparse and have a few hashes, for which the library would build a hash
// table each. So their hashes are copied out as they are, and handed over many at a time.
type visitorUnion struct {
	loose []byte              // hashes of four bytes, as a sparse sketch stores them
	dense *hyperloglog.Sketch // nil while all that was added is in loose
}

func (u *visitorUnion) add(sketch []byte) error {
	if err := CheckSketch(sketch); err != nil {
		return err
	}
	if string(sketch[:4]) == denseHeader {
		decoded, err := decodeSketch(sketch)
		if err != nil {
			return err
		}
		return u.addToDense(decoded)
	}
	endOfLoose := 8 + 4*int(binary.BigEndian.Uint32(sketch[4:]))
	u.loose = append(u.loose, sketch[8:endOfLoose]...)
	// The list has the difference of each hash from the one before, as a varint.
	var hash, shift uint32
	for _, b := range sketch[endOfLoose+listHeaderBytes:] {
		hash, shift = hash+uint32(b&0x7f)<<shift, shift+7
		if b < 0x80 {
			u.loose, shift = binary.BigEndian.AppendUint32(u.loose, hash), 0
		}
	}
	return u.shrink()
}

func (u *visitorUnion) merge(other *visitorUnion) error {
	if other.dense != nil {
		if err := u.addToDense(other.dense); err != nil {
			return err
		}
	}
	u.loose = append(u.loose, other.loose...)
	return u.shrink()
}

func (u *visitorUnion) addToDense(sketch *hyperloglog.Sketch) error {
	if u.dense == nil {
		u.dense = hyperloglog.NewNoSparse()
	}
	return u.dense.Merge(sketch)
}

func (u *visitorUnion) shrink() error {
	if len(u.loose) <= 4*maxLooseHashes {
		return nil
	}
	sketch, err := u.looseSketch()
	if err != nil {
		return err
	}
	u.loose = u.loose[:0]
	return u.addToDense(sketch)
}

func (u *visitorUnion) looseSketch() (*hyperloglog.Sketch, error) {
	encoded := binary.BigEndian.AppendUint32([]byte(sparseHeader), uint32(len(u.loose)/4))
	return decodeSketch(append(append(encoded, u.loose...), make([]byte, listHeaderBytes)...))
}

func (u *visitorUnion) estimate() (uint64, error) {
	sketch, err := u.looseSketch()
	if err != nil {
		return 0, err
	}
	if u.dense != nil {
		sketch, err = u.dense, u.dense.Merge(sketch)
	}
	return sketch.Estimate(), err
}

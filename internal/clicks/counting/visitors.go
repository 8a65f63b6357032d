package counting

import (
	"slices"

	"github.com/axiomhq/hyperloglog"

	"billet/internal/clicks"
)

const (
	// maxPlainVisitors is how many hashes an accumulator keeps before it makes a sketch.
	maxPlainVisitors = 32
	// The heap of a sketch: when it is new, for each visitor, and at most.
	newSketchBytes, sketchVisitorBytes, maxSketchBytes = 1000, 8, clicks.SketchRegisters + 4000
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
		return clicks.AppendSketch(b, sketchOf(v.hashes))
	}
	return clicks.AppendSketch(b, v.sketch)
}

func sketchOf(hashes []uint64) *hyperloglog.Sketch {
	sketch := hyperloglog.New14()
	for _, hash := range hashes {
		sketch.InsertHash(hash)
	}
	return sketch
}

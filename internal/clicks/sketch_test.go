package clicks

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/axiomhq/hyperloglog"
)

func sketchOfPeople(from, to int) []byte {
	sketch := hyperloglog.New14()
	for person := from; person < to; person++ {
		sketch.Insert(fmt.Append(nil, person))
	}
	return AppendSketch(nil, sketch)
}

func TestADamagedSketchIsAnErrorOrHarmless(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, visitors := range []int{1, 200, 20_000} {
		whole := sketchOfPeople(0, visitors)
		if err := CheckSketch(whole); err != nil || CheckSketch(whole[:len(whole)-1]) == nil {
			t.Fatalf("%d visitors: the whole gives %v, or a part passes", visitors, err)
		}
		for range 300 {
			damaged := bytes.Clone(whole)
			damaged[random.IntN(min(len(damaged), []int{24, 1000}[random.IntN(2)]))] = byte(random.Uint32())
			var union visitorUnion
			if err := union.add(damaged); (err == nil) != (CheckSketch(damaged) == nil) {
				t.Fatalf("a union gave %v, and the check %v", err, CheckSketch(damaged))
			}
			// The library must not panic, with a sparse sum or with a dense one.
			for _, sum := range []tallyAdder{{}, {visitors: hyperloglog.NewNoSparse()}} {
				if err := sum.add(&Tally{Visitors: damaged}); (err == nil) != (CheckSketch(damaged) == nil) {
					t.Fatalf("adding gave %v, and the check %v", err, CheckSketch(damaged))
				}
			}
		}
	}
}

func TestAUnionOfSketchesCountsEachVisitorOnce(t *testing.T) {
	// Sketches of these sizes have loose hashes, a list, or registers. Each shares half of its people with the next.
	for _, c := range []struct{ each, sketches int }{{2, 10}, {1000, 10}, {1000, 200}, {40_000, 2}} {
		var union visitorUnion
		for i := range c.sketches {
			if err := union.add(sketchOfPeople(i*c.each/2, i*c.each/2+c.each)); err != nil {
				t.Fatal(err)
			}
		}
		got, err := union.estimate()
		if want := (c.sketches + 1) * c.each / 2; err != nil || math.Abs(float64(got)/float64(want)-1) > 0.02 || len(union.loose) > 4*maxLooseHashes {
			t.Errorf("%+v: got %d of %d, with %d loose bytes; %v", c, got, want, len(union.loose), err)
		}
	}
}

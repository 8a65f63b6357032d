package clicks

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"billet/internal/link"
)

// judge takes each variant's converted clicks and clicks. Each converted click has three conversions.
func judge(variants ...[2]int64) SplitResult {
	l, sum := link.Link{Settings: link.Settings{Options: link.Options{TrackConversions: true}}}, new(rangeSum)
	for i, v := range variants {
		l.Split = append(l.Split, link.Variant{URL: fmt.Sprint("https://a.test/", i), Weight: 1})
		place := link.Place{Variant: i + 1}
		stored := LinkDestination(place, l.Split[i].URL, "")
		sum.destinations.add(Share{stored, v[1]}, Share{LinkDestination(place, "https://a.test/earlier", ""), 999})
		sum.conversions.Destinations.Add(stored, Conversions{Count: 3 * v[0], Clicks: v[0]})
	}
	return splitResults(l, sum)[0]
}

func TestASplitSaysWhichVariantLeadsAndWhetherThatIsClear(t *testing.T) {
	const isClear, isUnclear = " The numbers are enough to tell, with 95% confidence.", " The numbers are not enough to tell yet: this could be chance."
	for want, variants := range map[string][][2]int64{
		"No variant leads, since none of these clicks has converted yet.":                          {{0, 100}, {0, 0}},
		"No variant leads: 10.0% of the clicks converted for both Variant 1 and Variant 2.":        {{10, 100}, {20, 200}},
		"Variant 2 leads: 7.2% of its clicks converted, against 5.0% for Variant 1." + isClear:     {{50, 1000}, {72, 1000}}, // z = 2.06
		"Variant 2 leads: 7.0% of its clicks converted, against 5.0% for Variant 1." + isUnclear:   {{50, 1000}, {70, 1000}}, // z = 1.88
		"Variant 3 leads: 7.2% of its clicks converted, against 5.0% for Variant 1." + isUnclear:   {{50, 1000}, {10, 1000}, {72, 1000}},
		"Variant 1 leads: 100.0% of its clicks converted, against 0.0% for Variant 2." + isUnclear: {{4, 3}, {0, 4}},
	} {
		if got := judge(variants...).Summary(); got != want {
			t.Errorf("%v: got %q, want %q", variants, got, want)
		}
	}
}

func TestVariantsThatAreAlikeSeldomHaveAClearLeader(t *testing.T) {
	const trials, clicks = 1000, 400
	random := rand.New(rand.NewPCG(33, 0))
	for _, count := range []int{2, 5} {
		wrong := 0
		for range trials {
			variants := make([][2]int64, count)
			for i := range clicks * count {
				variants[i%count][1]++
				if random.IntN(10) == 0 {
					variants[i%count][0]++
				}
			}
			if judge(variants...).IsClear {
				wrong++
			}
		}
		if wrong > trials*7/100 {
			t.Errorf("of %d variants, one led clearly in %d of %d trials", count, wrong, trials)
		}
	}
}

func TestRevenueNeverWrapsRound(t *testing.T) {
	huge := Conversions{Count: 1, Revenue: map[string]int64{"EUR": math.MaxInt64 - 1}}
	if sum := huge.Plus(huge); sum.Revenue["EUR"] != math.MaxInt64 || huge.Revenue["EUR"] != math.MaxInt64-1 {
		t.Errorf("%v and itself make %v", huge, sum)
	}
}

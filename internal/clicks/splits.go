package clicks

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"billet/internal/link"
)

// SplitResult says which variant of a split converts best. It goes by the share of
// clicks that converted, so that one visitor's many orders decide nothing.
type SplitResult struct {
	Rule     int           // counts from 1; 0 for the link's own split
	Variants []VariantRate // the best first
	// IsClear means that chance is an unlikely cause of the first one's lead over each of the others.
	IsClear bool
}

// VariantRate is the clicks that a variant had with its present URL.
type VariantRate struct {
	Place             link.Place
	Name              string // empty if it has none
	Clicks, Converted int64
}

func (v VariantRate) rate() float64 { return float64(v.Converted) / float64(max(1, v.Clicks)) }

func (v VariantRate) label() string { return cmp.Or(v.Name, fmt.Sprint("Variant ", v.Place.Variant)) }

// Leader is false if the best two are level.
func (r SplitResult) Leader() (_ VariantRate, leads bool) {
	return r.Variants[0], r.Variants[0].rate() > r.Variants[1].rate()
}

// Summary is the result in sentences.
func (r SplitResult) Summary() string {
	best, next := r.Variants[0], r.Variants[1]
	// There may still be conversions: of clicks before the range, or of those that were taken for bots'.
	if best.Converted == 0 {
		return "No variant leads, since none of these clicks has converted yet."
	}
	if _, leads := r.Leader(); !leads {
		return fmt.Sprintf("No variant leads: %s of the clicks converted for both %s and %s.", Percent(best.rate()), best.label(), next.label())
	}
	verdict := "The numbers are not enough to tell yet: this could be chance."
	if r.IsClear {
		verdict = "The numbers are enough to tell, with 95% confidence."
	}
	return fmt.Sprintf("%s leads: %s of its clicks converted, against %s for %s. %s", best.label(), Percent(best.rate()), Percent(next.rate()), next.label(), verdict)
}

// SplitsWithoutClicks is the result of a test that has yet to begin.
func SplitsWithoutClicks(l link.Link) []SplitResult { return splitResults(l, new(rangeSum)) }

// splitResults judges each of a link's splits. It leaves out the paused variants that had no clicks.
func splitResults(l link.Link, sum *rangeSum) (results []SplitResult) {
	if !l.TrackConversions && len(sum.conversions.Hours) == 0 {
		return nil
	}
	splits := [][]link.Variant{l.Split}
	for _, rule := range l.Rules {
		splits = append(splits, rule.Split)
	}
	for rule, split := range splits {
		result := SplitResult{Rule: rule}
		for i, variant := range split {
			if v := sum.rateOf(link.Place{Rule: rule, Variant: i + 1}, variant); v.Clicks > 0 || variant.Weight > 0 {
				result.Variants = append(result.Variants, v)
			}
		}
		if len(result.Variants) < 2 {
			continue
		}
		slices.SortStableFunc(result.Variants, func(a, b VariantRate) int { return cmp.Compare(b.rate(), a.rate()) })
		result.IsClear = leadIsClear(result.Variants)
		results = append(results, result)
	}
	return results
}

func (s *rangeSum) rateOf(place link.Place, variant link.Variant) VariantRate {
	v := VariantRate{Place: place, Name: variant.Name}
	wanted := WithoutLabel(LinkDestination(place, variant.URL, ""))
	for stored, clicks := range s.destinations {
		if WithoutLabel(stored) == wanted {
			v.Clicks += clicks
		}
	}
	for stored, c := range s.conversions.Destinations {
		if WithoutLabel(stored) == wanted {
			v.Converted += c.Clicks
		}
	}
	// A conversion's click may lie before the range.
	v.Converted = min(v.Converted, v.Clicks)
	return v
}

// leadIsClear holds the first variant to a two-sided z-test of proportions against each of the others.
func leadIsClear(variants []VariantRate) bool {
	// Any two could have been furthest apart by chance, so the risk is shared among all pairs (Bonferroni).
	pairs := len(variants) * (len(variants) - 1) / 2
	risk := 0.05 / float64(pairs)
	// The test is unsound unless each variant would have this many clicks of either outcome, if they were alike.
	const leastExpected = 5
	best := variants[0]
	for _, other := range variants[1:] {
		n, m := float64(best.Clicks), float64(other.Clicks)
		pooled := float64(best.Converted+other.Converted) / max(1, n+m)
		if min(n, m)*min(pooled, 1-pooled) < leastExpected {
			return false
		}
		z := (best.rate() - other.rate()) / math.Sqrt(pooled*(1-pooled)*(1/n+1/m))
		if math.Erfc(z/math.Sqrt2) > risk {
			return false
		}
	}
	return true
}

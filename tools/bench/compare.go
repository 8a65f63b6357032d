package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

// pair is a value for each side of a comparison.
type pair struct{ ours, baseline float64 }

// result is one comparison, and one line of the report.
type result struct {
	name, unit string
	against    string  // what the baseline is
	target     float64 // for the ratio of ours to the baseline; 0 for none
	atLeast    bool    // the ratio should reach the target, rather than stay within it
	rounds     []pair
}

// recordOnce adds a result that has a single round.
func (b *bench) recordOnce(r result, ours, baseline float64) {
	r.rounds = []pair{{ours, baseline}}
	b.results = append(b.results, r)
}

// recordRounds adds a result with a pair from each round.
func (b *bench) recordRounds(r result, rounds int, measure func(round int) (pair, error)) error {
	for round := range rounds {
		values, err := measure(round)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		r.rounds = append(r.rounds, values)
		b.logf("%s, round %d: %.2f %s against %.2f", r.name, round+1, values.ours, r.unit, values.baseline)
	}
	b.results = append(b.results, r)
	return nil
}

// compare gives each side one turn in each round. The order is swapped each
// round, so that neither always follows the other.
func (b *bench) compare(r result, rounds int, ours, baseline func() (float64, error)) error {
	return b.recordRounds(r, rounds, func(round int) (values pair, err error) {
		if round%2 == 0 {
			values.baseline, values.ours, err = oneAfterTheOther(baseline, ours)
		} else {
			values.ours, values.baseline, err = oneAfterTheOther(ours, baseline)
		}
		return values, err
	})
}

func oneAfterTheOther[T any](first, second func() (T, error)) (ofFirst, ofSecond T, err error) {
	ofFirst, err = first()
	if err != nil {
		return ofFirst, ofSecond, err
	}
	ofSecond, err = second()
	return ofFirst, ofSecond, err
}

// alternateRates runs two workloads in alternate turns until each has had the
// total time, and returns how much each did in a second.
func alternateRates(total, turn time.Duration, ours, baseline workload) (pair, error) {
	var oursSum, baselineSum throughput
	for range max(1, total/turn) {
		oursTurn, baselineTurn, err := oneAfterTheOther(
			func() (throughput, error) { return ours(turn) },
			func() (throughput, error) { return baseline(turn) })
		if err != nil {
			return pair{}, err
		}
		oursSum.add(oursTurn)
		baselineSum.add(baselineTurn)
	}
	return pair{oursSum.perSecond(), baselineSum.perSecond()}, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// meetsTarget judges a ratio as it is printed, to two decimals.
func (r result) meetsTarget(ratio float64) bool {
	printed := math.Round(100*ratio) / 100
	if r.atLeast {
		return printed >= r.target
	}
	return printed <= r.target
}

// report prints the table. A missed target is a figure, not a failure of the run.
func report(results []result) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nMEASURE\tBILLET\tAGAINST\tRATIO (RANGE)\tTARGET")
	for _, r := range results {
		var ours, baseline, ratios []float64
		for _, round := range r.rounds {
			ours = append(ours, round.ours)
			baseline = append(baseline, round.baseline)
			ratios = append(ratios, round.ours/round.baseline)
		}
		outcome := fmt.Sprintf("%.2f, MISSED", r.target)
		if r.target == 0 {
			outcome = "none"
		} else if r.meetsTarget(median(ratios)) {
			outcome = fmt.Sprintf("%.2f, met", r.target)
		}
		fmt.Fprintf(table, "%s\t%.2f %s\t%.2f %s, %s\t%.2f (%.2f to %.2f)\t%s\n", r.name, median(ours), r.unit,
			median(baseline), r.unit, r.against, median(ratios), slices.Min(ratios), slices.Max(ratios), outcome)
	}
	return table.Flush()
}

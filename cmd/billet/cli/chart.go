package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"billet/client"
)

// The size of a chart, in characters.
const (
	chartWidth     = 62
	chartHeight    = 6
	maxColumnWidth = 4
)

// printChart draws a series as a column chart, unless it has no clicks. The step is
// "hour" or "day". If there are more points than fit, a column sums several.
func printChart(w io.Writer, series []client.Point, step, zone string) {
	if !slices.ContainsFunc(series, func(point client.Point) bool { return point.Clicks > 0 }) {
		return
	}
	pointsPerColumn := divideRoundingUp(len(series), chartWidth)
	columns := sumColumns(series, pointsPerColumn)
	columnWidth := min(maxColumnWidth, chartWidth/len(columns))
	peak := slices.Max(columns)

	peakLabel := humanize.Comma(peak)
	margin := strings.Repeat(" ", len(peakLabel))
	for row := chartHeight - 1; row >= 0; row-- {
		label := margin
		if row == chartHeight-1 {
			label = peakLabel
		}
		fmt.Fprintln(w, strings.TrimRight(label+" │"+chartRow(columns, peak, row, columnWidth), " "))
	}
	fmt.Fprintf(w, "%s └%s\n", margin, strings.Repeat("─", columnWidth*len(columns)))
	fmt.Fprintf(w, "%s  %s (%s)\n\n", margin, describeAxis(series, step, pointsPerColumn), printable(zone))
}

func sumColumns(series []client.Point, pointsPerColumn int) []int64 {
	var columns []int64
	for points := range slices.Chunk(series, pointsPerColumn) {
		var sum int64
		for _, point := range points {
			sum += point.Clicks
		}
		columns = append(columns, sum)
	}
	return columns
}

// chartRow draws one line of the chart. Row 0 is at the bottom.
func chartRow(columns []int64, peak int64, row, columnWidth int) string {
	blockByEighths := []rune(" ▁▂▃▄▅▆▇█")
	var line strings.Builder
	for _, clicks := range columns {
		// Rounding up keeps a single click visible.
		heightInEighths := int(divideRoundingUp(clicks*chartHeight*8, peak))
		eighthsInRow := min(max(heightInEighths-row*8, 0), 8)
		block := string(blockByEighths[eighthsInRow])
		if columnWidth == 1 {
			line.WriteString(block)
		} else {
			line.WriteString(strings.Repeat(block, columnWidth-1) + " ") // there is room for a gap
		}
	}
	return line.String()
}

// describeAxis returns text such as "2026-01-01 to 2026-03-31, by 2 days".
func describeAxis(series []client.Point, step string, pointsPerColumn int) string {
	layout := time.DateOnly
	if step == "hour" {
		layout = "2006-01-02 15:04"
	}
	columnSpan := step
	if pointsPerColumn > 1 {
		columnSpan = fmt.Sprintf("%d %ss", pointsPerColumn, step)
	}
	first, last := series[0].Start, series[len(series)-1].Start
	return fmt.Sprintf("%s to %s, by %s", first.Format(layout), last.Format(layout), columnSpan)
}

// printBreakdown draws a bar for each of the first few shares, which are the largest. --json has them all.
func printBreakdown(w io.Writer, title string, shares []client.Share) {
	const (
		maxShown  = 5
		nameWidth = 28
		barWidth  = 20
	)
	if len(shares) == 0 {
		return
	}
	var total int64
	for _, share := range shares {
		total += share.Clicks
	}
	fmt.Fprintf(w, "\n%s\n", title)
	for _, share := range shares[:min(maxShown, len(shares))] {
		name := clip(printable(share.Name), nameWidth)
		percent := (share.Clicks*100 + total/2) / total // rounded to the nearest
		bar := strings.Repeat("█", int(divideRoundingUp(share.Clicks*barWidth, total)))
		fmt.Fprintf(w, "  %-*s %11s %3d%% %s\n", nameWidth, name, humanize.Comma(share.Clicks), percent, bar)
	}
	if len(shares) > maxShown {
		fmt.Fprintf(w, "  and %d more\n", len(shares)-maxShown)
	}
}

func divideRoundingUp[T int | int64](dividend, divisor T) T {
	return (dividend + divisor - 1) / divisor
}

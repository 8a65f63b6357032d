package transfer

// The tests read files back through package importfile, and so cannot be in this package.
var (
	HistoryLines = historyLines
	FirstHour    = firstHour
	SumClicks    = sumClicks
)

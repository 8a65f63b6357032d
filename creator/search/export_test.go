package search

// ScanAtMost lowers the bound of a request, so that a test needs few links to pass it.
func (x *Index) ScanAtMost(summaries int) { x.maxScanned = summaries }

package requests

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The most lines in a minute. The first limit keeps one caller's flood from hiding anyone else's trouble.
const (
	linesOfOneSort = 60
	linesInAll     = 600
)

// sampler keeps a flood of requests from filling the disk with their lines.
type sampler struct {
	dropped prometheus.Counter

	mu          sync.Mutex
	minuteBegan time.Time
	lines       map[sort]int // in this minute
	total       int
	leftOut     int // since the last line that was admitted
}

// sort is what the lines of one flood have in common.
type sort struct{ caller, code string }

func newSampler(kind string, reg prometheus.Registerer) *sampler {
	return &sampler{dropped: promauto.With(reg).NewCounter(prometheus.CounterOpts{
		Name: "billet_log_lines_left_out_total", Help: "Refusals and failures that were not logged, because there were too many.", ConstLabels: prometheus.Labels{"kind": kind},
	})}
}

// admit reports whether a line may be logged, and if so how many were left out before it.
func (s *sampler) admit(caller, code string) (admitted bool, leftOut int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.minuteBegan) >= time.Minute {
		s.minuteBegan, s.lines, s.total = time.Now(), map[sort]int{}, 0
	}
	if s.total == linesInAll || s.lines[sort{caller, code}] == linesOfOneSort {
		s.leftOut++
		s.dropped.Inc()
		return false, 0
	}
	s.lines[sort{caller, code}]++
	s.total++
	leftOut, s.leftOut = s.leftOut, 0
	return true, leftOut
}

package admission

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/link"
)

func TestOneOwnersFloodIsBoundedRefusedAtOnceAndDelaysNoOtherOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const flood = 400
		e, finish := NewExpensive(prometheus.NewRegistry()), make(chan struct{})
		var working, refused atomic.Int64
		var requests sync.WaitGroup
		for range flood {
			requests.Go(func() {
				err := e.Do(t.Context(), "greedy", func() {
					working.Add(1)
					<-finish
				})
				if link.HasCode(err, link.RateLimited) {
					refused.Add(1)
				}
			})
		}
		synctest.Wait()
		if working.Load() != e.perOwner || refused.Load() != flood-e.perOwner-maxWaitingOfOwner {
			t.Errorf("%d are at work, and %d were refused", working.Load(), refused.Load())
		}
		began := time.Now()
		if err := e.Do(t.Context(), "modest", func() {}); err != nil || time.Since(began) > 0 {
			t.Errorf("another owner got %v after %v", err, time.Since(began))
		}

		// Long work waits out a line that would refuse a request.
		var stepErr error
		requests.Go(func() { stepErr = e.PaceOf("greedy")(t.Context(), func() error { return nil }) })
		time.Sleep(2 * waitTimeout)
		close(finish)
		requests.Wait()
		if stepErr != nil || refused.Load() != flood-e.perOwner || len(e.lines) > 0 {
			t.Errorf("the step gave %v, %d were refused, and %d lines are left", stepErr, refused.Load(), len(e.lines))
		}
	})
}

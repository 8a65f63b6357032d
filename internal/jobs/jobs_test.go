package jobs_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"billet/internal/jobs"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

const stepsInPart = 60

// counting is a job in which each step takes a second, and is counted.
type counting struct{ steps, finishes atomic.Int64 }

func (c *counting) job(parts ...int) jobs.Job {
	return jobs.Job{
		Name: "count", Parts: parts, Parallel: 2,
		Work: func(ctx context.Context, _ int, from string, save func(string)) error {
			for step, _ := strconv.Atoi(from); step < stepsInPart; step++ {
				select {
				case <-ctx.Done():
					return ctx.Err()
				case <-time.After(time.Second):
				}
				c.steps.Add(1)
				save(strconv.Itoa(step + 1))
			}
			return nil
		},
		Finish: func(context.Context) error {
			c.finishes.Add(1)
			return nil
		},
	}
}

func TestProcessesShareThePartsAndRepeatNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, began := storetest.SQLite(t), time.Now()
		counts := make([]counting, 3)
		var processes sync.WaitGroup
		for i := range counts {
			processes.Go(func() {
				if _, err := jobs.NewRunner(db, "test", nil).Run(t.Context(), counts[i].job(0, 1, 2, 3, 4, 5)); err != nil {
					t.Error(err)
				}
			})
		}
		processes.Wait()
		steps := []int64{counts[0].steps.Load(), counts[1].steps.Load(), counts[2].steps.Load()}
		if !slices.Equal(steps, []int64{2 * stepsInPart, 2 * stepsInPart, 2 * stepsInPart}) || time.Since(began) > (stepsInPart+5)*time.Second {
			t.Errorf("the processes made %v steps in %v", steps, time.Since(began))
		}
	})
}

func TestAnInterruptedRunIsResumedAndAFinishedOneStartsAfresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runner, c := jobs.NewRunner(storetest.SQLite(t), "test", nil), new(counting)
		interrupted, cancel := context.WithTimeout(t.Context(), 72500*time.Millisecond)
		defer cancel()
		if _, err := runner.Run(interrupted, c.job(0, 1, 2)); !errors.Is(err, context.DeadlineExceeded) || c.finishes.Load() != 0 {
			t.Fatalf("got %v after %d finishes", err, c.finishes.Load())
		}
		for run, wantJoined := range []bool{true, false} {
			joined, err := runner.Run(t.Context(), c.job(0, 1, 2))
			if want := int64(run+1) * 3 * stepsInPart; err != nil || joined != wantJoined || c.steps.Load() != want {
				t.Errorf("run %d: joined %t, %v, and %d steps in all; want %d", run+1, joined, err, c.steps.Load(), want)
			}
		}
	})
}

// cutOff is a store that one process can no longer write to.
type cutOff struct {
	store.Claims
	from, until time.Time
}

func (s cutOff) PutClaim(ctx context.Context, c store.Claim) (store.Claim, error) {
	if time.Now().After(s.from) && time.Now().Before(s.until) {
		return store.Claim{}, errors.New("cut off")
	}
	return s.Claims.PutClaim(ctx, c)
}

func TestAPartIsTakenOverFromItsLastCheckpointAndItsOldHolderStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, now := storetest.SQLite(t), time.Now()
		var first, second counting
		var processes sync.WaitGroup
		processes.Go(func() {
			unlucky := cutOff{db, now.Add(12 * time.Second), now.Add(38 * time.Second)}
			if _, err := jobs.NewRunner(unlucky, "test", nil).Run(t.Context(), first.job(0)); err != nil {
				t.Error(err)
			}
		})
		time.Sleep(time.Second)
		if _, err := jobs.NewRunner(db, "test", nil).Run(t.Context(), second.job(0)); err != nil {
			t.Error(err)
		}
		processes.Wait()
		// The last checkpoint was stored after 10 seconds, and the first holder heard of its loss after 40.
		if first.steps.Load() > 40 || second.steps.Load() < 50 || second.steps.Load() > 51 {
			t.Errorf("the first made %d steps, and the second %d", first.steps.Load(), second.steps.Load())
		}
	})
}

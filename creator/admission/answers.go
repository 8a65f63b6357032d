package admission

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"billet/internal/link"
)

const (
	// answerBudget is the most bytes of answers that a creator holds for callers who have yet to take them.
	answerBudget = 64 << 20
	// An answer up to this size is not counted, so that large ones cannot shut out ordinary reads.
	freeAnswerBytes = 64 << 10

	// Making an answer takes several times its size. These many cheap reads may be doing so at once.
	maxCheapReads = 64
)

// Read says whose a read is, and which kind of turn it needs.
type Read struct {
	Owner       string
	IsExpensive bool
}

// Answers admits reads, and bounds the memory that their answers take in a creator.
type Answers struct {
	expensive          *Expensive
	cheapReads, budget *semaphore.Weighted
}

// NewAnswers returns an unused budget.
func NewAnswers(expensive *Expensive) *Answers {
	return &Answers{expensive, semaphore.NewWeighted(maxCheapReads), semaphore.NewWeighted(answerBudget)}
}

// Make waits for a read's turn, and calls answer, which returns the size of the answer that
// it made. Unless there is an error, the caller must call release once that is sent.
func (a *Answers) Make(ctx context.Context, read Read, answer func() (bytes int)) (release func(), err error) {
	var size int
	if read.IsExpensive {
		err = a.expensive.Do(ctx, read.Owner, func() { size = answer() })
	} else {
		err = a.doCheap(ctx, func() { size = answer() })
	}
	if err != nil {
		return nil, err
	}
	// An answer that is larger than the whole budget is sent when there is no other.
	counted := min(max(0, int64(size)-freeAnswerBytes), answerBudget)
	if !a.budget.TryAcquire(counted) {
		return nil, errTooManyAnswers()
	}
	return func() { a.budget.Release(counted) }, nil
}

func (a *Answers) doCheap(ctx context.Context, work func()) error {
	waiting, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	if a.cheapReads.Acquire(waiting, 1) != nil {
		return errTooManyAnswers()
	}
	defer a.cheapReads.Release(1)
	work()
	return nil
}

func errTooManyAnswers() error {
	return &link.Error{Code: link.Overloaded, Message: "too many large answers are under way; try again, or ask for less", RetryAfter: time.Second}
}

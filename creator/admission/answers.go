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

	// Making an answer takes several times its size. These many reads may be doing so at once.
	maxReads, maxLargeReads = 64, 4
)

// Answers bounds the memory that the answers to reads take in a creator.
type Answers struct{ reads, largeReads, budget *semaphore.Weighted }

// NewAnswers returns an unused budget.
func NewAnswers() *Answers {
	return &Answers{semaphore.NewWeighted(maxReads), semaphore.NewWeighted(maxLargeReads), semaphore.NewWeighted(answerBudget)}
}

// Make waits for its turn, and calls read, which returns the size of the answer that
// it made. Unless there is an error, the caller must call release once that is sent.
func (a *Answers) Make(ctx context.Context, isLarge bool, read func() (bytes int)) (release func(), err error) {
	turns := a.reads
	if isLarge {
		turns = a.largeReads
	}
	waiting, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	if turns.Acquire(waiting, 1) != nil {
		return nil, errTooManyAnswers()
	}
	defer turns.Release(1)
	// An answer that is larger than the whole budget is sent when there is no other.
	counted := min(max(0, int64(read())-freeAnswerBytes), answerBudget)
	if !a.budget.TryAcquire(counted) {
		return nil, errTooManyAnswers()
	}
	return func() { a.budget.Release(counted) }, nil
}

func errTooManyAnswers() error {
	return &link.Error{Code: link.Overloaded, Message: "too many large answers are under way; try again, or ask for less", RetryAfter: time.Second}
}

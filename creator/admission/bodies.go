package admission

import (
	"bytes"
	"errors"
	"io"
	"time"

	"golang.org/x/sync/semaphore"

	"billet/internal/link"
)

const (
	// bodyBudget is the most bytes of request bodies that a creator holds at once.
	bodyBudget = 64 << 20
	// The first freeBytes of each body are not counted, so that large uploads
	// cannot shut out ordinary writes.
	freeBytes = 32 << 10
)

// Bodies shares a budget of memory among the request bodies in a creator.
type Bodies struct{ budget *semaphore.Weighted }

// NewBodies returns an unused budget.
func NewBodies() *Bodies { return &Bodies{semaphore.NewWeighted(bodyBudget)} }

// Read reads a whole body of at most limit bytes. Bytes count against the budget
// as they arrive, so a slow sender holds only what it has sent. The caller must
// call release once it has finished with the body, even after an error.
func (b *Bodies) Read(body io.Reader, limit int64) (data []byte, release func(), err error) {
	var buffer bytes.Buffer
	var counted int64
	release = func() { b.budget.Release(counted) }
	for {
		_, readErr := io.CopyN(&buffer, body, freeBytes)
		size := int64(buffer.Len())
		if size > limit {
			return nil, release, TooLarge(limit)
		}
		uncounted := max(0, size-freeBytes) - counted
		if !b.budget.TryAcquire(uncounted) {
			return nil, release, &link.Error{Code: link.Overloaded, Message: "too many large requests are under way, and this one was not tried", RetryAfter: time.Second}
		}
		counted += uncounted
		if errors.Is(readErr, io.EOF) {
			return buffer.Bytes(), release, nil
		}
		if readErr != nil {
			return nil, release, link.Refuse(link.RequestTimeout, "", "the request body did not arrive whole in time")
		}
	}
}

// TooLarge is the refusal of a body that is over limit bytes.
func TooLarge(limit int64) error {
	return link.Refuse(link.TooLarge, "", "the request body is over the limit of %d MiB", limit>>20)
}

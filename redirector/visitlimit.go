package redirector

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
)

// A limit on visits is exact, so each visit is counted in the store, by compare-and-set,
// before the visitor is sent on. Those who arrive meanwhile share the next write.

const (
	// spendTimeout leaves time for a second attempt after one that met a frozen node.
	spendTimeout = 4 * time.Second
	// maxLinksSpending bounds the transactions that one redirector has under way.
	maxLinksSpending = 256
)

var (
	errUsedUp         = errors.New("the link has no visits left")
	errOutcomeUnknown = errors.New("cannot tell whether the visits were counted")
)

// visitLimiter spends the visits of links that have a limit.
type visitLimiter struct {
	store store.Visits
	self  uint64 // tells this process's receipts from others'

	mu sync.Mutex
	// lines has an item for each link that a worker is busy with: the visitors who wait for its next write.
	lines   map[link.ID][]waitingVisitor
	workers sync.WaitGroup
}

type waitingVisitor struct {
	limit  int64 // as it was when the visitor came
	answer chan admission
}

type admission struct {
	visitsLeft int64 // after this visitor's
	err        error
}

func newVisitLimiter(s store.Visits) *visitLimiter {
	return &visitLimiter{store: s, self: rand.Uint64(), lines: map[link.ID][]waitingVisitor{}}
}

// spend returns no error if the visitor may go on, and errUsedUp if not. After any other error the visit may be spent.
func (v *visitLimiter) spend(id link.ID, limit int64) (visitsLeft int64, err error) {
	visitor := waitingVisitor{limit: limit, answer: make(chan admission, 1)}
	v.mu.Lock()
	line, hasWorker := v.lines[id]
	if !hasWorker && len(v.lines) >= maxLinksSpending {
		v.mu.Unlock()
		return 0, errShed
	}
	v.lines[id] = append(line, visitor)
	if !hasWorker {
		v.workers.Go(func() { v.work(id) })
	}
	v.mu.Unlock()
	answer := <-visitor.answer
	return answer.visitsLeft, answer.err
}

func (v *visitLimiter) work(id link.ID) {
	for group := v.takeLine(id); group != nil; group = v.takeLine(id) {
		spent, err := v.spendFor(id, group)
		for _, visitor := range group {
			switch {
			case err != nil:
				visitor.answer <- admission{err: err}
			case spent < visitor.limit:
				spent++
				visitor.answer <- admission{visitsLeft: visitor.limit - spent}
			default:
				visitor.answer <- admission{err: errUsedUp}
			}
		}
	}
}

// takeLine empties a link's line. If it was empty already, the worker must stop.
func (v *visitLimiter) takeLine(id link.ID) []waitingVisitor {
	v.mu.Lock()
	defer v.mu.Unlock()
	group := v.lines[id]
	if v.lines[id] = nil; group == nil {
		delete(v.lines, id)
	}
	return group
}

// spendFor counts as many of the group as their limits allow, in order. It returns the count before them.
func (v *visitLimiter) spendFor(id link.ID, group []waitingVisitor) (spentBefore int64, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), spendTimeout)
	defer cancel()
	for attempt := 0; ; attempt++ {
		// A read costs far less than a transaction that is bound to lose.
		count, err := v.store.VisitCount(ctx, id)
		if err != nil {
			return 0, err
		}
		ours := receipt{Writer: v.self, From: count.Spent, To: count.Spent}
		for _, visitor := range group {
			if ours.To < visitor.limit {
				ours.To++
			}
		}
		if ours.To == ours.From {
			return ours.From, nil
		}
		stored, err := v.store.PutVisitCount(ctx, link.VisitCount{Link: id, Spent: ours.To, Receipts: ours.addedTo(count.Receipts)}, ours.From)
		if err != nil {
			return 0, err
		}
		if won, err := ours.isIn(stored.Receipts); won || err != nil {
			return ours.From, err
		}
		// The pauses stay short, or a busier redirector would never let this one in.
		const maxDoublings = 2
		if err := backoff.Pause(ctx, min(attempt, maxDoublings)); err != nil {
			return 0, err
		}
	}
}

// receipt records a write of a link's count. A transaction that timed out may have won, and
// other redirectors may have written since, so the row keeps each one's latest receipt.
// They are stored in this layout, oldest first.
type receipt struct {
	Writer   uint64
	From, To int64
}

const maxReceipts = 32

func decodeReceipts(stored []byte) []receipt {
	receipts := make([]receipt, len(stored)/binary.Size(receipt{}))
	_, _ = binary.Decode(stored, binary.BigEndian, receipts) // there are enough bytes for them
	return receipts
}

func (r receipt) addedTo(stored []byte) []byte {
	receipts := append(slices.DeleteFunc(decodeReceipts(stored), func(old receipt) bool { return old.Writer == r.Writer }), r)
	encoded, _ := binary.Append(nil, binary.BigEndian, receipts[max(0, len(receipts)-maxReceipts):]) // their size is fixed
	return encoded
}

// isIn fails if so many others have written since that r could have been pushed out.
func (r receipt) isIn(stored []byte) (bool, error) {
	receipts := decodeReceipts(stored)
	if slices.Contains(receipts, r) {
		return true, nil
	}
	if len(receipts) == maxReceipts && receipts[0].From >= r.To {
		return false, errOutcomeUnknown
	}
	return false, nil
}

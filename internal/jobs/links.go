package jobs

import (
	"context"
	"sync"

	"billet/internal/link"
	"billet/internal/store"
)

// parallelWalks is how many parts of the store one process walks at once.
const parallelWalks = 4

// OverLinks is a job that calls visit with every link, a page at a time. Done is how much this process has walked, from 0 to 1.
func OverLinks(name string, s store.LinkWalker, visit func(ctx context.Context, page []link.Link, done float64) error) Job {
	parts := store.Whole().Split(s.WalkParts())
	job := Job{Name: name, Parallel: parallelWalks}
	for _, part := range parts {
		job.Parts = append(job.Parts, part.Index)
	}
	var mu sync.Mutex
	doneOfPart := make([]float64, len(parts))
	doneInAll := func(part int, done float64) (sum float64) {
		mu.Lock()
		defer mu.Unlock()
		doneOfPart[part] = done
		for _, done := range doneOfPart {
			sum += done
		}
		return sum / float64(len(parts))
	}
	job.Work = func(ctx context.Context, part int, from string, save func(string)) error {
		return s.WalkLinks(ctx, parts[part], from, func(page []link.Link, after store.Checkpoint) error {
			if err := visit(ctx, page, doneInAll(part, after.Done)); err != nil {
				return err
			}
			save(after.Place)
			return ctx.Err()
		})
	}
	return job
}

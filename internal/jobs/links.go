package jobs

import (
	"context"

	"billet/internal/link"
	"billet/internal/store"
)

// parallelWalks is how many parts of the store one process walks at once.
const parallelWalks = 4

// OverLinks is a job that calls visit with every link, a page at a time. Done is how much of that part has been walked, from 0 to 1.
func OverLinks(name string, s store.LinkWalker, visit func(ctx context.Context, part int, page []link.Link, done float64) error) Job {
	parts := store.Whole().Split(s.WalkParts())
	job := Job{Name: name, Parallel: parallelWalks}
	for _, part := range parts {
		job.Parts = append(job.Parts, part.Index)
	}
	job.Work = func(ctx context.Context, part int, from string, save func(string)) error {
		return s.WalkLinks(ctx, parts[part], from, func(page []link.Link, after store.Checkpoint) error {
			if err := visit(ctx, part, page, after.Done); err != nil {
				return err
			}
			save(after.Place)
			return ctx.Err()
		})
	}
	return job
}

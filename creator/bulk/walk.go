package bulk

import (
	"context"

	"billet/internal/jobs"
	"billet/internal/link"
	"billet/internal/store"
)

// walkJob is a job that calls visit with every link, a page at a time. Done is how much of that part has been walked, from 0 to 1.
func walkJob(name string, s store.LinkWalker, visit func(ctx context.Context, part int, page []link.Link, done float64) error) jobs.Job {
	parts := store.Whole().Split(s.WalkParts())
	job := jobs.Job{Name: name, Parallel: parallelWalks}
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

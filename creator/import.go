package creator

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"billet/internal/backoff"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/transfer"
)

const (
	// importWindow is how many rows may be begun and not yet reported.
	importWindow     = 1024
	progressInterval = 500 * time.Millisecond
	// maxPacing is the longest that a row waits for its rate limit. One that would wait longer fails.
	maxPacing = time.Minute
	// maxHosts bounds the hosts that a summary names.
	maxHosts = 1000
)

// ImportOptions are a caller's choices. Each may be empty.
type ImportOptions struct {
	Owner     string // of every link, whatever the file says
	DryRun    bool
	DateOrder string
	Zone      string // of the times that name none
}

// Outcome is what became of one record. Its Err is also set if it was refused here.
type Outcome struct {
	transfer.Record
	Ref     link.Ref // where a link now is; its Key is empty if a dry run would make one
	Created bool
}

// ImportSummary counts what an import has done so far.
type ImportSummary struct {
	Bytes                   int64 // of the file
	Created, Existing       int64 // links
	Failed, Warnings        int64
	Tokens, Domains, Blocks int64 // those added
	Hosts                   []HostCount
}

// Began reports whether any row was dealt with.
func (s ImportSummary) Began() bool {
	return s.Created+s.Existing+s.Failed+s.Tokens+s.Domains+s.Blocks > 0
}

// HostCount says where the links of one of a file's hosts went.
type HostCount struct {
	Host   string
	Domain string // empty for the default
	Links  int64
}

// ImportWatcher is told of each record in the file's order, and of progress
// twice a second from the first record on. An error ends the import.
type ImportWatcher interface {
	Row(Outcome) error
	Progress(ImportSummary) error
}

// importer is one import. Records are prepared in order, worked on concurrently, and reported in order.
type importer struct {
	*Service
	caller  link.Token
	options ImportOptions
	read    atomic.Int64
	busy    sync.Map // from a name to the last *job with it, until that is done
	boards  clicks.RestoredOverviews
	planned plannedLinks // in a dry run
	room    room

	// These belong to the goroutine that prepares, or to a job that runs alone.
	domains map[string]bool // that this file adds
	crowds  crowds

	// These belong to the goroutine that reports.
	summary     ImportSummary
	hosts       map[string]int // places in the summary
	domainAdded time.Time
}

// job is a record at work.
type job struct {
	Outcome
	host  string
	name  link.Digest // of what it writes: two with one name go in turn, so that the first row wins
	alone bool        // no later record is prepared until it is done
	work  func(context.Context) error
	fault error
	done  chan struct{}
}

// Import reads a file of links, and makes those that are not there yet. A bad row
// is an Outcome. An error means that the rest of the file was not tried.
func (s *Service) Import(ctx context.Context, caller link.Token, file io.Reader, o ImportOptions, watcher ImportWatcher) (ImportSummary, error) {
	reading, err := s.checkImport(caller, &o)
	if err != nil {
		return ImportSummary{}, err
	}
	leave, err := s.transfers.enter(caller.Owner)
	if err != nil {
		return ImportSummary{}, err
	}
	defer leave()

	im := &importer{Service: s, caller: caller, options: o, domains: map[string]bool{}, hosts: map[string]int{}, room: room{used: map[string]int{}}}
	working, stop := context.WithCancel(ctx)
	defer stop()
	jobs, reported := make(chan *job, importWindow), make(chan error)
	go func() { reported <- im.report(working, stop, jobs, watcher) }()
	readErr := im.dispatch(working, transfer.Read(countingReader{file, &im.read}, reading), jobs)
	close(jobs)
	err = cmp.Or(<-reported, readErr)

	// The links are made, so their place in the overview is owed even to a caller who has left.
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), workTimeout)
	defer cancel()
	err = cmp.Or(err, im.boards.Flush(ending, s.store), im.awaitDomains(ctx))
	im.summary.Bytes = im.read.Load()
	slices.SortStableFunc(im.summary.Hosts, func(a, b HostCount) int { return cmp.Compare(b.Links, a.Links) })
	return im.summary, err
}

func (s *Service) checkImport(caller link.Token, o *ImportOptions) (reading transfer.Options, err error) {
	if err := MayWrite(caller); err != nil {
		return reading, err
	}
	if o.Owner != "" {
		if o.Owner, err = ownerFor(caller, o.Owner); err != nil {
			return reading, err
		}
	}
	reading = transfer.Options{DateOrder: transfer.DateOrder(o.DateOrder), Prefix: s.base.Prefix("")}
	if !slices.Contains([]transfer.DateOrder{"", transfer.DayFirst, transfer.MonthFirst, transfer.YearFirst}, reading.DateOrder) {
		return reading, link.Refuse(link.Invalid, "date_order", "must be dmy, mdy or ymd")
	}
	reading.Zone, err = clicks.ParseZone(o.Zone)
	return reading, err
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}

// dispatch starts a job for each record, and returns once they are all done.
func (im *importer) dispatch(ctx context.Context, records iter.Seq2[transfer.Record, error], jobs chan<- *job) error {
	var running errgroup.Group
	// Like a batch, an import leaves workers free for other callers.
	running.SetLimit(max(1, im.cfg.Workers/2))
	defer func() { _ = running.Wait() }() // each job keeps its own error
	memory := semaphore.NewWeighted(transfer.MaxHistory)
	for record, err := range records {
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		j := &job{Outcome: Outcome{Record: record}, done: make(chan struct{})}
		if err := im.prepare(j); err != nil {
			j.settle(err)
		}
		if j.work == nil {
			close(j.done)
			jobs <- j
			continue
		}
		var size int64
		if j.Link != nil {
			size = int64(j.Link.HistoryBytes)
		}
		if err := memory.Acquire(ctx, size); err != nil {
			return err
		}
		before, _ := im.busy.Swap(j.name, j)
		jobs <- j
		running.Go(func() error {
			if before != nil {
				<-before.(*job).done
			}
			j.settle(im.run(ctx, j))
			memory.Release(size)
			close(j.done)
			im.busy.CompareAndDelete(j.name, j)
			return nil
		})
		if j.alone {
			<-j.done
		}
	}
	return nil
}

// settle tells a row's own refusal from what would fail every other row too.
func (j *job) settle(err error) {
	if refusal, ok := errors.AsType[*link.Error](err); ok && refusal.Code != link.Unauthorized {
		j.Err = refusal
	} else {
		j.fault = err
	}
	if j.work = nil; j.Link != nil {
		j.Link.History = nil // it may wait long to be reported
	}
}

// run waits out a rate limit or a busy creator, as a client would.
func (im *importer) run(ctx context.Context, j *job) error {
	for ctx.Err() == nil {
		err := im.work(ctx, im.caller, j.work)
		refusal, ok := errors.AsType[*link.Error](err)
		if !ok || refusal.Code != link.RateLimited && refusal.Code != link.Overloaded || refusal.RetryAfter > maxPacing {
			return err
		}
		_ = backoff.Sleep(ctx, refusal.RetryAfter) // the loop sees why it failed
	}
	return ctx.Err()
}

// report counts every job, even after a fault has stopped the import, since those under way still finish.
func (im *importer) report(ctx context.Context, stop func(), jobs <-chan *job, watcher ImportWatcher) (err error) {
	fail := func(cause error) {
		if err = cmp.Or(err, cause); err != nil {
			stop()
		}
	}
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	var j *job
	for begun := false; ; {
		next, done := jobs, chan struct{}(nil)
		if j != nil {
			next, done = nil, j.done
		}
		select {
		case j = <-next:
			if j == nil {
				return err
			}
		case <-done:
			if fail(j.fault); j.fault == nil {
				im.count(j)
				fail(watcher.Row(j.Outcome))
			}
			j, begun = nil, true
		case <-ticker.C:
			if im.summary.Bytes = im.read.Load(); begun && err == nil {
				fail(cmp.Or(watcher.Progress(im.summary), im.boards.Flush(ctx, im.store)))
			}
		}
	}
}

func (im *importer) count(j *job) {
	s := &im.summary
	if j.Err != nil {
		s.Failed++
		return
	}
	if j.Warning != "" {
		s.Warnings++
	}
	switch {
	case j.Link != nil && j.Created:
		s.Created++
	case j.Link != nil:
		s.Existing++
	case !j.Created:
	case j.Token != nil:
		s.Tokens++
	case j.Domain != nil:
		s.Domains, im.domainAdded = s.Domains+1, time.Now()
	case j.Block != nil:
		s.Blocks++
	}
	i, named := im.hosts[j.host]
	if !named && j.host != "" && len(s.Hosts) < maxHosts {
		i, named = len(s.Hosts), true
		im.hosts[j.host], s.Hosts = i, append(s.Hosts, HostCount{Host: j.host, Domain: j.Ref.Domain})
	}
	if named {
		s.Hosts[i].Links++
	}
}

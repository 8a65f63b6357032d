package bulk

import (
	"cmp"
	"slices"
	"time"

	"billet/internal/link"
	"billet/internal/requests"
	"billet/internal/transfer"
)

const (
	progressInterval = 500 * time.Millisecond
	// maxHosts is the most hosts that a summary names.
	maxHosts = 1000
)

// Outcome is what became of one record. Its Err is also set if it was refused here.
type Outcome struct {
	transfer.Record
	Ref     link.Ref // where a link now is; its Key is empty if a dry run would generate one
	Created bool
	Updated []string // the names of what an update changed
}

// ImportSummary counts what an import has done so far.
type ImportSummary struct {
	Bytes                      int64 // of the file
	Created, Updated, Existing int64 // links
	Failed, Warnings           int64
	Tokens, Domains, Blocks    int64 // those added
	Hosts                      []HostCount
}

// Began reports whether any row was dealt with.
func (s ImportSummary) Began() bool {
	return s.Created+s.Updated+s.Existing+s.Failed+s.Tokens+s.Domains+s.Blocks > 0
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

// reporter counts an import's finished jobs, and tells the watcher. It runs in one goroutine.
type reporter struct {
	run     *importRun
	request *requests.Record
	watcher ImportWatcher
	stop    func() // ends the import

	err             error // the first fault
	anyFinished     bool
	summary         ImportSummary
	hostIndex       map[string]int // into summary.Hosts
	lastDomainAdded time.Time
}

// reportAll goes on even after a fault has stopped the import, because the jobs
// that were under way still finish and must be counted.
func (r *reporter) reportAll(jobs <-chan *job) {
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case j, more := <-jobs:
			if !more {
				return
			}
			r.waitFor(j, ticker.C)
			r.reportJob(j)
		case <-ticker.C:
			r.reportProgress()
		}
	}
}

func (r *reporter) waitFor(j *job, ticks <-chan time.Time) {
	for {
		select {
		case <-j.done:
			return
		case <-ticks:
			r.reportProgress()
		}
	}
}

func (r *reporter) reportJob(j *job) {
	r.anyFinished = true
	if j.fault != nil {
		r.stopOn(j.fault)
		return
	}
	r.count(j)
	r.stopOn(r.watcher.Row(j.Outcome))
}

func (r *reporter) reportProgress() {
	if !r.anyFinished || r.err != nil {
		return
	}
	r.summary.Bytes = r.run.bytesRead.Load()
	r.stopOn(r.watcher.Progress(r.summary))
}

func (r *reporter) stopOn(err error) {
	if err != nil && r.err == nil {
		r.err = err
		r.stop()
	}
}

func (r *reporter) count(j *job) {
	s := &r.summary
	if j.Err != nil {
		s.Failed++
		_ = r.request.CountRefusal(j.Err) // which is a refusal already
		return
	}
	if j.Warning != "" {
		s.Warnings++
	}
	switch {
	case j.Link != nil && j.Created:
		s.Created++
	case j.Updated != nil:
		s.Updated++
	case j.Link != nil:
		s.Existing++
	case j.Token != nil && j.Created:
		s.Tokens++
	case j.Domain != nil && j.Created:
		s.Domains++
		r.lastDomainAdded = time.Now()
	case j.Block != nil && j.Created:
		s.Blocks++
	}
	if j.host != "" {
		r.countHost(j.host, j.Ref.Domain)
	}
}

func (r *reporter) countHost(host, domain string) {
	if i, known := r.hostIndex[host]; known {
		r.summary.Hosts[i].Links++
	} else if len(r.summary.Hosts) < maxHosts {
		r.hostIndex[host] = len(r.summary.Hosts)
		r.summary.Hosts = append(r.summary.Hosts, HostCount{Host: host, Domain: domain, Links: 1})
	}
}

// finalSummary puts the hosts with the most links first.
func (r *reporter) finalSummary() ImportSummary {
	r.summary.Bytes = r.run.bytesRead.Load()
	slices.SortStableFunc(r.summary.Hosts, func(a, b HostCount) int { return cmp.Compare(b.Links, a.Links) })
	return r.summary
}

package app

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"billet/internal/certificates"
	"billet/internal/checkup"
	"billet/internal/link"
	"billet/internal/store/cassandra"
	"billet/internal/store/sqlite"
	"billet/ticket"
)

// examinationTimeout ends a part of the examination that its own, shorter timeouts have not.
const examinationTimeout = 40 * time.Second

// Doctor checks an install, and changes nothing. It has the flags of every role, so that it can be given those of any.
type Doctor struct {
	Role string   `arg:"" optional:"" enum:",serve,creator,redirector,ticket" default:"" help:"Whose flags these are: serve, creator, redirector or ticket. It is serve if they name no other server."`
	Ops  []string `placeholder:"HOST:PORT" help:"The ops listener of another Billet process, to ask beside the one at --ops-listen. Repeatable."`
	Serve
	Tickets ticket.ClientConfig `embed:""`
	TicketPort
}

// examination is the result of one part of the doctor's work.
type examination struct {
	findings []checkup.Finding
	clocks   []checkup.Clock
}

func finds(findings ...checkup.Finding) examination { return examination{findings: findings} }

// Examine returns what it found, by subject.
func (c Doctor) Examine(ctx context.Context) []checkup.Finding {
	if c.ACME.IsSet() {
		c.Serve = c.withStandardPorts()
	}
	running, roleHere := c.askProcesses(ctx)
	namesServers := c.Cassandra.Hosts != "" || len(c.MySQL.DSNs) > 0 || len(c.Tickets.URLs) > 0
	if c.Role == "" && !namesServers && cmp.Or(roleHere, "serve") == "serve" {
		c.Role = "serve"
	}
	parts := []part{{checkup.Settings, func(context.Context) examination { return c.examineSettings(running.findings) }}}
	if c.Role == "serve" && c.Cassandra.Hosts == "" {
		parts = append(parts, part{checkup.Schema, func(ctx context.Context) examination {
			return finds(sqlite.Examine(ctx, filepath.Join(c.Data.Path, databaseFile))...)
		}})
	}
	if c.Cassandra.Hosts != "" || c.Role == "creator" || c.Role == "redirector" {
		parts = append(parts, part{checkup.Cassandra, c.examineCassandra})
	}
	all := examineAll(ctx, append(parts, c.ticketParts()...))
	findings := slices.Concat(running.findings, all.findings)
	// One machine has only one clock.
	if namesServers || len(c.Ops) > 0 {
		findings = append(findings, checkup.CompareClocks(slices.Concat(running.clocks, all.clocks)))
	}
	return checkup.Arrange(findings)
}

// part is work that may wait for a server or a disk.
type part struct {
	subject checkup.Subject
	examine func(context.Context) examination
}

// examineAll does the parts at once. It leaves behind one that outlasts its context, as a driver or a dead disk can.
func examineAll(ctx context.Context, parts []part) (all examination) {
	ctx, cancel := context.WithTimeout(ctx, examinationTimeout)
	defer cancel()
	results := make([]examination, len(parts))
	var waiting sync.WaitGroup
	for i, p := range parts {
		done := make(chan examination, 1)
		go func() { done <- p.examine(ctx) }()
		waiting.Go(func() {
			select {
			case results[i] = <-done:
			case <-ctx.Done():
				results[i] = finds(p.subject.Is(checkup.Wrong, "the check got no answer in time, so look for a server or a disk that hangs: %v", ctx.Err()))
			}
		})
	}
	waiting.Wait()
	for _, result := range results {
		all.findings, all.clocks = append(all.findings, result.findings...), append(all.clocks, result.clocks...)
	}
	return all
}

func (c Doctor) examineCassandra(ctx context.Context) examination {
	findings, clocks := cassandra.Examine(ctx, c.Cassandra)
	return examination{append(findings, checkup.Disk.Is(checkup.Unchecked, "Cassandra does not tell its free space, so run df on each node")), clocks}
}

// examineSettings judges the flags, and the files that they name. What a running process has said stands, unless these are wrong.
func (c Doctor) examineSettings(running []checkup.Finding) examination {
	findings := slices.DeleteFunc(append(c.checkFront(), c.checkCertificates()), func(f checkup.Finding) bool {
		return f.Verdict != checkup.Wrong && slices.ContainsFunc(running, func(said checkup.Finding) bool { return said.Subject == f.Subject })
	})
	return finds(append(findings, c.checkStart())...)
}

// checkStart makes the checks with which the role begins.
func (c Doctor) checkStart() checkup.Finding {
	var err error
	switch c.Role {
	case "serve":
		err = c.check()
		// The public listener's address stands in for a missing --base-url.
		if c.Base.IsZero() && err == nil {
			c.Base, err = link.ParseBase("http://localhost")
		}
	case "creator":
		_, err = c.Redirector.CheckedNotFoundURL()
		err = cmp.Or(Creator{BaseURL: c.BaseURL, Creator: c.Creator}.check(), err)
	case "redirector":
		err = c.checkPlainPort(c.TLS.IsSet(), c.Base)
	case "ticket":
		err = Ticket{TicketPort: c.TicketPort, Secret: c.Tickets.SecretConfig}.check()
	default:
		return checkup.Settings.Is(checkup.Unchecked, "say whose flags these are, and give them all, as in: billet doctor creator FLAGS")
	}
	front, frontErr := c.Front.front(c.Base, c.RedirectListen, quiet())
	if err = cmp.Or(err, frontErr); err == nil && c.hasVisitors() {
		err = c.Redirector.Check(front)
	}
	if err != nil {
		return checkup.Settings.Is(checkup.Wrong, "%v", err)
	}
	return checkup.Settings.Is(checkup.OK, "billet %s accepts them", c.Role)
}

func (c Doctor) hasVisitors() bool { return c.Role == "serve" || c.Role == "redirector" }

// checkFront says what the flags alone can of proxies and countries.
func (c Doctor) checkFront() []checkup.Finding {
	if c.Role == "ticket" {
		return nil
	}
	proxy := checkup.Proxy.Is(checkup.Unchecked, "only a running Billet sees who sends X-Forwarded-For")
	if front, err := c.Front.front(c.Base, c.RedirectListen, quiet()); err == nil && c.hasVisitors() {
		if found := front.Proxies.Check(isHTTPS(c.Base) && !c.TLS.IsSet() && !c.ACME.IsSet()); found.Verdict == checkup.Wrong {
			proxy = found
		}
	}
	if !c.hasVisitors() && !c.Redirector.KnowsCountries() {
		return []checkup.Finding{proxy, checkup.Countries.Is(checkup.Unchecked, "only a redirector knows its source, so name one's ops listener with --ops")}
	}
	return []checkup.Finding{proxy, c.Redirector.CheckCountries()}
}

func (c Doctor) checkCertificates() checkup.Finding {
	switch {
	case c.TLS.IsSet():
		files, err := certificates.OpenFiles(c.TLS, quiet(), nil)
		if err != nil {
			return checkup.Certificates.Is(checkup.Wrong, "%v", err)
		}
		if c.hasVisitors() {
			return files.Check(c.Base.Host())
		}
		return files.Check("")
	case c.ACME.IsSet():
		return checkup.Certificates.Is(checkup.Unchecked, "only a running Billet knows which hosts have one")
	case isHTTPS(c.Base):
		return checkup.Certificates.Is(checkup.Unchecked, "the one for %s is your proxy's, so check it there", c.Base.Host())
	}
	return checkup.Certificates.Is(checkup.OK, "these flags ask for none")
}

// quiet is for the parts of Billet that the doctor borrows, whose findings it prints itself.
func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"time"

	"billet/internal/checkup"
)

// askProcesses gathers what the running processes know. It also returns the role of the one at --ops-listen, if that answers.
func (c Doctor) askProcesses(ctx context.Context) (all examination, roleHere string) {
	role := make(chan string, 1)
	parts := []part{{checkup.Process, func(ctx context.Context) examination {
		report, clock, err := askProcess(ctx, c.Process.OpsListen)
		role <- report.Role
		// It may be yet to start, or the doctor may be on another machine.
		if errors.Is(err, syscall.ECONNREFUSED) {
			return finds(checkup.Process.Is(checkup.Unchecked, "no Billet runs at %s; start it, or give its --ops-listen", c.Process.OpsListen))
		}
		if err == nil && c.Role != "" && c.Role != report.Role {
			return finds(checkup.Process.Is(checkup.Unchecked, "billet %s runs at %s, so give the --ops-listen of billet %s", report.Role, c.Process.OpsListen, c.Role))
		}
		return c.judgeProcess(c.Process.OpsListen, report, clock, err)
	}}}
	for _, address := range c.Ops {
		parts = append(parts, part{checkup.Process, func(ctx context.Context) examination {
			report, clock, err := askProcess(ctx, address)
			return c.judgeProcess(address, report, clock, err)
		}})
	}
	all = examineAll(ctx, parts)
	return all, <-role
}

var errNoChecks = errors.New("it is an earlier release, or no ops listener")

func askProcess(ctx context.Context, address string) (report selfReport, clock checkup.Clock, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+strings.TrimSuffix(strings.TrimPrefix(address, "http://"), "/")+"/checks", nil)
	if err != nil {
		return report, clock, err
	}
	askedAt := time.Now()
	// A bare transport follows no redirect and uses no proxy.
	answer, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return report, clock, err
	}
	defer answer.Body.Close()
	if json.NewDecoder(io.LimitReader(answer.Body, 1<<20)).Decode(&report) != nil || report.Role == "" {
		return selfReport{}, clock, errNoChecks
	}
	return report, checkup.ClockOf(fmt.Sprintf("billet %s at %s", report.Role, address), report.Time, askedAt), nil
}

func (c Doctor) judgeProcess(address string, report selfReport, clock checkup.Clock, err error) examination {
	name := clock.Of
	state := checkup.Process.Is(checkup.OK, "%s is ready", name)
	switch {
	case errors.Is(err, errNoChecks):
		return finds(checkup.Process.Is(checkup.Unchecked, "%s has no /checks: %v", address, err))
	case err != nil:
		return finds(checkup.Process.Is(checkup.Wrong, "%s does not answer, so start or restart the process there: %v", address, cmp.Or(errors.Unwrap(err), err)))
	case report.NotReady != "":
		state = checkup.Process.Is(checkup.Wrong, "%s is not ready (%s), and its log says why", name, report.NotReady)
	case report.Version != Build().Version:
		state = checkup.Process.Is(checkup.Warning, "%s is version %s and this billet is %s, so restart it if you have upgraded", name, report.Version, Build().Version)
	}
	if len(c.Ops) > 0 {
		for i, f := range report.Findings {
			report.Findings[i].Text = name + ": " + f.Text
		}
	}
	return examination{append(report.Findings, state), []checkup.Clock{clock}}
}

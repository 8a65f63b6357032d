package app

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"billet/internal/checkup"
)

// selfReport is what a running process tells billet doctor, at /checks on its ops listener.
type selfReport struct {
	Role     string            `json:"role"`
	Version  string            `json:"version"`
	Time     time.Time         `json:"time"`
	NotReady string            `json:"not_ready,omitempty"` // the reason that /readyz gives
	Findings []checkup.Finding `json:"findings"`
}

// answerChecks answers from memory.
func (p *process) answerChecks(w http.ResponseWriter, _ *http.Request) {
	report := selfReport{Role: p.role, Version: Build().Version, Time: time.Now()}
	if err := p.ready(); err != nil {
		report.NotReady = err.Error()
	}
	if p.phase.Load() != starting {
		for _, check := range p.checks {
			report.Findings = append(report.Findings, check())
		}
	}
	// In serve, two listeners each say something of proxies, and one that has seen no trouble proves nothing.
	all := slices.Clone(report.Findings)
	report.Findings = slices.DeleteFunc(report.Findings, func(f checkup.Finding) bool {
		return f.Verdict == checkup.OK && slices.ContainsFunc(all, func(other checkup.Finding) bool { return other.Subject == f.Subject && other.Verdict != checkup.OK })
	})
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(report) // fails only if the caller has left
}

// Package checkup owns the form of what billet doctor finds. Each check lives in the package whose work it judges.
package checkup

import (
	"fmt"
	"slices"
	"strings"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts. Only Wrong makes billet doctor fail.
const (
	OK        Verdict = "ok"
	Warning   Verdict = "warning" // it works, and the operator may have chosen it so
	Wrong     Verdict = "wrong"
	Unchecked Verdict = "unchecked"
)

// Subject is what a check is about.
type Subject string

// The subjects.
const (
	Settings     Subject = "settings"
	Process      Subject = "process"
	Cassandra    Subject = "cassandra"
	Schema       Subject = "schema"
	Replication  Subject = "replication"
	CommitLog    Subject = "commit log"
	Clocks       Subject = "clocks"
	Tickets      Subject = "tickets"
	Disk         Subject = "disk"
	Certificates Subject = "certificates"
	Proxy        Subject = "proxy"
	Countries    Subject = "countries"
)

// Finding is one line for an operator. Unless it is OK, its text says what to do. It never holds a secret.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Subject Subject `json:"subject"`
	Text    string  `json:"text"`
}

// Is makes a Finding about the subject.
func (s Subject) Is(verdict Verdict, format string, args ...any) Finding {
	// errors.Join puts each error on its own line.
	return Finding{verdict, s, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "; ")}
}

// Arrange sorts findings by subject, and drops the repeats.
func Arrange(findings []Finding) (arranged []Finding) {
	for _, f := range findings {
		if !slices.Contains(arranged, f) {
			arranged = append(arranged, f)
		}
	}
	order := []Subject{Settings, Process, Cassandra, Schema, Replication, CommitLog, Clocks, Tickets, Disk, Certificates, Proxy, Countries}
	slices.SortStableFunc(arranged, func(a, b Finding) int { return slices.Index(order, a.Subject) - slices.Index(order, b.Subject) })
	return arranged
}

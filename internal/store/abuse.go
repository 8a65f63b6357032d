package store

import (
	"encoding/hex"
	"time"

	"billet/internal/link"
)

// MaxAbuseReports is how many links can have reports waiting at once.
const MaxAbuseReports = 1000

// AbuseReport is what visitors have said about one link. It is stored.
type AbuseReport struct {
	Domain  string    `json:"domain"`
	Key     string    `json:"key"`
	Count   int64     `json:"count"`
	Reasons []string  `json:"reasons"`
	FirstAt time.Time `json:"first_at"`
	LastAt  time.Time `json:"last_at"`
	// URL is the link's target at the first report, and ReportedHosts has those of all its targets at any report.
	URL           string   `json:"url"`
	ReportedHosts []string `json:"hosts"`
	// LastIDs are those of the latest reports, so that none is counted twice.
	LastIDs []link.ID `json:"last_ids"`
}

// Name is the report's id.
func (r AbuseReport) Name() string {
	digest := link.DigestOf(r.Ref().String())
	return hex.EncodeToString(digest[:8])
}

// Ref names the link.
func (r AbuseReport) Ref() link.Ref { return link.Ref{Domain: r.Domain, Key: r.Key} }

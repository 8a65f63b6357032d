package account

import "time"

// MaxWebhooks is the most that a site may have.
const MaxWebhooks = 1000

// Webhook is the stored record of a receiver of events.
type Webhook struct {
	ID        string    `json:"id"`
	Owner     string    `json:"owner"` // whose events it gets; empty for the whole site's
	URL       string    `json:"url"`
	Types     []string  `json:"types"`
	Secret    string    `json:"secret"` // kept in plain text, because signing needs it
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	// Since is the time of the first event that it gets. An export leaves it out.
	Since time.Time `json:"since,omitzero"`
	// DisabledAt is when its receiver answered that it is gone. It gets nothing until someone turns it on again.
	DisabledAt time.Time `json:"disabled_at,omitzero"`
}

// IsOn reports whether events are sent to it.
func (w Webhook) IsOn() bool { return w.DisabledAt.IsZero() }

// Name is the webhook's id in the store.
func (w Webhook) Name() string { return w.ID }

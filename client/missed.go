package client

import (
	"context"
	"net/http"
)

// MissedKey is a key that visitors asked for, and that leads to no link.
type MissedKey struct {
	Domain   string `json:"domain" doc:"Empty for the default domain."`
	Key      string `json:"key"`
	ShortURL string `json:"short_url"`
	Visits   int64  `json:"visits" doc:"In the last 7 days, bots included. It may be a little too low, and is never too high."`
}

// MissedKeyList is the response that lists missed keys.
type MissedKeyList struct {
	Keys []MissedKey `json:"keys" nullable:"false" doc:"The most asked for first."`
}

// MissedKeys lists the unknown keys that visitors asked for most in the last 7 days. It is for
// admins. An empty domain means all of them, and a limit of 0 means 100.
func (c *Client) MissedKeys(ctx context.Context, domain string, limit int) ([]MissedKey, error) {
	var list MissedKeyList
	path := withQuery("/missed-keys", map[string]string{"domain": domain, "limit": emptyIfZero(limit)})
	err := c.do(ctx, call{method: http.MethodGet, path: path, response: &list})
	return list.Keys, err
}

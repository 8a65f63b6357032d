// Package compat serves the APIs of other shorteners, so that their clients work unchanged.
package compat

import (
	"slices"
	"strings"
)

// Config says which APIs are served.
type Config struct {
	APIs []string `name:"compat" env:"BILLET_COMPAT" enum:"shlink,yourls,bitly" placeholder:"API" help:"Other shorteners' APIs to serve on the API's listener: shlink, yourls or bitly, with commas between."`
}

// Serves reports whether a path belongs to one of the chosen APIs.
func (c Config) Serves(path string) bool {
	return slices.Contains(c.APIs, "shlink") && strings.HasPrefix(path, "/rest/") ||
		slices.Contains(c.APIs, "yourls") && path == "/yourls-api.php" ||
		slices.Contains(c.APIs, "bitly") && strings.HasPrefix(path, "/v4/")
}

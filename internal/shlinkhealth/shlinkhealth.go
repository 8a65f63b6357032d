// Package shlinkhealth has the answer to Shlink's health call. A creator gives it as part of
// that API, and a redirector because Shlink's web client checks each short domain with it.
package shlinkhealth

// Path is where the web client asks.
const Path = "/rest/health"

// version is the release of Shlink whose API Billet speaks. Clients choose by it which conditions
// of a rule to offer: 5.0 brought dates, and 5.1 browsers, which Billet lacks.
const version = "5.0.0"

// Answer is the body, as JSON.
type Answer struct {
	Status  string `json:"status"`
	Version string `json:"version"`
	Links   links  `json:"links"`
}

// links say where the API is described.
type links struct {
	About   string `json:"about"`
	Project string `json:"project"`
}

// New takes the status "pass" or "fail".
func New(status string) Answer {
	return Answer{status, version, links{"https://shlink.io", "https://github.com/shlinkio/shlink"}}
}

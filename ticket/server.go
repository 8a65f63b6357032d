package ticket

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"billet/internal/link"
	"billet/internal/requests"
)

// secretHeader carries a shared secret. A client sends it once for each secret that it has.
const secretHeader = "Billet-Ticket-Secret"

// SecretConfig holds the secrets that the ticket service and its clients share.
type SecretConfig struct {
	Secrets []string `name:"ticket-secret" env:"BILLET_TICKET_SECRET" secret:"" type:"lines" placeholder:"SECRET" help:"Shared by the ticket service and creators; required unless it listens on loopback. Repeat it to rotate."`
}

// Handler is the ticket service. It holds no state, so any number may run. A
// caller needs one of the secrets, unless there are none.
//
//	POST /v1/lease?count=N   answers a Lease
//	POST /v1/raise?floor=N   answers 204
func Handler(source Source, cfg SecretConfig) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/lease", func(w http.ResponseWriter, r *http.Request) {
		count, ok := numberParam(w, r, "count", MaxLease)
		if !ok {
			return
		}
		lease, err := source.Lease(r.Context(), int(count))
		if err != nil {
			writeUnavailable(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(lease) // a lease that is lost only wastes tickets
	})
	mux.HandleFunc("POST /v1/raise", func(w http.ResponseWriter, r *http.Request) {
		floor, ok := numberParam(w, r, "floor", link.MaxTicket)
		if !ok {
			return
		}
		if err := source.Raise(r.Context(), floor); err != nil {
			writeUnavailable(w, r, err)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	})
	checkSecret := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !cfg.authorizes(r) {
			http.Error(w, "the --ticket-secret is wrong", http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	})
	return http.NewCrossOriginProtection().Handler(checkSecret)
}

// authorizes reports whether the request has any one of the secrets. A creator sends
// all that it has, so during a rotation either side can get the new secret first.
// Hashes are compared, so that the time taken does not depend on a secret's length.
func (c SecretConfig) authorizes(r *http.Request) bool {
	matches := 0
	for _, header := range r.Header.Values(secretHeader) {
		offered := sha256.Sum256([]byte(header))
		for _, secret := range c.Secrets {
			known := sha256.Sum256([]byte(strings.TrimSpace(secret)))
			matches += subtle.ConstantTimeCompare(offered[:], known[:])
		}
	}
	return matches > 0 || len(c.Secrets) == 0
}

// numberParam reads a query parameter from 1 to limit. If the parameter is anything
// else, it answers the request and returns false.
func numberParam(w http.ResponseWriter, r *http.Request, name string, limit uint64) (uint64, bool) {
	n, err := strconv.ParseUint(r.URL.Query().Get(name), 10, 64)
	if err != nil || n < 1 || n > limit {
		http.Error(w, fmt.Sprintf("%s must be from 1 to %d", name, limit), http.StatusUnprocessableEntity)
		return 0, false
	}
	return n, true
}

// writeUnavailable answers when the source has failed.
func writeUnavailable(w http.ResponseWriter, r *http.Request, err error) {
	requests.Of(r.Context()).Refuse(err)
	w.Header().Set("Retry-After", "1")
	http.Error(w, "no MySQL server answers", http.StatusServiceUnavailable)
}

package ticket

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"billet/internal/checkup"
	"billet/internal/link"
	"billet/schema"
)

// CounterState is what billet doctor learns of one counter. Learning it takes no ticket.
type CounterState struct {
	Name    string          `json:"name"`
	Finding checkup.Finding `json:"finding"`
	Next    uint64          `json:"next"` // the least that its next ticket can be; 0 unless the finding is OK
}

// ExamineMySQL looks at the servers themselves, even those on which a ticket service would not start.
func ExamineMySQL(ctx context.Context, cfg MySQLConfig) ([]CounterState, error) {
	counters, err := openCounters(cfg, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	return examineCounters(ctx, counters), closeCounters(counters)
}

func examineCounters(ctx context.Context, counters []*counter) []CounterState {
	ctx, cancel := context.WithTimeout(ctx, mysqlTimeout)
	defer cancel()
	states := make([]CounterState, len(counters))
	var calls sync.WaitGroup
	for i, c := range counters {
		calls.Go(func() { states[i] = c.examine(ctx) })
	}
	calls.Wait()
	return states
}

func (c *counter) examine(ctx context.Context) CounterState {
	var highest uint64
	var readOnly string
	err := c.verify(ctx)
	if err == nil {
		err = c.explain(c.db.QueryRowContext(ctx, "SELECT COALESCE(MAX(id), 0), @@read_only FROM tickets").Scan(&highest, &readOnly))
	}
	state := CounterState{Name: c.String()}
	_, isMisconfigured := errors.AsType[link.SetupError](err)
	switch {
	case isMisconfigured:
		state.Finding = checkup.Tickets.Is(checkup.Wrong, "%v", err)
	case err != nil:
		state.Finding = checkup.Tickets.Is(checkup.Wrong, "%s, the counter of %s tickets, does not answer, so start it or see --mysql: %v", c, parity(c.offset), err)
	case readOnly == "1" || readOnly == "ON":
		state.Finding = checkup.Tickets.Is(checkup.Wrong, "%s is read-only, and so gives no tickets; turn its read_only off", c)
	default:
		state.Next = highest + Step
		if highest == 0 {
			state.Next = c.offset
		}
		state.Finding = checkup.Tickets.Is(checkup.OK, "%s counts %s tickets, at schema version %d", c, parity(c.offset), schema.MySQL.Version())
	}
	return state
}

// WithCounters adds GET /v1/counters to a ticket service, for billet doctor on a machine that has no password for MySQL.
func WithCounters(service http.Handler, m *MySQL, cfg SecretConfig) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.URL.Path != "/v1/counters" || !cfg.authorizes(r) {
			service.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(examineCounters(r.Context(), m.counters)) // fails only if the caller has left
	})
}

// Counters asks one of the ticket services, by its index, what it sees of the counters.
func (c *Client) Counters(ctx context.Context, service int) (states []CounterState, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.services.timeout)
	defer cancel()
	body, err := c.call(ctx, http.MethodGet, c.cfg.URLs[service], "/v1/counters")
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(body, &states)
	return states, err
}

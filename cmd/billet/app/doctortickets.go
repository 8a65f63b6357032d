package app

import (
	"context"
	"errors"
	"slices"

	"billet/creator/links"
	"billet/internal/checkup"
	"billet/internal/link"
	"billet/internal/store/cassandra"
	"billet/ticket"
)

// counterReader gets the state of each counter.
type counterReader func(context.Context) ([]ticket.CounterState, error)

// ticketParts look at the counters by each way that the flags give: directly, and through every ticket service.
func (c Doctor) ticketParts() (parts []part) {
	usesTickets := c.Creator.Keys != links.Hash
	var readers []counterReader
	add := func(name string, read counterReader) {
		readers = append(readers, read)
		parts = append(parts, part{checkup.Tickets, func(ctx context.Context) examination { return examineCounters(ctx, name, read) }})
	}
	if len(c.MySQL.DSNs) > 0 || c.Role == "ticket" {
		add("MySQL", func(ctx context.Context) ([]ticket.CounterState, error) { return ticket.ExamineMySQL(ctx, c.MySQL) })
	}
	if len(c.Tickets.URLs) > 0 || c.Role == "creator" && usesTickets {
		services, err := ticket.NewClient(c.Tickets, quiet())
		if err != nil {
			add("--ticket", func(context.Context) ([]ticket.CounterState, error) { return nil, err })
		} else {
			for i, url := range c.Tickets.URLs {
				add("the ticket service at "+url, func(ctx context.Context) ([]ticket.CounterState, error) { return services.Counters(ctx, i) })
			}
		}
	}
	if usesTickets && (len(readers) > 0 || c.Cassandra.Hosts != "") {
		parts = append(parts, part{checkup.Tickets, func(ctx context.Context) examination { return c.compareCounters(ctx, readers) }})
	}
	return parts
}

func examineCounters(ctx context.Context, source string, read counterReader) (result examination) {
	counters, err := read(ctx)
	if setup, isMisconfigured := errors.AsType[link.SetupError](err); isMisconfigured {
		return finds(checkup.Tickets.Is(checkup.Wrong, "%v", setup))
	}
	if err != nil {
		return finds(checkup.Tickets.Is(checkup.Wrong, "%s does not tell the counters, so start it, or upgrade it to this release: %v", source, err))
	}
	for _, counter := range counters {
		result.findings = append(result.findings, counter.Finding)
	}
	if len(counters) == 1 {
		result.findings = append(result.findings, checkup.Tickets.Is(checkup.Warning, "there is one counter, so new keys run out while it is down; add a second --mysql"))
	}
	return result
}

func (c Doctor) compareCounters(ctx context.Context, readers []counterReader) examination {
	const unknown = "it is not known whether the counters are behind the links: %v"
	if len(readers) == 0 {
		return finds(checkup.Tickets.Is(checkup.Unchecked, "give --ticket or --mysql to check the counters"))
	}
	if c.Cassandra.Hosts == "" {
		return finds(checkup.Tickets.Is(checkup.Unchecked, unknown, "give --cassandra too"))
	}
	s, err := cassandra.Open(ctx, c.Cassandra, quiet(), nil)
	if err != nil {
		return finds(checkup.Tickets.Is(checkup.Unchecked, unknown, "Cassandra cannot be used"))
	}
	findings, err := countersBehind(ctx, s, c.Creator.Keys, func(ctx context.Context) ([]ticket.CounterState, error) {
		for _, read := range readers {
			if counters, err := read(ctx); err == nil {
				return counters, nil
			}
		}
		return nil, errors.New("they cannot be read")
	})
	if err = errors.Join(err, s.Close()); err != nil {
		return finds(checkup.Tickets.Is(checkup.Unchecked, unknown, err))
	}
	return finds(findings...)
}

// countersBehind looks for links with the keys of tickets that are yet to be handed out.
func countersBehind(ctx context.Context, s links.TicketStore, style links.KeyStyle, read counterReader) (findings []checkup.Finding, err error) {
	counters, err := read(ctx)
	if err != nil {
		return nil, err
	}
	for _, counter := range counters {
		if counter.Next == 0 {
			continue
		}
		// Tickets that were leased and never used leave gaps, so the samples go past the longest lease.
		var upcoming []uint64
		for ahead := uint64(0); ahead < 4*ticket.MaxLease; ahead += 1 + ahead/4 {
			upcoming = append(upcoming, counter.Next+ahead*ticket.Step)
		}
		taken, err := links.HighestTaken(ctx, s, style, upcoming)
		if err != nil {
			return nil, err
		}
		if taken == 0 {
			continue
		}
		// A creator may have leased and used that ticket meanwhile.
		again, err := read(ctx)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(again, func(now ticket.CounterState) bool {
			return now.Name == counter.Name && 0 < now.Next && now.Next <= taken
		}) {
			findings = append(findings, checkup.Tickets.Is(checkup.Warning,
				"%s is at ticket %d, and the key of %d is already in use, as after a restore. Creators will raise it, and no link is harmed; if nothing was restored or imported, see that --mysql names the right database",
				counter.Name, counter.Next, taken))
		}
	}
	return findings, nil
}

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// traces compares creates that are all traced with creates that are not.
func (b *bench) traces() error {
	// This collector decodes nothing, since it shares the cores with what is measured.
	var received atomic.Int64
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body) // a short read only counts less
		received.Add(size)
	}))
	defer collector.Close()
	for _, store := range []storeKind{onSQLite, onCassandra} {
		received.Store(0)
		if err := b.tracesOn(store, collector.URL); err != nil {
			return err
		}
		if received.Load() == 0 {
			return fmt.Errorf("no span came from %s", store)
		}
	}
	return nil
}

func (b *bench) tracesOn(store storeKind, collector string) error {
	var sides []workload
	for i, env := range [][]string{{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector}, nil} {
		flags, err := b.storeFlags(store, b.Binary, fmt.Sprint("traces", i))
		if err != nil {
			return err
		}
		server, err := b.serveWithEnv(env, b.Binary, flags...)
		if err != nil {
			return err
		}
		defer server.Kill()
		sides = append(sides, b.singleCreates(server, connections))
	}
	if err := warmUp(sides...); err != nil {
		return err
	}
	r := result{name: fmt.Sprint("Creates with every one traced, ", store), unit: "/s", against: "traces off", target: 0.8, atLeast: true}
	return b.compareWorkloads(r, sides[0], sides[1])
}

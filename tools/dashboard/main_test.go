package main

import (
	"bytes"
	"os"
	"testing"
)

func TestTheProvisionedDashboardIsCurrent(t *testing.T) {
	want, err := render()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../deploy/grafana/dashboards/billet.json")
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("billet.json is out of date, so run make generate (%v)", err)
	}
}

// A module of its own keeps Grafana's SDK out of Billet's dependencies.
module billet/tools/dashboard

go 1.26

require github.com/grafana/grafana-foundation-sdk/go v0.0.22

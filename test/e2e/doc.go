// Package e2e owns the scenarios that use Billet from outside, as its users do.
// Each runs against the single process and against the real cluster, unless it
// is about something that only one of them has.
package e2e

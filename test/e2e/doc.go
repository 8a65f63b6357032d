// Package e2e owns the scenarios that use Billet from outside, as its users do.
// Each runs against the single process (billet serve on SQLite) and against the
// real cluster, unless it is about something that only one of them has.
//
// Both systems start once and are shared, so a test uses owners, keys and hosts
// of its own. Most tests call t.Parallel. Leave that out, and the test has the
// systems to itself: do so if it kills or freezes a shared process, reads a
// shared process's metrics, or keeps the machine busy. Whatever a test kills is
// started again for the next one.
//
// Under "make test" the cluster has one Cassandra node. "make chaos" runs every
// test again on three, and adds those whose names start with TestChaos, which
// take minutes or need the three.
package e2e

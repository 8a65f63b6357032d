package e2e

import (
	"testing"

	"billet/test/released"
)

// The rows that each release wrote are loaded under its own schemas, and then
// today's binary migrates and serves them. test/released does the same for SQLite.
// The test is not parallel, because Cassandra's schema changes must not overlap.
func TestAReleasedClusterUpgradesWhole(t *testing.T) {
	servers := cluster(t)
	check := func(t *testing.T, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	binary, err := bed.Binary()
	check(t, err)

	released.ForEach(t, func(t *testing.T, release released.Release) {
		databases := released.Databases{Cassandra: servers.Cassandra, MySQL: servers.MySQL, Name: "released_" + unique()}
		release.RestoreCluster(t, databases)
		deployment, err := released.StartCluster(bed, binary, databases, release.Answers(t, released.ClusterFolder).AdminToken)
		check(t, err)
		t.Cleanup(func() { check(t, deployment.Stop()) })

		release.CheckStoredData(t, deployment, released.ClusterFolder)

		t.Run("routes and metrics of each role", func(t *testing.T) {
			routes, err := released.ListRoutes(t.Context(), deployment)
			check(t, err)
			release.Hold(t, released.ClusterRoutesList, routes)

			metrics, err := released.ListMetrics(deployment)
			check(t, err)
			release.Hold(t, released.ClusterMetricsList, metrics)
		})
	})
}

package released

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"billet/client"
	"billet/test/testbed"
)

// checkout is the root of today's source.
const checkout = "../.."

var bed *testbed.Bed

func TestMain(m *testing.M) { testbed.Main(m, &bed) }

func todaysBinary(t *testing.T) string {
	binary, err := bed.Binary()
	must(t, err)
	return binary
}

// serve starts today's binary on a data folder.
func serve(t *testing.T, data string) *Deployment {
	d, err := StartSingle(bed, todaysBinary(t), data)
	must(t, err)
	t.Cleanup(func() { must(t, d.Stop()) })
	return d
}

func TestAReleasedSQLiteFileOpensWhole(t *testing.T) {
	t.Parallel()
	ForEach(t, func(t *testing.T, r Release) {
		r.CheckStoredData(t, serve(t, r.RestoreSQLite(t)), SQLiteFolder)
	})
}

func TestAReleasedJSONLinesExportImportsWhole(t *testing.T) {
	t.Parallel()
	ForEach(t, func(t *testing.T, r Release) {
		// An export does not hold the first admin's token, which the recorded requests use.
		data := t.TempDir()
		must(t, os.WriteFile(filepath.Join(data, AdminTokenFile), r.File(t, SQLiteFolder, AdminTokenFile), 0o600))
		d := serve(t, data)
		export := r.File(t, SQLiteFolder, ExportFile("jsonl"))
		importAll(t, d, export)

		exchanges := slices.DeleteFunc(r.Answers(t, SQLiteFolder).Exchanges, func(e Exchange) bool { return e.NotExported })
		// A link whose file has no history starts again at version 1.
		replay(t, d, exchanges, "version")
		checkExport(t, d, "jsonl", export)
	})
}

func TestAReleasedCSVExportImportsWhole(t *testing.T) {
	t.Parallel()
	ForEach(t, func(t *testing.T, r Release) {
		d := serve(t, t.TempDir())
		export := r.File(t, SQLiteFolder, ExportFile("csv"))
		// A CSV file holds only links, so a user adds their domains first.
		var domains []byte
		for _, record := range readCSV(t, export) {
			if record["domain"] != "" {
				domains = fmt.Appendf(domains, `{"type": "domain", "host": %q}`+"\n", record["domain"])
			}
		}
		importAll(t, d, domains)
		importAll(t, d, export)
		checkExport(t, d, "csv", export)
	})
}

func importAll(t *testing.T, d *Deployment, file []byte) {
	admin, err := d.Admin()
	must(t, err)
	_, err = admin.Import(t.Context(), bytes.NewReader(file), client.ImportOptions{}, func(event client.ImportEvent) error {
		// Every imported webhook is pointed out.
		if event.Type == "failure" || event.Type == "warning" && !strings.HasPrefix(event.Detail, "the webhook ") {
			t.Errorf("line %d: %s: %s", event.Line, event.Type, event.Detail)
		}
		return nil
	})
	must(t, err)
}

// holdAll checks today's facts against the same list of every release.
func holdAll(t *testing.T, list string, today Facts) {
	ForEach(t, func(t *testing.T, r Release) { r.Hold(t, list, today) })
}

func TestReleasedMigrationsAreUnchanged(t *testing.T) {
	t.Parallel()
	today, err := ListMigrations(checkout)
	must(t, err)
	holdAll(t, MigrationsList, today)
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	t.Parallel()
	today, err := ListCommands(t.Context(), todaysBinary(t))
	must(t, err)
	holdAll(t, CommandsList, today)
}

func TestTheReleasedGoClientRemains(t *testing.T) {
	t.Parallel()
	today, err := ListGoClient(bed, checkout)
	must(t, err)
	holdAll(t, GoClientList, today)
}

func TestTheReleasedAPIRemains(t *testing.T) {
	t.Parallel()
	today, err := ListAPI(t.Context(), serve(t, t.TempDir()))
	must(t, err)
	holdAll(t, APIList, today)
}

func TestReleasedRoutesAndMetricsRemain(t *testing.T) {
	t.Parallel()
	d := serve(t, t.TempDir())
	routes, err := ListRoutes(t.Context(), d)
	must(t, err)
	holdAll(t, RoutesList, routes)

	metrics, err := ListMetrics(d)
	must(t, err)
	holdAll(t, MetricsList, metrics)
}

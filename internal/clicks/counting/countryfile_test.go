package counting

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/checkup"
)

func geoFile(t *testing.T, field, value string) []byte {
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test", IncludeReservedNetworks: true})
	if err != nil {
		t.Fatal(err)
	}
	_, network, _ := net.ParseCIDR("203.0.113.0/24")
	insertErr := tree.Insert(network, mmdbtype.Map{mmdbtype.String(field): mmdbtype.String(value)})
	var file bytes.Buffer
	if _, err := tree.WriteTo(&file); err != nil || insertErr != nil {
		t.Fatal(err, insertErr)
	}
	return file.Bytes()
}

func TestOnlyAWholeFileOfCountriesReplacesTheOneInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, norway, brazil := filepath.Join(t.TempDir(), "country.mmdb"), geoFile(t, "country_code", "NO"), geoFile(t, "country_code", "BR")
		overwrite := func(data []byte) func() error { return func() error { return os.WriteFile(path, data, 0o600) } }
		writeErr := overwrite(norway)()
		geo, err := OpenGeo(path)
		if err != nil {
			t.Fatal(writeErr, err)
		}
		// The log is a file, because nothing orders a read of it before the watcher's next line.
		log, err := os.Create(filepath.Join(t.TempDir(), "log"))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = log.Close() }() // it has been read by then
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		reg := prometheus.NewRegistry()
		go geo.Watch(ctx, slog.New(slog.NewTextHandler(log, nil)), reg)

		// Each file differs from the last in size or inode, since the real clock hardly moves between these steps.
		for i, step := range []struct {
			change           func() error
			country, trouble string
		}{
			{overwrite(brazil[:len(brazil)/2]), "NO", "cut short"},
			{overwrite(brazil), "BR", ""},
			{overwrite(slices.Concat(make([]byte, 100), norway[100:], []byte{0})), "BR", "damaged"},
			{overwrite(geoFile(t, "asn", "AS64496")), "BR", "names no country"},
			{func() error { return os.Remove(path) }, "BR", "no such file"},
			{overwrite(brazil), "BR", ""},
			{func() error {
				return errors.Join(os.WriteFile(path+".new", norway, 0o600), os.Rename(path+".new", path))
			}, "NO", ""},
		} {
			if err := step.change(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(5 * geoPollInterval)
			synctest.Wait()
			if got := geo.Country(netip.MustParseAddr("203.0.113.7")).String(); got != step.country {
				t.Errorf("step %d: the country is %s", i, got)
			}
			isBad, found := step.trouble != "", geo.Check()
			if (found.Verdict == checkup.Wrong) != isBad || !strings.Contains(found.Text, step.trouble) {
				t.Errorf("step %d: the check found %v", i, found)
			}
			metrics, err := reg.Gather()
			if err != nil || (metrics[1].GetMetric()[0].GetGauge().GetValue() == 1) != isBad {
				t.Errorf("step %d: the metrics are %v, %v", i, metrics, err)
			}
			if logged, err := os.ReadFile(log.Name()); bytes.Count(logged, []byte("\n")) != i+1 {
				t.Errorf("step %d: each change should log one line: %v\n%s", i, err, logged)
			}
		}
	})
}

package counting

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"sync/atomic"
	"time"

	"github.com/oschwald/maxminddb-golang/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sys/unix"

	"billet/internal/backoff"
	"billet/internal/checkup"
	"billet/internal/link"
)

// geoPollInterval is how often the file is looked at, and so how long it must be left alone before it is read.
const geoPollInterval = 2 * time.Second

// Geo looks countries up in the last good .mmdb file that a path held.
type Geo struct {
	path    string
	db      atomic.Pointer[maxminddb.Reader]
	failure atomic.Pointer[error] // why the file that is there now is not in use; nil if it is
	opened  fileStamp
}

// fileStamp changes whenever a file does. It has the inode's time, since archives and cp -p set the file's own.
type fileStamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

// stampOf is zero for a file that is not there.
func stampOf(path string) fileStamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return fileStamp{}
	}
	return fileStamp{stat.Ino, stat.Size, stat.Ctim}
}

// OpenGeo reads the file.
func OpenGeo(path string) (*Geo, error) {
	g := &Geo{path: path, opened: stampOf(path)}
	db, err := readGeo(path)
	if err != nil {
		return nil, err
	}
	g.db.Store(db)
	return g, nil
}

// readGeo reads the whole file. Mapping it into memory would crash the process when an updater writes over it.
func readGeo(path string) (*maxminddb.Reader, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, link.Misconfigured("--geoip: %v", err)
	}
	db, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, link.Misconfigured("--geoip: %s is not an .mmdb file, or is cut short; if it is an archive, unpack it", path)
	}
	if err := checkNetworks(db); err != nil {
		return nil, link.Misconfigured("--geoip: %s is damaged, or of another kind: %v", path, err)
	}
	return db, nil
}

// checkNetworks walks the whole tree, since opening a file reads only its end.
// The library's Verify would also refuse a sound file that has no description.
func checkNetworks(db *maxminddb.Reader) error {
	hasCountry := false
	for network := range db.Networks() {
		if err := network.Err(); err != nil {
			return err
		}
		hasCountry = hasCountry || countryIn(network) != Country{}
	}
	if !hasCountry {
		return errors.New("it names no country")
	}
	return nil
}

// Watch picks up a changed file until ctx ends.
func (g *Geo) Watch(ctx context.Context, log *slog.Logger, reg prometheus.Registerer) {
	promauto.With(reg).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_geoip_build_timestamp_seconds", Help: "When the --geoip file in use was built, in Unix time.",
	}, func() float64 { return float64(g.builtAt().Unix()) })
	unusable := promauto.With(reg).NewGauge(prometheus.GaugeOpts{
		Name: "billet_geoip_file_unusable", Help: "Whether the --geoip file has changed and cannot be used, so that an earlier one stays in use.",
	})
	tried, seen := g.opened, g.opened
	for backoff.Sleep(ctx, geoPollInterval) == nil {
		before := seen
		if seen = stampOf(g.path); seen != before || seen == tried {
			continue // it is still being written, or is not new
		}
		db, err := readGeo(g.path)
		if stampOf(g.path) != seen {
			continue
		}
		tried = seen
		if err != nil {
			g.failure.Store(&err)
			unusable.Set(1)
			log.Warn("cannot use the changed GeoIP file, so the one in use stays", "error", err)
			continue
		}
		g.db.Store(db)
		g.failure.Store(nil)
		unusable.Set(0)
		log.Info("using the changed GeoIP file", "built", g.builtAt())
	}
}

func (g *Geo) builtAt() time.Time { return g.db.Load().Metadata.BuildTime().UTC() }

// Check says which file is in use.
func (g *Geo) Check() checkup.Finding {
	built := g.builtAt().Format(time.DateOnly)
	if failure := g.failure.Load(); failure != nil {
		return checkup.Countries.Is(checkup.Wrong, "the file of %s stays in use, so replace the new one before the next restart: %v", built, *failure)
	}
	return checkup.Countries.Is(checkup.OK, "they are looked up in %s, built on %s", g.path, built)
}

// Country looks an address up.
func (g *Geo) Country(addr netip.Addr) Country { return countryIn(g.db.Load().Lookup(addr)) }

// countryIn reads the layout of MaxMind's and DB-IP's files, and the flat ones of IPinfo's.
func countryIn(found maxminddb.Result) Country {
	var code string
	// A path that a record lacks leaves code empty.
	_ = found.DecodePath(&code, "country", "iso_code")
	if code == "" {
		_ = found.DecodePath(&code, "country_code")
	}
	// This is last because in IPinfo's Lite file, which has both, it is the country's name.
	if code == "" {
		_ = found.DecodePath(&code, "country")
	}
	return ParseCountry(code)
}

package clientip

import (
	"log/slog"
	"net/netip"
	"strings"
	"testing"

	"billet/internal/checkup"
)

func TestTheVisitorIsTheLastAddressThatIsNotATrustedProxy(t *testing.T) {
	proxies, err := Config{TrustedProxies: []string{"10.0.0.0/8, 192.0.2.1", "fd00::/8"}}.Proxies(false, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"203.0.113.9", "198.51.100.1", "203.0.113.9"},
		{"10.0.0.1", "", "10.0.0.1"},
		{"10.0.0.1", "198.51.100.1", "198.51.100.1"},
		{"::ffff:10.0.0.1", "198.51.100.1, 203.0.113.9,192.0.2.1", "203.0.113.9"},
		{"fd00::1", "forged, [2001:db8::1]:443, 10.1.1.1:80", "2001:db8::1"},
		{"10.0.0.1", "10.0.0.3, 10.0.0.2", "10.0.0.3"},
		{"10.0.0.1", "198.51.100.1, unknown", "invalid IP"},
	} {
		if got := proxies.Visitor(netip.MustParseAddr(c[0]), c[1]).String(); got != c[2] {
			t.Errorf("from %s with %q: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
	if _, err := (Config{TrustedProxies: []string{"proxy.internal"}}).Proxies(false, slog.New(slog.DiscardHandler)); err == nil {
		t.Error("a host name was taken for a network")
	}
}

func TestLoopbackIsTrustedByDefaultOnlyOnLoopbackAndAnUntrustedPrivatePeerIsNamed(t *testing.T) {
	for _, c := range []struct {
		flag       []string
		onLoopback bool
		peer, want string
		warns      bool
	}{
		{nil, true, "127.0.0.1", "198.51.100.1", false},
		{nil, true, "::1", "198.51.100.1", false},
		{nil, false, "127.0.0.1", "127.0.0.1", true},
		{nil, false, "::ffff:10.0.0.7", "10.0.0.7", true},
		{nil, false, "203.0.113.9", "203.0.113.9", false},
		{[]string{"10.0.0.0/8"}, true, "127.0.0.1", "127.0.0.1", true},
		{[]string{"none"}, true, "127.0.0.1", "127.0.0.1", false},
	} {
		var log strings.Builder
		proxies, err := Config{TrustedProxies: c.flag}.Proxies(c.onLoopback, slog.New(slog.NewTextHandler(&log, nil)))
		if err != nil {
			t.Fatal(err)
		}
		proxies.Visitor(netip.MustParseAddr(c.peer), "198.51.100.1") // one warning is enough for both requests
		got := proxies.Visitor(netip.MustParseAddr(c.peer), "198.51.100.1").String()
		if warnings := strings.Count(log.String(), "--trusted-proxy"); got != c.want || warnings > 1 || (warnings == 1) != c.warns {
			t.Errorf("%+v: got %s, and the log has %q", c, got, &log)
		}
		if found := proxies.Check(false); (found.Verdict == checkup.Wrong) != c.warns || strings.Contains(found.Text, "--trusted-proxy "+c.want) != c.warns {
			t.Errorf("%+v: the check found %v", c, found)
		}
	}
}

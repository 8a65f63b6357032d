package clientip

import (
	"net/netip"
	"testing"
)

func TestTheVisitorIsTheLastAddressThatIsNotATrustedProxy(t *testing.T) {
	proxies, err := Config{TrustedProxies: []string{"10.0.0.0/8, 192.0.2.1", "fd00::/8"}}.Proxies()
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
	if _, err := (Config{TrustedProxies: []string{"proxy.internal"}}).Proxies(); err == nil {
		t.Error("a host name was taken for a network")
	}
}

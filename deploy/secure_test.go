package deploy_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed"
)

func TestEachRoleDoesItsWorkOverTLSWithItsLeastGrants(t *testing.T) {
	s := secureCluster(t)
	binary, err := bed.Binary()
	check(t, err)
	l := s.create(client.CreateRequest{URL: "https://example.com/granted", Tags: []string{"granted"}})
	check(t, redirects(t.Context(), http.DefaultTransport, l.ShortURL, l.URL))
	eventually(t, func() error {
		stored, err := s.Get(t.Context(), l.Ref())
		if err == nil && stored.Clicks != 1 {
			return fmt.Errorf("it has %d clicks", stored.Clicks)
		}
		return err
	})
	_, err = s.AddBlock(t.Context(), client.BlockRequest{Host: "example.com", PathPrefix: "/granted"})
	check(t, err)
	eventually(t, func() error { return redirects(t.Context(), http.DefaultTransport, l.ShortURL, "") })
	check(t, s.Export(t.Context(), io.Discard, client.ExportOptions{}))

	old := s.create(client.CreateRequest{URL: "https://example.com/old", MaxVisits: 100})
	// Only a POST spends a visit for a program, and a purge must erase that count too.
	_, err = testbed.Visit(t.Context(), http.DefaultTransport, http.MethodPost, old.ShortURL)
	check(t, err)
	for _, r := range s.Redirectors {
		check(t, r.Stop()) // which fails unless its clicks are stored
	}
	_, err = s.Edit(t.Context(), old.Ref(), client.Patch{ExpiresAt: new(time.Now().Add(time.Second))})
	check(t, err)
	// Purging an old link also tidies the index's directory, which takes more grants.
	_, err = s.Import(t.Context(), strings.NewReader("url,created,expires\nhttps://example.com/older,2020-01-01,2021-01-01\n"), client.ImportOptions{}, nil)
	check(t, err)
	run(t, bed.Dir, nil, append([]string{binary, "purge", "--expired-for", "24h"}, s.CassandraFlags("purge")...)...)
	eventually(t, func() error {
		said := run(t, bed.Dir, nil, append([]string{binary, "purge", "--expired-for", "1s", "--json"}, s.CassandraFlags("purge")...)...)
		if !strings.Contains(said, `"purged":1`) {
			return fmt.Errorf("purge said %s", said)
		}
		return nil
	})

	check(t, s.Cassandra.Exec("", "REVOKE CREATE ON ALL KEYSPACES FROM billet_migrate"))
	run(t, bed.Dir, nil, slices.Concat([]string{binary, "migrate"}, s.CassandraFlags("migrate"), s.MySQLFlags("migrate"))...)
	for _, p := range slices.Concat(s.Tickets, s.Creators, s.Redirectors) {
		if log := strings.ToLower(p.Output()); strings.Contains(log, "denied") || strings.Contains(log, "permission") {
			t.Errorf("%s lacked a grant:\n%s", p.Name, p.Output())
		}
	}
}

func TestTheDoctorWorksWithEachRolesGrantsAndShowsNoSecret(t *testing.T) {
	s := secureCluster(t)
	binary, err := bed.Binary()
	check(t, err)
	tickets := []string{"--ticket", s.Tickets[0].Ticket, "--ticket-secret", s.TicketSecret, "--base-url", "http://sho.rt", "--admin-token", s.Token}
	for want, flags := range map[string][]string{
		`(?s)ok +commit log.*ok +tickets .* odd .*ok +tickets .* even [^\n]*\nunchecked +disk`: slices.Concat([]string{"creator", "--ops-listen", s.Creators[0].Ops}, s.CassandraFlags("creator"), tickets),
		`(?s)ok +schema.*unchecked +commit log`:                                                slices.Concat([]string{"redirector", "--ops-listen", s.Redirectors[0].Ops}, s.CassandraFlags("redirector")),
		`(?s)ok +tickets .* odd .*ok +tickets .* even `:                                        slices.Concat([]string{"ticket", "--ops-listen", s.Tickets[0].Ops}, s.MySQLFlags("ticket")),
	} {
		// On a busy machine, a server can miss one of the doctor's deadlines.
		eventually(t, func() error {
			said, err := exec.CommandContext(t.Context(), binary, append([]string{"doctor"}, flags...)...).CombinedOutput()
			for _, secret := range []string{s.Password, s.Token, s.TicketSecret} {
				if strings.Contains(string(said), secret) {
					t.Errorf("the doctor shows a secret:\n%s", said)
				}
			}
			if err != nil || !regexp.MustCompile(want).Match(said) {
				return errors.Join(err, fmt.Errorf("it should match %s:\n%s", want, said))
			}
			return nil
		})
	}
}

func TestTheGrantsAllowNoMore(t *testing.T) {
	s := secureCluster(t)
	for statement, role := range map[string]string{
		`UPDATE billet.links SET url = 'https://example.com/' WHERE domain = '' AND key = 'x'`: "redirector",
		`SELECT body FROM billet.records`: "redirector",
		`DROP TABLE billet.links`:         "creator",
		`SELECT * FROM billet.records`:    "purge",
	} {
		if err := s.Cassandra.ExecAs("billet_"+role, s.Password, "", statement); err == nil || !strings.Contains(err.Error(), "permission") {
			t.Errorf("%s: %s: %v", role, statement, err)
		}
	}
}

func TestAConnectionThatIsNotSafeEndsARoleWithItsCauseAndNoSecret(t *testing.T) {
	s := secureCluster(t)
	stranger, err := bed.Certificate()
	check(t, err)
	const wrong = "a-wrong-secret"
	cassandra, mysql := s.CassandraFlags("redirector"), s.MySQLFlags("ticket")
	plainMySQL := mysql[:4]
	for _, c := range []struct {
		role, says string
		flags      []string
	}{
		{"redirector", "unknown authority", slices.Concat(cassandra, []string{"--cassandra-ca", stranger.Authority})},
		{"redirector", "unknown authority", slices.Concat(cassandra, []string{"--cassandra-ca=", "--cassandra-tls"})},
		{"redirector", "not other.test", slices.Concat(cassandra, []string{"--cassandra-server-name", "other.test"})},
		{"redirector", "holds no PEM certificate", slices.Concat(cassandra, []string{"--cassandra-ca", "/dev/null"})},
		{"redirector", "refused the password", slices.Concat(cassandra, []string{"--cassandra-password", wrong})},
		{"creator", "denied access", slices.Concat(s.CassandraFlags("purge"), []string{"--keys", "hash", "--base-url", "https://sho.rt", "--admin-token", s.Token})},
		{"ticket", "unknown authority", slices.Concat(mysql, []string{"--mysql-ca", stranger.Authority})},
		{"ticket", "unknown authority", []string{"--mysql", mysql[1] + "?tls=skip-verify", "--mysql-ca", stranger.Authority}},
		{"ticket", "not localhost", []string{"--mysql", strings.Replace(mysql[1], "127.0.0.1", "localhost", 1), "--mysql-ca", s.Certificate.Authority}},
		{"ticket", "wants TLS", plainMySQL},
		{"ticket", "refused the password", []string{"--mysql", strings.Replace(mysql[1], s.Password, wrong, 1), "--mysql-ca", s.Certificate.Authority}},
		{"ticket", "must look like", []string{"--mysql", "billet:" + wrong + "@127.0.0.1/billet"}},
	} {
		p, err := bed.Billet(c.role, append(c.flags, "--log-level", "debug")...)
		check(t, err)
		check(t, p.Launch())
		err = p.Wait(30 * time.Second)
		said := p.Output()
		_, last, _ := strings.Cut(said, "\nbillet: ")
		if err == nil || !strings.Contains(last, c.says) {
			t.Errorf("%s should end with %q: %v\n%s", c.role, c.says, err, said)
		}
		if strings.Contains(said, wrong) || strings.Contains(said, s.Password) {
			t.Errorf("%s showed a password:\n%s", c.role, said)
		}
	}

	named, err := bed.Billet("redirector", append(cassandra, "--cassandra-server-name", testbed.CertificateName)...)
	check(t, err)
	defer named.Kill()
	check(t, named.Start())
	ticket, err := bed.Billet("ticket", "--mysql", strings.Replace(mysql[1], "127.0.0.1", "localhost", 1), "--mysql-ca", s.Certificate.Authority,
		"--mysql-server-name", testbed.CertificateName)
	check(t, err)
	defer ticket.Kill()
	check(t, ticket.Start())
}

func TestNoProcessShowsASecret(t *testing.T) {
	s := secureCluster(t)
	s.create(client.CreateRequest{URL: "https://example.com/secret"})
	for _, p := range slices.Concat(s.Tickets, s.Creators, s.Redirectors) {
		metrics, err := p.Get("/metrics")
		check(t, err)
		commandLine, _ := p.Get("/debug/pprof/cmdline")
		for _, secret := range []string{s.Password, s.Token, s.TicketSecret} {
			if strings.Contains(p.Output()+metrics+commandLine, secret) {
				t.Errorf("%s shows %s", p.Name, secret)
			}
		}
	}
}

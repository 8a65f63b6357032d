package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
)

func TestAnAdminSeesTheKeysThatVisitorsMissUntilTheyHaveLinks(t *testing.T) {
	t.Parallel()
	onEachStore(t, []string{"--click-flush", "100ms", "--compat", "shlink"}, func(f fixture) {
		admin, host, public := f.admin(), unique()+".test", f.Redirectors[0].Public
		_, err := admin.AddDomain(f.Context(), host)
		f.check(err)
		// A visit that a busy store turns into a 503 is no miss, and is made again.
		visit := func(path string) {
			f.eventually(time.Minute, func() error {
				if a := f.get(public+path, "Host", host); a.status >= 500 {
					return fmt.Errorf("%s: got %d", path, a.status)
				}
				return nil
			})
		}
		for path, times := range map[string]int{"/Spring": 4, "/Spring.": 1, "/docs/%E6%9D%B1%E4%BA%AC": 2, "/once": 1, "/favicon.ico": 3, "/rest/health": 2, "/no%20key": 3} {
			for range times {
				visit(path)
			}
		}
		expect := func(want ...string) {
			f.Helper()
			f.eventually(time.Minute, func() error {
				keys, err := admin.MissedKeys(f.Context(), host, 0)
				var got []string
				for _, k := range keys {
					got = append(got, fmt.Sprint(k.Key, " ", k.Visits))
				}
				if err == nil && !slices.Equal(got, want) {
					return fmt.Errorf("got %q, want %q", got, want)
				}
				return err
			})
		}
		expect("Spring 5", "docs/東京 2")

		// The process that starts next has a row of its own, and the two add up.
		f.check(f.Creators[0].Stop())
		f.check(f.Start())
		for range 4 {
			visit("/docs/東京")
		}
		expect("docs/東京 6", "Spring 5")
		admin.create(client.CreateRequest{URL: "example.com", Domain: host, Key: "spring"})
		expect("docs/東京 6")

		member := f.member()
		if _, err := member.MissedKeys(f.Context(), "", 0); statusOf(err) != 403 {
			f.Errorf("a member got %v", err)
		}
		if strings.HasSuffix(f.Name(), "/cluster") {
			return // where other tests add to the total
		}
		for token, want := range map[string]string{f.Token: `"orphanVisits":{"total":15,"nonBots":15,"bots":0}`, member.token: `"orphanVisits":{"total":0,`} {
			f.eventually(time.Minute, func() error {
				if got := f.get(admin.api+"/rest/v3/visits", "X-Api-Key", token).body; !strings.Contains(got, want) {
					return fmt.Errorf("got %s, want %s", got, want)
				}
				return nil
			})
		}
	})
}

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed"
)

// serveOn starts a billet serve that keeps its admin token in the data folder.
func (f fixture) serveOn(data string, flags ...string) fixture {
	f.Helper()
	return f.started(f.newProcess("serve", append(flags, "--data", data)...), func() string { return data })
}

// started starts a serve, and reads the admin token from its folder.
func (f fixture) started(p *testbed.Billet, data func() string) fixture {
	f.Helper()
	f.check(p.Start())
	token, err := os.ReadFile(filepath.Join(data(), "admin-token"))
	f.check(err)
	f.System = &testbed.System{Token: strings.TrimSpace(string(token)), Creators: []*testbed.Billet{p}, Redirectors: []*testbed.Billet{p}}
	return f
}

// command runs billet to its end, and returns all that it printed.
func (f fixture) command(args ...string) (string, error) {
	binary, err := bed.Binary()
	f.check(err)
	output, err := exec.CommandContext(f.Context(), binary, args...).CombinedOutput()
	return string(output), err
}

func (f fixture) mustRun(args ...string) string {
	f.Helper()
	output, err := f.command(args...)
	if err != nil {
		f.Fatalf("%v: %v\n%s", args, err, output)
	}
	return output
}

func (f fixture) mustFail(cause string, args ...string) {
	f.Helper()
	if output, err := f.command(args...); err == nil || !strings.Contains(output, cause) {
		f.Errorf("%v: got %v, %q; want a failure that says %q", args, err, output, cause)
	}
}

func TestABackupTakenUnderWritesRestoresWithItsAdminToken(t *testing.T) {
	t.Parallel()
	data, file, restored := t.TempDir(), filepath.Join(t.TempDir(), "billet.backup"), filepath.Join(t.TempDir(), "new")
	f := withoutSystem(t).serveOn(data, "--click-flush", "10ms")
	admin := f.admin()
	first := admin.shorten()

	writing, stop := context.WithTimeout(t.Context(), time.Minute)
	var writers sync.WaitGroup
	writers.Go(func() {
		for writing.Err() == nil {
			_, _ = admin.Create(writing, client.CreateRequest{URL: "example.com/" + unique()}) // the last is cut off
			_ = f.redirects(first)
		}
	})
	var before []client.Link
	for range 3 {
		before = append(before, admin.shorten())
		f.mustRun("backup", file, "--data", data)
	}
	stop()
	writers.Wait()

	f.mustFail("part of the data", "backup", filepath.Join(data, "billet.db"), "--data", data)
	f.mustFail("already holds data", "restore", file, "--data", data)
	whole, err := os.ReadFile(file)
	f.check(err)
	for cause, content := range map[string][]byte{"damaged": whole[:len(whole)/2], "billet import": []byte(strings.Repeat("{}\n", 999)), "no data": nil} {
		bad := filepath.Join(t.TempDir(), "bad")
		f.check(os.WriteFile(bad, content, 0o600))
		f.mustFail(cause, "restore", bad, "--data", restored)
	}

	f.mustRun("restore", file, "--data", restored)
	again := f.serveOn(restored)
	if again.Token != f.Token {
		t.Error("the admin token changed")
	}
	for _, l := range before {
		again.admin().expect(200, "GET", "/links/"+l.Key, "")
	}
	f.check(again.redirects(again.admin().shorten()))
}

func TestASecondServeLeavesTheFirstOnesAddress(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	f := withoutSystem(t).serveOn(data)
	f.mustFail("in use", "serve", "--data", data, "--ops-listen", bed.Address(), "--redirect-listen", bed.Address(), "--api-listen", strings.TrimPrefix(f.Creators[0].API, "http://"))
	second := f.serveOn(data).Creators[0]
	f.check(second.Said("another billet serve is using the data folder"))
	f.check(second.Stop())
	f.mustRun("shorten", "example.com", "--data", data, "--retry-for", "0s")
}

func TestASecretWithALineBreakAfterItWorks(t *testing.T) {
	t.Parallel()
	const token = "a-secret-made-with-echo"
	f := withoutSystem(t)
	p := f.newProcess("serve")
	p.Env = append(p.Env, "BILLET_ADMIN_TOKEN="+token+"\n")
	f.check(p.Start())
	f.mustRun("shorten", "example.com", "--server", p.API, "--token", token)
}

func TestAfterAPurgeNoFileHoldsTheTargetTitleOrTags(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	f := withoutSystem(t).serveOn(data)
	// There are enough links for SQLite to move rows between pages.
	var file strings.Builder
	file.WriteString("key,url,title,tags,expires\n")
	for i := range 400 {
		word, expires := "lasting", ""
		if i%2 == 0 {
			word, expires = "hushhush", "2020-01-01"
		}
		fmt.Fprintf(&file, "k%d,https://%[2]s%[1]d.test/%[2]s,%[2]s%[1]d,%[2]s%[1]d,%[3]s\n", i*7919%1000, word, expires)
	}
	admin := f.admin()
	_, err := admin.Import(t.Context(), strings.NewReader(file.String()), client.ImportOptions{}, nil)
	f.check(err)
	admin.expect(201, "POST", "/links", `{"key":"deleted","url":"hushhush.test","title":"hushhush","tags":["hushhush"]}`)
	admin.expect(200, "PATCH", "/links/deleted", `{"title":"renamed","tags":[]}`)
	admin.expect(204, "DELETE", "/links/deleted", "")

	f.eventually(stepTimeout, func() error {
		f.mustRun("purge", "--expired-for", "1s", "--data", data)
		names, _ := filepath.Glob(filepath.Join(data, "*")) // the pattern is well formed
		for _, name := range names {
			if content, err := os.ReadFile(name); err != nil || bytes.Contains(content, []byte("hushhush")) {
				return fmt.Errorf("%s still holds a purged link: %w", name, err)
			}
		}
		return nil
	})
	if kept := admin.listKeys(client.Query{Search: "lasting"}); len(kept) != 200 {
		t.Errorf("%d of the 200 other links are listed", len(kept))
	}
}

// serveOnSmallDisk runs serve with a file system of 8 MB that only it can see, and returns the path by which others can reach that.
func (f fixture) serveOnSmallDisk() (_ fixture, disk string) {
	f.Helper()
	binary, err := bed.Binary()
	f.check(err)
	mountPoint, wrapper := f.TempDir(), filepath.Join(f.TempDir(), "on-small-disk")
	script := fmt.Sprintf("#!/bin/sh\nexec unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=8m small %s && exec %s \"$@\"' - \"$@\"\n", mountPoint, binary)
	f.check(os.WriteFile(wrapper, []byte(script), 0o700))
	p, err := bed.BilletFrom(wrapper, "serve", "--data", mountPoint)
	f.check(err)
	f.Cleanup(p.Kill)
	seenFromOutside := func() string { return fmt.Sprintf("/proc/%d/root%s", p.PID(), mountPoint) }
	return f.started(p, seenFromOutside), seenFromOutside()
}

func TestOnAFullDiskBilletSaysSoGoesOnRedirectingAndRecovers(t *testing.T) {
	testbed.NeedServers(t)
	if runtime.GOOS != "linux" {
		t.Skip("the small disk needs Linux's mount namespaces")
	}
	f, disk := withoutSystem(t).serveOnSmallDisk()
	admin, serve := f.admin(), f.Creators[0]
	var made []client.Link
	for range 300 { // which would take a log of 12 MB
		made = append(made, admin.shorten())
	}
	if free := f.metric(serve, "billet_disk_free_bytes"); free < 6<<20 || f.metric(serve, "billet_sqlite_database_bytes") == 0 {
		t.Errorf("only %v bytes are free, or the database has no size", free)
	}

	filler := filepath.Join(disk, "filler")
	if err := os.WriteFile(filler, make([]byte, 8<<20), 0o600); err == nil {
		t.Fatal("the disk did not fill")
	}
	f.eventually(stepTimeout, func() error {
		a := admin.call("POST", "/links", `{"url":"example.com/`+unique()+`"}`)
		if a.status != 503 || !strings.Contains(a.body, "disk is full") {
			return fmt.Errorf("a create gets %d: %s", a.status, a.body)
		}
		return nil
	})
	f.check(serve.Said("the disk is full"))
	for _, l := range made {
		f.check(f.redirects(l))
	}

	f.check(os.Remove(filler))
	f.check(f.redirects(admin.shorten()))
}

func TestAddingTheDefaultDomainsOwnHostByMistakeCanBeUndone(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	f := withoutSystem(t).serveOn(data)
	l := f.admin().shorten()
	if warning := f.mustRun("domains", "add", "localhost", "--data", data); !strings.Contains(warning, "remove the domain, and make it the host of --base-url") {
		t.Errorf("it said %q", warning)
	}
	f.mustRun("domains", "remove", "localhost", "--data", data)
	f.check(f.Creators[0].Stop())

	public := strings.Replace(f.serveOn(data, "--base-url", "http://localhost").Redirectors[0].Public, "127.0.0.1", "localhost", 1)
	if got, err := testbed.Visit(t.Context(), f.transport, "GET", public+"/"+l.Key); got.Location != l.URL {
		t.Errorf("got %+v, %v", got, err)
	}
}

package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed"
)

// expectOneLine checks that a process has logged one line for a request, and that it has all the parts.
func (f fixture) expectOneLine(p *testbed.Billet, id string, parts ...string) {
	f.Helper()
	var lines []string
	f.eventually(time.Minute, func() error {
		lines = slices.DeleteFunc(strings.Split(p.Output(), "\n"), func(line string) bool { return !strings.HasSuffix(line, " request_id="+id) })
		if len(lines) == 0 {
			return errors.New("no line has the id " + id)
		}
		return nil
	})
	if len(lines) != 1 || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(lines[0], part) }) {
		f.Errorf("got %q, want one line with %q", lines, parts)
	}
}

func TestEachRefusalIsOneLineUnderTheIDThatItsCallerSees(t *testing.T) {
	t.Parallel()
	f := privateSingle(t, "--compat", "shlink")
	u, p := f.member(), f.Creators[0]
	idOf := func(a response) string { return a.header.Get("X-Request-Id") }
	f.expectOneLine(p, idOf(u.call("POST", "/links", `{"url":"example.com/secret-path","key":"taken"}`)), "msg=change", "action=link_created")

	_, err := u.Create(t.Context(), client.CreateRequest{URL: "example.org/secret-path", Key: "taken"})
	problem, _ := errors.AsType[*client.Problem](err)
	f.expectOneLine(p, problem.RequestID, `level=INFO msg="request refused"`, "operation=create-link", "owner="+u.owner, "status=409", "code=key_taken", "took_ms=")

	// huma refuses this one before Billet's own code sees it.
	a := u.call("POST", "/links", `{"url":"example.com","https://example.com/secret-path":1}`, "X-Request-Id", "order-7")
	if idOf(a) != "order-7" || !strings.Contains(a.body, `"request_id":"order-7"`) {
		t.Errorf("got %+v", a)
	}
	f.expectOneLine(p, "order-7", "status=422", "code=invalid")
	f.expectOneLine(p, idOf(f.as("", "secret-token", 0).call("GET", "/links", "", "X-Request-Id", `not "plain"`)), "operation=list-links", `caller=""`, "code=unauthorized")
	f.expectOneLine(p, idOf(u.call("GET", "/secret-path", "")), "operation=unknown", "code=no_route")
	f.expectOneLine(p, idOf(f.get(u.api+"/rest/v3/short-urls/nope", "X-Api-Key", u.token)), `operation="shlink `, "owner="+u.owner, "status=404")

	page := f.get(u.api + "/-/secret-path")
	if !strings.Contains(page.body, ">"+idOf(page)+"<") || strings.Contains(f.get(u.api+"/-/sign-in").body, "request id") {
		t.Errorf("only a page that refuses something should show its id: %s", page.body)
	}
	f.expectOneLine(p, idOf(page), "code=not_found")

	batch := u.call("POST", "/links:batch", `{"links":[{"url":"example.com/1"},{"url":"example.com/2"},{"url":"example.com/3","key":"taken"}]}`)
	f.expectOneLine(p, idOf(batch), "changed.link_created=2", "refused.key_taken=1")
	update := u.call("POST", "/links:update", `{"filter":{"owner":"`+u.owner+`"},"add_tags":["all"]}`)
	f.expectOneLine(p, idOf(update), "operation=update-links", "changed.link_edited=3")
	imported := u.call("POST", "/import", "key,url\na,example.com/a\nb,example.com/b\nc,javascript:secret-path\n")
	f.expectOneLine(p, idOf(imported), "operation=import", "changed.link_created=2", "refused.invalid=1")

	_, err = f.admin().AddBlock(t.Context(), client.BlockRequest{Host: "example.net", PathPrefix: "/secret-path"})
	f.check(err)
	if log := p.Output(); strings.Contains(log, "secret-") || strings.Contains(log, u.token) || strings.Contains(log, "plain") {
		t.Errorf("the log quotes a caller:\n%s", log)
	}
}

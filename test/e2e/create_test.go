package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/client"
)

func TestALinkComesBackAsItWasAskedFor(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u, key := f.member(), unique()
		made := u.call("POST", "/links", `{"url":"example.com/a","key":"`+key+`","title":"<b>Hi</b>","tags":[" x ","y","x"],"redirect_status":307,
			"forward_query":true,"starts_at":"2020-01-01T01:00:00+01:00","expires_at":"2090-01-01T00:00:00.123456Z"}`)
		read := u.viaCreator(1).call("GET", "/links/"+key, "")
		if made.status != 201 || made.body != read.body || read.header.Get("ETag") != `"1"` || made.header.Get("Location") != "/api/v1/links/"+key {
			f.Fatalf("made %+v\nread %+v", made, read)
		}
		var got client.Link
		f.check(json.Unmarshal([]byte(read.body), &got))
		want := client.Link{
			Key: key, ShortURL: f.Redirectors[0].Public + "/" + key, URL: "https://example.com/a", Title: "<b>Hi</b>", Tags: []string{"x", "y"},
			RedirectStatus: 307, ForwardQuery: true, State: "active", Owner: u.owner, CreatedBy: strings.Split(u.token, "_")[1], Version: 1,
			StartsAt: new(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)), ExpiresAt: new(time.Date(2090, 1, 1, 0, 0, 0, 123e6, time.UTC)),
			CreatedAt: got.UpdatedAt, UpdatedAt: got.CreatedAt,
		}
		if diff := cmp.Diff(want, got); diff != "" || time.Since(got.CreatedAt).Abs() > time.Minute {
			f.Errorf("made at %v (-want +got)\n%s", got.CreatedAt, diff)
		}
	})
}

func TestTheSameRequestOfTheSameOwnerGivesTheSameLink(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		first := u.expect(201, "POST", "/links", `{"url":"https://example.com/same","tags":["a","b"]}`)
		colleague := f.newUser(u.owner, "member").viaCreator(1)
		if again := colleague.expect(200, "POST", "/links", `{"url":" EXAMPLE.com/same","tags":["b","a"],"redirect_status":302,"reuse":true}`); again.Key != first.Key {
			f.Errorf("got %s, then %s", first.Key, again.Key)
		}
		keys := []string{first.Key}
		for _, other := range []string{`"tags":["a"]`, `"tags":["a","b"],"title":"t"`, `"tags":["a","b"],"forward_query":true`, `"tags":["a","b"],"reuse":false`, `"key_length":10`} {
			keys = append(keys, u.expect(201, "POST", "/links", `{"url":"https://example.com/same",`+other+`}`).Key)
		}
		f.member().expect(201, "POST", "/links", `{"url":"https://example.com/same","tags":["a","b"]}`)

		slices.Reverse(keys)
		if found := u.listKeys(client.Query{URL: "example.com/same"}); !slices.Equal(found, keys) || len(keys[0]) != 10 {
			f.Errorf("the long URL has the links %q, want %q", found, keys)
		}
	})
}

func TestACustomKeyIsKeptOrRefused(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u, key := f.member(), unique()
		body := func(key, more string) string { return `{"url":"https://example.com/","key":"` + key + `"` + more + `}` }
		u.expect(201, "POST", "/links", body(key, ""))
		u.viaCreator(1).expect(200, "POST", "/links", body(key, ""))
		f.expectProblem(u.call("POST", "/links", body(key, `,"title":"other"`)), 409, "key_taken", key)
		f.expectProblem(u.call("POST", "/links", body(key, `,"reuse":false`)), 409, "key_taken", key)
		f.expectProblem(f.member().call("POST", "/links", body(key, "")), 409, "key_taken", key)
		f.expectProblem(u.call("POST", "/links", body(strings.ToUpper(key), "")), 409, "key_taken", "only by case")
		u.expect(201, "POST", "/links", body(key+"aB", ""))
		f.expectProblem(u.viaCreator(1).call("POST", "/links", body(key+"Ab", "")), 409, "key_taken", "only by case")
		f.check(f.visit("", "/"+key+"ab", 302, "https://example.com/"))
	})
}

func TestAnIdempotencyKeyReplaysItsLinkAsItNowIs(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		for _, more := range []string{`"reuse":false`, `"reuse":true`, `"reuse":false,"key":"` + unique() + `"`} {
			body, key := `{"url":"https://example.com/once",`+more+`}`, []string{"Idempotency-Key", unique()}
			first := u.expect(201, "POST", "/links", body, key...)
			u.edit(first, client.Patch{URL: new("https://example.com/moved")})
			if again := u.viaCreator(1).expect(200, "POST", "/links", body, key...); again.Key != first.Key || again.URL != "https://example.com/moved" {
				f.Errorf("%s: got %+v", more, again)
			}
			f.expectProblem(u.call("POST", "/links", `{"url":"https://example.com/other"}`, key...), 422, "idempotency_key_reused", "another body")
			f.member().expect(201, "POST", "/links", `{"url":"https://example.com/other"}`, key...)
			f.check(u.Delete(f.Context(), first.Ref()))
			f.expectProblem(u.call("POST", "/links", body, key...), 404, "not_found", "since been deleted")
		}
	})
}

func TestEachStyleOfKey(t *testing.T) {
	t.Parallel()
	for style, shape := range map[string]string{"scrambled": `^[0-9a-zA-Z]{6}$`, "sequential": `^[0-9a-zA-Z]{1,4}$`, "hash": `^[0-9a-zA-Z]{7}$`} {
		t.Run(style, func(t *testing.T) {
			onEachStore(t, []string{"--keys", style, "--allow-scheme", "mailto", "--retention", "30d"}, func(f fixture) {
				u, target := f.admin(), "mailto:"+unique()+"@example.com"
				a, b := u.create(client.CreateRequest{URL: target}), u.create(client.CreateRequest{URL: target, Reuse: new(false)})
				for _, l := range []client.Link{a, b} {
					f.check(f.redirects(l))
					if !regexp.MustCompile(shape).MatchString(l.Key) || a.Key == b.Key || l.ExpiresAt.Sub(l.CreatedAt) != 30*24*time.Hour {
						f.Errorf("got %+v", l)
					}
				}
			})
		})
	}
}

func TestEachLimitIsReachedAndThenRefusedByName(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		link := func(field, value string) string {
			return `{"url":"https://example.com/","` + field + `":` + value + `}`
		}
		text := func(unit string, n int) string { return `"` + strings.Repeat(unit, n) + `"` }
		tags := func(n int) string {
			list := make([]string, n)
			for i := range list {
				list[i] = fmt.Sprintf(`"%02d%s"`, i, strings.Repeat("é", 48))
			}
			return "[" + strings.Join(list, ",") + "]"
		}
		padded := func(body string, size int) string { return body + strings.Repeat(" ", size-len(body)) }
		rows := func(n int) string {
			return `{"links":[` + strings.Repeat(`{"url":""},`, n-1) + `{"url":"example.com"}]}`
		}
		for _, c := range []struct {
			path   string
			limit  int
			body   func(n int) string
			status int
			says   string
		}{
			{"/links", 8192, func(n int) string { return `{"url":"https://example.com/` + strings.Repeat("a", n-20) + `"}` }, 422, "url: is 8193 bytes long; the limit is 8192"},
			{"/links", 500, func(n int) string { return link("title", text("é", n)) }, 422, "title: is 501 characters long; the limit is 500"},
			{"/links", 20, func(n int) string { return link("tags", tags(n)) }, 422, "tags: there are 21; the limit is 20"},
			{"/links", 50, func(n int) string { return link("tags", "["+text("é", n)+"]") }, 422, "tags: is 51 characters long; the limit is 50"},
			{"/links", 100, func(n int) string { return link("key", `"`+u.owner+strings.Repeat("é", n-len(u.owner))+`"`) }, 422, "key: is 101 characters long; the limit is 100"},
			{"/links", 32, func(n int) string { return link("key_length", fmt.Sprint(n)) }, 422, "key_length: must be from 10 to 32"},
			{"/links", 1 << 20, func(n int) string { return padded(link("title", `"big"`), n) }, 413, "limit of 1 MiB"},
			{"/links:batch", 16 << 20, func(n int) string { return padded(rows(1), n) }, 413, "limit of 16 MiB"},
			{"/links:batch", 1000, rows, 422, "at most 1000 links"},
		} {
			a := u.call("POST", c.path, c.body(c.limit))
			if a.status >= 300 {
				f.Errorf("at the limit of %d: %d %.200s", c.limit, a.status, a.body)
			}
			if l := (client.Link{}); c.path == "/links" && json.Unmarshal([]byte(a.body), &l) == nil {
				f.check(f.redirects(l))
			}
			// Asking first, as curl does, spares sending a body that will be refused unread.
			over := u.call("POST", c.path, c.body(c.limit+1), "Expect", "100-continue")
			if over.status != c.status || !strings.Contains(over.body, c.says) {
				f.Errorf("past the limit of %d: %d %.200s", c.limit, over.status, over.body)
			}
		}
	})
}

func TestBadInputNamesItsFieldAndCause(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		for body, says := range map[string]string{
			`{"long_url":"example.com"}`:        "long_url: is not something that this route takes",
			`{}`:                                "url: is required",
			`{"url":7}`:                         "url: expected string",
			`url=example.com`:                   "not JSON",
			``:                                  "not JSON",
			"{\"url\":\"example.com/\xe9\"}":    "not valid UTF-8",
			`{"url":"example.com","key":"a b"}`: "key: may hold",
			`{"url":"example.com","key":"robots.txt"}`:                                                     "reserved",
			`{"url":"example.com","key":"a","key_length":10}`:                                              "key_length:",
			`{"url":"example.com","key_length":9}`:                                                         "key_length: must be from 10 to 32",
			`{"url":"example.com","tags":[" "]}`:                                                           "tags: must not be empty",
			`{"url":"example.com","redirect_status":200}`:                                                  "redirect_status: must be",
			`{"url":"example.com","domain":"nowhere.example"}`:                                             "domain: nowhere.example is not one of",
			`{"url":"example.com","expires_at":"tomorrow"}`:                                                "expires_at: expected string to be RFC 3339",
			`{"url":"example.com","expires_at":"2020-01-01T00:00:00Z"}`:                                    "expires_at: lies in the past",
			`{"url":"example.com","starts_at":"2091-01-01T00:00:00Z","expires_at":"2090-01-01T00:00:00Z"}`: "expires_at: must be after starts_at",
			`{"url":"` + f.Redirectors[0].Public + `/abc"}`:                                                "url: is already a short link",
		} {
			f.expectProblem(u.call("POST", "/links", body), 422, "invalid", says)
		}
		for query, says := range map[string]string{
			"tags=a": "tags: is not something", "q=a&q=b": "only once", "tag=%ff": "UTF-8", "url=50%off": "percent-encoded",
			"url=": "url: must not be empty", "limit=0": "limit:", "limit=1001": "limit:", "cursor=abc": "cursor:", "url=hello": "url: is not a URL",
		} {
			f.expectProblem(u.call("GET", "/links?"+query, ""), 422, "invalid", says)
		}
		f.expectProblem(u.call("POST", "/links", `{"url":"example.com","tags":[`+strings.Repeat("0,", 50_000)+`0]}`), 422, "limit_exceeded", "20 tags")
		f.expectProblem(u.call("GET", "/links/%ff", ""), 404, "not_found", "")
		f.expectProblem(u.call("GET", "/nothing", ""), 404, "no_route", "openapi.json")
		f.expectProblem(u.call(http.MethodPut, "/links/a", "{}"), 405, "no_route", "GET or PATCH or DELETE")
		if keys := u.listKeys(client.Query{}); len(keys) > 0 {
			f.Errorf("refused requests made %q", keys)
		}
	})
}

func TestABatchHasAResultForEachRowAndIsSafeToRepeat(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u, key := f.member(), unique()
		body := `{"links":[{"url":"example.com/1"},{"url":"no"},{"url":"example.com/2","key":"` + key + `"},{"url":"example.com/3","reuse":false},
			{"url":"example.com/3","reuse":false},{"url":"example.com","colour":1},null,{"url":"example.com","tags":"a"}]}`
		var made []string
		for creator, ok := range []int{201, 200} {
			var batch client.BatchResults
			f.check(json.Unmarshal([]byte(u.viaCreator(creator).call("POST", "/links:batch", body, "Idempotency-Key", key).body), &batch))
			var got []string
			for _, r := range batch.Results {
				if r.Error != nil {
					got = append(got, fmt.Sprint(r.Status, " ", r.Error.Field))
					continue
				}
				got, made = append(got, fmt.Sprint(r.Status)), append(made, r.Link.Key)
				f.check(f.redirects(*r.Link))
			}
			if want := fmt.Sprintf("[%d 422 url %[1]d %[1]d %[1]d 422 colour 422  422 tags]", ok); fmt.Sprint(got) != want {
				f.Fatalf("got %v, want %s", got, want)
			}
		}
		if listed := u.listKeys(client.Query{}); !slices.Equal(made[:4], made[4:]) || len(listed) != 4 {
			f.Errorf("made %q, and listed %q", made, listed)
		}
		f.expectProblem(u.call("POST", "/links:batch", `{"links":[{"url":"example.com/1"}]}`, "Idempotency-Key", key), 422, "idempotency_key_reused", "")
		f.expectProblem(u.call("POST", "/links:batch", `[{"url":"example.com/1"}]`), 422, "invalid", `{"links": [...]}`)

		full := make([]client.CreateRequest, 200) // the limit itself has a test of its own
		for i := range full {
			full[i].URL = fmt.Sprintf("https://example.com/full/%d", i%100)
		}
		results, err := u.CreateBatch(f.Context(), full)
		f.check(err)
		for i, r := range results {
			if r.Link == nil || r.Link.URL != full[i].URL || r.Link.Key != results[i%100].Link.Key {
				f.Fatalf("row %d: %+v", i, r)
			}
		}
	})
}
